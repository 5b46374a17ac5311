package warehouse

import (
	"context"
	"strings"
)

// Writer is a warehouse that is open for writing. Only the apply of a catalog plan opens one.
type Writer interface {
	Warehouse
	// Apply runs statements in order, in one transaction where the warehouse allows. It calls done after each.
	Apply(ctx context.Context, statements []string, done func()) error
}

// Stamp starts the mark in the comment of each object that catalog sync makes. Sync leaves such views out.
const Stamp = "[made by kater "

// Stamped reports whether catalog sync made a view.
func (t Table) Stamped() bool { return t.View && strings.Contains(t.Comment, Stamp) }

// Shower is a warehouse that describes itself through SHOW commands.
type Shower interface {
	Show(ctx context.Context, statement string, visit func(Row)) error
}

// Row is a row of a SHOW command. Snowflake adds columns from release to release, so they are read by name.
type Row struct {
	// Names gives the position of each column, by its name in lower case.
	Names  map[string]int
	Values []Value
}

// Get returns a column as text, and "" for NULL or a column that is not there.
func (r Row) Get(name string) string {
	if i, ok := r.Names[name]; ok && r.Values[i].Kind != Null {
		return r.Values[i].String()
	}
	return ""
}
