package harness

import (
	"os"
	"strings"
)

// Serve starts kater serve, which ends with the test, and returns its address.
func (r *Root) Serve() string {
	r.Helper()
	p := r.Start("serve", "--json")
	r.Cleanup(func() {
		r.Must(p.Process.Signal(os.Interrupt))
		p.Exits(0)
	})
	r.Eventually("kater serve answers", func() bool { return strings.Contains(p.Out.String(), "}") })
	return JSON[struct{ URL string }](p).URL
}
