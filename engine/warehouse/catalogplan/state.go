package catalogplan

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/warehouse"
)

// State is the part of a catalog that every warehouse has.
type State struct {
	Schemas []warehouse.Relation
	Tables  map[warehouse.Relation]*FoundTable
	// Objects holds the functions, semantic views and policies, whoever made them, and the views that kater made.
	Objects []Object
	// Roles is true for those that no policy binds.
	Roles map[string]bool
	// Taken holds the names in a schema that a new key's index cannot have.
	Taken map[warehouse.Relation]bool
}

// FoundTable is a table as the warehouse has it. Its Kind is never empty.
type FoundTable struct {
	warehouse.Table
	Properties warehouse.Tags
	Keys       []FoundKey
	// Tags holds each column's, and the table's own under "".
	Tags map[string]warehouse.Tags
}

// FoundKey is a key as the warehouse has it.
type FoundKey struct {
	Key
	Name string
	// Unique says that it is a unique constraint, and no primary key.
	Unique bool
}

// Object is something with a definition, such as a function.
type Object struct {
	warehouse.Relation
	// Kind is how DDL names it, and Arguments is what follows its name in a DROP.
	Kind, Arguments, Comment string
	// Seal is a digest of the definition as the warehouse has it now, where a comment outlives an edit.
	Seal string
}

// Shared implements part of Snapshot.
func (s *State) Shared() *State { return s }

// forPlanning returns a copy whose tables' keys a plan may change as it goes.
func (s *State) forPlanning() *State {
	copied := *s
	copied.Tables = make(map[warehouse.Relation]*FoundTable, len(s.Tables))
	for r, t := range s.Tables {
		table := *t
		table.Keys = slices.Clone(t.Keys)
		copied.Tables[r] = &table
	}
	return &copied
}

// IsView reports whether the table is a view of any kind.
func (t *FoundTable) IsView() bool { return strings.HasSuffix(t.Kind, "VIEW") }

// Column returns a column by its stored name, or nil.
func (t *FoundTable) Column(name string) *warehouse.Column {
	if i := slices.IndexFunc(t.Columns, func(c warehouse.Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}
