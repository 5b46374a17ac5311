package content

import (
	"strconv"
	"strings"

	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse/connect"
)

// This file holds what connections and DB datasets say about dbt.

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

// WithDBT returns connection.yaml with another link, and every other byte as it is.
func (c *Connection) WithDBT(link connect.DBTLink) string {
	value := "{project: " + strconv.Quote(link.Project)
	for _, key := range [][2]string{{"profiles_dir", link.ProfilesDir}, {"target", link.Target}} {
		if key[1] != "" {
			value += ", " + key[0] + ": " + strconv.Quote(key[1])
		}
	}
	whole := Block{File: &File{Text: c.Text}, Head: katersql.Span{End: len(c.Text)}}
	return katersql.Apply(c.Text, []katersql.Edit{whole.SetKey("dbt", value+"}")})
}
