package datasync

import (
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// Said is what dbt said of a table or a column at the last sync. A fact that it lacks is a person's.
type Said string

// Has reports whether dbt gave a fact.
func (s Said) Has(f Fact) bool { return strings.Contains(string(s), f.hash()) }

// HasAny reports whether dbt gave some fact with a word.
func (s Said) HasAny(word string) bool { return hadWord(string(s), word) }

// SaidOfTable is what dbt said of a table, and of each column by its name.
type SaidOfTable struct {
	Table   Said
	Columns map[string]Said
}

// ReadSaid returns what dbt said of each of a connection's tables.
func ReadSaid(conn *content.Connection) (map[warehouse.Relation]SaidOfTable, error) {
	r, err := new(Cache).record(conn)
	if err != nil {
		return nil, err
	}
	all := make(map[warehouse.Relation]SaidOfTable, len(r.entries))
	for relation, e := range r.entries {
		said := SaidOfTable{Table: Said(e.DBT), Columns: make(map[string]Said, len(e.Columns))}
		for _, c := range e.Columns {
			said.Columns[c.Name] = Said(c.DBT)
		}
		all[relation] = said
	}
	return all, nil
}
