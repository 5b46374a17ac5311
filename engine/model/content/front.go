package content

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/yamlfile"
	"github.com/kater/kater/engine/warehouse"
)

// Kind is a block's model_type.
type Kind string

// The kinds of block. A scratch file declares none.
const (
	DBDataset    Kind = "db_dataset"
	KaterDataset Kind = "kater_dataset"
	Semantic     Kind = "semantic"
	Workspace    Kind = "workspace"
	Query        Kind = "query"
	Chart        Kind = "chart"
	Test         Kind = "test"
	Scratch      Kind = "scratch"
)

// Kinds lists the kinds, from the warehouse outward.
var Kinds = []Kind{DBDataset, KaterDataset, Semantic, Workspace, Query, Chart, Test, Scratch}

// Noun names one block of the kind in a sentence.
func (k Kind) Noun() string {
	return cmp.Or(map[Kind]string{DBDataset: "DB dataset", KaterDataset: "Kater dataset", Semantic: "semantic model", Scratch: "scratch statement"}[k], string(k))
}

// Plural heads a list of blocks of the kind.
func (k Kind) Plural() string {
	return map[Kind]string{
		DBDataset: "DB datasets", KaterDataset: "Kater datasets", Semantic: "Semantic models", Workspace: "Workspaces",
		Query: "Queries", Chart: "Charts", Test: "Tests", Scratch: "Scratch statements",
	}[k]
}

// UnmarshalYAML reads a kind in any case.
func (k *Kind) UnmarshalYAML(n *yaml.Node) error {
	*k = Kind(strings.ToLower(n.Value))
	return nil
}

// Front is a block's frontmatter.
type Front struct {
	Name        string         `yaml:"name"`
	Kind        Kind           `yaml:"model_type"`
	Label       string         `yaml:"label"`
	Description string         `yaml:"description"`
	Tags        warehouse.Tags `yaml:"tags"`
	Meta        yamlfile.Meta  `yaml:"meta"`

	Database string `yaml:"database"`
	Schema   string `yaml:"schema"`
	Table    string `yaml:"table"`
	// DBT lists the table's dbt nodes. Docs, Tests and Constraints are written as the notes @doc, @test and @constraint are.
	DBT         []DBTNode        `yaml:"dbt"`
	Docs        yamlfile.Strings `yaml:"docs"`
	Tests       yamlfile.Strings `yaml:"tests"`
	Constraints yamlfile.Strings `yaml:"constraints"`

	// Properties and MetricView are for catalog sync.
	Properties warehouse.Tags `yaml:"properties"`
	MetricView MetricView     `yaml:"metric_view"`

	CustomSQL      bool            `yaml:"custom_sql"`
	ComparisonDate *ComparisonDate `yaml:"comparison_date"`
	Parameters     []Parameter     `yaml:"parameters"`
	Chart          *ChartSpec      `yaml:"chart"`

	Model    string        `yaml:"model"`
	Expect   *Expect       `yaml:"expect"`
	Picker   *Picker       `yaml:"picker"`
	Given    []Given       `yaml:"given"`
	AsOf     yamlfile.Date `yaml:"as_of"`
	Inputs   *Inputs       `yaml:"inputs"`
	Severity yamlfile.Word `yaml:"severity"`
}

// keyOwners lists the keys that only some kinds of block may have.
var keyOwners = map[string][]Kind{
	"database": {DBDataset}, "schema": {DBDataset}, "table": {DBDataset}, "properties": {DBDataset}, "metric_view": {Semantic},
	"dbt": {DBDataset}, "docs": {DBDataset}, "tests": {DBDataset}, "constraints": {DBDataset},
	"custom_sql": {KaterDataset}, "comparison_date": {Workspace}, "parameters": {Workspace, Query, Scratch}, "chart": {Chart},
	"model": {Test}, "expect": {Test}, "picker": {Test}, "given": {Test}, "as_of": {Test}, "inputs": {Test}, "severity": {Test},
}

// Literal is a value as a person wrote it. What it means depends on the type that reads it.
type Literal struct {
	Text string
	Null bool
}

// Literals is one value or a list of them. It is nil when none was given.
type Literals []Literal

// UnmarshalYAML keeps each value's text, so that 1200.50 and 007 lose nothing.
func (l *Literals) UnmarshalYAML(n *yaml.Node) error {
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	*l = make(Literals, len(items))
	for i, item := range items {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		if item.Kind != yaml.ScalarNode {
			return yamlfile.Faultf(item, "expected a single value here")
		}
		(*l)[i] = Literal{Text: item.Value, Null: item.Tag == "!!null"}
	}
	return nil
}

// ComparisonDate is the date by which a workspace's figures are compared.
type ComparisonDate struct {
	Field      string           `yaml:"field"`
	Grains     yamlfile.Strings `yaml:"grains"`
	SettleDays *int             `yaml:"settle_days"`
}

// Parameter is a value that a workspace or a query reads as :name.
type Parameter struct {
	Name        string        `yaml:"name"`
	Type        yamlfile.Word `yaml:"type"`
	List        bool          `yaml:"list"`
	Default     Literals      `yaml:"default"`
	Label       string        `yaml:"label"`
	Description string        `yaml:"description"`
}

// ChartSpec says how to draw a chart's fields.
type ChartSpec struct {
	Kind     yamlfile.Word    `yaml:"kind"`
	Category string           `yaml:"category"`
	Values   yamlfile.Strings `yaml:"values"`
	Series   string           `yaml:"series"`
}
