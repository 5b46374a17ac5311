package state

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	"github.com/kater/kater/engine/base/disk"
)

// ServerName is the name in the certificate, which the embedded server and its clients both present.
const ServerName = "kater-worker"

// CertificateFile holds the certificate and its key.
func (d Dir) CertificateFile() string { return d.Path("certificate.pem") }

// NewCertificate makes the self-signed certificate for one life of the embedded server.
func (d Dir) NewCertificate() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: ServerName}, DNSNames: []string{ServerName},
		// The dates are wide so that a wrong clock locks nobody out.
		NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	return disk.Replace(d.CertificateFile(), both, 0o600, false)
}

// ClientTLS returns the settings with which to reach the embedded server.
func (d Dir) ClientTLS() (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(d.CertificateFile(), d.CertificateFile())
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, ServerName: ServerName, MinVersion: tls.VersionTLS13}, nil
}
