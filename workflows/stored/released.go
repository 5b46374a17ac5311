package stored

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/weekcheck"
	"github.com/kater/kater/workflows/jobs"
)

const indexedKey = weekcheck.ReleasedFolder + "/indexed"

// IndexReleased notes, once for a store, which queries version 1's stored periods belong to. Only that version's plans tell, and those expire.
func IndexReleased(ctx context.Context, data store.Store) error {
	if _, err := data.Get(ctx, indexedKey); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	plans, err := data.List(ctx, jobs.Plans)
	if err != nil {
		return err
	}
	for _, object := range plans {
		if !strings.HasPrefix(object.Key, jobs.Plans+"/"+string(jobs.Check)+"-") {
			continue
		}
		encoded, err := data.Get(ctx, object.Key)
		if err != nil {
			return err
		}
		// The periods of a damaged plan stay where they are, and kater clean lists them.
		if plan, damage := store.Decode[*weekcheck.Plan](object.Key, encoded); damage == nil {
			if err := plan.IndexReleased(ctx, data); err != nil {
				return err
			}
		}
	}
	return data.Put(ctx, indexedKey, nil)
}

// afterIndexing keeps a plan from being freed before it has told that.
func afterIndexing(data store.Store, free func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := IndexReleased(ctx, data); err != nil {
			return err
		}
		return free(ctx)
	}
}
