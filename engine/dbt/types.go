package dbt

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse/provider"
)

var exactNumbers = []string{"NUMBER", "NUMERIC", "DECIMAL"}

func unsized(typeName string) bool { return slices.Contains(exactNumbers, strings.ToUpper(typeName)) }

// ContractType returns a column's type as a contract states it, or else why it cannot be stated.
// A number gets its precision and scale, since dbt makes the table with this type and would round to whole numbers without them.
func ContractType(adapter provider.DBTAdapter, typeName string) (stated, problem string) {
	name, size, sized := strings.Cut(typeName, "(")
	switch {
	case strings.EqualFold(typeName, content.UnknownType):
		return "", "its type is unknown"
	case strings.HasPrefix(typeName, `"`) && strings.Contains(typeName, "<"):
		return strings.ReplaceAll(typeName[1:len(typeName)-1], `""`, `"`), ""
	case sized && unsized(strings.TrimSpace(name)) && !strings.Contains(size, ","):
		return name + "(" + strings.Replace(size, ")", ",0)", 1), ""
	case unsized(typeName) && !adapter.UnsizedNumbersKeepFractions:
		return "", "its type, " + typeName + ", has no precision and scale"
	}
	return typeName, ""
}

// Contracted reports whether emit puts a contract on a DB dataset.
func Contracted(b *content.Block) bool {
	return slices.ContainsFunc(b.DBT, func(n content.DBTNode) bool { return n.Kind() == "model" && n.Uncontracted == "" })
}
