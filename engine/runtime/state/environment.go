package state

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/kater/kater/engine/base/environ"
	"github.com/kater/kater/engine/runtime/store"
)

// This file keeps the variables of each running job. They may be secrets, so they never enter a history or the store.

// Environments is the folder of those variables.
const Environments = "environments"

// Version1Environment holds the variables for the jobs that version 1 started, which brought none.
const Version1Environment = "version-1"

// SaveEnvironment keeps a job's variables, and returns the name under which they are found.
// Commands that race for one job get different names, so the loser changes nothing.
func (d Dir) SaveEnvironment(ctx context.Context, job string, variables environ.Values) (string, error) {
	name := job + "-" + strings.ToLower(rand.Text()[:8])
	if len(variables) == 0 {
		return name, nil
	}
	return name, d.SetEnvironment(ctx, name, variables)
}

// SetEnvironment keeps variables under a name.
func (d Dir) SetEnvironment(ctx context.Context, name string, variables environ.Values) error {
	return store.Save(ctx, d.Private(), Environments+"/"+name, variables)
}

// Environment returns the variables with a name. There are none when nothing was saved.
func (d Dir) Environment(ctx context.Context, name string) (environ.Values, error) {
	variables, err := store.Load[environ.Values](ctx, d.Private(), Environments+"/"+name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return variables, err
}

// DeleteEnvironment forgets the variables with a name.
func (d Dir) DeleteEnvironment(ctx context.Context, name string) error {
	return d.Private().Delete(ctx, Environments+"/"+name)
}

// JobOfEnvironment returns the id of the job whose variables lie under a key.
func JobOfEnvironment(key string) string {
	job, _, _ := strings.Cut(path.Base(key), "-")
	return job
}
