package dbt

import (
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/jsondoc"
)

// mapping is YAML that keeps its order, and the keys that kater does not know. The zero mapping is empty, and only to be read.
type mapping struct{ *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	// dbt reads YAML 1.1, in which these are booleans, and 12:30 is a number.
	if len(value) <= 3 && slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "="}, strings.ToLower(value)) || strings.Contains(value, ":") && strings.Trim(value, "0123456789:._+-") == "" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func yes() *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: "true"} }

// parseMapping reads YAML or JSON on one line. No text is an empty mapping.
func parseMapping(line string) (mapping, bool) {
	if line == "" {
		return newMapping(), true
	}
	m, ok := readMapping([]byte(line))
	return mapping{plain(m.Node, 0)}, ok
}

// readMapping reads a document of keys and values. It refuses an anchor that holds itself, or that expands far beyond the text's size.
func readMapping(data []byte) (mapping, bool) {
	var doc yaml.Node
	budget := 100 * len(data)
	var fits func(n *yaml.Node, depth int) bool
	fits = func(n *yaml.Node, depth int) bool {
		if budget--; budget < 0 || depth > 100 || n.Alias != nil && !fits(n.Alias, depth+1) {
			return false
		}
		return !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !fits(child, depth+1) })
	}
	if yaml.Unmarshal(data, &doc) != nil || len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode || !fits(doc.Content[0], 0) {
		return newMapping(), false
	}
	return mapping{doc.Content[0]}, true
}

func mappingOf[T any](value T) mapping {
	line, _ := jsondoc.Line(value) // it was read from JSON
	m, _ := parseMapping(string(line))
	return m
}

// plain copies a node without its anchors, merges, comments and style.
func plain(n *yaml.Node, style yaml.Style) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return plain(n.Alias, style)
	}
	if n.Kind == yaml.ScalarNode {
		out := &yaml.Node{Kind: yaml.ScalarNode, Tag: n.Tag, Value: n.Value}
		if n.Tag == "!!null" {
			out.Value = "null"
		} else if n.Tag == "!!str" && (n.Style != 0 || strings.Contains(n.Value, ":")) { // on one line, a colon needs quotes
			out = text(n.Value)
		}
		if style != 0 && strings.ContainsAny(n.Value, "\r\n") {
			out.Style = yaml.DoubleQuotedStyle
		}
		return out
	}
	out := &yaml.Node{Kind: n.Kind, Style: style}
	for key, value := range (mapping{n}).all() {
		out.Content = append(out.Content, text(key), plain(value, style))
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			out.Content = append(out.Content, plain(item, style))
		}
	}
	return out
}

// all yields the keys and their values, and then those that << merges in.
func (m mapping) all() iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		var seen []string
		for queue := []*yaml.Node{m.Node}; len(queue) > 0; queue = queue[1:] {
			switch n := queue[0]; {
			case n == nil:
			case n.Kind == yaml.AliasNode:
				queue = append(queue, n.Alias)
			case n.Kind == yaml.SequenceNode && n != m.Node:
				queue = append(queue, n.Content...)
			case n.Kind == yaml.MappingNode:
				for pair := range slices.Chunk(n.Content, 2) {
					if key := pair[0].Value; pair[0].Tag == "!!merge" {
						queue = append(queue, pair[1])
					} else if !slices.Contains(seen, key) {
						if seen = append(seen, key); !yield(key, pair[1]) {
							return
						}
					}
				}
			}
		}
	}
}

func (m mapping) get(wanted string) *yaml.Node {
	for key, value := range m.all() {
		if key == wanted {
			if value.Kind == yaml.AliasNode {
				return value.Alias
			}
			return value
		}
	}
	return nil
}

func (m mapping) value(key string) string {
	if n := m.get(key); n != nil {
		return n.Value
	}
	return ""
}

// items returns the mappings in the list under a key, by the value that each has for another.
func (m mapping) items(key, by string) map[string]mapping {
	found := map[string]mapping{}
	if list := m.get(key); list != nil {
		for _, item := range list.Content {
			found[mapping{item}.value(by)] = mapping{item}
		}
	}
	return found
}

func (m mapping) set(key string, value *yaml.Node) {
	for i := 0; i < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			m.Content[i+1] = value
			return
		}
	}
	m.Content = append(m.Content, text(key), value)
}

// setText sets a key unless the value is empty.
func (m mapping) setText(key, value string) {
	if value != "" {
		m.set(key, text(value))
	}
}

func (m mapping) setAll(other mapping) {
	for key, value := range other.all() {
		m.set(key, value)
	}
}

// child returns the mapping under a key, which it makes if need be.
func (m mapping) child(key string) mapping {
	if n := m.get(key); n == nil || n.Kind != yaml.MappingNode {
		m.set(key, newMapping().Node)
	}
	return mapping{m.get(key)}
}

// add appends to the list under a key, which it makes if need be.
func (m mapping) add(key string, item *yaml.Node) {
	if n := m.get(key); n == nil || n.Kind != yaml.SequenceNode {
		m.set(key, &yaml.Node{Kind: yaml.SequenceNode})
	}
	m.get(key).Content = append(m.get(key).Content, item)
}

// without returns a copy that lacks some keys. A key may be a dotted path, and a mapping that this empties goes too.
func (m mapping) without(paths ...string) mapping {
	out := newMapping()
	for key, value := range m.all() {
		var inner []string
		for _, path := range paths {
			if rest, below := strings.CutPrefix(path, key+"."); below {
				inner = append(inner, rest)
			}
		}
		if inner != nil {
			value = mapping{value}.without(inner...).Node
		}
		if !slices.Contains(paths, key) && (inner == nil || len(value.Content) > 0) {
			out.set(key, value)
		}
	}
	return out
}

// line writes the mapping on one line, or nothing when it is empty.
func (m mapping) line() string {
	if m.Node == nil || len(m.Content) == 0 {
		return ""
	}
	out, _ := yaml.Marshal(plain(m.Node, yaml.FlowStyle)) // plain nodes always encode
	return strings.TrimSpace(string(out))
}
