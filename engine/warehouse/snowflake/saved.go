package snowflake

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/environ"
	"github.com/kater/kater/engine/warehouse/provider"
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
func savedConnections(env environ.Env) string {
	home, _ := os.UserHomeDir()
	folder := filepath.Join(home, ".snowflake")
	if _, err := os.Stat(folder); err != nil {
		if config, err := os.UserConfigDir(); err == nil {
			folder = filepath.Join(config, "snowflake")
		}
	}
	return filepath.Join(cmp.Or(env.Get("SNOWFLAKE_HOME"), folder), "connections.toml")
}

func readSaved(file, entryName string) (saved savedConnection, err error) {
	var entries map[string]toml.Primitive
	meta, err := toml.DecodeFile(file, &entries)
	entry, found := entries[entryName]
	if found {
		err = meta.PrimitiveDecode(entry, &saved)
	}
	// The parser's own message may quote a secret.
	if fault, placed := errors.AsType[toml.ParseError](err); placed {
		return saved, fmt.Errorf("%s:%d is not valid TOML", file, fault.Position.Line)
	}
	if err != nil {
		return saved, fmt.Errorf("connections.toml cannot be read: %w", err)
	}
	if !found {
		return saved, fmt.Errorf("%s has no [%s].%s", file, entryName, diag.Suggest(entryName, slices.Sorted(maps.Keys(entries))))
	}
	return saved, nil
}

// addSaved fills in the keys that are left out, from the entry that connection_name names.
func (c *Config) addSaved(around provider.Surroundings) error {
	s, err := readSaved(savedConnections(around.Env), c.ConnectionName)
	if err != nil {
		return err
	}
	saved := Config{
		Account: s.Account, User: cmp.Or(s.User, s.Username), Role: s.Role, Warehouse: s.Warehouse, Database: s.Database,
		Host: s.Host, Port: string(s.Port), Protocol: s.Protocol,
		PrivateKeyPassphrase: cmp.Or(s.KeyPwd, s.Passphrase, around.Env.Get("PRIVATE_KEY_PASSPHRASE")),
	}
	if c.proofs() == 0 {
		saved.Authenticator, saved.Token, saved.Password = s.Authenticator, s.Token, s.Password
		saved.PrivateKeyFile = cmp.Or(s.KeyFile, s.KeyPath)
		if s.Token == "" && s.TokenFile != "" {
			token, err := os.ReadFile(around.Locate(s.TokenFile))
			if err != nil {
				return fmt.Errorf("token_file_path cannot be read: %w", err)
			}
			saved.Token = strings.TrimSpace(string(token))
		}
	}
	fallbacks := saved.Keys()
	for i, key := range c.Keys() {
		*key.Value = cmp.Or(*key.Value, *fallbacks[i].Value)
	}
	return nil
}
