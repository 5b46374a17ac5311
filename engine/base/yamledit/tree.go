// Package yamledit changes the values of a YAML text and keeps every other byte. Expand gives a tree to change freely,
// and Patch makes the text say what that tree does.
package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Expand copies a node with its aliases and merges resolved. Of a repeated key, the last counts.
// Each copy keeps its place in the text, by which Patch knows it again.
func Expand(n *yaml.Node) *yaml.Node { return expansion(nil).of(n) }

// expansion holds the new values of anchored nodes.
type expansion map[*yaml.Node]*yaml.Node

func (x expansion) of(n *yaml.Node) *yaml.Node {
	if changed := x[n]; changed != nil {
		return changed
	}
	if n.Kind == yaml.AliasNode {
		out := *x.of(n.Alias)
		out.Line, out.Column = n.Line, n.Column
		return &out
	}
	out := *n
	out.Anchor, out.Content = "", nil
	if n.Kind == yaml.MappingNode {
		out.Content = x.pairs(n)
		return &out
	}
	for _, item := range n.Content {
		out.Content = append(out.Content, x.of(item))
	}
	return &out
}

// pairs returns a mapping's own keys and values, and then those that << adds.
func (x expansion) pairs(n *yaml.Node) []*yaml.Node {
	out := &yaml.Node{Content: make([]*yaml.Node, 0, len(n.Content))}
	for pair := range slices.Chunk(n.Content, 2) {
		if isMerge(pair[0]) {
			continue
		}
		if i := find(out, pair[0].Value); i >= 0 {
			out.Content[i+1] = x.of(pair[1])
		} else {
			out.Content = append(out.Content, x.of(pair[0]), x.of(pair[1]))
		}
	}
	for pair := range slices.Chunk(x.merged(n).Content, 2) {
		if find(out, pair[0].Value) < 0 {
			out.Content = append(out.Content, pair...)
		}
	}
	return out.Content
}

// merged returns the keys and values that a mapping's << brings. The first of a key counts.
func (x expansion) merged(n *yaml.Node) *yaml.Node {
	out := &yaml.Node{}
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		if !isMerge(n.Content[i]) {
			continue
		}
		sources := []*yaml.Node{x.of(n.Content[i+1])}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range sources {
			if source.Kind == yaml.MappingNode {
				out.Content = append(out.Content, source.Content...)
			}
		}
	}
	return out
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// find returns the position of a key in a mapping, or -1.
func find(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// valueOf returns a key's value, or nil.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if i := find(mapping, key); i >= 0 {
		return mapping.Content[i+1]
	}
	return nil
}

// Equal reports whether two expanded nodes say the same, in whatever style and order of keys. Line ends after a text do not count.
func Equal(a, b *yaml.Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		return isNull(a) && isNull(b) || strings.TrimRight(a.Value, "\n") == strings.TrimRight(b.Value, "\n")
	case a.Kind == yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, Equal)
	}
	for pair := range slices.Chunk(a.Content, 2) {
		if !Equal(pair[1], valueOf(b, pair[0].Value)) {
			return false
		}
	}
	return true
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }
