package compile

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/content"
)

// windowOverOwnRows writes a dimension's window where the model's joins repeat the rows that it reads, and otherwise nothing.
// Those rows are listed once each in a step of their own, whose result is joined back by their keys.
func (g *generator) windowOverOwnRows(m *Model, t *term) (sql string, joined bool) {
	if m.Node.Kind == content.KaterDataset {
		return "", false
	}
	rows := g.rows(m)
	rows.hasWindow = true
	homes := datasetsOf("", t)
	if len(homes) == 0 || m.underWindow {
		return "", false
	}
	if leans, once := m.holdsOnce(homes); once {
		g.leans = append(g.leans, leans...)
		return "", false
	}
	if sql, written := rows.windows[t]; written {
		return sql, true
	}

	// A WITH item cannot read itself, so the step reads the same rows again.
	again := m.copy()
	again.underWindow = true
	once, window := g.newStage(nil, m.Node.Name+"__once"), g.newStage(nil, m.Node.Name+"__window")
	once.head = "SELECT DISTINCT"
	input := func(route string, t *term) string {
		column := g.carry(again, route, t, "")
		return "r." + g.add(once, "r."+column, column)
	}
	var matches, present []string
	for _, home := range homes {
		dataset, _ := m.follow(home)
		if len(dataset.keys()) == 0 || len(dataset.keys()[0].fields) == 0 {
			g.errorf("fan_out", "a join may repeat the rows of %s, which a window in %s reads, and no key tells those rows apart. "+
				"Mark its key with @primary_key, or declare the window in that dataset", dataset.Node.Address(), m.Node.Address())
			return "NULL", true
		}
		key := dataset.keys()[0]
		g.leans = append(append(g.leans, key.leans...), mark{model: dataset.whole(), fields: key.fields, filled: true})
		for _, f := range key.fields {
			column := input(home, own(f))
			present = append(present, column+" IS NOT NULL")
			matches = append(matches, window.name+"."+g.add(window, column, f.Name)+" = "+g.fromSource(m, home, own(f), ""))
		}
	}
	var over func(*term) string
	over = func(t *term) string {
		if t.kind == termField {
			return input("", t)
		}
		return g.write(t, over)
	}
	sql = window.name + "." + g.add(window, over(t), "result")
	once.tail = "\nFROM " + g.rows(again).name + " AS r"
	window.tail = "\nFROM " + once.name + " AS r\nWHERE " + strings.Join(present, " AND ")
	g.insertBefore(rows, g.rows(again), once, window)
	rows.joins += "\nLEFT JOIN " + window.name + " ON " + strings.Join(matches, " AND ")
	rows.windows[t] = sql
	return sql, true
}

// insertBefore puts some WITH items, in order, just before the one that reads them.
func (g *generator) insertBefore(reader *stage, items ...*stage) {
	g.order = slices.DeleteFunc(g.order, func(s *stage) bool { return slices.Contains(items, s) })
	at := slices.Index(g.order, reader)
	if at < 0 {
		at = len(g.order)
	}
	g.order = slices.Insert(g.order, at, items...)
}
