// Package catalogplan is what the warehouses' catalog back ends share: what is wanted, what is there, and the steps of a plan.
// A back end reads its warehouse once, in Inspect. Its plan is then a pure function of the Request and the Snapshot.
package catalogplan

import (
	"context"
	"strings"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// Backend is one warehouse's catalog.
type Backend interface {
	// Inspect reads all that a plan for the request needs. It changes nothing.
	Inspect(ctx context.Context, w warehouse.Warehouse, request Request) (Snapshot, error)
	Abilities() Abilities
	// TagKey returns the key under which State holds a tag that a file gives to an object.
	TagKey(request Request, of warehouse.Relation, written string) string
	// DeniedColumns returns the columns of the tables that the role may not read, where the catalog shows them anyway.
	DeniedColumns(ctx context.Context, w warehouse.Warehouse) (map[warehouse.Relation][]warehouse.Column, error)
}

// Snapshot is a catalog as Inspect found it.
type Snapshot interface {
	// Shared returns the part that every warehouse has.
	Shared() *State
	// Plan returns the statements that would close the gap. It asks the warehouse nothing, and leaves the snapshot as it is.
	Plan(request Request) (*Plan, error)
}

// Abilities are the facts about a catalog that matter outside its plan.
type Abilities struct {
	// ViewsHoldMeasures says that a metric view has its model's measures as well as its rows.
	ViewsHoldMeasures bool
	// CommitsEachStatement says that an apply is not one transaction.
	CommitsEachStatement bool
}

// Defaults is embedded by a Backend for the methods in which it has nothing to add.
type Defaults struct{}

// Abilities implements Backend.
func (Defaults) Abilities() Abilities { return Abilities{} }

// TagKey implements Backend.
func (Defaults) TagKey(_ Request, _ warehouse.Relation, written string) string { return written }

// DeniedColumns implements Backend.
func (Defaults) DeniedColumns(context.Context, warehouse.Warehouse) (map[warehouse.Relation][]warehouse.Column, error) {
	return nil, nil
}

// Request is what a plan is for.
type Request struct {
	*Wanted
	Modes  Modes
	Traits *dialect.Traits
	// Pulling says that every tag is to be read, and that no plan will follow.
	Pulling bool
}

// Names writes a list of columns.
func (r Request) Names(columns []string) string { return Join(columns, r.Traits.Quote) }

// Join writes each item, with commas between them.
func Join[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return strings.Join(written, ", ")
}
