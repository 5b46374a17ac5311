package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// CodePolicy marks a policy that the warehouse would not enforce as it is written.
const CodePolicy = "policy_not_enforceable"

// syntax is one warehouse's way to read its catalog and to change it.
type syntax interface {
	// read adds to the listing all else that the plan needs.
	read(ctx context.Context) error
	function(f Function)
	comment(t *remoteTable, table string, columns []Column)
	tags(t Table, have *remoteTable)
	properties(t Table, have *remoteTable)
	// refusesKey says why a table cannot take a key, or is "".
	refusesKey(have *remoteTable, key Key) string
	// addConstraint runs the statement that adds a key to a table.
	addConstraint(r warehouse.Relation, key Key, sql string)
	metricView(v MetricView)
	policies()
}

type planner struct {
	*Wanted
	settings content.Catalog
	traits   *dialect.Traits
	w        warehouse.Warehouse
	syntax   syntax
	// pulling says that every tag is to be read.
	pulling bool
	remote

	plan     Plan
	resource Resource
	// kept holds the objects that the files still ask for.
	kept   map[object]bool
	faults []error
	// last holds steps that wait until the views and policies are planned.
	last []func()
}

func newPlanner(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, wanted *Wanted, pulling bool) (*planner, error) {
	p := &planner{Wanted: wanted, settings: conn.Catalog, traits: conn.Traits(), w: w, pulling: pulling, kept: map[object]bool{}}
	switch conn.Type {
	case "snowflake":
		p.syntax = newSnowflake(p)
	case "postgres":
		p.syntax = &postgres{standard: standard{p, "PostgreSQL"}}
	default:
		p.syntax = duckdb{standard{p, "DuckDB"}}
	}
	if err := p.list(ctx); err != nil {
		return nil, err
	}
	return p, p.syntax.read(ctx)
}

// Compare reads the warehouse's catalog and plans.
func Compare(ctx context.Context, conn *content.Connection, w warehouse.Warehouse, wanted *Wanted) (*Plan, error) {
	p, err := newPlanner(ctx, conn, w, wanted, false)
	if err != nil {
		return nil, err
	}
	p.resource, p.plan.withoutFunctions = Functions, len(p.Functions) == 0
	for _, f := range p.calledFirst() {
		if p.placed(f.Relation) {
			p.syntax.function(f)
		}
	}
	p.resource = Tables
	p.describeTables()
	p.resource = MetricViews
	for _, v := range p.Views {
		if p.placed(v.Relation) {
			p.syntax.metricView(v)
		}
	}
	p.remove("SEMANTIC VIEW", "VIEW")
	p.resource = Policies
	if p.checkPolicies(); len(p.faults) == 0 {
		p.syntax.policies()
	}
	// A function goes last, once no view or policy calls it.
	p.resource = Functions
	for _, step := range p.last {
		step()
	}
	p.remove("FUNCTION", "MACRO")
	if p.plan.Status = Planned; len(p.plan.Changes) == 0 {
		p.plan.Status = Unchanged
	}
	if more := len(p.faults) - 20; more > 0 {
		p.faults = append(p.faults[:20], fmt.Errorf("and %d more", more))
	}
	return &p.plan, errors.Join(p.faults...)
}

func (p *planner) change(r warehouse.Relation, format string, args ...any) {
	p.plan.Changes = append(p.plan.Changes, Change{Resource: p.resource, Object: r.String(), SQL: fmt.Sprintf(format, args...)})
}

// aside returns the statements that a step makes, and keeps them out of the plan.
func (p *planner) aside(step func()) (made []Change) {
	before := p.plan.Changes
	p.plan.Changes = nil
	step()
	made, p.plan.Changes = p.plan.Changes, before
	return made
}

// skip reports what cannot be expressed. For a policy that is an error, so that nobody believes data to be protected.
func (p *planner) skip(r warehouse.Relation, format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); p.resource == Policies {
		p.faults = append(p.faults, diag.Errorf(CodePolicy, "%s cannot be protected: %s", r, reason))
	} else {
		p.plan.Skipped = append(p.plan.Skipped, Skip{p.resource, r.String(), reason})
	}
}

// placed reports whether an object's schema is there.
func (p *planner) placed(r warehouse.Relation) bool {
	found := slices.ContainsFunc(p.schemas, func(s warehouse.Relation) bool { return p.same(s, r.Parent()) })
	if !found {
		p.faults = append(p.faults, diag.Errorf("schema_not_visible", "%s belongs in %s.%s, which the warehouse does not show. Create that schema, or grant its use", r.Table, r.Database, r.Schema))
	}
	return found
}

func (p *planner) same(a, b warehouse.Relation) bool {
	return a == b || p.traits.CaseBlind && strings.EqualFold(a.String(), b.String())
}

func (p *planner) checkPolicies() {
	for _, t := range p.Tables {
		if !t.Protect {
			continue
		}
		have := p.tables[t.Relation]
		for _, rule := range t.rules() {
			for _, column := range append([]string{rule.Column}, rule.Reads...) {
				if have == nil || column != "" && have.column(column) == nil {
					p.skip(t.Relation, "the warehouse does not show it with the columns that %s needs. Run kater sync, or check your access", rule.Name)
					break
				}
			}
		}
	}
}

// checkRoles refuses a role that does not exist, since a policy for it would bind nobody.
func (p *planner) checkRoles(t Table) {
	for _, rule := range t.rules() {
		for _, role := range slices.Concat(rule.For, rule.Except) {
			if unbound, exists := p.roles[role]; !exists {
				p.skip(t.Relation, "%s names the role %s, which the warehouse does not show.%s", rule.Name, role, p.roleHint(role))
			} else if unbound && slices.Contains(rule.For, role) {
				p.skip(t.Relation, "%s is for %s, which bypasses row security", rule.Name, role)
			}
		}
	}
}

func (p *planner) roleHint(role string) string {
	known := slices.Sorted(maps.Keys(p.roles))
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, role) }); i >= 0 {
		return ` To keep a name's case, write '"` + known[i] + `"'`
	}
	return diag.Suggest(role, known)
}

func (p *planner) names(columns []string) string {
	return join(columns, p.traits.Quote)
}

func join[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return strings.Join(written, ", ")
}
