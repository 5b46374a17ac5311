package compile

import (
	"maps"
	"slices"
	"strings"
)

// This file writes a plan's branches.

// planned returns the selection that writes a query by its plan.
func (g *generator) planned(m *Model) *selection {
	p := g.planOf(m)
	g.leans = append(g.leans, p.leans...)
	switch len(p.branches) {
	case 0:
		return g.selection(m)
	case 1:
		return g.branchSelection(p.branches[0])
	}
	s := &selection{generator: g, m: m, groups: map[string]string{}, partOf: map[use]*selection{}}
	for _, b := range p.branches {
		part := g.branchSelection(b)
		dataset, _ := m.follow(b.bundles[0].homes[0])
		part.stage = g.newStage(nil, m.Node.Name+"__"+dataset.Node.Name)
		s.parts = append(s.parts, part)
		for _, bundle := range b.bundles {
			for _, u := range bundle.uses {
				s.partOf[u] = part
			}
		}
	}
	return s
}

func (g *generator) branchSelection(b *branch) *selection {
	s := g.selection(b.model)
	if b.dropsRepeats() {
		s.distinctRows = true
		g.rows(b.model).head = "SELECT DISTINCT"
	}
	return s
}

// groupParts groups each branch, and reads the groups from the first.
func (s *selection) groupParts(terms []*term) {
	for _, part := range s.parts {
		part.groupBy(terms)
		for _, key := range part.keys {
			s.add(part.stage, key, strings.TrimPrefix(key, "r."))
		}
	}
	first := s.parts[0]
	for id, key := range first.groups {
		s.groups[id] = first.stage.name + "." + first.stage.bySQL[key]
	}
}

// fromPart writes an aggregate in its branch, and returns the column that holds it.
func (s *selection) fromPart(route string, t *term) string {
	part := s.partOf[use{route, t}]
	part.field = s.field
	hint := "value"
	if s.field != nil {
		hint = s.field.Name
	}
	return part.stage.name + "." + s.add(part.stage, part.aggregate(route, t), hint)
}

// joinedParts ends each branch, and returns the FROM that joins them on their groups. NULL is a group like any other.
func (s *selection) joinedParts() string {
	first := s.parts[0]
	from := "\nFROM " + first.stage.name
	for _, part := range s.parts {
		part.stage.tail = part.grouped()
		s.order = append(s.order, part.stage)
		if part == first {
			continue
		}
		var matches []string
		for _, id := range slices.Sorted(maps.Keys(part.groups)) {
			matches = append(matches, s.traits.SameGroup(s.groups[id], part.stage.name+"."+part.stage.bySQL[part.groups[id]]))
		}
		if len(matches) == 0 {
			from += "\nCROSS JOIN " + part.stage.name
		} else {
			from += "\nJOIN " + part.stage.name + " ON " + strings.Join(matches, " AND ")
		}
	}
	return from
}
