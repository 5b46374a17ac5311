// Package project loads all of a root's connections, as they are or as they
// were at a commit, and owns the manifest that describes them.
package project

import (
	"slices"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
)

// Project is the graphs of a root's connections.
type Project struct {
	Root      *content.Root
	Compilers []*compile.Compiler
}

// Load reads the named connections, which must be sound, and each other connection that is.
// With no names, all of them must be sound.
func Load(root *content.Root, load func(*content.Connection) (*content.Tree, error), needed ...string) (*Project, error) {
	names, err := root.ConnectionNames()
	if err != nil {
		return nil, err
	}
	p := &Project{Root: root}
	for _, name := range names {
		var tree *content.Tree
		conn, err := root.Connection(name)
		if err == nil {
			tree, err = load(conn)
		}
		if err == nil {
			p.Compilers = append(p.Compilers, compile.New(graph.New(tree)))
		} else if len(needed) == 0 || slices.Contains(needed, name) {
			return nil, err
		}
	}
	return p, nil
}

// Open is Load with a loader of its own. The connection that span names must be sound, or all of them when it is "".
func Open(root *content.Root, span string) (*Project, error) {
	if span == "" {
		return Load(root, new(content.Loader).Load)
	}
	return Load(root, new(content.Loader).Load, span)
}

// Compiler returns a connection's compiler, or nil.
func (p *Project) Compiler(connection string) *compile.Compiler {
	for _, c := range p.Compilers {
		if c.Graph.Connection().Name == connection {
			return c
		}
	}
	return nil
}

// CompilerOf returns the compiler of a node's connection.
func (p *Project) CompilerOf(n *graph.Node) *compile.Compiler {
	return p.Compiler(n.Graph.Connection().Name)
}

// Nodes returns the nodes of one connection, or of all when it is "". Each comes after those that it reads.
func (p *Project) Nodes(connection string) []*graph.Node {
	var nodes []*graph.Node
	for _, c := range p.Compilers {
		if connection == "" || c.Graph.Connection().Name == connection {
			nodes = append(nodes, c.Graph.Nodes...)
		}
	}
	return nodes
}
