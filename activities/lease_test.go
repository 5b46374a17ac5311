package activities

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kater/kater/engine/runtime/store"
)

func TestOneOfManyWaitersTakesOverADeadLease(t *testing.T) {
	data := store.Folder(t.TempDir())
	running := func(_ context.Context, job string) (bool, error) { return job != "dead", nil }
	for round := range 50 {
		key := fmt.Sprint("leases/", round)
		if err := data.Create(t.Context(), key, []byte("dead")); err != nil {
			t.Fatal(err)
		}
		var holders atomic.Int32
		var waiters sync.WaitGroup
		for waiter := range 8 {
			waiters.Go(func() {
				other, err := lease{store: data, holder: fmt.Sprint(waiter), running: running}.try(t.Context(), key)
				if err != nil {
					t.Error(err)
				} else if other == "" {
					holders.Add(1)
				}
			})
		}
		waiters.Wait()
		if holders.Load() != 1 {
			t.Fatalf("%d waiters hold the lease", holders.Load())
		}
	}
}
