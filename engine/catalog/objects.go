package catalog

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// The warehouse is the only record of what kater made: each such object's comment ends with a stamp
// that holds the owner, a digest of the object's signature and a digest of its definition.

func digest(parts ...string) string { return content.Hash(strings.Join(parts, "\x00"))[:8] }

func (p *planner) signed(signature string) string {
	return warehouse.Stamp + p.Owner + " " + digest(signature) + " "
}

func (p *planner) stamp(description, signature string, definition ...string) string {
	return strings.TrimSpace(description + " " + p.signed(signature) + digest(definition...) + "]")
}

func (p *planner) mine(o object) bool {
	return strings.Contains(o.comment, warehouse.Stamp+p.Owner+" ")
}

func (o object) has(comment string) bool { return o.comment == comment+o.seal }

// claim returns what kater has already made under a name, or the zero object. It fails on what someone else has.
func (p *planner) claim(r warehouse.Relation, kind string) (have object, free bool) {
	taken := kind == "VIEW" && p.tables[r] != nil && !p.mine(object{comment: p.tables[r].Comment})
	for _, o := range p.objects {
		if o.kind == kind && p.same(o.Relation, r) {
			have, taken, p.kept[o] = o, taken || !p.mine(o), true
		}
	}
	if taken {
		p.faults = append(p.faults, diag.Errorf("name_taken", "%s already exists, and this project's connection did not make it. Choose another name or schema, or drop it", r))
	}
	return have, !taken
}

func (p *planner) drop(o object) {
	p.change(o.Relation, "DROP %s %s%s", o.kind, p.traits.Relation(o.Relation), o.arguments)
}

// remove drops what kater made and the files no longer ask for.
func (p *planner) remove(kinds ...string) {
	for _, kind := range kinds {
		for _, o := range p.objects {
			if o.kind == kind && p.mine(o) && !p.kept[o] && slices.Contains(p.Complete, p.resource) {
				p.drop(o)
			}
		}
	}
}

// replacesFunction reports whether a function is to be written, and with which comment.
// It drops one with another signature, which would otherwise stay as an overload.
func (p *planner) replacesFunction(f Function, kind string, definition ...string) (comment string, replace bool) {
	signature := p.signature(f)
	comment = p.stamp(f.Description, signature, definition...)
	have, free := p.claim(f.Relation, kind)
	if free && have.kind != "" && !strings.Contains(have.comment, p.signed(signature)) {
		p.drop(have)
	}
	return comment, free && !have.has(comment)
}

func (p *planner) signature(f Function) string { return p.arguments(f) + f.Returns }

func (p *planner) arguments(f Function) string {
	return "(" + join(f.Arguments, func(a Argument) string { return p.traits.Word(a.Name) + " " + a.Type }) + ")"
}
