package content

import (
	"strconv"
	"strings"

	"github.com/kater/kater/engine/base/dbtproject"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// This file holds what connections and DB datasets say about dbt.

// CodeNoDriver marks a connection to a warehouse that kater cannot read.
const CodeNoDriver = "no_driver"

// DBTLink leads to a dbt project. A connection with no access of its own signs in as the project's profile says,
// so no secret is ever copied. The paths are from the connection's folder.
type DBTLink struct {
	Project     string `yaml:"project"`
	ProfilesDir string `yaml:"profiles_dir,omitempty"`
	Target      string `yaml:"target,omitempty"`
}

// DBTNode is one of the dbt sources, models, seeds and snapshots that stand for a table.
type DBTNode struct {
	ID string `yaml:"id"`
	// Name is given when the id does not end with it.
	Name string `yaml:"name"`
	// Installed says that the node is a package's, not the project's own.
	Installed bool `yaml:"installed"`
	// Uncontracted names the kind of a model on which dbt enforces no contract.
	Uncontracted string `yaml:"uncontracted"`
	// Properties and Group are more YAML, on one line, that emit hands back: the node's, and that of its source or its versions.
	Properties string `yaml:"properties"`
	Group      string `yaml:"group"`
}

// Kind returns source, model, seed or snapshot.
func (n DBTNode) Kind() string {
	kind, _, _ := strings.Cut(n.ID, ".")
	return kind
}

// UnknownType is the type of a column that only dbt has told of.
const UnknownType = "UNKNOWN"

// FollowsProfile reports whether the connection signs in through a dbt profile.
func (s Settings) FollowsProfile() bool { return s.DBT != nil && s.Access == (Access{}) }

// HasDriver reports whether kater can read the connection's type of warehouse.
func (s Settings) HasDriver() bool {
	_, known := dialect.Named(string(s.Type))
	return known
}

// DialectFor returns the dialect in which a type of warehouse's files are read. One with no driver gets DuckDB's, which keeps every name's case.
func DialectFor(warehouseType string) dialect.Dialect {
	if d, known := dialect.Named(warehouseType); known {
		return d
	}
	return dialect.DuckDB{}
}

// DBTTarget reads the profile that the connection follows. The result is never nil.
func (c *Connection) DBTTarget() (*dbtproject.Target, error) {
	project, err := dbtproject.Open(c.Locate(c.DBT.Project))
	if err != nil {
		return &dbtproject.Target{}, err
	}
	dir := c.DBT.ProfilesDir
	if dir != "" {
		dir = c.Locate(dir)
	}
	return project.Target(dir, c.DBT.Target)
}

func (c *Connection) profileAccess() (Access, error) {
	if !c.HasDriver() {
		return Access{}, diag.Errorf(CodeNoDriver, "kater has no driver for %s, so it cannot read the warehouse of %s", c.Type, c.Name)
	}
	t, err := c.DBTTarget()
	switch {
	case err != nil:
		return Access{}, err
	case !strings.EqualFold(t.Type, string(c.Type)):
		return Access{}, c.Faultf("type", "this connection is %s, but the dbt target %s is %s. Give --target the one that the manifest was made for", c.Type, t.Name, t.Type)
	case c.Type == "duckdb" && t.Path == "":
		return Access{}, diag.Errorf(CodeNoDriver, "the dbt target %s is no DuckDB file, so kater cannot read it", t.Name)
	}
	var a Access
	switch c.Type {
	case "duckdb":
		a = Access{Path: t.Path}
	case "postgres":
		a = Access{URL: t.PostgresURL(), Password: t.Password}
	default:
		a = Access{
			Account: t.Account, User: t.User, Role: t.Role, Warehouse: t.Warehouse, Database: t.Database, Host: t.Host, Port: t.Port, Protocol: t.Protocol,
			Authenticator: t.Authenticator, PrivateKeyFile: t.PrivateKeyPath, PrivateKeyPassphrase: t.Passphrase, Token: t.Token, Password: t.Password,
		}
	}
	if faults := diag.Listed(c.checkAccess(a)); faults != nil {
		return Access{}, diag.Errorf(CodeNoDriver, "kater cannot sign in as the dbt target %s does: %s", t.Name, faults[0].Message)
	}
	return a, nil
}

// WithDBT returns connection.yaml with another link, and every other byte as it is.
func (c *Connection) WithDBT(link DBTLink) string {
	value := "{project: " + strconv.Quote(link.Project)
	for _, key := range [][2]string{{"profiles_dir", link.ProfilesDir}, {"target", link.Target}} {
		if key[1] != "" {
			value += ", " + key[0] + ": " + strconv.Quote(key[1])
		}
	}
	whole := Block{File: &File{Text: c.Text}, Head: katersql.Span{End: len(c.Text)}}
	return katersql.Apply(c.Text, []katersql.Edit{whole.SetKey("dbt", value+"}")})
}
