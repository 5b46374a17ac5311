package content

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
)

// Access says how to reach the warehouse. Its values may be secret once their variables are filled in.
type Access struct {
	Path string `yaml:"path,omitempty"`
	URL  string `yaml:"url,omitempty"`

	ConnectionName string `yaml:"connection_name,omitempty"`
	Account        string `yaml:"account,omitempty"`
	User           string `yaml:"user,omitempty"`
	Role           string `yaml:"role,omitempty"`
	Warehouse      string `yaml:"warehouse,omitempty"`
	Database       string `yaml:"database,omitempty"`
	Host           string `yaml:"host,omitempty"`
	Port           string `yaml:"port,omitempty"`
	Protocol       string `yaml:"protocol,omitempty"`
	Authenticator  string `yaml:"authenticator,omitempty"`

	PrivateKeyFile       string `yaml:"private_key_file,omitempty"`
	PrivateKeyPassphrase string `yaml:"private_key_passphrase,omitempty"`
	Token                string `yaml:"token,omitempty"`
	Password             string `yaml:"password,omitempty"`
}

// AccessKey is one key of an Access.
type AccessKey struct {
	Name  string
	Value *string
	// Types lists the types of connection that take the key.
	Types  []string
	Secret bool
	Help   string
}

// Keys lists the keys, with pointers into a.
func (a *Access) Keys() []AccessKey {
	duckdb, postgres, snowflake, both := []string{"duckdb"}, []string{"postgres"}, []string{"snowflake"}, []string{"postgres", "snowflake"}
	return []AccessKey{
		{"path", &a.Path, duckdb, false, "the database file"},
		{"url", &a.URL, postgres, false, "postgres://USER@HOST:PORT/DATABASE"},
		{"connection_name", &a.ConnectionName, snowflake, false, "an entry of connections.toml"},
		{"account", &a.Account, snowflake, false, "the account, as ORGANIZATION-ACCOUNT"},
		{"user", &a.User, both, false, "the user"},
		{"role", &a.Role, snowflake, false, "the role"},
		{"warehouse", &a.Warehouse, snowflake, false, "the virtual warehouse"},
		{"database", &a.Database, snowflake, false, "the database of names that give none"},
		{"host", &a.Host, snowflake, false, "the host, for a private link or a proxy"},
		{"port", &a.Port, snowflake, false, "the host's port"},
		{"protocol", &a.Protocol, snowflake, false, "https, or http for a host on this machine"},
		{"authenticator", &a.Authenticator, snowflake, false, "externalbrowser for SSO, oauth, or username_password_mfa"},
		{"private_key_file", &a.PrivateKeyFile, snowflake, false, "the key pair's private key"},
		{"private_key_passphrase", &a.PrivateKeyPassphrase, snowflake, true, "the key's passphrase, as '${NAME}'"},
		{"token", &a.Token, snowflake, true, "an access token, as '${NAME}'"},
		{"password", &a.Password, both, true, "the password, as '${NAME}'"},
	}
}

func (a Access) signIns() int {
	return len(slices.DeleteFunc([]string{a.PrivateKeyFile, a.Token, a.Password}, func(value string) bool { return value == "" }))
}

func (a Access) keysOf(kind string) (names []string) {
	for _, key := range a.Keys() {
		if slices.Contains(key.Types, kind) {
			names = append(names, key.Name)
		}
	}
	return names
}

// checkAccess refuses keys that are missing, or that belong to another type of warehouse.
func (c *Connection) checkAccess(a Access) error {
	for _, key := range a.Keys() {
		if *key.Value != "" && !slices.Contains(key.Types, string(c.Type)) {
			return c.Faultf(key.Name, "a %s connection takes no %s. Its keys are %s", c.Type, key.Name, strings.Join(a.keysOf(string(c.Type)), ", "))
		}
		if strings.Contains(*key.Value, "{{") && strings.Contains(*key.Value, "env_var(") {
			return c.Faultf(key.Name, "this file has no Jinja. In place of env_var('NAME'), write ${NAME}")
		}
	}
	switch {
	case c.Type == "duckdb" && a.Path == "":
		return c.Faultf("type", "a duckdb connection needs path: the database file, from this folder")
	case c.Type == "postgres" && a.URL == "":
		return c.Faultf("type", "a postgres connection needs url, such as postgres://user@host:5432/shop")
	case c.Type != "snowflake":
	case a.signIns() > 1:
		return c.Faultf("type", "give only one of private_key_file, token and password")
	case a.ConnectionName != "":
	case a.Account == "" || a.User == "":
		return c.Faultf("type", "a snowflake connection needs account and user, or connection_name")
	case a.signIns() == 0 && a.Authenticator == "":
		return c.Faultf("type", "a snowflake connection needs a way to sign in: private_key_file, token, password, or authenticator: externalbrowser")
	}
	return nil
}

// Credentials returns Access with its variables filled in from this process's environment.
func (c *Connection) Credentials() (Access, error) {
	if c.FollowsProfile() {
		return c.profileAccess()
	}
	return c.fill(c.Access)
}

func (c *Connection) fill(access Access) (Access, error) {
	// A password in a variable is the password itself, so it may hold characters that would end a part of a URL.
	if rest, password := SplitPassword(access.URL); IsVariable(password) && access.Password == "" {
		access.URL, access.Password = rest, password
	}
	for _, key := range access.Keys() {
		var err error
		if *key.Value, err = c.expand(key.Name, *key.Value); err != nil {
			return Access{}, err
		}
	}
	if access.ConnectionName != "" {
		return c.withSaved(access)
	}
	return access, nil
}

var (
	passwordInURL   = regexp.MustCompile(`^(\w+://[^:/]*):((?:[^/]|/[^?@]*@)*)(@[^@/]*(?:/.*)?)$`)
	passwordInQuery = regexp.MustCompile(`([?&])password=([^&@]*)(?:&|$)`)
	passwordInPairs = regexp.MustCompile(`(^|\s)password\s*=\s*('(?:[^'\\]|\\.)*'|\S*)`)
)

// SplitPassword takes the password out of a PostgreSQL URL, or out of its keyword=value form.
func SplitPassword(address string) (rest, password string) {
	if scheme, _, _ := strings.Cut(address, "://"); !strings.HasPrefix(scheme, "postgres") {
		if m := passwordInPairs.FindStringSubmatch(address); m != nil {
			return strings.Replace(address, m[0], "", 1), strings.NewReplacer(`\\`, `\`, `\'`, `'`, `'`, "").Replace(m[2])
		}
	}
	rest = address
	if m := passwordInQuery.FindStringSubmatch(rest); m != nil {
		rest, password = strings.TrimRight(strings.Replace(rest, m[0], m[1], 1), "?&"), m[2]
	}
	if m := passwordInURL.FindStringSubmatch(rest); m != nil {
		rest, password = m[1]+m[3], m[2]
	}
	if plain, err := url.PathUnescape(password); err == nil {
		password = plain
	}
	return rest, password
}

// Redact takes the secrets of an Access out of an error, since a driver or a server may repeat them.
func (a Access) Redact(err error) error {
	if err == nil {
		return nil
	}
	fault := diag.Classify(err)
	_, inURL := SplitPassword(a.URL)
	for _, secret := range []string{a.Password, a.Token, a.PrivateKeyPassphrase, inURL} {
		// A password that is also the user's name is no secret, and the message needs that name.
		if len(secret) > 3 && secret != a.User && !strings.Contains(a.URL, "//"+secret) {
			fault.Message = strings.ReplaceAll(fault.Message, secret, "****")
		}
	}
	if fault.Message == err.Error() {
		return err
	}
	return fault
}

// Identity says which data the connection sees: the warehouse and the role, with no secret.
// Where a variable is not set, it holds the variable's name.
func (c *Connection) Identity() string {
	a := c.Access
	if c.FollowsProfile() {
		a, _ = c.profileAccess()
	}
	a.URL, _ = SplitPassword(a.URL)
	a.Password, a.Token, a.PrivateKeyPassphrase, a.PrivateKeyFile = "", "", "", ""
	if filled, err := c.fill(a); err == nil {
		a = filled
	}
	parts := []string{string(c.Type), c.Zone.String()}
	if c.Type == "duckdb" {
		return strings.Join(append(parts, c.Locate(a.Path)), "\n")
	}
	address, _ := SplitPassword(a.URL)
	return strings.Join(append(parts, address, a.ConnectionName, a.Account, a.Host, a.Port, a.Database, a.User, a.Role), "\n")
}
