package content

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/yamlfile"
)

// Catalog is the settings of catalog sync, under catalog in connection.yaml.
type Catalog struct {
	// Schema is where tags, functions, policies and metric views go, unless they say otherwise.
	Schema                 string           `yaml:"schema,omitempty"`
	TableTagMode           Mode             `yaml:"table_tag_mode,omitempty"`
	ManagedTableTags       yamlfile.Strings `yaml:"managed_table_tags,omitempty"`
	ColumnTagMode          Mode             `yaml:"column_tag_mode,omitempty"`
	ManagedColumnTags      yamlfile.Strings `yaml:"managed_column_tags,omitempty"`
	TablePropertyMode      Mode             `yaml:"table_property_mode,omitempty"`
	ManagedTableProperties yamlfile.Strings `yaml:"managed_table_properties,omitempty"`
	// Credentials overrides the connection's keys for an apply, and for nothing else.
	Credentials Access `yaml:"credentials,omitempty"`
}

// Mode says what becomes of a tag or a property that the files do not give. "" is Append.
type Mode = yamlfile.Word

// The modes.
const (
	Append  Mode = "append"
	Replace Mode = "replace"
	Managed Mode = "managed"
)

func (c *Connection) checkCatalog() error {
	modes := []Mode{"", Append, Managed, Replace}
	switch {
	case !slices.Contains(modes, c.Catalog.TableTagMode), !slices.Contains(modes, c.Catalog.ColumnTagMode):
		return c.Faultf("catalog", "table_tag_mode and column_tag_mode are append, replace or managed")
	case !slices.Contains(modes[:3], c.Catalog.TablePropertyMode):
		return c.Faultf("catalog", "table_property_mode is append or managed. Only tags can be replaced")
	}
	a := c.Catalog.Credentials
	if a.Path != "" || a.Account != "" || a.Host != "" || a.Port != "" {
		return c.Faultf("catalog", "credentials say who applies, not where: they take no path, account, host or port")
	}
	return c.checkAccess(c.writer())
}

// CatalogSchema returns catalog.schema with its variables filled in.
func (c *Connection) CatalogSchema() (string, error) { return c.expand("catalog", c.Catalog.Schema) }

// writer is the connection's keys under those of catalog.credentials.
func (c *Connection) writer() Access {
	own, usual := c.Catalog.Credentials, c.Access
	if own.URL != "" || own.ConnectionName != "" {
		return own
	}
	if own.signIns() > 0 || own.Authenticator != "" {
		usual.PrivateKeyFile, usual.PrivateKeyPassphrase, usual.Token, usual.Password, usual.Authenticator = "", "", "", "", ""
	}
	return own.over(usual)
}

// over returns a with its empty keys taken from another Access.
func (a Access) over(other Access) Access {
	others := other.Keys()
	for i, key := range a.Keys() {
		*key.Value = cmp.Or(*key.Value, *others[i].Value)
	}
	return a
}

// WriterCredentials is Credentials for an apply.
func (c *Connection) WriterCredentials() (Access, error) { return c.fill(c.writer()) }

// MetricView is how a semantic model asks for a view in the warehouse: true, or where to put it.
type MetricView struct {
	Wanted       bool
	Name, Schema string
}

// UnmarshalYAML reads either form.
func (v *MetricView) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&v.Wanted)
	}
	var place struct {
		Name   string `yaml:"name"`
		Schema string `yaml:"schema"`
	}
	err := yamlfile.DecodeNode(n, &place)
	*v = MetricView{true, place.Name, place.Schema}
	return err
}

// Parts splits a file that holds no models into blocks, and has read decode the frontmatter of each.
func (f *File) Parts(read func(b *Block, head string, line int)) {
	for _, p := range f.parts() {
		read(&Block{File: f, Head: p.head, Body: p.body}, p.head.Of(f.Text), p.line)
	}
}
