package compile

import (
	"slices"

	"github.com/kater/kater/engine/base/calendar"
)

// This file lets a move read the query's own groups, where those are all that it needs. Last month's revenue then takes no second scan.

// readsWholeGroups reports whether a frame's moves read only whole periods, of the very rows that the query keeps.
func (f *frame) readsWholeGroups() bool {
	isWhole := func(m *move) bool {
		isMultiple := m.unit == f.grain || f.grain.Months() > 0 && m.unit.Months() > 0 && m.unit.Months()%f.grain.Months() == 0
		switch {
		case f.grain == calendar.Day:
			return true
		case m.function == fnToDate:
			return m.unit == "" || f.grain == calendar.Month && isMultiple
		case m.function == fnPrevious:
			return isMultiple || f.grain == calendar.Week && m.unit == calendar.Year
		}
		return m.function == fnRolling && isMultiple
	}
	isPlainMove := f.rank() == movedRank && f.pick == "" && f.refusal == nil && len(f.timeKeys) == 1 && len(f.lifted) == 0
	return isPlainMove && !slices.ContainsFunc(f.moves, func(m *move) bool { return !isWhole(m) })
}

// reuse moves a bundle to the plain frame, if the move can be worked out from its values there. It notes the frame that it had.
func (p *planner) reuse(b *bundle) {
	u := b.uses[0]
	addsByPeriod := !u.term.distinct && byDays[u.term.name] != ""
	if p.past != nil || !addsByPeriod || !b.frame.readsWholeGroups() || p.branchOf(b.frame, b).repeats || p.hasWindow {
		return
	}
	p.moved[u.site] = b.frame
	b.frame = p.plainFrame(b.frame)
}

// addReusing adds, for each plain branch, a branch for each move that is worked out from it.
func (p *planner) addReusing() {
	for _, plain := range slices.Clone(p.branches) {
		byFrame := map[*frame]*bundle{}
		for _, u := range plain.uses() {
			f := p.moved[u.site]
			if f == nil {
				continue
			}
			if byFrame[f] == nil {
				byFrame[f] = &bundle{frame: f}
				p.branches = append(p.branches, &branch{frame: f, bundles: []*bundle{byFrame[f]}, model: plain.model, reads: plain})
			}
			byFrame[f].uses = append(byFrame[f].uses, u)
		}
	}
}

// fromGroups writes an aggregate in the plain branch, and returns the SQL that puts its periods together.
func (s *selection) fromGroups(route string, t *term) string {
	plain := s.spread.plain
	plain.field, plain.scope = s.field, s.scope
	return s.together(t, s.add(plain.stage, plain.aggregate(route, t), s.hint()))
}
