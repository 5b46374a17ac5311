package dbt

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/dbtproject"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/warehouse"
)

// This file writes the facts of a table or a column. What dbt said at the last sync stays as the project's YAML has it,
// with its Jinja. Only what a person has added, changed or deleted in kater's files changes that YAML.

// subject is the entry of a table or of a column.
type subject struct {
	*nodeYAML
	about mapping
	// shared is the model's entry, when this is a version's.
	shared mapping
	said   datasync.Said
	// at is where the DB dataset speaks of it.
	at    int
	isNew bool
}

func (s subject) fromDBT(word, value string) bool {
	return s.said.Has(datasync.Fact{Word: word, Value: value})
}

// stands reports whether one of the facts that a subject has once is to be left as it is written.
func (s subject) stands(word, value string, written *yaml.Node) bool {
	if s.fromDBT(word, value) {
		return written != nil || s.inPlace
	}
	// With no record of what the Jinja gave, the files may hold just that.
	return written != nil && dbtproject.HasJinja(written.Value) && !s.said.HasAny(word)
}

func (s subject) describe(description string, docs []string) {
	description = warehouse.CleanText(description)
	written := cmp.Or(s.about.get("description"), s.shared.get("description"))
	if description == "" {
		if written != nil && s.fromDBT(datasync.Description, warehouse.CleanText(written.Value)) {
			s.about.remove("description")
		}
		return
	}
	wanted, lost := reference(description, docs, s.index.Docs)
	for _, name := range lost {
		s.warn("%s: no doc block is named %s, so it is not referred to. "+
			"Check that a .md file has {%% docs %[2]s %%}, then run dbt compile and kater dbt sync, or kater dbt docs reindex", s.table.File.Path, name)
	}
	same := written != nil && strings.ReplaceAll(warehouse.CleanText(written.Value), "'", `"`) == strings.ReplaceAll(wanted, "'", `"`)
	if !same && !s.stands(datasync.Description, description, written) {
		s.about.setText("description", wanted)
	}
}

func (s subject) sensitivity(level string) {
	// dbt refuses a column with meta in both places.
	parent := s.about
	if s.about.get("meta") == nil && (s.about.at("config", "meta") != nil || s.index.Syntax == syntaxArguments) {
		parent = mapping{s.about.get("config")}
	}
	written := parent.at("meta", "sensitivity")
	switch {
	case level == "":
	case written != nil && strings.EqualFold(written.Value, level), s.stands(datasync.Sensitivity, level, written):
	case parent.Node == nil:
		s.about.child("config").child("meta").setText("sensitivity", escape(level))
	default:
		parent.child("meta").setText("sensitivity", escape(level))
	}
}

// others writes a column's @dbt notes.
func (s subject) others(lines []string) {
	for _, line := range lines {
		if !s.fromDBT(datasync.Other, line) || s.isNew && !s.inPlace {
			s.about.merge(s.parse(s.at, line))
		}
	}
}

// tags writes them where the entry has some, or else in its config or as the project's dbt has them.
func (s subject) tags(tags warehouse.Tags, inConfig bool) {
	var wanted, written []string
	for _, tag := range tags {
		wanted = append(wanted, tag.String())
	}
	config := mapping{s.about.get("config")}
	for _, parent := range []mapping{s.about, config} {
		parent.removeItems("tags", func(tag *yaml.Node) bool {
			return s.fromDBT(datasync.Tag, tag.Value) && !slices.Contains(wanted, tag.Value)
		})
	}
	for _, parent := range []mapping{s.about, config, s.shared, {s.shared.get("config")}} {
		for _, tag := range parent.list("tags") {
			written = append(written, tag.Value)
		}
	}
	for _, tag := range wanted {
		saidElsewhere := s.fromDBT(datasync.Tag, tag) && (s.inPlace || len(written) > 0)
		switch {
		case saidElsewhere || slices.Contains(written, escape(tag)):
		case s.about.get("tags") != nil:
			s.about.add("tags", text(escape(tag)))
		case inConfig || config.get("tags") != nil:
			s.about.child("config").add("tags", text(escape(tag)))
		default:
			holder(s.about, s.index.Syntax).add("tags", text(escape(tag)))
		}
	}
}
