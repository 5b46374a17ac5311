package catalog

import (
	"slices"

	"github.com/kater/kater/engine/model/content"
)

// sameText compares descriptions as notes can hold them, so that one which sync has copied is never written back.
func sameText(a, b string) bool {
	return a == b || slices.Equal(content.DescriptionNotes(a), content.DescriptionNotes(b))
}

func (p *planner) describeTables() {
	var present []Table
	for _, t := range p.Tables {
		have := p.tables[t.Relation]
		if !t.Describe {
			continue
		} else if have == nil {
			p.skip(t.Relation, "the warehouse does not show this table. Run kater sync, or check your access")
			continue
		}
		comments := make(map[string]string, len(have.Columns))
		for _, c := range have.Columns {
			comments[c.Name] = c.Comment
		}
		var stale, there []Column
		for _, c := range t.Columns {
			comment, found := comments[c.Name]
			if !found {
				p.skip(t.Relation, "the warehouse has no column %s. Run kater sync", c.Name)
				continue
			}
			if there = append(there, c); c.Description != "" && !sameText(c.Description, comment) {
				stale = append(stale, c)
			}
		}
		if t.Columns = there; sameText(t.Description, have.Comment) {
			t.Description = ""
		}
		p.syntax.comment(have, t.Description, stale)
		p.syntax.tags(t, have)
		p.syntax.properties(t, have)
		present = append(present, t)
	}
	p.syncKeys(present)
}

// reconcile returns the pairs to set and the keys to unset under a mode. spell writes a key of want or managed as have does.
func reconcile(want, have content.Tags, spell func(string) string, mode content.Mode, managed []string) (set content.Tags, unset []string) {
	want = respell(want, spell)
	for _, pair := range want {
		if !slices.Contains(have, pair) {
			set = append(set, pair)
		}
	}
	for _, pair := range have {
		removable := mode == content.Replace || mode == content.Managed && slices.ContainsFunc(managed, func(key string) bool { return spell(key) == pair.Key })
		if removable && !slices.ContainsFunc(want, func(w content.Tag) bool { return w.Key == pair.Key }) {
			unset = append(unset, pair.Key)
		}
	}
	return set, unset
}

// respell returns tags or properties with each key as the warehouse spells it. Of two with one key, the last counts.
func respell(pairs content.Tags, spell func(string) string) (out content.Tags) {
	for _, pair := range pairs {
		pair.Key = spell(pair.Key)
		out = append(slices.DeleteFunc(out, func(other content.Tag) bool { return other.Key == pair.Key }), pair)
	}
	return out
}

func (p *planner) assignments(pairs content.Tags) string {
	return join(pairs, func(pair content.Tag) string { return pair.Key + " = " + p.traits.String(pair.Value) })
}
