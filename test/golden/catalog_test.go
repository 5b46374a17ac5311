package golden

import (
	"slices"
	"testing"

	"github.com/kater/kater/engine/warehouse/catalogplan"
)

func TestCatalogPlans(t *testing.T) {
	for _, w := range Warehouses {
		for _, step := range CatalogSteps {
			t.Run(w.Name+"/"+step, func(t *testing.T) { w.CheckCatalogPlan(t, step, w.Replay(t, step)) })
		}
	}
}

func TestAPlanLeavesItsSnapshotAsItWas(t *testing.T) {
	for _, w := range Warehouses {
		for _, step := range CatalogSteps {
			compiler, wanted := w.Wanted(t, step)
			conn := compiler.Graph.Connection()
			request := catalogplan.Request{Wanted: wanted, Traits: conn.Traits()}
			snapshot, err := conn.Provider.Catalog().Inspect(t.Context(), w.Replay(t, step), request)
			if err != nil {
				t.Fatal(err)
			}
			first, _ := snapshot.Plan(request)
			second, err := snapshot.Plan(request)
			if err != nil || len(first.Changes) == 0 || !slices.Equal(first.Changes, second.Changes) {
				t.Errorf("%s, %s: the plans are %v and %v, with %v", w.Name, step, first.Changes, second.Changes, err)
			}
		}
	}
}
