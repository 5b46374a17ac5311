package catalogplan

import (
	"maps"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
)

func (p *Planner) checkPolicies() {
	for _, t := range p.Tables {
		if !t.Protect {
			continue
		}
		have := p.Found.Tables[t.Relation]
		for _, rule := range t.Rules() {
			for _, column := range append([]string{rule.Column}, rule.Reads...) {
				if have == nil || column != "" && have.Column(column) == nil {
					p.Skip(t.Relation, "the warehouse does not show it with the columns that %s needs. Run kater sync, or check your access", rule.Name)
					break
				}
			}
		}
	}
}

// CheckRoles refuses a role that does not exist, since a policy for it would bind nobody.
func (p *Planner) CheckRoles(t Table) {
	for _, rule := range t.Rules() {
		for _, role := range slices.Concat(rule.For, rule.Except) {
			if unbound, exists := p.Found.Roles[role]; !exists {
				p.Skip(t.Relation, "%s names the role %s, which the warehouse does not show.%s", rule.Name, role, p.roleHint(role))
			} else if unbound && slices.Contains(rule.For, role) {
				p.Skip(t.Relation, "%s is for %s, which bypasses row security", rule.Name, role)
			}
		}
	}
}

func (p *Planner) roleHint(role string) string {
	known := slices.Sorted(maps.Keys(p.Found.Roles))
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, role) }); i >= 0 {
		return ` To keep a name's case, write '"` + known[i] + `"'`
	}
	return diag.Suggest(role, known)
}
