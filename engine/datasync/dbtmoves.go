package datasync

import (
	"slices"
	"strings"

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

// keepingTests returns dbt's facts, with the tests that the file has from the connection's own target in the place of
// another target's. A test may be turned off there, or have another severity. base holds the hashes of the last sync.
func (s *dbStep) keepingTests(file, dbt []Fact, base string) []Fact {
	if s.options.OtherTarget() == "" {
		return dbt
	}
	nameOf := func(f Fact) string {
		name, _, _ := strings.Cut(f.Value, " ")
		return name
	}
	own := slices.DeleteFunc(slices.Clone(file), func(f Fact) bool { return f.Word != Test || !Said(base).Has(f) })
	facts := slices.DeleteFunc(slices.Clone(dbt), func(f Fact) bool {
		return f.Word == Test && !slices.Contains(own, f) && slices.ContainsFunc(own, func(other Fact) bool { return nameOf(other) == nameOf(f) })
	})
	for _, f := range own {
		if !slices.Contains(facts, f) {
			facts = append(facts, f)
		}
	}
	return facts
}

// likelyRenames pairs gone tables with new ones: by their dbt node where that has only moved, and the rest by their columns.
func (s *dbStep) likelyRenames(gone, fresh []warehouse.Table) []Rename {
	arrivals := map[string]warehouse.Table{}
	for _, t := range fresh {
		if d := s.declared[t.Relation]; d.Declared != nil && len(d.Nodes) > 0 {
			arrivals[d.Nodes[0].ID] = t
		}
	}
	var renames []Rename
	paired := map[warehouse.Relation]bool{}
	for _, old := range gone {
		if now, moved := arrivals[builtByDBT(s.files[old.Relation])]; moved && !paired[now.Relation] {
			columns := likelyColumns(s.traits.Types, old.Columns, now.Columns, pairColumns(old.Columns, now.Columns, nil))
			renames = append(renames, Rename{Source: old.Relation, Target: now.Relation, Columns: columns})
			paired[old.Relation], paired[now.Relation] = true, true
		}
	}
	isPaired := func(t warehouse.Table) bool { return paired[t.Relation] }
	return append(renames, likelyTables(s.traits.Types, slices.DeleteFunc(gone, isPaired), slices.DeleteFunc(fresh, isPaired))...)
}
