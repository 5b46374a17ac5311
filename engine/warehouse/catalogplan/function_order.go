package catalogplan

import (
	"regexp"
	"strings"

	"github.com/kater/kater/engine/model/katersql"
)

// callOrString matches a string whole, so that what looks like a call inside one is passed over.
var callOrString = regexp.MustCompile(`'[^']*'|([\w$]+)"?\s*\(`)

// Calls returns, in lower case and without their schemas, the names that a SQL function may call.
func (p *Planner) Calls(f Function) (names []string) {
	if body := katersql.Whole(f.Body, p.Traits.Flavor); f.Language != "python" {
		for _, call := range callOrString.FindAllStringSubmatch(body.Bare(body.Span), -1) {
			if call[1] != "" {
				names = append(names, strings.ToLower(call[1]))
			}
		}
	}
	return names
}

// calledFirst orders the functions so that each comes after those that it calls, since a warehouse checks a body when it is created.
func (p *Planner) calledFirst() (ordered []Function) {
	waiting := map[string]Function{}
	for _, f := range p.Functions {
		waiting[strings.ToLower(f.Table)] = f
	}
	var visit func(name string)
	visit = func(name string) {
		f, found := waiting[name]
		if !found {
			return
		}
		delete(waiting, name)
		for _, called := range p.Calls(f) {
			visit(called)
		}
		ordered = append(ordered, f)
	}
	for _, f := range p.Functions {
		visit(strings.ToLower(f.Table))
	}
	return ordered
}
