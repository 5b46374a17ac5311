package dbt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/dbtproject"
)

// This file finds the models that build today, and might not under a contract.

// contractRisk says why a new contract might break the model's build, or is "". entries is in the table's order.
func (n *nodeYAML) contractRisk(entries []mapping, strays []string) string {
	if len(strays) > 0 {
		return fmt.Sprintf("its YAML lists %s, which is no column of the table", strings.Join(strays, ", "))
	}
	hasConstraints := func(entry mapping) bool { return len(entry.list("constraints")) > 0 }
	if hasConstraints(n.entry) || hasConstraints(n.inherited()) || slices.ContainsFunc(entries, hasConstraints) {
		return "dbt would start to enforce its constraints"
	}
	for i, c := range n.table.Columns {
		if risk := n.columnRisk(c.Name, entries[i]); risk != "" {
			return risk
		}
	}
	return ""
}

// columnRisk checks that dbt would make the stored name out of a column's entry. It compares the two letter for letter.
func (n *nodeYAML) columnRisk(stored string, entry mapping) string {
	spelled, needsQuotes := n.spell(stored)
	if needsQuotes && n.conn.Provider.DBT().ContractsIgnoreQuote {
		return fmt.Sprintf("dbt's adapter would not put the column %s in quotes", stored)
	}
	if entry.Node == nil {
		return ""
	}
	written := entry.value("name")
	getsQuotes := needsQuotes && written == spelled && entry.get("quote") == nil
	quoted := getsQuotes || slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(entry.value("quote")))
	matches := written == stored
	if !quoted {
		matches = !needsQuotes && n.conn.Traits().Fold(written) == stored
	}
	switch {
	case !matches:
		return fmt.Sprintf("its YAML has %s for the column %s, and dbt would not match the two", written, stored)
	case dbtproject.HasJinja(entry.value("data_type")):
		return fmt.Sprintf("only dbt can work out the data_type of %s", written)
	}
	return ""
}
