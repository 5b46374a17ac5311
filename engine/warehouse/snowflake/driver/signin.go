package driver

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"
	"github.com/youmark/pkcs8"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/warehouse/snowflake"
)

func invalid(format string, args ...any) error {
	return diag.Errorf("invalid_connection", format, args...)
}

func configure(a snowflake.Destination) (config sf.Config, err error) {
	config = sf.Config{
		Account: strings.TrimSuffix(strings.TrimPrefix(strings.TrimSuffix(a.Account, "/"), "https://"), ".snowflakecomputing.com"),
		User:    a.User, Role: a.Role, Warehouse: a.Warehouse, Database: a.Database, Host: a.Host, Protocol: strings.ToLower(a.Protocol),
		Password: a.Password, Token: a.Token, Application: "kater",
		// Temporal does the retrying, where a person can see it and cancel it.
		MaxRetryCount: 1, CleanupTimeout: 5 * time.Second,
		// Accounts differ in these, and each of the first five changes answers.
		Params: map[string]*string{
			"TIMEZONE": new(a.Zone.String()), "WEEK_START": new("1"), "QUOTED_IDENTIFIERS_IGNORE_CASE": new("false"),
			"ROWS_PER_RESULTSET": new("0"), "TIMESTAMP_DAY_IS_ALWAYS_24H": new("false"),
			"ABORT_DETACHED_QUERY": new("false"), "AUTOCOMMIT": new("true"),
			"QUERY_TAG": new("kater"), "CLIENT_TELEMETRY_ENABLED": new("false"),
		},
	}
	if config.Port, err = strconv.Atoi(cmp.Or(a.Port, "443")); err != nil {
		return config, invalid("port must be a number, and is %q", a.Port)
	}
	if config.Protocol == "http" && a.Host != "localhost" && !net.ParseIP(a.Host).IsLoopback() {
		return config, invalid("protocol: http would send the credentials in the clear, so it serves only a host on this machine")
	}
	switch way := strings.ToLower(a.Authenticator); {
	case way == "externalbrowser":
		config.Authenticator, config.ClientStoreTemporaryCredential = sf.AuthTypeExternalBrowser, sf.ConfigBoolTrue
	case way == "username_password_mfa":
		config.Authenticator, config.ClientRequestMfaToken = sf.AuthTypeUsernamePasswordMFA, sf.ConfigBoolTrue
	case way == "oauth":
		config.Authenticator = sf.AuthTypeOAuth
	case way != "" && way != "snowflake" && way != "snowflake_jwt" && way != "programmatic_access_token":
		return config, invalid("authenticator is externalbrowser, oauth or username_password_mfa, and not %q. A key pair, an access token and a password need none", a.Authenticator)
	case a.PrivateKeyFile != "":
		config.Authenticator = sf.AuthTypeJwt
		config.PrivateKey, err = privateKey(a.PrivateKeyFile, a.PrivateKeyPassphrase)
	case a.Token != "":
		config.Authenticator = sf.AuthTypePat
	}
	return config, err
}

// privateKey reads a key, since the driver takes no encrypted one.
func privateKey(file, passphrase string) (*rsa.PrivateKey, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		// The error would repeat the value, which may be the key itself put under the wrong name.
		return nil, invalid("private_key_file must be the path of a file that can be read")
	}
	block, _ := pem.Decode(bytes.TrimPrefix(text, []byte("\ufeff")))
	var key *rsa.PrivateKey
	switch {
	case block == nil || !strings.HasSuffix(block.Type, "PRIVATE KEY"):
		return nil, invalid("%s holds no private key in PEM form", file)
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "PRIVATE KEY":
		key, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes)
	case passphrase == "":
		return nil, invalid("%s is encrypted, so the connection needs private_key_passphrase", file)
	default:
		if key, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes, []byte(passphrase)); err != nil {
			return nil, invalid("private_key_passphrase does not open %s: %v", file, err)
		}
	}
	if err != nil {
		return nil, invalid("%s is not an RSA key: %v", file, err)
	}
	return key, nil
}
