package datasync

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// This file decides which of the warehouse's comments become descriptions.

// withoutComments returns the table without the comments on what dbt describes, or did until a person removed that.
// Nor is a comment taken where the Kater dataset describes the same thing: the copy would go stale beneath it.
func (s *dbStep) withoutComments(w *tableWork, columns []marked, after *entry) warehouse.Table {
	table, described := *w.table, s.described(w)
	if hadWord(after.DBT, Description) || described.Description != "" {
		table.Comment = ""
	}
	given := map[string]bool{}
	for _, c := range described.Columns {
		given[c.Name] = c.Description != ""
	}
	for i := range columns {
		if hadWord(after.Columns[i].DBT, Description) || given[columns[i].Name] {
			columns[i].Comment = ""
		}
	}
	return table
}

// described returns what the files say of a table that has comments. It is empty where no Kater dataset can add to that, which spares binding them.
func (s *dbStep) described(w *tableWork) compile.Described {
	commented := w.table.Comment != "" || slices.ContainsFunc(w.table.Columns, func(c warehouse.Column) bool { return c.Comment != "" })
	if !commented || w.block == nil || w.entry == nil || !slices.ContainsFunc(w.entry.Datasets, func(k kept) bool {
		text := s.textOf(s.conn.Path(k.Path))
		return text == "" || strings.Contains(strings.ToLower(text), Description)
	}) {
		return compile.Described{}
	}
	compiler := s.compiler()
	if n := compiler.Graph.Named(content.DBDataset, "", w.block.Name); n != nil {
		return compiler.Describe(n)
	}
	return compile.Described{}
}
