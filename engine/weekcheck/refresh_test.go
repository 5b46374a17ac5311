package weekcheck

import (
	"testing"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/warehouse/provider"
)

func TestPeriodsUnderVersion1OfAnIdentityServeOnlyWhenItWasExact(t *testing.T) {
	plan := &Plan{}
	plan.Grain, plan.Queries = calendar.Week, []Query{{History: &compile.History{}}}
	data := store.Folder(t.TempDir())
	put := func(identity, text string) {
		if err := data.Put(t.Context(), plan.Queries[0].Folder(identity, plan.Grain)+historyFile, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(exact bool, want string) {
		t.Helper()
		c := &Check{Plan: plan, Store: data, Identity: provider.Identity{Text: "now", Version1: "then", Version1Exact: exact}}
		if got, _ := c.stored(t.Context(), 0); string(got) != want {
			t.Errorf("found %q, want %q", got, want)
		}
	}
	put("then", "old periods")
	expect(true, "old periods")
	expect(false, "")
	put("now", "new periods")
	expect(true, "new periods")
}
