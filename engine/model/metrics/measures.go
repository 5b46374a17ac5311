package metrics

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/katersql"
)

// This file writes each metric as a measure.

func (w *writer) writeMetrics() {
	for i := range w.Metrics {
		m := &w.Metrics[i]
		it := metricItem(m.Name)
		if w.dropped[it] != "" {
			continue
		}
		sql, home, err := w.measure(m)
		if err != nil {
			w.drop(it, err)
			continue
		}
		if m.Label != "" {
			sql += " AS " + w.traits.Quoted(strings.Join(strings.Fields(m.Label), " "))
		}
		home.measures = append(home.measures, entry{owner: it, notes: content.DescriptionNotes(m.Description), sql: sql})
		if at := slices.IndexFunc(w.facts, func(t *table) bool { return &t.scope == home }); at >= 0 {
			w.facts[at].passed = append(w.facts[at].passed, m.Name)
		}
	}
}

// homeOf returns the model that a metric belongs in: that of its one fact, or else that of all metrics.
func (w *writer) homeOf(name string) (*scope, error) {
	m := w.metrics[name]
	home, visited := w.homes[name]
	switch {
	case m == nil || w.dropped[metricItem(name)] != "" || visited && home == nil:
		return nil, fmt.Errorf("it reads the metric %s, which was not imported", name)
	case visited:
		return home, nil
	case m.Aggregate != nil && w.tables[m.Aggregate.Model] == nil:
		return nil, fmt.Errorf("%s was not imported", modelItem(m.Aggregate.Model))
	case m.Aggregate != nil:
		return &w.tables[m.Aggregate.Model].scope, nil
	}
	// This ends a cycle.
	w.homes[name] = nil
	for _, input := range m.Inputs {
		theirs, err := w.homeOf(input.Metric)
		if err != nil {
			return nil, err
		}
		if home != nil && home != theirs {
			theirs = w.all
		}
		home = theirs
	}
	if home == nil {
		return nil, errors.New("it reads no metric")
	}
	w.homes[name] = home
	return home, nil
}

func (w *writer) measure(m *Metric) (sql string, home *scope, err error) {
	if home, err = w.homeOf(m.Name); err != nil {
		return "", nil, err
	}
	if err := w.checkFilters(m); err != nil {
		return "", nil, err
	}
	option := ""
	if m.Aggregate != nil {
		sql, option, err = w.aggregate(w.tables[m.Aggregate.Model], m)
	} else {
		sql, err = w.derive(home, m)
	}
	if err != nil {
		return "", nil, err
	}
	if m.Cumulative != nil {
		sql = m.Cumulative.around(sql)
	}
	return "MEASURE(" + w.traits.String(m.Name) + ", " + sql + option + ")", home, nil
}

// checkFilters refuses a filter that MetricFlow applies at another step than a measure's FILTER would.
func (w *writer) checkFilters(m *Metric) error {
	filters := slices.Clone(m.Filters)
	for _, input := range m.Inputs {
		filters = append(filters, input.Filters...)
		if len(m.Filters)+len(input.Filters) > 0 && w.readsBalance(input.Metric) {
			return fmt.Errorf("it filters %s, which has a non-additive dimension. Put the filter in a simple metric", input.Metric)
		}
	}
	isSimple := m.Aggregate != nil && m.Cumulative == nil
	if !isSimple && slices.ContainsFunc(filters, Filter.readsMetricTime) {
		return fmt.Errorf("only a simple metric or a saved query may filter by %s", compile.MetricTime)
	}
	return nil
}

// readsBalance reports whether a metric, or one that it is made from, has a non-additive dimension. The metric has a home, so it is in no cycle.
func (w *writer) readsBalance(metric string) bool {
	m := w.metrics[metric]
	if m.Aggregate != nil {
		return m.Aggregate.Balance != ""
	}
	return slices.ContainsFunc(m.Inputs, func(input Input) bool { return w.readsBalance(input.Metric) })
}

func (f Filter) readsMetricTime() bool {
	return slices.ContainsFunc(f.Fields, func(r Reference) bool { return slices.Equal(r.Path, []string{compile.MetricTime}) })
}

func (c Cumulative) around(sql string) string {
	switch {
	case c.Window.Count > 0:
		sql = fmt.Sprintf("KATER__ROLLING(%s, %d, '%s')", sql, c.Window.Count, c.Window.Unit)
	case c.Since != "":
		sql = fmt.Sprintf("KATER__TO_DATE(%s, '%s')", sql, c.Since)
	default:
		sql = "KATER__TO_DATE(" + sql + ")"
	}
	if c.OnFirstDay {
		return "KATER__ON_FIRST_DAY(" + sql + ")"
	}
	return sql
}

// aggregate returns a simple metric's SQL, and the option that gives it its date.
func (w *writer) aggregate(t *table, m *Metric) (sql, option string, err error) {
	a := m.Aggregate
	value, err := w.overColumns(t, a.Value)
	if err != nil {
		return "", "", err
	}
	date, err := w.resolve(&t.scope, Reference{Path: []string{t.Primary, a.Date}}, "")
	if err != nil {
		return "", "", err
	}
	condition, err := w.condition(&t.scope, m.Filters, date)
	if err != nil {
		return "", "", err
	}
	sql = fmt.Sprintf(a.Function, value) + filterBy(condition)
	if a.IfNull != "" {
		sql = "COALESCE(" + sql + ", " + a.IfNull + ")"
	}
	if a.Balance == "" {
		return sql, ", DATED_BY(" + date + ")", nil
	}

	// MetricFlow looks for the day among the rows that the metric's filter keeps.
	if condition != "" {
		date = "CASE WHEN " + condition + " THEN " + date + " END"
	}
	arguments := []string{date}
	for _, entity := range a.Per {
		per, err := w.resolve(&t.scope, Reference{Path: []string{entity}}, "")
		if err != nil {
			return "", "", err
		}
		arguments = append(arguments, per)
	}
	return sql, ", " + a.Balance + "(" + strings.Join(arguments, ", ") + ")", nil
}

func filterBy(condition string) string {
	if condition == "" {
		return ""
	}
	return " FILTER (WHERE " + condition + ")"
}

// derive returns the SQL of a metric that is made from others. Its own filters narrow each of those.
func (w *writer) derive(home *scope, m *Metric) (string, error) {
	return replaceNames(m.SQL, w.traits.Flavor, func(name katersql.Ident) (string, error) {
		at := slices.IndexFunc(m.Inputs, func(input Input) bool { return name.Matches(input.Alias) })
		if at < 0 {
			return "", fmt.Errorf("%s is none of its input metrics", name.Name)
		}
		input := m.Inputs[at]
		condition, err := w.condition(home, slices.Concat(m.Filters, input.Filters), "")
		sql := "EVAL(" + w.traits.Word(input.Metric) + ")" + filterBy(condition)
		if input.Offset.Count > 0 {
			sql = fmt.Sprintf("KATER__PREVIOUS(%s, %d, '%s')", sql, input.Offset.Count, input.Offset.Unit)
			if w.isZeroWithoutRows(input.Metric) {
				sql = "NULLIF(" + sql + ", 0)"
			}
		}
		if input.FirstDayOf != "" {
			sql = fmt.Sprintf("KATER__ON_FIRST_DAY(%s, '%s')", sql, input.FirstDayOf)
		}
		return sql, err
	})
}

// isZeroWithoutRows reports whether a metric is a count that MetricFlow leaves empty where it has no rows.
func (w *writer) isZeroWithoutRows(metric string) bool {
	m := w.metrics[metric]
	return m != nil && m.Aggregate != nil && m.Aggregate.Counts && m.Aggregate.IfNull == ""
}

// condition joins some filters with AND. ownDate is the SQL for metric_time, where there is any.
func (w *writer) condition(in *scope, filters []Filter, ownDate string) (string, error) {
	var conditions []string
	for _, filter := range filters {
		sql := filter.Text[0]
		for i, reference := range filter.Fields {
			name, err := w.resolve(in, reference, ownDate)
			if err != nil {
				return "", err
			}
			sql += name + filter.Text[i+1]
		}
		sql = oneLine(sql, w.traits.Flavor)
		if len(filters) > 1 {
			sql = "(" + sql + ")"
		}
		conditions = append(conditions, sql)
	}
	return strings.Join(conditions, " AND "), nil
}

// resolve returns the SQL for a reference in a model.
func (w *writer) resolve(in *scope, r Reference, ownDate string) (string, error) {
	path := strings.Join(r.Path, separator)
	if path == compile.MetricTime && ownDate != "" {
		return inPeriod(ownDate, r.Grain), nil
	}
	names := []string{path}
	// The model of all metrics has each dimension once, whatever leads to it.
	if in == w.all && len(r.Path) > 1 {
		names = append(names, strings.Join(r.Path[len(r.Path)-2:], separator), r.Path[len(r.Path)-1])
	}
	for _, name := range names {
		if at := slices.IndexFunc(in.fields, func(f field) bool { return f.path == name }); at >= 0 {
			return inPeriod(w.traits.Word(in.fields[at].name), r.Grain), nil
		}
	}
	return "", fmt.Errorf("it reads %s, which its model does not have", path)
}
