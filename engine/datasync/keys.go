package datasync

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// This file writes the keys that a warehouse declares as notes. They are not a person's @primary_key and @foreign_key, so catalog sync leaves them alone.

func isKeyNote(note katersql.Note) bool {
	return note.Word == compile.DeclaredKeyNote || note.Word == compile.DeclaredReferenceNote
}

func keyNotes(traits *dialect.Traits, keys warehouse.Keys) []string {
	var notes []string
	if keys.InPrimaryKey {
		notes = append(notes, compile.DeclaredKeyNote)
	}
	for _, to := range keys.References {
		// A note is one line.
		if path := traits.Relation(to.Relation) + "." + traits.Quote(to.Column); !strings.ContainsAny(path, "\r\n") {
			notes = append(notes, compile.DeclaredReferenceNote+" "+path)
		}
	}
	return notes
}

// unmarked returns a column's keys without those that catalog sync may have made from this very file, so that an apply leaves nothing to sync.
func (c fileColumn) unmarked(keys warehouse.Keys, hasMarkedKey bool) warehouse.Keys {
	if hasMarkedKey {
		keys.InPrimaryKey = false
	}
	if c.says("foreign_key") && !c.says(compile.DeclaredReferenceNote) {
		keys.References = nil
	}
	return keys
}

// hasMarkedKey reports whether a person has marked the table's primary key, and sync has not recorded one.
func (f *tableFile) hasMarkedKey() bool {
	isMarked := func(c fileColumn) bool {
		isConstraint := func(note katersql.Note) bool { return note.Word == Constraint && note.Argument == "primary_key" }
		return c.says("primary_key") || slices.ContainsFunc(c.notes, isConstraint)
	}
	isRecorded := func(c fileColumn) bool { return c.says(compile.DeclaredKeyNote) }
	return f != nil && slices.ContainsFunc(f.columns, isMarked) && !slices.ContainsFunc(f.columns, isRecorded)
}

func (c fileColumn) says(word string) bool {
	return slices.ContainsFunc(c.notes, func(note katersql.Note) bool { return note.Word == word })
}
