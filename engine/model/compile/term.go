package compile

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/warehouse"
)

type termKind uint8

const (
	termSQL       termKind = iota // text with args between its pieces
	termField                     // a field of a source, or of the same SELECT
	termAggregate                 // text and args as termSQL, with an optional condition
	termParameter
	termOneOf     // args[0] is among the rest, whose number depends on list parameters
	termFilter    // args[0], when the filter is on
	termPartition // a window's PARTITION BY
	termToday
	termNow
)

// Names of terms that generating looks for.
const (
	opAnd    = "AND"
	opEqual  = "="
	opParen  = "()"
	opPeriod = "PERIOD"
	opTop    = "TOP"
)

// ownField is the source of a field of the same SELECT.
const ownField = -1

// level says what an expression depends on. An expression with no level is a constant.
type level uint8

const (
	levelRow level = 1 << iota
	levelGroup
	levelWindow
)

// term is an expression with its names resolved.
type term struct {
	kind  termKind
	level level
	// loose says that the text needs parentheses to be an operand.
	loose bool
	// exact says that the text's case matters, as in a literal or a JSON path.
	exact    bool
	distinct bool
	class    warehouse.Class
	at       int
	name     string
	text     []string
	args     []*term

	field     *Field
	source    int
	condition *term
	parameter *parameter
	filter    *filter
	grain     calendar.Grain
}

func (t *term) walk(visit func(*term)) {
	if t == nil {
		return
	}
	visit(t)
	for _, arg := range t.args {
		arg.walk(visit)
	}
	t.condition.walk(visit)
}

// bare returns t without the parentheses around it.
func (t *term) bare() *term {
	for t.name == opParen {
		t = t.args[0]
	}
	return t
}

// leadingWord returns the keyword or the function that a term's text starts with, in upper case.
func (t *term) leadingWord() string {
	if t.kind != termSQL {
		return ""
	}
	return strings.ToUpper(t.text[0][:strings.IndexAny(t.text[0]+"(", " (")])
}

// isCast reports whether a term is x::type.
func (t *term) isCast() bool {
	return t.kind == termSQL && len(t.args) == 1 && strings.HasPrefix(strings.TrimSpace(t.text[1]), "::")
}

// conjuncts returns the conditions that t joins with AND.
func (t *term) conjuncts() []*term {
	if t == nil {
		return nil
	}
	if t = t.bare(); t.name != opAnd {
		return []*term{t}
	}
	var all []*term
	for _, arg := range t.args {
		all = append(all, arg.conjuncts()...)
	}
	return all
}

// conjunction joins conditions with AND. It is nil for none.
func conjunction(conditions []*term) *term {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	t := &term{name: opAnd, loose: true, at: conditions[0].at, text: slices.Repeat([]string{" AND "}, len(conditions)+1)}
	t.text[0], t.text[len(conditions)] = "", ""
	for _, c := range conditions {
		t.args, t.level = append(t.args, operand(c)), t.level|c.level
	}
	return t
}

// operand returns t in a form that can stand beside any operator.
func operand(t *term) *term {
	if !t.loose {
		return t
	}
	return &term{name: opParen, text: []string{"(", ")"}, args: []*term{t}, level: t.level, class: t.class, at: t.at}
}

func literal(sql string) *term { return &term{text: []string{sql}, exact: true} }
