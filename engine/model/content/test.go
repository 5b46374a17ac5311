package content

import (
	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/yamlfile"
)

// This file holds the frontmatter of a test.

// Expect is what a test expects.
type Expect struct {
	Columns   yamlfile.Strings   `yaml:"columns"`
	Rows      []Literals         `yaml:"rows"`
	Tolerance map[string]float64 `yaml:"tolerance"`
	SameAs    *SameAs            `yaml:"same_as"`
	Refused   yamlfile.Word      `yaml:"refused"`
	// NoRows says that rows is an empty list, which storing a plan does not tell from no list.
	NoRows bool `yaml:"-"`
}

// SameAs is another query that must agree with a test's own.
type SameAs struct {
	Key    yamlfile.Strings `yaml:"key"`
	SQL    string           `yaml:"sql"`
	Native string           `yaml:"native"`
}

// Picker is a query as a list of picks.
type Picker struct {
	Fields     []Pick      `yaml:"fields"`
	Conditions []Condition `yaml:"conditions"`
	Group      Picks       `yaml:"group"`
	Order      Picks       `yaml:"order"`
	Limit      *int        `yaml:"limit"`
}

// Pick is a field, under a period or in a direction where that applies.
type Pick struct {
	Field     string        `yaml:"field"`
	Period    yamlfile.Word `yaml:"period"`
	Direction yamlfile.Word `yaml:"direction"`
}

// Picks is a list whose items are picks or bare field names.
type Picks []Pick

// UnmarshalYAML reads either kind of item. `group: true` picks nothing, which groups by every dimension.
func (p *Picks) UnmarshalYAML(n *yaml.Node) error {
	items := n.Content
	if n.Kind != yaml.SequenceNode && n.Tag != "!!bool" {
		items = []*yaml.Node{n}
	}
	*p = make(Picks, len(items))
	for i, item := range items {
		if item.Kind == yaml.ScalarNode {
			(*p)[i].Field = item.Value
		} else if err := yamlfile.DecodeNode(item, &(*p)[i]); err != nil {
			return err
		}
	}
	return nil
}

// Condition is one of a picker's conditions.
type Condition struct {
	Field      string        `yaml:"field"`
	Operation  yamlfile.Word `yaml:"operation"`
	Parameters Literals      `yaml:"parameters"`
}

// Given is the rows that stand in for a table in a test.
type Given struct {
	Table string                `yaml:"table"`
	Rows  []map[string]Literals `yaml:"rows"`
}

// Inputs sets a workspace's parameters and turns on its optional filters.
type Inputs struct {
	Parameters map[string]Literals `yaml:"parameters" json:"parameters,omitempty"`
	Filters    yamlfile.Strings    `yaml:"filters" json:"filters,omitempty"`
}
