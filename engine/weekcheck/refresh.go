package weekcheck

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/warehouse/provider"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// Check is a plan at work.
type Check struct {
	*Plan
	Store store.Store
	// Connection is the worker's own, and its Identity decides whose stored periods these are.
	Connection *content.Connection
	Identity   provider.Identity
	Began      time.Time
}

const historyFile = "/history.parquet"

// Folder is where the periods of the plan's query number i lie.
func (c *Check) Folder(i int) string { return c.Queries[i].Folder(c.Identity.Text, c.Grain) }

// inherited returns the file that version 1 of the identity had for a query. That version could not tell every
// role from every other, so its file is taken over only once the warehouse has confirmed it. Until then it answers only while the warehouse cannot.
func (c *Check) inherited(ctx context.Context, i int) ([]byte, error) {
	if !c.Identity.Version1Exact {
		return nil, fs.ErrNotExist
	}
	return c.Store.Get(ctx, c.Queries[i].Folder(c.Identity.Version1, c.Grain)+historyFile)
}

// load returns the history that answers for a query: its own, or else an inherited one.
func (c *Check) load(ctx context.Context, i int, rows bool) (*periods.History, error) {
	h, err := c.loadOwn(ctx, i, rows)
	if err != nil || len(h.Periods) > 0 {
		return h, err
	}
	data, err := c.inherited(ctx, i)
	return c.decode(i, rows, data, err)
}

func (c *Check) loadOwn(ctx context.Context, i int, rows bool) (*periods.History, error) {
	data, err := c.Store.Get(ctx, c.Folder(i)+historyFile)
	return c.decode(i, rows, data, err)
}

// decode reads what the store gave for a query. The history is empty when there is none or it is damaged.
func (c *Check) decode(i int, rows bool, data []byte, err error) (*periods.History, error) {
	var h *periods.History
	if err == nil {
		h, err = periods.Decode(data, rows)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, periods.ErrDamaged) {
		h, err = &periods.History{Grain: c.Grain, Start: c.Before}, nil
		for _, m := range c.Queries[i].History.Measures {
			h.Fields = append(h.Fields, m.Name)
		}
	}
	return h, err
}

// need says what a query has to read, given its stored periods.
func (c *Check) need(ctx context.Context, i int, h *periods.History) (periods.Need, error) {
	want := c.want(i)
	if len(h.Periods) == 0 {
		return h.Needs(want), nil
	}
	var err error
	if want.Notices, err = c.notices(ctx, i); err != nil {
		return periods.Need{}, err
	}
	// A trend shows what is stored. So does a back-test, once the last complete period is.
	hasLast := h.Period(h.Index(c.After)).ReadAt >= periods.Instant(c.Grain.Add(c.After, 1), want.Zone).UnixMilli()
	storedServes := c.Refresh == periods.NoRefresh && (c.Trend != "" || c.Backtest > 0 && hasLast)
	if storedServes && len(h.Outdated(want.Notices)) == 0 {
		return periods.Need{}, nil
	}
	need := h.Needs(want)
	need.Optional = need.Optional || storedServes || c.Backtest > 0
	return need, nil
}

func (c *Check) want(i int) periods.Want {
	return periods.Want{
		Before: c.Before, After: c.After, Refresh: c.Refresh, Settle: time.Duration(c.Queries[i].SettleDays) * 24 * time.Hour,
		Zone: c.Connection.Zone, Since: c.Began, Now: time.Now(),
	}
}

// Need says what a query has to read from the warehouse.
func (c *Check) Need(ctx context.Context, i int) (periods.Need, error) {
	if c.Queries[i].History == nil {
		return periods.Need{}, nil
	}
	own, err := c.loadOwn(ctx, i, false)
	if err != nil {
		return periods.Need{}, err
	}
	need, err := c.need(ctx, i, own)
	if err != nil || len(own.Periods) > 0 {
		return need, err
	}
	inherited, err := c.load(ctx, i, false)
	if err != nil || len(inherited.Periods) == 0 {
		return need, err
	}
	fallback, err := c.need(ctx, i, inherited)
	need.Optional = fallback.Optional || len(fallback.Ranges) == 0
	return need, err
}

// Read reads what a query needs and stores it. It calls open only if there is something
// to read, and tells of restated values before it stores them, so that a crash cannot lose them.
func (c *Check) Read(ctx context.Context, i int, open func(use func(*answer.Runner) error) error, tell func(periods.Restated) error) error {
	h, err := c.loadOwn(ctx, i, true)
	if err != nil {
		return err
	}
	need, err := c.need(ctx, i, h)
	if err != nil || len(need.Ranges) == 0 {
		return err
	}
	var restated periods.Restated
	err = open(func(runner *answer.Runner) (err error) {
		if len(h.Periods) == 0 {
			if h, err = c.takeOver(ctx, i, runner, h); err != nil {
				return err
			}
			if need, err = c.need(ctx, i, h); err != nil {
				return err
			}
		}
		read := func(ranges ...compile.Range) error {
			if len(ranges) == 0 {
				return nil
			}
			more, err := h.Read(ctx, runner, c.Connection.Traits(), c.Queries[i].History, ranges, c.Connection.Zone)
			restated.Merge(more)
			return err
		}
		err = read(need.Ranges...)
		if want := c.want(i); err == nil && h.GoesFurther(restated, want) {
			want.Refresh = periods.Everything
			err = read(h.Needs(want).Ranges...)
		}
		if earlier, further := h.Earlier(c.Before); err == nil && further {
			// This only tells when the data ended, so the check stands without it.
			_ = read(earlier)
		}
		return err
	})
	if err == nil && restated.Count > 0 {
		err = errors.Join(tell(restated), c.leaveNotice(ctx, i, restated))
	}
	if err != nil {
		return err
	}
	data, err := h.Encode()
	if err != nil {
		return err
	}
	return c.Store.Put(ctx, c.Folder(i)+historyFile, data)
}

// takeOver returns a query's inherited history if the warehouse still gives the same values for its newest periods, and otherwise the empty one.
// The warehouse may no longer have the older ones.
func (c *Check) takeOver(ctx context.Context, i int, runner *answer.Runner, empty *periods.History) (*periods.History, error) {
	inherited, err := c.load(ctx, i, true)
	if err != nil {
		return nil, err
	}
	probe := inherited.Probe(c.want(i))
	if len(probe) == 0 {
		return empty, nil
	}
	restated, err := inherited.Read(ctx, runner, c.Connection.Traits(), c.Queries[i].History, probe, c.Connection.Zone)
	if err != nil || restated.Count > 0 {
		return empty, err
	}
	return inherited, nil
}
