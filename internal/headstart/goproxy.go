package headstart

import _ "unsafe" // for go:linkname

// goproxy checks a built-in 4096-bit RSA key as every program starts, which takes
// a millisecond. jail never uses that authority, so it is first replaced by one
// that is quick to parse and of use to nobody: it is no CA, it expired in 1970,
// and its private key is the number 1.

//go:linkname certificate github.com/elazarl/goproxy.CA_CERT
var certificate []byte

//go:linkname key github.com/elazarl/goproxy.CA_KEY
var key []byte

func init() { //nolint:gochecknoinits // it must run before goproxy's
	certificate = []byte(`-----BEGIN CERTIFICATE-----
MIHtMIGToAMCAQICAQEwCgYIKoZIzj0EAwIwADAeFw03MDAxMDEwMDAwMDBaFw03
MDAxMDEwMDAwMDBaMAAwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARrF9Hy4SxC
R/i85uVjpEDydwN9gS3rM6D0oTlF2JjClk/jQuL+Gn+bjufrSnwPnhYrzjNXazFe
zsu2QGg3v1H1MAoGCCqGSM49BAMCA0kAMEYCIQC7rphCVaRlVa119DPdpijSlVxB
cq0lMbC7+TbGVPUZ5gIhAOx+GwoKfau7AiP5kYWXIucYdz5eIpJMj99kT8QQRcWw
-----END CERTIFICATE-----
`)
	key = []byte(`-----BEGIN PRIVATE KEY-----
MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgAAAAAAAAAAAAAAAA
AAAAAAAAAAAAAAAAAAAAAAAAAAGhRANCAARrF9Hy4SxCR/i85uVjpEDydwN9gS3r
M6D0oTlF2JjClk/jQuL+Gn+bjufrSnwPnhYrzjNXazFezsu2QGg3v1H1
-----END PRIVATE KEY-----
`)
}
