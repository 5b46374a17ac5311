package weekcheck

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// recentPeriods is how much history a figure that stands out carries.
	recentPeriods = 57
	// mostLeaders is how many of the strongest figures others may be counted under.
	mostLeaders = 200
	// together is the correlation of two figures' past changes from which they count as one.
	together = 0.9
)

// The parts of an answer, in order.
const (
	standingPart = iota
	ongoingPart
	quietPart
)

func (r *Result) part(f *Figure) int {
	switch {
	case r.StandsOut(f):
		return standingPart
	case f.Ongoing():
		return ongoingPart
	}
	return quietPart
}

// priority orders the reported figures: by how much of the business moved, and less by how sure the move is.
func (f *Figure) priority() float64 {
	const sure = 16
	if f.Ongoing() && !f.Moved() {
		return f.weight
	}
	return f.weight * math.Sqrt(min(orZero(f.Strength()), sure))
}

// rank counts each figure that only repeats another's news under that one, and orders them: broken decisions,
// other items, their followers, then the same for what is ongoing, and last the quiet figures by score.
func (r *Result) rank() {
	type place struct {
		at, part int
		follows  bool
		priority float64
	}
	places, reported := make([]place, len(r.Figures)), 0
	for i := range r.Figures {
		f := &r.Figures[i]
		places[i] = place{at: i, part: r.part(f), priority: -1}
		switch {
		case r.breaches(f):
			places[i].priority = math.MaxFloat32 * (1 + f.priority())
		case places[i].part != quietPart:
			places[i].priority = f.priority()
		case f.Scored:
			places[i].priority = f.Strength()
		}
		if places[i].part != quietPart {
			reported++
		}
	}
	order := func(a, b place) int {
		switch {
		case a.part != b.part:
			return a.part - b.part
		case a.follows && !b.follows:
			return 1
		case b.follows && !a.follows:
			return -1
		case a.priority != b.priority:
			return cmp.Compare(b.priority, a.priority)
		}
		return a.at - b.at
	}
	slices.SortFunc(places, order)
	told := make([]*Figure, reported)
	for i := range told {
		told[i] = &r.Figures[places[i].at]
	}
	r.merge(told)
	for i, f := range told {
		places[i].follows = f.MovesWith != ""
	}
	slices.SortFunc(places[:reported], order)
	sources := make([]int, len(places))
	for i, p := range places {
		sources[i] = p.at
	}
	permute(r.Figures, sources)
}

// permute moves the figure at sources[i] to i, without a second copy of them all. It overwrites sources.
func permute(all []Figure, sources []int) {
	for start := range all {
		at := start
		for sources[at] != start {
			from := sources[at]
			all[at], all[from] = all[from], all[at]
			sources[at], at = at, from
		}
		sources[at] = at
	}
}

// event is an item so far. Its faces are the figures by which another measure may show the same news: its leader, and a total that follows it.
type event struct {
	leader *Figure
	faces  []mover
}

// merge joins the events of different measures that are one piece of news, and counts each item's followers. The figures come in order of priority.
func (r *Result) merge(told []*Figure) {
	totals := map[string]*Figure{}
	for _, f := range told {
		if len(f.Row) == 0 && f.MovesWith != "" {
			totals[f.MovesWith] = f
		}
	}
	var events []*event
	leaders := map[string]*Figure{}
	for _, f := range told {
		if f.MovesWith != "" {
			continue
		}
		faces := []mover{moverOf(f)}
		if total := totals[f.Key]; total != nil {
			faces = append(faces, moverOf(total))
		}
		at := slices.IndexFunc(events, func(e *event) bool { return r.part(e.leader) == r.part(f) && r.sameNews(faces, e.faces) })
		if at >= 0 && !r.breaches(f) {
			leaders[f.Key], f.MovesWith = events[at].leader, events[at].leader.Key
			events[at].faces = append(events[at].faces, faces[1:]...)
			continue
		}
		leaders[f.Key] = f
		if len(events) < mostLeaders {
			events = append(events, &event{leader: f, faces: faces})
		} else {
			f.Recent = nil
		}
	}
	for _, f := range told {
		if leader := leaders[f.MovesWith]; leader != nil {
			f.MovesWith, f.Recent = leader.Key, nil
			leader.Followers++
		}
	}
}

func (r *Result) sameNews(these, those []mover) bool {
	for _, m := range these {
		if slices.ContainsFunc(those, func(other mover) bool { return r.follows(m, other) }) {
			return true
		}
	}
	return false
}

// mover is a figure that stands out, with its past changes scaled to a length of one.
type mover struct {
	*Figure
	changes []float64
}

func moverOf(f *Figure) mover {
	const fewest = 12
	if len(f.Recent) < fewest+2 {
		return mover{Figure: f}
	}
	changes, seen := make([]float64, recentPeriods-2), 0
	for i, past := 1, f.Recent[:len(f.Recent)-1]; i < len(past); i++ {
		// One incident that two figures shared does not make them one figure.
		if change := past[i] - past[i-1]; !math.IsNaN(change) {
			reach := (f.High - f.Low) / 2
			changes[len(changes)-len(past)+i], seen = max(-reach, min(change, reach)), seen+1
		}
	}
	mean, spread := stat.PopMeanStdDev(changes, nil)
	if seen < fewest || spread <= 1e-6*math.Abs(f.Expected) || spread == 0 {
		return mover{Figure: f}
	}
	floats.AddConst(-mean, changes)
	floats.Scale(1/(spread*math.Sqrt(float64(len(changes)))), changes)
	return mover{f, changes}
}

// follows reports whether a figure's move is the same news as a leader's.
func (r *Result) follows(m, leader mover) bool {
	if !m.Moved() && !m.Ongoing() || !leader.Moved() && !leader.Ongoing() {
		return false
	}
	surprise, led := m.surprise(), leader.surprise()
	alike := surprise / (m.After - surprise) / (led / (leader.After - led))
	// Two measures of one row, such as its orders and its revenue, that move by about the same share have one cause.
	sameRow := slices.Equal(m.Row, leader.Row)
	sameQuery := r.Measures[m.Measure].QueryKey == r.Measures[leader.Measure].QueryKey
	sameValues := m.After == leader.After && m.Before == leader.Before
	if sameRow && (sameValues || sameQuery && similar(alike, 1)) {
		return true
	}
	// Rows of one measure move alike as a rule. What they share has been settled with their total.
	if m.Measure == leader.Measure {
		return false
	}
	if m.changes == nil || leader.changes == nil || !similar(math.Abs(alike), 1) {
		return false
	}
	correlation := floats.Dot(m.changes, leader.changes)
	return math.Abs(correlation) >= together && correlation*surprise*led > 0
}
