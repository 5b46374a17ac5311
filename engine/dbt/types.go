package dbt

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/provider"
)

// unsized reports whether a type is an exact number whose precision and scale are left to the warehouse.
func unsized(t *warehouse.Type) bool {
	return t.Class == warehouse.ClassDecimal && t.Digits == warehouse.Unbounded
}

// ContractType returns a column's type as a contract states it, or else why it cannot be stated.
// A number gets its precision and scale, since dbt makes the table with this type and would round to whole numbers without them.
func ContractType(adapter provider.DBTAdapter, t *warehouse.Type) (stated, problem string) {
	switch {
	case t.Name == content.UnknownType:
		return "", "its type is unknown"
	case strings.HasPrefix(t.SQL, `"`) && strings.Contains(t.SQL, "<"):
		return strings.ReplaceAll(t.SQL[1:len(t.SQL)-1], `""`, `"`), ""
	case t.Class == warehouse.ClassInteger && t.Size > 0 && !strings.Contains(t.SQL, ","):
		return strings.Replace(t.SQL, ")", ",0)", 1), ""
	case unsized(t) && !adapter.UnsizedNumbersKeepFractions:
		return "", "its type, " + t.SQL + ", has no precision and scale"
	}
	return t.SQL, ""
}

// Contracted reports whether emit puts a contract on a DB dataset.
func Contracted(b *content.Block) bool {
	return slices.ContainsFunc(b.DBT, func(n content.DBTNode) bool { return n.Kind() == "model" && n.Uncontracted == "" })
}
