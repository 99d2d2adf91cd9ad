package runca

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/jsonc"
)

const maxCertificateFile = 8 << 20

// ReadCertificates returns the certificates in a PEM or DER file.
func ReadCertificates(path string) ([]*x509.Certificate, error) {
	blocks, err := readBlocks(path)
	if err != nil {
		return nil, err
	}
	certificates := make([]*x509.Certificate, len(blocks))
	for i, der := range blocks {
		if certificates[i], err = x509.ParseCertificate(der); err != nil {
			return nil, fmt.Errorf("%s: certificate %d: %w; export it again as PEM", path, i+1, err)
		}
	}
	return certificates, nil
}

// readBlocks passes over everything else in a PEM file, private keys above all.
func readBlocks(path string) ([][]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxCertificateFile+1))
	if err == nil && len(content) > maxCertificateFile {
		err = errors.New(path + ": larger than 8 MiB, the limit for a certificate file")
	}
	if err != nil {
		return nil, err
	}
	var blocks [][]byte
	// Where files were joined with cat, one may start in the last line of another.
	text := strings.NewReplacer("-----BEGIN", "\n-----BEGIN", "\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(jsonc.Text(content)))
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			blocks = append(blocks, block.Bytes)
		}
	}
	if blocks != nil {
		return blocks, nil
	}
	if _, err := x509.ParseCertificate(content); err != nil {
		return nil, errors.New(path + ": holds no certificate; it needs a BEGIN CERTIFICATE block, or DER")
	}
	return [][]byte{content}, nil
}

// systemBlocks returns the first bundle that can be read, trying preferred
// before the places where systems keep theirs.
func systemBlocks(preferred string) [][]byte {
	for _, path := range []string{
		preferred,
		"/etc/ssl/certs/ca-certificates.crt",
		"/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem",
		"/etc/ssl/cert.pem",
	} {
		if blocks, err := readBlocks(path); err == nil {
			return blocks
		}
	}
	return nil
}
