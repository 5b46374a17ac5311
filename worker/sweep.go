package worker

import (
	"context"
	"log/slog"
	"regexp"
	"time"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/workflows/jobs"
)

// ours matches the keys that jobs write. A store may be a folder or a bucket that holds other things too.
var ours = regexp.MustCompile(`^(plans/[a-z]+-[0-9a-f]{32}|requests/[0-9a-f]{32}|jobs/[0-9a-f]{6}(-[0-9a-f-]{36}/.*)?)$`)

// sweep deletes, once a day, the data of jobs that Temporal no longer remembers. Stored periods stay.
func sweep(ctx context.Context, w *activities.Worker, logger *slog.Logger) {
	for wait := 30 * time.Second; ; wait = 24 * time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		before := time.Now().Add(-jobs.Retention - 24*time.Hour)
		expired := func(o store.Object) bool { return o.Modified.Before(before) && ours.MatchString(o.Key) }
		for _, folder := range []string{jobs.Plans, jobs.Requests, jobs.Data} {
			if err := store.Sweep(ctx, w.Store, folder, expired); err != nil {
				logger.Warn("old jobs' data could not be swept", "error", err)
			}
		}
		_ = store.Sweep(ctx, store.Folder(w.State), "jobs", expired) // only the markers that find a job's root
	}
}
