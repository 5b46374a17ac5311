package weekcheck

import (
	"context"
	"errors"
	"io/fs"
	"time"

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
		return &periods.History{Grain: c.Grain, Start: c.Before, Fields: c.fields(i)}, nil
	}
	return h, err
}

func (c *Check) fields(i int) []string {
	var names []string
	for _, m := range c.Queries[i].History.Measures {
		names = append(names, m.Name)
	}
	return names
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
		return periods.Need{Ranges: c.unreadForTest(h), Optional: c.Backtest > 0}, nil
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
	released, err := c.load(ctx, i, false)
	if err != nil || len(released.Periods) == 0 {
		return need, err
	}
	fallback, err := c.need(ctx, i, released)
	need.Optional = fallback.Optional || len(fallback.Ranges) == 0
	return need, err
}
