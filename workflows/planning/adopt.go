package planning

import (
	"cmp"
	"context"
	"slices"

	"github.com/kater/kater/engine/base/environ"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/schedule"
	"github.com/kater/kater/engine/warehouse/provider"
)

// This file gives variables to the jobs and schedules of version 1, which saved none.

// Adopt gives the schedules that version 1 applied their variables from the root's environment.
// A schedule that would lack some waits for another environment, unless this is the one that it has been running in.
func (pl *Planner) Adopt(ctx context.Context, ranHere bool) error {
	book := schedule.Book{Dir: pl.State}
	for _, name := range book.Unadopted() {
		entry, lacks := pl.Entry(ctx, name)
		if entry.Name == "" || lacks != nil && !ranHere {
			continue
		}
		if !ranHere {
			entry.Guessed = true
			entry.LastRun = book.LastRun(name).Job
			if earlier, found, _ := book.Get(ctx, name); found {
				entry.LastRun = earlier.LastRun
			}
		}
		if err := book.Put(ctx, entry.Applied, entry.Destinations); err != nil {
			return err
		}
	}
	return nil
}

// AdoptInWorker is Adopt for a worker that a person started. It saves no variable, since that worker goes on supplying its own.
func (pl *Planner) AdoptInWorker(ctx context.Context) error {
	book := schedule.Book{Dir: pl.State}
	for _, name := range book.Unadopted() {
		entry, lacks := pl.Entry(ctx, name)
		if lacks != nil {
			continue
		}
		entry.Variables = nil
		if err := book.Put(ctx, entry.Applied, entry.Destinations); err != nil {
			return err
		}
	}
	return nil
}

// AllVariables returns those that any job of the root reads.
func (pl *Planner) AllVariables() environ.Values {
	all, _ := pl.Root.ConnectionNames()
	return pl.variablesOf(all)
}

// LeadsAsBefore reports whether a connection is known to lead where it did in version 1: because its files alone say where,
// or because a job of that time had the same destination. before holds the hashes that such a job had.
func (pl *Planner) LeadsAsBefore(connection string, before []string) bool {
	identityIn := func(root *content.Root) (identity provider.Identity, err error) {
		conn, err := root.Connection(connection)
		if err != nil {
			return identity, err
		}
		return conn.Identity()
	}
	now, err := identityIn(pl.Root)
	// Version 1 did not note what PG* variables, for one, added to an address.
	if err != nil || now.Version1 != "" && !now.Version1Exact {
		return false
	}
	if alone, err := identityIn(pl.Root.In(environ.Values{}.Env())); err == nil && alone.Text == now.Text {
		return true
	}
	return slices.Contains(before, content.Hash(cmp.Or(now.Version1, now.Text)))
}
