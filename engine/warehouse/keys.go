package warehouse

import (
	"cmp"
	"slices"
)

// Keys is a column's part in the keys that its warehouse declares.
type Keys struct {
	// InPrimaryKey says that it is the primary key, or one of its columns.
	InPrimaryKey bool
	// References lists the columns that its foreign keys lead to.
	References []Reference
}

// Reference is a column of some table.
type Reference struct {
	Relation
	Column string
}

// Compare orders references by name.
func (r Reference) Compare(other Reference) int {
	return cmp.Or(r.Relation.Compare(other.Relation), cmp.Compare(r.Column, other.Column))
}

// KeyColumn is one column of a declared key. To is zero in a primary key.
type KeyColumn struct {
	Reference
	To Reference
}

// AddKeys gives the columns of some tables their part in the declared keys.
func AddKeys(tables []Table, keys []KeyColumn) {
	byTable := map[Relation][]KeyColumn{}
	for _, key := range keys {
		byTable[key.Relation] = append(byTable[key.Relation], key)
	}
	for _, table := range tables {
		for _, key := range byTable[table.Relation] {
			at := slices.IndexFunc(table.Columns, func(c Column) bool { return c.Name == key.Column })
			if at >= 0 {
				table.Columns[at].add(key.To)
			}
		}
	}
}

func (k *Keys) add(to Reference) {
	if to == (Reference{}) {
		k.InPrimaryKey = true
		return
	}
	if at, known := slices.BinarySearchFunc(k.References, to, Reference.Compare); !known {
		k.References = slices.Insert(k.References, at, to)
	}
}

// KeyColumnOf reads a row that has a schema, a table and a column, and then those that it refers to or NULLs.
func KeyColumnOf(database string, row []Value) KeyColumn {
	column := func(names []Value) Reference {
		return Reference{Relation{Database: database, Schema: names[0].Text, Table: names[1].Text}, names[2].Text}
	}
	key := KeyColumn{Reference: column(row)}
	if to := row[3:]; to[2].Kind != Null {
		key.To = column(to)
	}
	return key
}
