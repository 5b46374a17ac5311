package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// readTables reads the tables' storage parameters and keys.
func (g *postgres) readTables(ctx context.Context) error {
	keys := `SELECT ` + className + `, %s, k.contype, ` + fmt.Sprintf(columnNames, "k.conkey", "k.conrelid") + `,
		current_database(), tn.nspname, t.relname, ` + fmt.Sprintf(columnNames, "k.confkey", "k.confrelid") + `
		FROM` + classes + `JOIN pg_constraint k ON %s LEFT JOIN pg_class t ON t.oid = k.confrelid LEFT JOIN pg_namespace tn ON tn.oid = t.relnamespace
		WHERE k.contype IN ('p', 'f', 'u') AND k.conparentid = 0 AND` + notSystem + `ORDER BY 4`
	return errors.Join(
		g.rows(ctx, `SELECT `+className+`, unnest(c.reloptions) FROM`+classes+`WHERE c.reloptions IS NOT NULL AND`+notSystem+`UNION ALL
			SELECT `+className+`, 'toast.' || unnest(t.reloptions) FROM`+classes+`JOIN pg_class t ON t.oid = c.reltoastrelid WHERE t.reloptions IS NOT NULL`, func(row []string) {
			if t := g.tables[relationOf(row)]; t != nil {
				key, value, _ := strings.Cut(row[3], "=")
				t.properties = append(t.properties, content.Tag{Key: key, Value: value})
			}
		}),
		g.rows(ctx, `SELECT `+className+`, c.relkind = 'p', c.reltoastrelid <> 0 FROM`+classes+`WHERE (c.relkind = 'p' OR c.reltoastrelid <> 0 OR starts_with(c.relname, 'kater_')) AND`+notSystem, func(row []string) {
			g.taken[relationOf(row)] = true
			if t := g.tables[relationOf(row)]; t != nil {
				t.partitioned, t.toasted = row[3] == "true", row[4] == "true"
			}
		}),
		g.rows(ctx, fmt.Sprintf(keys, "k.conname", "k.conrelid = c.oid"), g.readKey),
		g.rows(ctx, fmt.Sprintf(keys, "CAST(CAST(k.conrelid AS regclass) AS text)", "k.conrelid = ANY (ARRAY(SELECT CAST(relid AS oid) FROM pg_partition_tree(c.oid) WHERE level > 0)) AND c.relkind = 'p'"), func(row []string) {
			if t := g.tables[relationOf(row)]; t != nil {
				t.partitionKeys = append(t.partitionKeys, keyOf(row))
			}
		}))
}

func (g *postgres) properties(t Table, have *remoteTable) {
	const toast = "toast."
	spell := func(key string) string {
		if name, found := strings.CutPrefix(strings.ToLower(key), toast); found {
			return toast + g.traits.Quote(name)
		}
		return g.traits.Quote(strings.ToLower(key))
	}
	set, unset := reconcile(t.Properties, respell(have.properties, spell), spell, g.settings.TablePropertyMode, g.settings.ManagedTableProperties)
	set = slices.DeleteFunc(set, func(pair content.Tag) bool {
		switch {
		case have.Kind == "FOREIGN TABLE":
			g.skip(t.Relation, "%s: a foreign table has no storage parameters", pair.Key)
		case have.partitioned:
			g.skip(t.Relation, "%s: a partitioned table has no storage parameters. Set them on its partitions", pair.Key)
		case strings.HasPrefix(pair.Key, toast) && !have.toasted:
			g.skip(t.Relation, "%s: it has no TOAST table, so PostgreSQL would not keep this", pair.Key)
		default:
			return false
		}
		return true
	})
	if len(set) > 0 {
		g.change(t.Relation, "ALTER %s %s SET (%s)", have.Kind, g.traits.Relation(t.Relation), g.assignments(set))
	}
	if len(unset) > 0 {
		g.change(t.Relation, "ALTER %s %s RESET (%s)", have.Kind, g.traits.Relation(t.Relation), strings.Join(unset, ", "))
	}
}

func (g *postgres) refusesKey(have *remoteTable, key Key) string {
	switch {
	case have.Kind != "TABLE":
		return "a " + strings.ToLower(have.Kind) + " has no keys"
	case slices.ContainsFunc(key.Columns, func(name string) bool { return have.column(name) == nil }):
		return "the warehouse lacks one of its columns. Run kater sync"
	}
	for _, own := range have.partitionKeys {
		if own.identity() == key.identity() {
			return "the partition " + own.name + " has such a key of its own, which PostgreSQL would join to kater's and drop with it"
		}
	}
	return ""
}

// addConstraint lets the owner past kater's filters for one statement, which locks the tables.
// PostgreSQL would check a foreign key against only the rows that the owner sees, and call it valid.
func (g *postgres) addConstraint(r warehouse.Relation, key Key, sql string) {
	block := sql
	for _, t := range slices.Concat([]warehouse.Relation{r, key.Target}, g.security(r).heirs) {
		if s := g.security(t); key.foreign() && s.forced && slices.ContainsFunc(s.policies, g.mine) {
			block = fmt.Sprintf("ALTER TABLE %s NO FORCE ROW LEVEL SECURITY; %s; ALTER TABLE %[1]s FORCE ROW LEVEL SECURITY", g.traits.Relation(t), block)
		}
	}
	if block != sql {
		sql = "DO " + dollarQuoted("BEGIN "+block+"; END")
	}
	g.change(r, "%s", sql)
}

// deniedColumns returns the columns of the tables that the role may not read, which PostgreSQL's catalog shows to everyone.
func deniedColumns(ctx context.Context, w warehouse.Warehouse) (map[warehouse.Relation][]warehouse.Column, error) {
	columns := map[warehouse.Relation][]warehouse.Column{}
	return columns, (&planner{w: w}).rows(ctx, `SELECT `+className+`, attname FROM`+classes+`JOIN pg_attribute ON attrelid = c.oid WHERE attnum > 0 AND NOT attisdropped
		AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')) ORDER BY attnum`, func(row []string) {
		columns[relationOf(row)] = append(columns[relationOf(row)], warehouse.Column{Name: row[3]})
	})
}
