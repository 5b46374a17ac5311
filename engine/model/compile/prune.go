package compile

import (
	"cmp"
	"slices"

	"github.com/kater/kater/engine/model/content"
)

// This file makes the copy of a model that joins only what some expressions need.

// mostRoutes bounds the work of planning. Models that join each other many times over have more, and are written whole.
const mostRoutes = 2000

// needs is the set of the routes whose sources must be joined.
type needs struct {
	routes map[string]bool
	inputs content.Inputs
	seen   map[reading]bool
	// hasWindow says that a window over rows is among the expressions, and tooMany that planning has given up.
	hasWindow, tooMany bool
}

func newNeeds(inputs content.Inputs) *needs {
	return &needs{routes: map[string]bool{}, inputs: inputs, seen: map[reading]bool{}}
}

// reach needs a route, and so every source on the way.
func (n *needs) reach(route string) {
	for ; route != "" && !n.routes[route]; route = route[:len(route)-1] {
		n.routes[route] = true
	}
	n.tooMany = n.tooMany || len(n.routes) > mostRoutes
}

// read needs all that a row-level expression of the model at a route reads.
func (n *needs) read(top *Model, route string, t *term) {
	if t == nil || n.tooMany || t.kind == termFilter && !t.filter.active(n.inputs) {
		return
	}
	if t.overRows {
		n.hasWindow = true
		// A window is over all of its model's rows.
		m, _ := top.follow(route)
		n.reachAll(m.datasets(route, everySource))
	}
	for _, arg := range t.args {
		n.read(top, route, arg)
	}
	n.read(top, route, t.condition)
	if t.kind != termField {
		return
	}
	next := step(route, t)
	n.reach(next)
	at := reading{route: next, field: t.field}
	if inDataset := next != "" && t.field.model.leaf(); !inDataset && !n.seen[at] {
		n.seen[at] = true
		n.read(top, next, t.field.expr)
	}
}

func (n *needs) reachAll(routes []string) {
	for _, route := range routes {
		n.reach(route)
	}
}

// prune returns a copy of the model at a route without the LEFT JOINs that nothing needs. Those could only repeat rows,
// whereas any other join may also take rows away. Each copy gets WITH items of its own, which a warehouse can then merge into their one reader.
func (n *needs) prune(top *Model, route string) *Model {
	m, _ := top.follow(route)
	if route != "" && m.query != nil {
		return m
	}
	pruned := m.copy()
	if m.Node.Kind == content.KaterDataset {
		return pruned
	}
	n.read(top, route, m.where)
	pruned.sources = make([]*source, len(m.sources))
	routeOf := func(i int) string { return route + string([]byte{byte(i)}) }
	// A join's condition may need the sources before it.
	for i, whole := range slices.Backward(m.sources) {
		s := *whole
		pruned.sources[i] = &s
		s.dropped = s.join == "LEFT" && !n.routes[routeOf(i)]
		if !s.dropped {
			n.reach(routeOf(i))
			n.read(top, route, s.on)
		}
	}
	for i, s := range pruned.sources {
		if !s.dropped && !n.tooMany {
			s.model = n.prune(top, routeOf(i))
		}
	}
	return pruned
}

// copy returns a model with the same meaning, whose sources may then be changed.
func (m *Model) copy() *Model {
	return &Model{
		Node: m.Node, Fields: m.Fields, src: m.src, foreign: m.foreign, named: m.named, sources: m.sources, where: m.where,
		query: m.query, custom: m.custom, native: m.native, isNative: m.isNative, copyOf: m.whole(),
	}
}

// whole returns the model that m is a copy of, or m itself.
func (m *Model) whole() *Model { return cmp.Or(m.copyOf, m) }

// counted returns the datasets whose rows COUNT(*) counts in the model at a route: all but those that a LEFT JOIN only looks up by their key.
func (m *Model) counted(route string) (datasets []string, leans []mark) {
	if route != "" && m.leaf() {
		return []string{route}, nil
	}
	for i, s := range m.sources {
		if s.dropped || len(datasets) > MaxSources {
			continue
		}
		others := slices.Repeat([]bool{true}, len(m.sources))
		others[i] = false
		if s.join == "LEFT" && !m.isReadByLaterJoin(i) {
			if byKey, lookedUp := m.determines(others, -1); lookedUp {
				leans = append(leans, byKey...)
				continue
			}
		}
		inner, innerLeans := s.model.counted(route + string([]byte{byte(i)}))
		datasets, leans = append(datasets, inner...), append(leans, innerLeans...)
	}
	return datasets, leans
}

// isReadByLaterJoin reports whether a source stands in the condition of a later join that is not a LEFT JOIN.
func (m *Model) isReadByLaterJoin(source int) (read bool) {
	for _, later := range m.sources[source+1:] {
		if later.join != "LEFT" {
			later.on.walk(func(t *term) { read = read || t.kind == termField && t.source == source })
		}
	}
	return read
}
