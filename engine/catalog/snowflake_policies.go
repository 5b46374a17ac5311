package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kater/kater/engine/warehouse"
)

const (
	maskingPolicy = "MASKING POLICY"
	rowPolicy     = "ROW ACCESS POLICY"
	// wholeRow is the column of an external table that the others are computed from.
	wholeRow = "VALUE"
)

// attachment is a policy on a table, or on one of its columns. reads is the JSON list of the other columns that it is given.
type attachment struct {
	policy              warehouse.Relation
	kind, column, reads string
}

// policies puts every new policy in place before it takes any old one off. Where one takes another's place, a single statement does both.
func (s *snowflake) policies() {
	var stale [][2]string
	for _, t := range s.Tables {
		have := s.tables[t.Relation]
		if !t.Protect || have == nil {
			continue
		}
		s.checkRoles(t)
		// A new mask goes on before the filter changes, since it may take the place of one of the filter's rules.
		var changed []Rule
		for _, rule := range t.Masks {
			if slices.ContainsFunc(s.attached[t.Relation], func(a attachment) bool { return a.kind == maskingPolicy && a.column == rule.Column }) {
				changed = append(changed, rule)
			} else {
				s.mask(have, t, rule)
			}
		}
		if len(t.Filters) > 0 {
			s.filter(have, t)
		}
		for _, rule := range changed {
			s.mask(have, t, rule)
		}
		s.attached[t.Relation] = slices.DeleteFunc(s.attached[t.Relation], func(a attachment) bool {
			switch {
			case !s.made(a.policy):
				return false
			case a.kind == rowPolicy && len(t.Filters) == 0:
				stale = append(stale, [2]string{t.String(), s.govern(have) + " DROP ROW ACCESS POLICY " + s.traits.Relation(a.policy)})
			case a.kind == maskingPolicy && !slices.ContainsFunc(t.Masks, func(r Rule) bool { return r.Column == a.column }):
				stale = append(stale, [2]string{t.String(), s.govern(have) + " MODIFY COLUMN " + s.traits.Quote(a.column) + " UNSET MASKING POLICY"})
			}
			return true
		})
	}
	for _, change := range stale {
		s.plan.Changes = append(s.plan.Changes, Change{Policies, change[0], change[1]})
	}
	// What is left is attached to tables that this plan does not manage, and stays.
	used := map[warehouse.Relation]bool{}
	for _, attachments := range s.attached {
		for _, a := range attachments {
			used[a.policy] = true
		}
	}
	for _, o := range s.objects {
		s.kept[o] = s.kept[o] || used[o.Relation] && (o.kind == maskingPolicy || o.kind == rowPolicy)
	}
	s.remove(maskingPolicy, rowPolicy)
}

func (s *snowflake) made(policy warehouse.Relation) bool {
	_, found := s.bodies[policy]
	return found
}

// exempt writes the condition under which a rule leaves a session alone, or "".
func (s *snowflake) exempt(rule Rule) string {
	var conditions, bound []string
	for _, role := range rule.Except {
		conditions = append(conditions, "IS_ROLE_IN_SESSION("+s.traits.String(role)+")")
	}
	for _, role := range rule.For {
		bound = append(bound, "IS_ROLE_IN_SESSION("+s.traits.String(role)+")")
	}
	if len(bound) > 0 {
		conditions = append(conditions, "NOT ("+strings.Join(bound, " OR ")+")")
	}
	return strings.Join(conditions, " OR ")
}

// argument names a policy's argument by its position, so that no column of a subquery can take its place.
func argument(columns *[]string) func(column string) string {
	return func(column string) string {
		if !slices.Contains(*columns, column) {
			*columns = append(*columns, column)
		}
		return fmt.Sprint("KATER_ARG_", slices.Index(*columns, column)+1)
	}
}

// define makes or mends a policy, and returns its name. A signature cannot be altered, so its digest is part of that name.
func (s *snowflake) define(t *remoteTable, kind, name, description, body string, columns []string) warehouse.Relation {
	arguments, returns := make([]string, len(columns)), "BOOLEAN"
	for i, column := range columns {
		arguments[i] = fmt.Sprint("KATER_ARG_", i+1, " ", t.column(column).Type)
	}
	if kind == maskingPolicy {
		returns = t.column(columns[0]).Type
	}
	signature, policy := "("+strings.Join(arguments, ", ")+") RETURNS "+returns, cmp.Or(s.Home, t.Parent())
	// With the body in the name too, a change never touches a table that the plan leaves out.
	policy.Table = strings.ToUpper(fmt.Sprintf("KATER_%.200s_%s", name, digest(s.Owner, signature, body)))
	have, free := s.claim(policy, kind)
	switch known, made := s.bodies[policy]; {
	case !free || !s.placed(policy):
	case !made:
		s.change(policy, "CREATE %s %s AS %s -> %s COMMENT = %s", kind, s.traits.Relation(policy), signature, body, s.traits.String(s.stamp(description, "")))
	case strings.TrimSpace(known) != body:
		s.change(policy, "ALTER %s %s SET BODY -> %s", kind, s.traits.Relation(policy), body)
	case have.kind != "" && !have.has(s.stamp(description, "")):
		s.change(policy, "ALTER %s %s SET COMMENT = %s", kind, s.traits.Relation(policy), s.traits.String(s.stamp(description, "")))
	}
	s.bodies[policy] = body
	return policy
}

// occupant returns the policy that holds a place, and whether the wanted one must be put there.
func (s *snowflake) occupant(t *remoteTable, want attachment, reads []string) (have attachment, attach bool) {
	for _, a := range s.attached[t.Relation] {
		if a.kind == want.kind && a.column == want.column {
			have = a
		}
	}
	if have.kind != "" && !s.made(have.policy) {
		s.skip(t.Relation, "%s is already there, and kater did not make it. Snowflake allows one mask on a column, and one row access policy on a table", have.policy)
		return have, false
	}
	return have, have.policy != want.policy || slices.ContainsFunc(reads, func(column string) bool { return !strings.Contains(have.reads, column+`"`) })
}

// filter joins a table's filters into one policy, since a table takes no more.
func (s *snowflake) filter(t *remoteTable, want Table) {
	var columns, names, descriptions, conditions []string
	for _, rule := range want.Filters {
		condition := "(" + rule.sql(argument(&columns)) + ")"
		if exempt := s.exempt(rule); exempt != "" {
			condition = "(" + exempt + " OR " + condition + ")"
		}
		names, descriptions, conditions = append(names, rule.Name), append(descriptions, rule.Description), append(conditions, condition)
	}
	if len(columns) == 0 {
		// A policy needs an argument, and may not share it with a mask.
		i := slices.IndexFunc(t.Columns, func(c warehouse.Column) bool {
			return !slices.ContainsFunc(want.Masks, func(r Rule) bool { return r.Column == c.Name || slices.Contains(r.Reads, c.Name) })
		})
		if i < 0 {
			s.skip(t.Relation, "%s needs one column that no mask covers or reads", names[0])
			return
		}
		columns = []string{t.Columns[i].Name}
	}
	if t.Kind == "EXTERNAL TABLE" && !slices.Equal(columns, []string{wholeRow}) {
		s.skip(t.Relation, "Snowflake filters an external table only by its %s column. Put %s on a view of the table", wholeRow, names[0])
	}
	policy := s.define(t, rowPolicy, strings.Join(slices.Compact(names), "_"), strings.TrimSpace(strings.Join(descriptions, " ")), strings.Join(conditions, " AND "), columns)
	if have, attach := s.occupant(t, attachment{policy: policy, kind: rowPolicy}, columns); attach {
		swap := ""
		if have.kind != "" {
			swap = " DROP ROW ACCESS POLICY " + s.traits.Relation(have.policy) + ","
		}
		s.change(t.Relation, "%s%s ADD ROW ACCESS POLICY %s ON (%s)", s.govern(t), swap, s.traits.Relation(policy), s.names(columns))
	}
}

func (s *snowflake) mask(t *remoteTable, want Table, rule Rule) {
	if t.Kind == "EXTERNAL TABLE" && rule.Column != wholeRow {
		s.skip(t.Relation, "%s masks %s, which an external table also shows in its %s column. Put the mask on a view of the table", rule.Name, rule.Column, wholeRow)
	}
	columns := []string{rule.Column}
	body := "CAST(" + rule.sql(argument(&columns)) + " AS " + t.column(rule.Column).Type + ")"
	for _, column := range columns {
		if i := slices.IndexFunc(want.Filters, func(r Rule) bool { return slices.Contains(r.Reads, column) }); i >= 0 {
			s.skip(t.Relation, "%s masks or reads %s, which %s reads. Snowflake does not let a column be in both kinds of policy", rule.Name, column, want.Filters[i].Name)
		}
		if i := slices.IndexFunc(want.Masks, func(r Rule) bool { return r.Column == column }); i >= 0 && column != rule.Column {
			s.skip(t.Relation, "%s reads %s, which %s masks. Snowflake does not let a mask read a masked column", rule.Name, column, want.Masks[i].Name)
		}
	}
	if exempt := s.exempt(rule); exempt != "" {
		body = "CASE WHEN " + exempt + " THEN KATER_ARG_1 ELSE " + body + " END"
	}
	policy := s.define(t, maskingPolicy, rule.Name, rule.Description, body, columns)
	if have, attach := s.occupant(t, attachment{policy: policy, kind: maskingPolicy, column: rule.Column}, columns[1:]); attach {
		clauses := ""
		if len(columns) > 1 {
			clauses = " USING (" + s.names(columns) + ")"
		}
		if have.kind != "" {
			clauses += " FORCE"
		}
		s.change(t.Relation, "%s MODIFY COLUMN %s SET MASKING POLICY %s%s", s.govern(t), s.traits.Quote(rule.Column), s.traits.Relation(policy), clauses)
	}
}
