package content

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/kater/kater/engine/base/diag"
)

// savedConnection is an entry of Snowflake's connections.toml. Snowflake's own tools spell some keys in two ways.
type savedConnection struct {
	Account, User, Username, Role, Warehouse, Database, Host, Protocol, Authenticator, Token, Password string

	Port       savedPort
	TokenFile  string `toml:"token_file_path"`
	KeyFile    string `toml:"private_key_file"`
	KeyPath    string `toml:"private_key_path"`
	KeyPwd     string `toml:"private_key_file_pwd"`
	Passphrase string `toml:"private_key_passphrase"`
}

type savedPort string

// UnmarshalTOML reads a number, with or without quotes.
func (p *savedPort) UnmarshalTOML(value any) error {
	text, _ := value.(string)
	if number, ok := value.(int64); ok {
		text = strconv.FormatInt(number, 10)
	}
	*p = savedPort(text)
	return nil
}

// savedConnections returns the place of connections.toml, by the order in which Snowflake's tools look.
func savedConnections() string {
	home, _ := os.UserHomeDir()
	folder := filepath.Join(home, ".snowflake")
	if _, err := os.Stat(folder); err != nil {
		if config, err := os.UserConfigDir(); err == nil {
			folder = filepath.Join(config, "snowflake")
		}
	}
	return filepath.Join(cmp.Or(os.Getenv("SNOWFLAKE_HOME"), folder), "connections.toml")
}

// withSaved fills in what connection.yaml leaves out from the entry that connection_name names.
func (c *Connection) withSaved(access Access) (Access, error) {
	file := savedConnections()
	var entries map[string]toml.Primitive
	var s savedConnection
	meta, err := toml.DecodeFile(file, &entries)
	entry, found := entries[access.ConnectionName]
	if found {
		err = meta.PrimitiveDecode(entry, &s)
	}
	// The parser's own message may quote a secret.
	if fault, placed := errors.AsType[toml.ParseError](err); placed {
		return access, c.Faultf("connection_name", "%s:%d is not valid TOML", file, fault.Position.Line)
	} else if err != nil {
		return access, c.Faultf("connection_name", "connections.toml cannot be read: %v", err)
	} else if !found {
		return access, c.Faultf("connection_name", "%s has no [%s].%s", file, access.ConnectionName, diag.Suggest(access.ConnectionName, slices.Sorted(maps.Keys(entries))))
	}
	saved := Access{
		Account: s.Account, User: cmp.Or(s.User, s.Username), Role: s.Role, Warehouse: s.Warehouse, Database: s.Database,
		Host: s.Host, Port: string(s.Port), Protocol: s.Protocol, PrivateKeyPassphrase: cmp.Or(s.KeyPwd, s.Passphrase, os.Getenv("PRIVATE_KEY_PASSPHRASE")),
	}
	if access.signIns() == 0 {
		if s.Token == "" && s.TokenFile != "" {
			token, err := os.ReadFile(c.Locate(s.TokenFile))
			if s.Token = strings.TrimSpace(string(token)); err != nil {
				return access, c.Faultf("connection_name", "token_file_path cannot be read: %v", err)
			}
		}
		saved.Authenticator, saved.PrivateKeyFile, saved.Token, saved.Password = s.Authenticator, cmp.Or(s.KeyFile, s.KeyPath), s.Token, s.Password
	}
	return access.over(saved), nil
}
