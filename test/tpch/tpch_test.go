package tpch

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/kater/kater/test/harness"
)

func rowsOf(p *harness.Process) [][]json.RawMessage {
	return harness.JSON[struct{ Rows [][]json.RawMessage }](p).Rows
}

func sameValue(a, b json.RawMessage) bool {
	x, notNumber := strconv.ParseFloat(string(a), 64)
	y, alsoNotNumber := strconv.ParseFloat(string(b), 64)
	if notNumber != nil || alsoNotNumber != nil {
		return string(a) == string(b) && string(a) != "null"
	}
	return math.Abs(x-y) <= 1e-9*math.Abs(y)
}

func checkAnswers(t *testing.T, r *harness.Root) {
	questions := Model(r)
	if len(questions) != 22 {
		t.Fatalf("there are %d questions", len(questions))
	}
	for _, q := range questions {
		got := rowsOf(r.Run("show", "--select", q.Name, "--limit", "1000", "--json"))
		want := rowsOf(r.Run("show", "--sql", q.ByHand, "--limit", "1000", "--json"))
		sameRow := func(a, b []json.RawMessage) bool { return slices.EqualFunc(a, b, sameValue) }
		if len(want) == 0 || !slices.EqualFunc(got, want, sameRow) {
			t.Errorf("%s gives\n%.40s\nand by hand\n%.40s", q.Name, got[:min(len(got), 5)], want[:min(len(want), 5)])
		}
	}
}

const orders = 12_000

func TestEachQuestionHasItsHandWrittenAnswerOnDuckDB(t *testing.T) {
	t.Parallel()
	checkAnswers(t, harness.NewRoot(t, Script(orders)))
}

func TestEachQuestionHasItsHandWrittenAnswerOnPostgres(t *testing.T) {
	t.Parallel()
	postgres := harness.StartPostgres(t)
	postgres.SQL(Script(orders))
	checkAnswers(t, postgres.Root())
}
