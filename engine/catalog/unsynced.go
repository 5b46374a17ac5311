package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// Reach is a policy's aim, and the columns that it falls on in each DB dataset, by the table's full name.
type Reach struct {
	Policy string
	Aim
	Covered map[string][]string
	// Chosen says that --select names the policy, and Everywhere that tables with no dataset count too.
	Chosen, Everywhere bool
}

// Unsynced lists the tables and columns that the connection selects and a policy would fall on, if the files had them.
func Unsynced(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, wanted *Wanted) (open []Skip, err error) {
	if len(wanted.Reaches) == 0 {
		return nil, nil
	}
	scope, err := conn.Scope()
	if err != nil {
		return nil, err
	}
	listing, err := w.List(ctx, scope)
	if err != nil {
		return nil, err
	}
	filed := map[warehouse.Relation]Table{}
	for _, t := range wanted.Tables {
		filed[t.Relation] = t
	}
	tables := slices.DeleteFunc(listing.Tables, warehouse.Table.Stamped)
	readable := len(tables)
	var columns map[warehouse.Relation][]warehouse.Column
	if conn.Type == "postgres" && len(listing.Denied) > 0 {
		if columns, err = deniedColumns(ctx, w); err != nil {
			return nil, err
		}
	}
	for _, r := range listing.Denied {
		tables = append(tables, warehouse.Table{Relation: r, Columns: columns[r]})
	}
	for i, t := range tables {
		remedy := "Run kater sync, then apply"
		if i >= readable {
			remedy = "Let the connection read it and run kater sync, or exclude it in connection.yaml"
		}
		have, known := filed[t.Relation]
		s := subject{Relation: t.Relation, labels: labels{name: cmp.Or(have.Dataset, t.Table), tags: have.Marks}}
		for _, c := range t.Columns {
			s.columns = append(s.columns, labels{name: c.Name})
		}
		for _, reach := range wanted.Reaches {
			for _, place := range reach.places(conn.Traits(), s, nil) {
				if !known && reach.Everywhere {
					open = append(open, Skip{Policies, t.String(), fmt.Sprintf("it has no DB dataset yet, so %s does not protect it. %s", reach.Policy, remedy)})
					break
				} else if (have.Protect || reach.Chosen) && place != wholeTable && !slices.Contains(reach.Covered[t.String()], t.Columns[place].Name) {
					open = append(open, Skip{Policies, t.String(), fmt.Sprintf("its DB dataset lacks the column %s, so %s does not fall on that. %s", t.Columns[place].Name, reach.Policy, remedy)})
				}
			}
		}
	}
	return open, nil
}

// Unprotected returns the fault of an apply that leaves what Unsynced found, or nil.
func Unprotected(open []Skip) error {
	if len(open) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, skip := range open[:min(len(open), 20)] {
		lines.WriteString("\n" + skip.Object + ": " + skip.Reason)
	}
	return diag.Errorf("unsynced", "all else was applied, but the policies still miss %s:%s", diag.Count(len(open), "place"), &lines)
}
