package session

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/kater/kater/engine/base/environ"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/workflows/planning"
)

// upgrade gives the jobs and schedules of version 1 their variables: those of the worker that they were running on, or else this command's.
func (s *Session) upgrade(ctx context.Context) error {
	first := s.State.FromVersion1()
	saved, err := s.State.Environment(ctx, state.Version1Environment)
	if err != nil || !first && saved == nil && len(s.Book().Unadopted()) == 0 {
		return err
	}
	w := s.State.Worker()
	// A worker that a person started goes on supplying its own.
	if w != nil && !w.Managed {
		return nil
	}
	planner := planning.Planner{Root: s.Root, State: s.State}
	variables, ranThere := earlierWorkersVariables(w)
	if ranThere {
		planner.Root = s.Root.In(variables.Env())
		if err := s.State.SaveSettings(ctx, state.Settings{Variables: s.State.SettingsIn(variables)}); err != nil {
			return err
		}
	}
	if err := planner.Adopt(ctx, ranThere); err != nil || !first && saved == nil {
		return err
	}

	// Each later command adds only those that are still missing. A job checks that they lead where it began.
	all := planner.AllVariables()
	maps.Copy(all, saved)
	if first || len(all) > len(saved) {
		err = s.State.SetEnvironment(ctx, state.Version1Environment, all)
	}
	if err != nil || !first {
		return err
	}
	return s.State.MarkCurrent()
}

// earlierWorkersVariables reads the variables of a running worker of version 1, where the system shows them.
func earlierWorkersVariables(w *state.Worker) (environ.Values, bool) {
	if w == nil || w.Protocol != 0 {
		return nil, false
	}
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", w.PID))
	return environ.Parse(strings.Split(string(data), "\x00")), err == nil && len(data) > 0
}
