package conformance

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kater/kater/test/harness"
)

// leaksNothing searches what commands printed, the root, and the private state, which holds the histories, the store and the log.
func leaksNothing(r *harness.Root, printed string, secrets ...string) {
	r.Helper()
	texts := map[string]string{"the output": printed + r.Run("jobs", "list", "--json").Out.String()}
	for _, folder := range []string{r.Dir, filepath.Join(r.Home, "state")} {
		r.Must(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			texts[path] = string(data)
			return nil
		}))
	}
	for place, text := range texts {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				r.Errorf("%s holds %s", place, secret)
			}
		}
	}
}

func said(p *harness.Process) string {
	p.Code()
	return p.Out.String() + p.Err.String()
}
