package compile

import (
	"fmt"
	"slices"

	"github.com/kater/kater/engine/warehouse"
)

// This file plans a grouped query from its measures. Aggregates of one grain make a branch, which joins only what they,
// the query's dimensions and its conditions read. Every branch has the same groups, so several are joined on those.

// use is one aggregate, of the model at a route.
type use struct {
	route     string
	aggregate *term
}

// bundle is the aggregates that add up the same datasets' rows, and read the same others.
type bundle struct {
	uses []use
	grain
	// repeatProof says that a repeated row cannot change them, as it cannot a MAX.
	repeatProof bool
}

// branch is some bundles, with the model that joins what they need.
type branch struct {
	bundles []*bundle
	model   *Model
	// repeats says that some bundle's rows may stand more than once in it.
	repeats bool
}

// plan is how a grouped query's rows are read.
type plan struct {
	branches []*branch
	leans    []mark
}

// planner works out one query's plan.
type planner struct {
	*generator
	m       *Model
	bundles []*bundle
	byKey   map[string]*bundle
	seen    map[reading]bool
	leans   []mark
	// hasWindow and tooMany are those of any needs so far.
	hasWindow, tooMany bool
}

// planOf returns a query's plan. It has no branch when the query is to be written whole.
func (g *generator) planOf(m *Model) plan {
	if !m.query.grouped {
		return plan{}
	}
	// Whatever is wrong with an aggregate is reported when it is written.
	p := &planner{generator: &generator{Compiler: g.Compiler, Options: g.Options, top: g.top}, m: m, byKey: map[string]*bundle{}, seen: map[reading]bool{}}
	for _, f := range m.Fields {
		p.collect("", own(f))
	}
	p.collect("", m.query.having)
	p.collect("", m.query.qualify)
	for _, o := range m.query.orderBy {
		p.collect("", o.by)
	}

	branches := p.split()
	// A window with ties, or another query's LIMIT, could give two branches different groups.
	readsQuery := slices.ContainsFunc(m.sources, func(s *source) bool { return s.model.query != nil })
	if len(branches) != 1 && (len(branches) == 0 || p.hasWindow || readsQuery) {
		branches = []*branch{p.branchOf(p.bundles)}
	}
	if p.tooMany {
		return plan{}
	}
	return plan{branches: branches, leans: p.leans}
}

// collect finds the aggregates in an expression of the model at a route.
func (p *planner) collect(route string, t *term) {
	if t == nil || t.level&(levelGroup|levelWindow) == 0 || p.tooMany || t.kind == termFilter && !t.filter.active(p.Inputs) {
		return
	}
	switch t.kind {
	case termAggregate:
		p.add(use{route, t})
	case termField:
		at := reading{route: step(route, t), field: t.field}
		if !p.seen[at] {
			p.seen[at] = true
			p.tooMany = len(p.seen) > MaxFields*4
			p.collect(at.route, t.field.expr)
		}
	default:
		for _, arg := range t.args {
			p.collect(route, arg)
		}
	}
}

func (p *planner) add(u use) {
	b := &bundle{repeatProof: isRepeatProof(u.aggregate)}
	b.grain = (&selection{generator: p.generator, m: p.m}).grainOf(u.route, u.aggregate)
	if b.countsRows {
		declaring, _ := p.m.follow(u.route)
		var leans []mark
		b.homes, leans = declaring.counted(u.route)
		p.leans = append(p.leans, leans...)
	}
	key := fmt.Sprintf("%q %q %v %v", b.homes, datasetsOf(u.route, u.aggregate), b.split, b.repeatProof)
	if p.byKey[key] == nil {
		p.byKey[key] = b
		p.bundles = append(p.bundles, b)
	}
	p.byKey[key].uses = append(p.byKey[key].uses, u)
}

// mostBranches bounds the work of splitting. Past it, bundles share the last branch, where their repeats are numbered.
const mostBranches = 16

// split puts each bundle in the first branch that it makes no worse.
func (p *planner) split() []*branch {
	var branches []*branch
	for _, b := range p.bundles {
		alone, placed := p.branchOf([]*bundle{b}), false
		for i, earlier := range branches {
			together := p.branchOf(append(slices.Clone(earlier.bundles), b))
			bothRepeat := earlier.repeats && alone.repeats && together.sharesGrain()
			if placed = !together.repeats || bothRepeat || i == mostBranches-1; placed {
				branches[i] = together
				break
			}
		}
		if !placed {
			branches = append(branches, alone)
		}
	}
	return branches
}

func (p *planner) branchOf(bundles []*bundle) *branch {
	n := newNeeds(p.Inputs)
	for _, t := range p.m.query.groupBy {
		n.read(p.m, "", t)
	}
	for _, b := range bundles {
		n.reachAll(b.homes)
		for _, u := range b.uses {
			n.reach(u.route)
			n.read(p.m, u.route, u.aggregate)
		}
	}
	made := &branch{bundles: bundles, model: n.prune(p.m, "")}
	p.hasWindow = p.hasWindow || n.hasWindow
	p.tooMany = p.tooMany || n.tooMany
	for _, b := range bundles {
		if !b.repeatProof && !p.tooMany {
			_, once := made.model.holdsOnce(b.homes)
			made.repeats = made.repeats || !once
		}
	}
	return made
}

// sharesGrain reports whether all of a branch's aggregates take their values from the same rows.
func (b *branch) sharesGrain() bool {
	return !slices.ContainsFunc(b.bundles, func(other *bundle) bool { return !slices.Equal(other.homes, b.bundles[0].homes) })
}

// dropsRepeats reports whether SELECT DISTINCT over a branch's keys and inputs leaves exactly the rows to add up. That is much quicker than numbering them.
func (b *branch) dropsRepeats() bool {
	if !b.repeats || !b.sharesGrain() || len(b.bundles[0].homes) > 1 {
		return false
	}
	for _, bundle := range b.bundles {
		if bundle.split || slices.ContainsFunc(bundle.uses, func(u use) bool { return !b.survivesDistinct(u, bundle.homes[0]) }) {
			return false
		}
	}
	return true
}

// survivesDistinct reports whether DISTINCT can take an aggregate's inputs, and may make one of all the rows that have no row of its dataset.
func (b *branch) survivesDistinct(u use, home string) bool {
	_, mayBeMissing := b.model.follow(home)
	for _, arg := range u.aggregate.args {
		comparable := arg.class().Quantity() || arg.class() == warehouse.ClassText
		if varies(arg) && !comparable || mayBeMissing && !b.isNullWhenMissing(u.route, arg) {
			return false
		}
	}
	return slices.Contains([]string{"SUM", "AVG", "COUNT", "MEDIAN"}, u.aggregate.name)
}

// isNullWhenMissing reports whether an expression is worked out in a dataset's own rows, so that an outer join leaves it NULL.
func (b *branch) isNullWhenMissing(route string, t *term) bool {
	if t = t.bare(); t.kind == termField {
		route, _ = origin(route, t)
	}
	m, _ := b.model.follow(route)
	return route != "" && m.leaf()
}
