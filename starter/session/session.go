// Package session is what every front end of kater calls: it finds the root,
// makes each job's plan, starts the worker unseen, and starts and follows jobs. It prints nothing.
package session

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/runtime/store"
)

// Session works on one content root. It is safe for use by several goroutines.
type Session struct {
	Root  *content.Root
	State state.Dir
	// Scope is what --scope said, or "".
	Scope string
	// Here is the folder of the root from which relative paths are read.
	Here string

	mu       sync.Mutex
	checkout string
	use      *flock.Flock
	worker   *state.Worker
	temporal client.Client
	store    store.Store
}

// Open finds the root. rootDir and scope are the global options, and may be empty.
func Open(rootDir, scope string) (*Session, error) {
	root, err := content.FindRoot(rootDir)
	if err != nil {
		return nil, err
	}
	s := &Session{Root: root, Scope: scope}
	if here, inside := root.Rel("."); inside && rootDir == "" {
		s.Here = here
	}
	s.State, err = state.Of(root)
	return s, err
}

// Close lets the worker leave when it is idle. Jobs go on.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.temporal != nil {
		s.temporal.Close()
	}
	if s.use != nil {
		touch(s.use.Path())
		_ = s.use.Close()
	}
}

// ConnectionName returns the name of the connection that commands work on.
func (s *Session) ConnectionName() (string, error) {
	return s.Root.ChooseConnection(s.Scope, s.State.Get(state.Scope))
}

// Connection returns the connection that commands work on.
func (s *Session) Connection() (*content.Connection, error) {
	name, err := s.ConnectionName()
	if err != nil {
		return nil, err
	}
	return s.Root.Connection(name)
}

// Span returns the one connection that a command over models covers, or "" for all of them.
// It is all of them when nothing chooses one, or when the words name connections themselves.
func (s *Session) Span(words ...string) (string, error) {
	if text := strings.Join(words, " "); s.Scope == "" && (strings.Contains(text, "connection:") || strings.Contains(text, "connections/")) {
		return "", nil
	}
	name, err := s.ConnectionName()
	if err != nil && diag.Classify(err).Code == content.CodeNoScope {
		return "", nil
	}
	return name, err
}

// AbsoluteState returns --state in a form that means the same in any folder.
func AbsoluteState(state string) string {
	if absolute, err := filepath.Abs(state); err == nil && state != "" && !strings.HasPrefix(state, "git:") {
		return absolute
	}
	return state
}

// Store returns the store that the root's jobs use.
func (s *Session) Store(ctx context.Context) (store.Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.store == nil {
		// A worker that a person started may have been given a store that this terminal does not know.
		location := s.State.StoreLocation()
		if w := s.State.Worker(); w != nil && !w.Managed && os.Getenv("KATER_STORE") == "" {
			location = w.Store
		}
		s.store, err = store.Open(ctx, location)
	}
	return s.store, err
}
