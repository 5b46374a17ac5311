package scaffold

import (
	"path"

	"github.com/kater/kater/engine/base/yamlfile"
	"github.com/kater/kater/engine/model/content"
)

// This file says where each kind of model goes in a connection's folder, and how its file begins.

// SemanticPath returns the usual place of a semantic model.
func SemanticPath(name string) string {
	return path.Join("modeling/kater_objects/semantic_models", content.FileName(name)+".sql")
}

// TestPath returns the usual place of a test.
func TestPath(name string) string {
	return path.Join("modeling/kater_objects/tests", content.FileName(name)+".sql")
}

// WorkspacePath returns the place of a workspace.
func WorkspacePath(name string) string {
	return path.Join("workspaces", content.FileName(name), "workspace.sql")
}

// QueryPath returns the usual place of a workspace's query.
func QueryPath(workspace, name string) string {
	return path.Join("workspaces", content.FileName(workspace), "query_contracts", content.FileName(name)+".sql")
}

// Block returns a model's text. keys holds more lines of frontmatter.
func Block(name string, kind content.Kind, keys, sql string) string {
	return "---\nname: " + yamlfile.Scalar(name) + "\nmodel_type: " + string(kind) + "\n" + keys + "---\n" + sql + "\n"
}
