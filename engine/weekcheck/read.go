package weekcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kater/kater/engine/base/parallel"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/weekcheck/periods"
)

// This file reads periods from the warehouse, and stores them.

// Reader is how a check reaches its warehouse.
type Reader struct {
	// Open runs some work on the warehouse. It is called only if there is something to read.
	Open func(use func(*answer.Runner) error) error
	// Tell is given a query's restated values before they are stored, so that a crash cannot lose them.
	Tell func(query int, restated periods.Restated) error
}

// Scans sorts the queries that need a read into those that one statement can serve.
func (c *Check) Scans(needs []periods.Need) [][]int {
	var order []string
	alike := map[string][]int{}
	for i, need := range needs {
		if len(need.Ranges) == 0 {
			continue
		}
		ranges := fmt.Sprint(need.Ranges)
		if alike[ranges] == nil {
			order = append(order, ranges)
		}
		alike[ranges] = append(alike[ranges], i)
	}
	var scans [][]int
	for _, ranges := range order {
		queries := alike[ranges]
		for _, positions := range compile.Sharing(c.histories(queries)) {
			scan := make([]int, len(positions))
			for i, position := range positions {
				scan[i] = queries[position]
			}
			scans = append(scans, scan)
		}
	}
	return scans
}

func (c *Check) histories(queries []int) []*compile.History {
	histories := make([]*compile.History, len(queries))
	for position, i := range queries {
		histories[position] = c.Queries[i].History
	}
	return histories
}

// update is one query's stored history, while it is brought up to date.
type update struct {
	*Check
	query    int
	history  *periods.History
	ranges   []compile.Range
	isFirst  bool
	restated periods.Restated
}

// Read reads what the queries of one scan need, and stores it.
func (c *Check) Read(ctx context.Context, queries []int, reader Reader) error {
	var updates []*update
	for _, i := range queries {
		h, err := c.loadOwn(ctx, i, true)
		if err != nil {
			return err
		}
		need, err := c.need(ctx, i, h)
		if err != nil {
			return err
		}
		if len(need.Ranges) > 0 {
			updates = append(updates, &update{Check: c, query: i, history: h, ranges: need.Ranges, isFirst: len(h.Periods) == 0})
		}
	}
	if len(updates) == 0 {
		return nil
	}

	err := reader.Open(func(runner *answer.Runner) error {
		source := periods.Source{Runner: runner, Traits: c.Connection.Traits(), Zone: c.Connection.Zone}
		if err := c.readNeeded(ctx, source, updates); err != nil {
			return err
		}
		for _, u := range updates {
			if err := u.readFurther(ctx, source); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	const savesAtOnce = 8
	return parallel.Do(len(updates), savesAtOnce, func(i int) error { return updates[i].save(ctx, reader) })
}

// readNeeded reads each query's ranges: with one statement, unless another check has left them with different needs.
func (c *Check) readNeeded(ctx context.Context, source periods.Source, updates []*update) error {
	differs := func(u *update) bool { return !slices.Equal(u.ranges, updates[0].ranges) }
	if len(updates) == 1 || slices.ContainsFunc(updates, differs) {
		for _, u := range updates {
			if err := u.read(ctx, source, u.ranges); err != nil {
				return err
			}
		}
		return nil
	}
	var targets []periods.Target
	for _, u := range updates {
		targets = append(targets, periods.Target{History: u.history, Query: c.Queries[u.query].History})
	}
	restated, err := source.ReadTogether(ctx, targets, updates[0].ranges)
	for i := range restated {
		updates[i].restated.Merge(restated[i])
	}
	return err
}

func (u *update) read(ctx context.Context, source periods.Source, ranges []compile.Range) error {
	if len(ranges) == 0 {
		return nil
	}
	more, err := source.Read(ctx, periods.Target{History: u.history, Query: u.Queries[u.query].History}, ranges)
	u.restated.Merge(more)
	return err
}

// readFurther reads what the first read has shown to be needed too.
func (u *update) readFurther(ctx context.Context, source periods.Source) error {
	h, want := u.history, u.want(u.query)
	if h.GoesFurther(u.restated, want) {
		want.Refresh = periods.Everything
		if err := u.read(ctx, source, h.Needs(want).Ranges); err != nil {
			return err
		}
	}
	if earlier, further := h.Earlier(u.Before); further {
		// This only tells when the data ended, so the check stands without it.
		_ = u.read(ctx, source, []compile.Range{earlier})
	}
	return u.read(ctx, source, u.unreadForTest(h))
}

func (u *update) save(ctx context.Context, reader Reader) error {
	if u.isFirst {
		released, _, err := u.released(ctx, u.query)
		if err != nil {
			return err
		}
		if released != nil {
			u.history.Extend(released, u.Queries[u.query].History, u.want(u.query))
		}
	}
	if u.restated.Count > 0 {
		if err := errors.Join(reader.Tell(u.query, u.restated), u.leaveNotice(ctx, u.query, u.restated)); err != nil {
			return err
		}
	}
	data, err := u.history.Encode()
	if err != nil {
		return err
	}
	return u.Store.Put(ctx, u.Folder(u.query)+historyFile, data)
}
