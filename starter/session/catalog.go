package session

import (
	"context"

	"github.com/kater/kater/engine/model/catalogfiles"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/workflows/jobs"
)

// Catalog prepares a plan, an apply or a pull of the session's connection.
func (s *Session) Catalog(ctx context.Context, kind jobs.Kind, choice catalogfiles.Choice, check bool) (*Submission, error) {
	conn, err := s.Connection()
	if err != nil {
		return nil, err
	}
	p, err := s.project(conn.Name)
	if err != nil {
		return nil, err
	}
	choice.Here, choice.State = s.Here, AbsoluteState(choice.State)
	wanted, err := catalogfiles.Gather(ctx, p.Compiler(conn.Name), choice)
	if err != nil {
		return nil, err
	}
	return Submit(kind, jobs.CatalogPlan{Wanted: wanted, Check: check, Settings: content.Hash(conn.Text)}, conn.Name)
}
