package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// remote is what the warehouse's catalog has.
type remote struct {
	schemas []warehouse.Relation
	tables  map[warehouse.Relation]*remoteTable
	// objects holds the functions, semantic views and policies, whoever made them, and the views that kater made.
	objects []object
	// roles is true for those that no policy binds.
	roles map[string]bool
	// taken holds the names in a schema that a new key's index cannot have.
	taken map[warehouse.Relation]bool
}

type remoteTable struct {
	warehouse.Table
	properties content.Tags
	keys       []remoteKey
	// tags holds each column's, and the table's own under "". Their keys are full names, as SQL.
	tags                          map[string]content.Tags
	partitioned, toasted, indexed bool
	// partitionKeys holds the keys that its partitions have of their own, each under its partition's name.
	partitionKeys []remoteKey
}

type remoteKey struct {
	Key
	name string
	// unique says that it is a unique constraint, and no primary key.
	unique bool
	// sequence holds Snowflake's key_sequence for each of the Columns.
	sequence []int
}

// object is something with a definition, such as a function.
type object struct {
	warehouse.Relation
	// kind is how DDL names it, and arguments is what follows its name in a DROP.
	kind, arguments, comment string
	// seal is a digest of the definition as the warehouse has it now, where a comment outlives an edit.
	seal string
}

func (o object) isPolicy() bool { return o.kind == maskingPolicy || o.kind == rowPolicy }

func (t *remoteTable) isView() bool { return strings.HasSuffix(t.Kind, "VIEW") }

func (t *remoteTable) column(name string) *warehouse.Column {
	if i := slices.IndexFunc(t.Columns, func(c warehouse.Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// list reads the tables, columns and comments of the wanted schemas.
func (p *planner) list(ctx context.Context) error {
	var scope warehouse.Scope
	for _, r := range p.Schemas() {
		name := func(text string) warehouse.NamePattern {
			return warehouse.NamePattern{Text: text, CaseBlind: p.traits.CaseBlind}
		}
		scope.Select = append(scope.Select, warehouse.Pattern{Database: name(r.Database), Schema: name(r.Schema), Table: name("*")})
	}
	listing, err := p.w.List(ctx, scope)
	if err != nil {
		return err
	}
	p.remote = remote{schemas: listing.Schemas, tables: map[warehouse.Relation]*remoteTable{}, roles: map[string]bool{}, taken: map[warehouse.Relation]bool{}}
	for _, t := range listing.Tables {
		t.Kind = cmp.Or(t.Kind, "TABLE")
		p.tables[t.Relation] = &remoteTable{Table: t}
	}
	return nil
}

// rows runs a query over the catalog. Its visitor gets each value as text, and "" for NULL.
func (p *planner) rows(ctx context.Context, sql string, visit func(row []string)) error {
	_, err := p.w.Query(ctx, warehouse.Statement{SQL: sql}, func(values []warehouse.Value) error {
		row := make([]string, len(values))
		for i, v := range values {
			if v.Kind != warehouse.Null {
				row[i] = v.String()
			}
		}
		visit(row)
		return nil
	})
	return err
}

// relationOf reads the first three values of a row.
func relationOf(row []string) warehouse.Relation {
	return warehouse.Relation{Database: row[0], Schema: row[1], Table: row[2]}
}

// split reads a list that a query has joined with chr(31).
func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 31 })
}
