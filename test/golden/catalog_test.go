package golden

import "testing"

func TestCatalogPlans(t *testing.T) {
	for _, w := range Warehouses {
		for _, step := range CatalogSteps {
			t.Run(w.Name+"/"+step, func(t *testing.T) { w.CheckCatalogPlan(t, step, w.Replay(t, step)) })
		}
	}
}
