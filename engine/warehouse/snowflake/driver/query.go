package driver

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/digest"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/internal/sqlrows"
)

// execution is one run of one statement, which may have begun in a worker that has since died.
type execution struct {
	*Warehouse
	job warehouse.Job
	// key names the statement within its job.
	key, note string
	id        string
	// settle waits for an abort that a cancel has set off, and otherwise calls it off.
	settle func()
}

// Query implements warehouse.Warehouse. The statement runs asynchronously, so its id is known and noted at once.
func (w *Warehouse) Query(ctx context.Context, statement warehouse.Statement, visit func([]warehouse.Value) error) (warehouse.Outcome, error) {
	e := &execution{Warehouse: w, job: warehouse.JobOf(ctx), key: rand.Text(), settle: func() {}}
	var err error
	if e.job.Notes != nil {
		e.key = digest.Of(fmt.Sprintf("%s %q %#v", e.job.Run, statement.SQL, statement.Args))
		turn, _ := w.turns.LoadOrStore(e.key, &sync.Mutex{})
		turn.(*sync.Mutex).Lock()
		defer turn.(*sync.Mutex).Unlock()
		if e.note, err = e.job.Notes.Get(ctx, e.key); err != nil {
			return warehouse.Outcome{}, err
		}
	}
	var stopped error
	outcome, err := sqlrows.Query(sf.WithQueryTag(ctx, e.job.Tag()), e, statement, w.converter, func(row []warehouse.Value) error {
		stopped = visit(row)
		return stopped
	})
	if e.settle(); stopped == nil {
		err = w.classify(ctx, err)
	}
	// After a fault that may pass, the note stays, so that the retry asks for this same query first.
	if outcome.QueryID = e.id; e.id != "" && ctx.Err() == nil && (err == nil || !diag.Classify(err).Passing) {
		if failed := e.remember(ctx, warehouse.Ended+e.id); err == nil {
			err = failed
		}
	}
	return outcome, err
}

// QueryContext implements sqlrows.Querier.
func (e *execution) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if e.note != "" && !strings.HasPrefix(e.note, warehouse.Ended) {
		e.watch(ctx, e.note)
		rows, err := e.db.QueryContext(sf.WithFetchResultByID(ctx, e.id), "")
		// The driver does not renew an expired session to ask for a query's status. Any statement does.
		if fault, ok := errors.AsType[*sf.SnowflakeError](err); ok && fault.Number == sf.ErrQueryStatus && fault.QueryID == "" {
			if err = e.Show(ctx, "SELECT CURRENT_ROLE()", func(warehouse.Row) {}); err == nil {
				rows, err = e.db.QueryContext(sf.WithFetchResultByID(ctx, e.id), "")
			}
		}
		// A query that failed, was aborted or has been forgotten runs again.
		if fault, ok := errors.AsType[*sf.SnowflakeError](err); !ok || fault.Number != sf.ErrQueryStatus && fault.Number != sf.ErrQueryReportedError {
			return rows, err
		}
		e.settle()
	}
	// A worker that dies before it notes the id leaves the retry to send the same request id, which Snowflake takes as a repeat.
	sum := sha256.Sum256([]byte(e.key + e.note))
	ids := make(chan string, 1)
	rows, err := e.db.QueryContext(sf.WithQueryIDChan(sf.WithRequestID(sf.WithAsyncMode(ctx), sf.UUID(sum[:16])), ids), query, args...)
	select {
	case id := <-ids:
		if id != "" {
			// Without the note the query still runs to its end. Only a crash would then cost a second one.
			_ = e.remember(context.WithoutCancel(ctx), id)
			e.watch(ctx, id)
		}
	default:
	}
	return rows, err
}

func (e *execution) remember(ctx context.Context, note string) error {
	if e.job.Notes == nil {
		return nil
	}
	return e.job.Notes.Set(ctx, e.key, note)
}

// watch aborts a query when its context ends, which the driver does not do for an asynchronous one.
func (e *execution) watch(ctx context.Context, id string) {
	aborted := make(chan struct{})
	abort := func() {
		defer close(aborted)
		if e.job.Resumes == nil || !e.job.Resumes() {
			// When this fails the note stays, and the end of the job tries again.
			if detached := context.WithoutCancel(ctx); e.Abort(detached, id) == nil {
				_ = e.remember(detached, warehouse.Ended+id)
			}
		}
	}
	stop := context.AfterFunc(ctx, abort)
	e.id, e.settle = id, sync.OnceFunc(func() {
		if !stop() {
			<-aborted
		}
	})
}

// Abort implements warehouse.Aborter.
func (w *Warehouse) Abort(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return w.Show(ctx, "SELECT SYSTEM$CANCEL_QUERY("+traits.String(id)+")", func(warehouse.Row) {})
}

// Show runs a short statement, and waits for it in one round trip.
func (w *Warehouse) Show(ctx context.Context, statement string, visit func(warehouse.Row)) error {
	row, columns := warehouse.Row{Names: map[string]int{}}, 0
	converter := func(column *sql.ColumnType) (*warehouse.Type, sqlrows.Converter) {
		row.Names[strings.ToLower(column.Name())], columns = columns, columns+1
		return w.converter(column)
	}
	_, err := sqlrows.Query(sf.WithQueryTag(ctx, warehouse.JobOf(ctx).Tag()), w.db, warehouse.Statement{SQL: statement}, converter, func(values []warehouse.Value) error {
		row.Values = values
		visit(row)
		return nil
	})
	return w.classify(ctx, err)
}
