package bench

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kater/kater/test/harness/browser"
)

// BenchmarkPage times a page from the request until Chromium has painted it. The baseline is the same check with --json.
func BenchmarkPage(b *testing.B) {
	r, tab := figures(b, 4999, 1), browser.Start(b)
	r.Write("apps/a/kater.app.yaml", "id: app_1\nfigures: [{query: w/q}]\n")
	r.Run("compare", "--app", "app_1")
	home, file := r.Serve(), filepath.Join(b.TempDir(), "page.html")
	address, baseline := strings.Replace(home, "/?", "/check?app=app_1&", 1), timed(r, 5, "compare", "--app", "app_1", "--json")
	paint := func(address string) time.Duration {
		tab.Open(home)
		began := time.Now()
		tab.Open(address)
		tab.Shows("of 10000 figures")
		tab.Value("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
		return time.Since(began)
	}
	report("app of 10000 figures, fetched", median(5, func() time.Duration {
		began := time.Now()
		response, err := http.Get(address)
		r.Must(err)
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		r.Must(err)
		return time.Since(began)
	}), baseline)
	report("app of 10000 figures, painted", median(5, func() time.Duration { return paint(address) }), baseline)
	back := 0
	report("the same for two weeks not yet checked", median(3, func() time.Duration {
		back += 7
		monday := time.Now().UTC().AddDate(0, 0, -back-(int(time.Now().UTC().Weekday())+6)%7-7)
		return paint(address + "&before=" + monday.AddDate(0, 0, -7).Format(time.DateOnly) + "&after=" + monday.Format(time.DateOnly))
	}), 0)
	report("compare --html, 10000 figures", timed(r, 5, "compare", "--app", "app_1", "--html", file), baseline)
	report("that file, painted", median(5, func() time.Duration { return paint("file://" + file) }), 0)
}
