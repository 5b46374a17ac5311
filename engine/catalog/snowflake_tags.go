package catalog

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/warehouse"
)

const (
	// tagsAtOnce is the most tags that one statement may put on columns.
	tagsAtOnce = 100
	// tagLength is the most characters in a tag's value.
	tagLength = 256
)

// retagging is what a plan does to the tags of a table, which may carry masks.
type retagging struct {
	// given holds all that the files give, and set those of them that are new or have a new value.
	given, set, unset tagPlaces
	// removals holds the statements that unset them, which wait until the table's new policies are on.
	removals []Change
}

// tagPlaces holds the full names of tags, by column. The table's own are under "".
type tagPlaces map[string][]string

// has reports whether a tag is on a column, or comes to it from the table.
func (p tagPlaces) has(column, tag string) bool {
	return slices.Contains(p[""], tag) || slices.Contains(p[column], tag)
}

// tagName returns how to spell the keys of an object's tags. A key is a tag's full name, or its name in catalog.schema or else beside the object.
func (s *snowflake) tagName(of warehouse.Relation) func(key string) string {
	return func(key string) string {
		tag := cmp.Or(s.Home, of.Parent())
		if p := graph.PathOf(key, s.traits.Flavor); len(p) == 3 {
			tag = warehouse.Relation{Database: s.traits.Stored(p[0]), Schema: s.traits.Stored(p[1]), Table: s.traits.Stored(p[2])}
		} else {
			tag.Table = s.traits.Fold(key)
		}
		return s.traits.Relation(tag)
	}
}

// fitting leaves out, and reports, the tags whose values Snowflake would refuse.
func (s *snowflake) fitting(of warehouse.Relation, tags content.Tags) content.Tags {
	return slices.DeleteFunc(tags, func(tag content.Tag) bool {
		long := utf8.RuneCountInString(tag.Value) > tagLength
		if long {
			s.skip(of, "the value of the tag %s has more than %d characters", tag.Key, tagLength)
		}
		return long
	})
}

// createTags makes the tags that are missing. A key that gives a full name is someone else's tag, which must exist.
func (s *snowflake) createTags(of warehouse.Relation, written, set content.Tags) {
	for _, tag := range written {
		name := s.tagName(of)(tag.Key)
		if !s.tagNames[name] && len(graph.PathOf(tag.Key, s.traits.Flavor)) != 3 && slices.ContainsFunc(set, func(t content.Tag) bool { return t.Key == name }) {
			s.change(of, "CREATE TAG IF NOT EXISTS %s", name)
			s.tagNames[name] = true
		}
	}
}

func (s *snowflake) tags(t Table, have *remoteTable) {
	spell, re := s.tagName(t.Relation), retagging{given: tagPlaces{}, set: tagPlaces{}, unset: tagPlaces{}}
	// clauses returns the SET TAG and the UNSET TAG of a column, or of the table. Either may be "".
	clauses := func(column string, written content.Tags, mode content.Mode, managed []string) (sets, unsets string) {
		set, unset := reconcile(written, have.tags[column], spell, mode, managed)
		set = s.fitting(t.Relation, set)
		s.createTags(t.Relation, written, set)
		for _, tag := range written {
			re.given[column] = append(re.given[column], spell(tag.Key))
		}
		for _, tag := range set {
			re.set[column] = append(re.set[column], tag.Key)
		}
		if len(set) > 0 {
			sets = "SET TAG " + s.assignments(set)
		}
		if len(unset) > 0 {
			re.unset[column], unsets = unset, "UNSET TAG "+strings.Join(unset, ", ")
		}
		return sets, unsets
	}
	wanted := map[string]content.Tags{}
	for _, c := range t.Columns {
		wanted[c.Name] = c.Tags
	}
	tableSet, tableUnset := clauses("", t.Tags, s.settings.TableTagMode, s.settings.ManagedTableTags)
	var sets, unsets []string
	widest := 1
	for _, c := range have.Columns {
		set, unset := clauses(c.Name, wanted[c.Name], s.settings.ColumnTagMode, s.settings.ManagedColumnTags)
		if set != "" {
			sets = append(sets, "COLUMN "+s.traits.Quote(c.Name)+" "+set)
		}
		if unset != "" {
			unsets = append(unsets, "COLUMN "+s.traits.Quote(c.Name)+" "+unset)
		}
		widest = max(widest, len(re.set[c.Name]), len(re.unset[c.Name]))
	}
	write := func(table string, columns []string) {
		if table != "" {
			s.change(t.Relation, "%s %s", s.govern(have), table)
		}
		for together := range slices.Chunk(columns, max(1, tagsAtOnce/widest)) {
			s.change(t.Relation, "%s MODIFY %s", s.govern(have), strings.Join(together, ", "))
		}
	}
	write(tableSet, sets)
	re.removals = s.aside(func() { write(tableUnset, unsets) })
	s.retagged[t.Relation] = re
}
