package agent

import (
	"cmp"
	"context"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/starter/session"
)

type listInput struct {
	Common
	Selects
	Limit
}

type listed struct {
	Kind        string   `json:"kind"`
	Name        string   `json:"name" jsonschema:"what other tools take"`
	Connection  string   `json:"connection"`
	Path        string   `json:"path"`
	Description string   `json:"description,omitempty"`
	Fields      []string `json:"fields,omitempty"`
}

type listing struct {
	Objects   []listed `json:"objects"`
	Truncated bool     `json:"truncated,omitzero"`
}

// list puts the apps first, and then what is furthest from the warehouse, since that is what questions are asked of.
func list(ctx context.Context, s *session.Session, in listInput) (out listing, err error) {
	p, span, err := s.Project(in.Select...)
	if err != nil {
		return out, err
	}
	nodes, err := s.Pick(ctx, p, span, in.selection())
	if err != nil {
		return out, err
	}
	apps, err := s.Apps()
	for i := 0; i < len(apps) && len(in.Select) == 0; i++ {
		out.Objects = append(out.Objects, listed{"app", apps[i].Name, apps[i].Connection.Name, apps[i].Path, apps[i].Description, nil})
	}
	for _, kind := range []content.Kind{content.Query, content.Workspace, content.Semantic, content.KaterDataset, content.DBDataset, content.Chart, content.Test, content.Scratch} {
		for _, n := range nodes {
			if n.Kind == kind && len(out.Objects) <= in.most() {
				fields := p.CompilerOf(n).Model(n).FieldNames()
				out.Objects = append(out.Objects, listed{string(kind), n.FullAddress(), n.Graph.Connection().Name, n.File.Path, cmp.Or(n.Description, n.Label), fields})
			}
		}
	}
	out.Truncated = cut(&out.Objects, in.most())
	return out, err
}
