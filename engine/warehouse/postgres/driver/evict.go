package driver

import (
	"context"
	"hash/fnv"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/kater/kater/engine/warehouse"
)

// markOf returns the number of the advisory lock that each of a step's transactions shares. It blocks nothing, and only tells whose they are.
func markOf(job warehouse.Job) warehouse.Value {
	hash := fnv.New64a()
	hash.Write([]byte(job.Step))
	return warehouse.TextValue(strconv.FormatUint(hash.Sum64()>>1, 10))
}

// pg_locks shows the two halves of a lock's number. A role may always end its own sessions.
const evict = `SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_locks
	WHERE locktype = 'advisory' AND objsubid = 1 AND (CAST(classid AS bigint) << 32 | CAST(objid AS bigint)) = CAST($1 AS bigint)`

// Evict implements warehouse.Evictor.
func (w *Warehouse) Evict(ctx context.Context) error {
	_, err := w.pool.Exec(ctx, evict, pgx.QueryExecModeExec, markOf(warehouse.JobOf(ctx)).String())
	return classify(ctx, err)
}
