package golden

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kater/kater/engine/warehouse"
)

// Recording is a warehouse that gives the answers which a real one gave.
type Recording struct {
	// Warehouse is the real one, and is nil in a replay.
	warehouse.Warehouse `json:"-"`

	Listing *warehouse.Listing
	Answers []Answer

	mu sync.Mutex
}

// Answer is the rows of one statement. A nil cell is NULL.
type Answer struct {
	SQL   string
	Names map[string]int `json:",omitempty"`
	Rows  [][]*string
}

func (a *Answer) add(row []warehouse.Value) {
	cells := make([]*string, len(row))
	for i, value := range row {
		if value.Kind != warehouse.Null {
			cells[i] = new(value.String())
		}
	}
	a.Rows = append(a.Rows, cells)
}

func valuesOf(cells []*string) []warehouse.Value {
	row := make([]warehouse.Value, len(cells))
	for i, cell := range cells {
		if cell != nil {
			row[i] = warehouse.TextValue(*cell)
		}
	}
	return row
}

// answer returns a statement's recorded rows, after recording them with ask if the warehouse is real.
func (r *Recording) answer(sql string, ask func(*Answer) error) (Answer, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.Answers, func(a Answer) bool { return a.SQL == sql }); i >= 0 {
		return r.Answers[i], nil
	}
	if r.Warehouse == nil {
		return Answer{}, fmt.Errorf("this statement has no recorded answer. Run go test ./test/conformance -run GoldenCatalog -update\n%s", sql)
	}
	answer := Answer{SQL: sql}
	err := ask(&answer)
	r.Answers = append(r.Answers, answer)
	return answer, err
}

// List implements warehouse.Warehouse.
func (r *Recording) List(ctx context.Context, scope warehouse.Scope) (_ *warehouse.Listing, err error) {
	if r.Warehouse != nil {
		r.Listing, err = r.Warehouse.List(ctx, scope)
	}
	return r.Listing, err
}

// Query implements warehouse.Warehouse.
func (r *Recording) Query(ctx context.Context, statement warehouse.Statement, visit func([]warehouse.Value) error) (warehouse.Outcome, error) {
	answer, err := r.answer(statement.SQL, func(a *Answer) error {
		_, err := r.Warehouse.Query(ctx, statement, func(row []warehouse.Value) error {
			a.add(row)
			return nil
		})
		return err
	})
	for _, cells := range answer.Rows {
		if err == nil {
			err = visit(valuesOf(cells))
		}
	}
	return warehouse.Outcome{}, err
}

// Show implements warehouse.Shower.
func (r *Recording) Show(ctx context.Context, sql string, visit func(warehouse.Row)) error {
	answer, err := r.answer(sql, func(a *Answer) error {
		return r.Warehouse.(warehouse.Shower).Show(ctx, sql, func(row warehouse.Row) {
			a.Names = row.Names
			a.add(row.Values)
		})
	})
	for _, cells := range answer.Rows {
		visit(warehouse.Row{Names: answer.Names, Values: valuesOf(cells)})
	}
	return err
}

func (w Warehouse) recordingPath(step string) string {
	return Path("catalog/" + w.Name + "_" + step + ".json")
}

// SaveRecording keeps the answers of a step.
func (w Warehouse) SaveRecording(t testing.TB, step string, r *Recording) {
	slices.SortFunc(r.Answers, func(a, b Answer) int { return strings.Compare(a.SQL, b.SQL) })
	data, err := json.Marshal(r)
	if err == nil {
		err = os.WriteFile(w.recordingPath(step), append(data, '\n'), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Replay returns the answers of a step.
func (w Warehouse) Replay(t testing.TB, step string) *Recording {
	var r Recording
	data, err := os.ReadFile(w.recordingPath(step))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &r
}
