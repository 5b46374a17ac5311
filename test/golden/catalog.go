package golden

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kater/kater/engine/catalog"
	"github.com/kater/kater/engine/model/catalogfiles"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
)

// CatalogSteps are the states that the files go through. Each is applied before the next is planned.
var CatalogSteps = []string{"first", "changed", "removed"}

// CatalogFiles returns the files as they stand at a step.
// A name in the archive is a step, the warehouses that it is for, and a path. An empty file deletes the earlier one.
func (w Warehouse) CatalogFiles(t testing.TB, step string) (files []txtar.File) {
	for _, file := range Archive(t, "catalog/files.txtar") {
		words := strings.Fields(file.Name)
		reached := slices.Index(CatalogSteps, words[0]) <= slices.Index(CatalogSteps, step)
		meant := words[1] == "all" || strings.Contains(words[1], w.Name)
		if !reached || !meant {
			continue
		}
		file.Name = words[2]
		files = slices.DeleteFunc(files, func(earlier txtar.File) bool { return earlier.Name == file.Name })
		if len(file.Data) > 0 {
			files = append(files, file)
		}
	}
	return files
}

// Wanted returns what the files ask for at a step.
func (w Warehouse) Wanted(t testing.TB, step string) (*compile.Compiler, *catalogplan.Wanted) {
	compiler := w.Compiler(t, w.CatalogFiles(t, step))
	wanted, err := catalogfiles.Gather(context.Background(), compiler, catalogfiles.Choice{Resources: catalogplan.Resources})
	if err != nil {
		t.Fatal(err)
	}
	return compiler, wanted
}

// CheckCatalogPlan plans a step against a warehouse, and compares the plan with its golden file.
func (w Warehouse) CheckCatalogPlan(t testing.TB, step string, source warehouse.Warehouse) *catalogplan.Plan {
	t.Helper()
	compiler, wanted := w.Wanted(t, step)
	plan, err := catalog.Compare(context.Background(), compiler.Graph.Connection(), source, wanted)
	if err != nil {
		t.Fatal(err)
	}
	var script strings.Builder
	for _, change := range plan.Changes {
		fmt.Fprintf(&script, "-- %s %s\n%s;\n", change.Resource, change.Object, change.SQL)
	}
	for _, skip := range plan.Skipped {
		fmt.Fprintf(&script, "-- skipped %s %s: %s\n", skip.Resource, skip.Object, skip.Reason)
	}
	Check(t, "catalog/"+w.Name+"_"+step+".sql", script.String())
	return plan
}
