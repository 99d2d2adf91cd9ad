package runca

import (
	"cmp"
	"crypto/rand"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	bundlePrefix = "trust-"
	sharedFile   = "bundle.pem"
	javaFile     = "java.jks"
	// nodeVariable adds to Node's own authorities. The others replace a tool's.
	nodeVariable = "NODE_EXTRA_CA_CERTS"
)

// trustVariables are those through which tools take a PEM file.
var trustVariables = [...]string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
	"AWS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "DENO_CERT", "NIX_SSL_CERT_FILE",
	"npm_config_cafile", nodeVariable,
}

// A Bundle is a folder of trusted certificates for one run. It holds no key.
type Bundle struct {
	parent *os.Root
	name   string
	// entries point each of trustVariables at its file.
	entries []string
}

// WriteBundle writes the system's certificates and extra to a new folder in
// dir. env is the command's environment: a tool that it points at other
// certificates keeps those.
func WriteBundle(dir string, extra []*x509.Certificate, env []string) (*Bundle, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Commands can write to dir, so links in it must not lead out.
	parent, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	b := &Bundle{parent: parent, name: bundlePrefix + strconv.Itoa(os.Getpid()) + "-" + rand.Text()[:8]}
	if err = parent.Mkdir(b.name, 0o700); err == nil {
		err = b.fill(extra, env)
	}
	if err != nil {
		b.Remove()
		return nil, err
	}
	return b, nil
}

func (b *Bundle) fill(extra []*x509.Certificate, env []string) error {
	var extraBlocks [][]byte
	for _, certificate := range extra {
		extraBlocks = append(extraBlocks, certificate.Raw)
	}
	sharedSource := variable(env, "SSL_CERT_FILE")
	shared := slices.Concat(extraBlocks, systemBlocks(sharedSource))
	err := errors.Join(b.create(sharedFile, encodePEM(shared)), b.create(javaFile, encodeJKS(shared)))
	for _, name := range trustVariables {
		file := sharedFile
		if source := cmp.Or(variable(env, name), variable(env, strings.ToUpper(name))); name == nodeVariable || source != "" && source != sharedSource {
			if own, _ := readBlocks(source); own != nil || name == nodeVariable {
				file = strconv.Itoa(len(b.entries)) + ".pem"
				err = errors.Join(err, b.create(file, encodePEM(slices.Concat(extraBlocks, own))))
			}
		}
		b.entries = append(b.entries, name+"="+b.path(file))
	}
	return err
}

func (b *Bundle) path(file string) string { return filepath.Join(b.parent.Name(), b.name, file) }

func (b *Bundle) create(name string, content []byte) error {
	file, err := b.parent.OpenFile(filepath.Join(b.name, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// removeAbandoned clears up after runs that were killed.
func removeAbandoned(parent *os.Root) {
	names, _ := fs.Glob(parent.FS(), bundlePrefix+"*-*")
	for _, name := range names {
		pid, err := strconv.Atoi(strings.Split(name, "-")[1])
		if err == nil && !alive(pid) {
			_ = parent.RemoveAll(name)
		}
	}
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// Variables returns the entries that point tools at the bundle, given the
// command's environment so far.
func (b *Bundle) Variables(env []string) []string {
	// Java's quoting has no escapes, but adjacent quoted pieces are joined.
	store := `"` + strings.ReplaceAll(b.path(javaFile), `"`, `"'"'"`) + `"`
	return append(slices.Clip(b.entries),
		"JAVA_TOOL_OPTIONS="+strings.TrimSpace(variable(env, "JAVA_TOOL_OPTIONS")+" -Djavax.net.ssl.trustStore="+store))
}

// Remove deletes the bundle.
func (b *Bundle) Remove() {
	_ = b.parent.RemoveAll(b.name)
	_ = b.parent.Close()
}

func variable(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func encodePEM(certificates [][]byte) []byte {
	var out []byte
	for _, der := range certificates {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return out
}

// encodeJKS writes a Java key store of trusted certificates. Its digest is left
// blank: Java checks that only when it is given a password.
func encodeJKS(certificates [][]byte) []byte {
	const magic, version, trustedCertificate, digestSize = 0xfeedfeed, 2, 2, 20
	var out []byte
	number := func(n uint32) { out = binary.BigEndian.AppendUint32(out, n) }
	text := func(s string) { out = append(binary.BigEndian.AppendUint16(out, uint16(len(s))), s...) }
	number(magic)
	number(version)
	number(uint32(len(certificates)))
	for i, der := range certificates {
		number(trustedCertificate)
		text(strconv.Itoa(i))
		out = binary.BigEndian.AppendUint64(out, 0) // creation time
		text("X.509")
		number(uint32(len(der)))
		out = append(out, der...)
	}
	return append(out, make([]byte, digestSize)...)
}
