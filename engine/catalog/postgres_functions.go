package catalog

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/warehouse"
)

func (g *postgres) readFunctions(ctx context.Context) error {
	g.signatures, g.rebound = map[warehouse.Relation]string{}, map[warehouse.Relation]bool{}
	return g.rows(ctx, `SELECT current_database(), n.nspname, p.proname, 'FUNCTION', '(' || pg_get_function_identity_arguments(p.oid) || ')', obj_description(p.oid, 'pg_proc'), `+
		functionSeal+`, pg_get_function_result(p.oid) FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE`+notSystem+`ORDER BY 2, 3, 5`, func(row []string) {
		g.readObject(row)
		g.signatures[relationOf(row)] = row[4] + row[7]
	})
}

var startsQuery = regexp.MustCompile(`(?i)^(SELECT|WITH)\b`)

// pythonBody runs a file as a module, once in a session. PL/Python would indent it as a function's body, multi-line strings and all.
const pythonBody = `if not SD:
    module = {"plpy": plpy}
    exec(%q, module)
    SD["handler"] = module[%q]
return SD["handler"](*args)`

func (g *postgres) function(f Function) {
	language, body := "sql STABLE", f.Body
	switch {
	case f.Language == "python" && !g.python:
		g.skip(f.Relation, "this PostgreSQL has no Python. A superuser can add it with CREATE EXTENSION plpython3u")
		return
	case f.Language == "python":
		language, body = "plpython3u", fmt.Sprintf(pythonBody, body, f.Handler)
	case !startsQuery.MatchString(body):
		body = "SELECT " + body
	}
	name, signature := g.traits.Relation(f.Relation), g.signature(f)
	comment := g.stamp(f.Description, signature, f.Schema, language, body)
	have, free := g.claim(f.Relation, "FUNCTION")
	// PostgreSQL checks a body only as it is written, so a caller of a retired function is written again.
	if !free || have.has(comment) && !slices.ContainsFunc(g.calls(f), func(called string) bool { return slices.Contains(g.retired, called) }) {
		return
	}
	anew := have.kind != "" && !strings.Contains(have.comment, g.signed(signature)) && !strings.EqualFold(signature, g.signatures[f.Relation])
	if anew {
		g.retire(have)
	}
	// The path is fixed so that a caller cannot put tables of its own under the names in a function that a policy calls.
	g.change(f.Relation, "CREATE OR REPLACE FUNCTION %s%s RETURNS %s LANGUAGE %s SET search_path = %s, pg_temp AS %s", name, g.arguments(f), f.Returns, language, g.traits.Quote(f.Schema), dollarQuoted(body))
	from := " FROM pg_proc p WHERE p.oid = " + g.traits.String(name) + "::regproc"
	if anew {
		g.regrant(have, "FUNCTION "+name, "SELECT coalesce(proacl, acldefault('f', proowner))"+from, nil)
	}
	g.seal(f.Relation, "FUNCTION "+name, comment, "(SELECT "+functionSeal+from+")")
}

// retire makes way for a function with another signature. The old one is dropped last, once kater's policies and views call the new one.
func (g *postgres) retire(old object) {
	aside, dependents := old, g.use(old.Relation, old.kind).dependents
	aside.Table, g.retired = "kater_old_"+old.Table, append(g.retired, old.Table)
	g.change(old.Relation, "ALTER FUNCTION %s%s RENAME TO %s", g.traits.Relation(old.Relation), old.arguments, g.traits.Quote(aside.Table))
	for _, d := range dependents {
		g.rebound[d.Relation] = g.rebound[d.Relation] || d.resource != ""
	}
	g.last = append(g.last, func() {
		g.drop(aside)
		left := slices.DeleteFunc(slices.Clone(dependents), func(d dependent) bool {
			name := d.String()
			return slices.ContainsFunc(g.plan.Changes, func(c Change) bool { return c.Resource == d.resource && c.Object == name })
		})
		if len(left) > 0 && len(g.faults) == 0 {
			g.faults = append(g.faults, diag.Errorf(codeInUse, "%s cannot take other arguments or another result while it is called by %s. "+
				"For kater's own policies and views, apply with --resource-type all and no --select. Drop any others, apply, and make them again", old.Relation, describe(left)))
		}
	})
}
