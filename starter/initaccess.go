package starter

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/yamlfile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/scaffold"
)

// accessFlags gives kater init a flag for each way to reach a warehouse.
func accessFlags(command *cobra.Command, access *content.Access) {
	for _, key := range access.Keys() {
		command.Flags().StringVar(key.Value, strings.ReplaceAll(key.Name, "_", "-"), "", strings.Join(key.Types, ", ")+": "+key.Help)
	}
}

// typeOf returns the only type of warehouse that the given flags fit, or "".
func typeOf(access content.Access) yamlfile.Word {
	for _, key := range access.Keys() {
		if *key.Value != "" && len(key.Types) == 1 {
			return yamlfile.Word(key.Types[0])
		}
	}
	return ""
}

// askAccess asks how to reach the warehouse, and returns the name to suggest for the connection.
func (a *asker) askAccess(kind yamlfile.Word, access *content.Access) string {
	database := ""
	switch kind {
	case "duckdb":
		a.ask(&access.Path, "--path", "Database file", "")
		database, _, _ = strings.Cut(filepath.Base(access.Path), ".")
	case "postgres":
		if a.ask(&access.URL, "--url", "Address, as postgres://USER@HOST:PORT/DATABASE", ""); a.lines != nil {
			a.askSecret(&access.Password, "password")
		}
		database = postgresDatabase(access.URL)
	case "snowflake":
		if a.lines != nil {
			a.askSnowflake(access)
		}
		database = strings.ToLower(access.Database)
	}
	if scaffold.CanName(database) && !strings.Contains(database, "$") {
		return database
	}
	return string(kind)
}

// postgresDatabase returns the database that a URL or its keyword=value form names, or "".
func postgresDatabase(address string) string {
	address, _ = content.Expand(address)
	address, _ = content.SplitPassword(address)
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme != "" {
		return cmp.Or(parsed.Query().Get("dbname"), strings.TrimPrefix(parsed.Path, "/"))
	}
	for pair := range strings.FieldsSeq(address) {
		if name, found := strings.CutPrefix(pair, "dbname="); found {
			return name
		}
	}
	return ""
}

func (a *asker) askSnowflake(access *content.Access) {
	ways, way := []string{"key", "token", "browser", "password", "connections.toml"}, ""
	for a.err == nil && !slices.Contains(ways, strings.ToLower(way)) {
		way = ""
		a.ask(&way, "a way to sign in", "Sign in by ("+strings.Join(ways, ", ")+")", "key")
	}
	if way = strings.ToLower(way); way == "connections.toml" {
		a.ask(&access.ConnectionName, "--connection-name", "Entry of connections.toml", "default")
		return
	}
	a.ask(&access.Account, "--account", "Account, as ORGANIZATION-ACCOUNT", "")
	a.ask(&access.User, "--user", "User", "")
	a.askOptional(&access.Role, "Role", "the user's default")
	a.askOptional(&access.Warehouse, "Warehouse", "the user's default")
	switch way {
	case "key":
		a.ask(&access.PrivateKeyFile, "--private-key-file", "Private key file", "")
		a.askSecret(&access.PrivateKeyPassphrase, "key's passphrase")
	case "token":
		a.askSecret(&access.Token, "token")
	case "password":
		a.askSecret(&access.Password, "password")
	default:
		access.Authenticator = "externalbrowser"
	}
}

// askSecret asks for a variable's name, so that no secret is typed in the open or saved.
func (a *asker) askSecret(value *string, what string) {
	if a.askOptional(value, "Environment variable that holds the "+what, "none"); *value == "" {
		return
	}
	name := strings.Trim(*value, "${}")
	if _, set := os.LookupEnv(name); !set && a.err == nil {
		a.err = diag.Usagef("no environment variable has that name. Export one that holds the %s, then run kater init again", what)
	}
	*value = "${" + name + "}"
}

// withholdSecrets swaps each secret that was given outright for a variable, since connection.yaml is committed.
// It sets those variables for this command, and returns a line for each that tells the person to set it too.
func withholdSecrets(connection string, access *content.Access) (said string, err error) {
	if rest, password := content.SplitPassword(access.URL); password != "" && !strings.Contains(password, "${") {
		access.URL, access.Password = rest, cmp.Or(access.Password, password)
	}
	for _, key := range access.Keys() {
		if !key.Secret || *key.Value == "" || content.IsVariable(*key.Value) {
			continue
		}
		name := strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString("kater_"+connection+"_"+key.Name, "_"))
		if err := os.Setenv(name, *key.Value); err != nil {
			return "", err
		}
		*key.Value, said = "${"+name+"}", said+"The "+key.Name+" was not saved. Put it in the environment variable "+name+".\n"
	}
	return said, nil
}
