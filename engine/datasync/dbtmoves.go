package datasync

import (
	"slices"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// This file deals with dbt's tables that are not where the files have them.

// showBuilt files each table that another target has built under its name in the connection's own target, and returns those names.
func (d *Declarations) showBuilt(shown map[string]*warehouse.Table, key func(warehouse.Relation) string) map[string]bool {
	found := map[string]*warehouse.Table{}
	for _, t := range d.Tables {
		built := shown[key(t.Built)]
		if built == nil {
			continue
		}
		table := *built
		table.Relation = t.Relation
		if own := shown[key(t.Relation)]; own != nil {
			table.Relation = own.Relation
		}
		found[key(t.Relation)] = &table
	}
	names := make(map[string]bool, len(found))
	for name, table := range found {
		shown[name], names[name] = table, true
	}
	return names
}

// disables reports whether another target has turned a DB dataset's node off, which says nothing of the connection's own.
func (d *Declarations) disables(b *content.Block) bool {
	return d.Target != "" && slices.ContainsFunc(b.DBT, func(n content.DBTNode) bool { return slices.Contains(d.Disabled, n.ID) })
}

// builtByDBT returns the id of the node that builds a DB dataset's table, or "" for a source or a table that dbt does not declare.
func builtByDBT(b *content.Block) string {
	for _, n := range b.DBT {
		if n.Kind() != "source" {
			return n.ID
		}
	}
	return ""
}

// abandon treats a table as gone although the warehouse may show it, since dbt leaves behind the table of a model that it no longer has.
func (s *dbStep) abandon(r warehouse.Relation, listing *warehouse.Listing) {
	if s.abandoned == nil {
		s.abandoned = map[warehouse.Relation]bool{}
	}
	s.abandoned[r] = true
	s.target.Tables = append(s.target.Tables, r)
	listing.Schemas = append(listing.Schemas, r.Parent())
}
