// Package web tests the pages in a browser, and kater mcp with the SDK's client.
package web

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kater/kater/test/harness"
	"github.com/kater/kater/test/harness/browser"
)

const hostile = `<img src=x onerror=alert(1)>"'&amp;`

// slow is a statement that runs until it is cancelled.
const slow = "SELECT count(*) FROM range(1000000000000) AS r(i) WHERE hash(i) = 1"

// shop has a figure that stands out in the row with a hostile name, and a query whose twin differs from it.
func shop(t *testing.T) *harness.Root {
	r := harness.NewRoot(t, `CREATE TABLE sales AS SELECT CAST(date_trunc('week', current_date) AS DATE) - CAST(7 * w AS INTEGER) AS day, segment,
		CAST(100 + hash(w, segment) % 9 + CASE WHEN w = 1 AND segment LIKE '<%' THEN 500 ELSE 0 END AS INTEGER) AS amount
		FROM range(1, 120) AS a(w), unnest(['north', 'south', '`+strings.ReplaceAll(hostile, "'", "''")+`']) AS b(segment)`)
	r.Run("sync")
	r.Model("workspaces/w/workspace.sql", "workspace", "comparison_date: {field: day}\n", "SELECT * FROM kater_dataset.sales")
	r.Model("workspaces/w/q.sql", "query", "", "SELECT segment, MEASURE('revenue', SUM(amount)) FROM workspace.w GROUP BY segment")
	r.Model("workspaces/w/twin.sql", "query", "", "SELECT segment, MEASURE('revenue', SUM(LEAST(amount, 200))) FROM workspace.w WHERE segment <> 'south' GROUP BY segment")
	r.Model("workspaces/w/bars.sql", "chart", "chart: {kind: bar, category: segment, values: [revenue]}\n", "SELECT q.segment, q.revenue FROM query.q AS q")
	r.Write("apps/a/kater.app.yaml", "id: app_1\nname: Sales\nfigures: [{query: w/q}]\n")
	r.Write("apps/a/timeline/d.md", "---\nkind: decision\ntitle: <b>Cap</b>\nwatches: [{query: w/q, field: revenue, at_most: 500}]\n---\n")
	return r
}

// sound checks what holds for every page, on a phone in the dark and on a wide screen in the light.
func sound(tab *browser.Tab, name string) {
	tab.Helper()
	var colours []string
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{375, "dark"}, {1280, "light"}} {
		tab.Screen(screen.width, screen.scheme)
		tab.Picture(name + "-" + screen.scheme)
		colours = append(colours, tab.Value("getComputedStyle(document.body).backgroundColor"))
		if tab.Value("document.documentElement.scrollWidth > innerWidth") != "false" {
			tab.Errorf("%s is wider than a screen of %d", name, screen.width)
		}
	}
	if colours[0] == colours[1] {
		tab.Errorf("%s has no dark form", name)
	}
	if found := tab.Value(`document.querySelectorAll("img, li b, h3 b").length + performance.getEntriesByType("resource").filter(r => r.initiatorType != "fetch").length`); found != "0" {
		tab.Errorf("%s made markup of a name, or loaded something", name)
	}
	if said := tab.Console.String(); said != "" {
		tab.Errorf("%s logged %s", name, said)
	}
}

func count(tab *browser.Tab, selector, want string) {
	if tab.Helper(); tab.Value(`document.querySelectorAll("`+selector+`").length`) != want {
		tab.Errorf("the page has %s of %s, want %s", tab.Value(`document.querySelectorAll("`+selector+`").length`), selector, want)
	}
}

func TestAPageInAFileIsWholeAndHoldsNoToken(t *testing.T) {
	t.Parallel()
	r, tab := shop(t), browser.Start(t)
	_, token, _ := strings.Cut(r.Serve(), "=")
	file := filepath.Join(t.TempDir(), "page.html")
	r.Run("compare", "--app", "Sales", "--html", file)
	tab.Open("file://" + file)
	for _, text := range []string{hostile, "Ceiling 500", "<b>Cap</b>"} {
		if !strings.Contains(tab.Value("document.body.textContent"), text) {
			t.Errorf("the page lacks %q", text)
		}
	}
	if order := tab.Value(`[...document.querySelectorAll("h2")].map(h => h.firstChild.data.trim())`); order != "What stands out,The rows that made the move,The other figures" {
		t.Errorf("the parts are %s", order)
	}
	for _, part := range []string{"path.band", "path.past", "path.s0"} {
		count(tab, ".figure "+part, "2")
	}
	count(tab, "line.rule", "1")
	count(tab, "a, form, script", "0")
	if data, _ := os.ReadFile(file); strings.Contains(string(data), token) {
		t.Error("the file holds the token")
	}
	sound(tab, "file-check")

	r.Run("compare", "--left", "w/q", "--right", "w/twin", "--html", file)
	tab.Open("file://" + file)
	count(tab, "td del", "1")
	count(tab, "td ins", "1")
	count(tab, "tr.only_left", "1")
	sound(tab, "file-compare")
	r.Start("compare", "--app", "Sales", "--html", file, "--detach").Exits(2)
}

func TestTheChartOfCausesAddsUp(t *testing.T) {
	t.Parallel()
	r, tab := shop(t), browser.Start(t)
	tab.Open(strings.Replace(r.Serve(), "/?", "/check?app=Sales&explain=1&", 1))
	tab.Shows("From expected to actual")
	sound(tab, "check-explained")
	tab.Press("Why did it move?", "Searched: segment")
	tab.Shows("segment " + hostile)
	// Each step starts where the one before it ended, and the last ends where the actual value does.
	const gaps = `(rows => rows.slice(1).filter((row, i) => {
		const edge = rows[i].querySelector("line").x1.baseVal.value, bar = row.querySelector("rect").getBBox();
		return Math.min(Math.abs(bar.x - edge), Math.abs(bar.x + bar.width - edge)) > 0.5;
	}).length)([...document.querySelectorAll(".waterfall tr")])`
	if count(tab, ".waterfall tr", "4"); tab.Value(gaps) != "0" {
		t.Errorf("%s bars do not meet the one before", tab.Value(gaps))
	}
	sound(tab, "explanation")
}

func TestTheSampleRootByKeyboard(t *testing.T) {
	t.Parallel()
	r, tab := harness.NewRoot(t, "SELECT 1"), browser.Start(t)
	r.Run("init", "--demo", filepath.Join(r.Home, "demo"))
	r.Dir = filepath.Join(r.Home, "demo")
	r.Run("sync")
	tab.Open(r.Serve())
	sound(tab, "apps")
	tab.Keys("\t\r\t\r") // skip to the content, and open the first app
	tab.Shows("What stands out")
	sound(tab, "check")
	checked := tab.Value("location.href")
	tab.Open(checked + "&explain=1")
	tab.Shows("Social Europe brand")
	sound(tab, "check-demo")
	tab.Press("Why did it move?", "Searched:")
	sound(tab, "explanation-demo")
	tab.Open(checked)
	tab.Shows("What stands out")
	first := tab.Value(`document.querySelector("footer").innerText`)
	if tab.Press("Refresh", "What stands out"); tab.Value(`document.querySelector("footer").innerText`) == first {
		t.Error("Refresh ran no new check")
	}
	week := tab.Value(`document.querySelector("[name=before]").selectedOptions[0].text`)
	tab.Press("Earlier", week+" against")
	week = tab.Value(`(s => s.options[s.selectedIndex = 9].text)(document.querySelector("[name=before]"))`)
	tab.Press("Compare", "against the w"+week[1:])
	tab.Press("month", "What stands out")
	tab.Value(`document.querySelector("[name=find]").focus()`)
	tab.Keys("tiktok\r")
	tab.Shows("with “tiktok”")
	tab.Press("tiktok", "Series key")
	sound(tab, "trend")

	tab.Press("Queries", "Spend by month")
	sound(tab, "queries")
	tab.Press("Spend by month", "The compiled SQL")
	sound(tab, "query")
	tab.Value(`document.querySelector("[name^='set.is_within']").value = 1`)
	tab.Press("Run", "The compiled SQL")
	count(tab, ".tip", "1")

	tab.Open(harness.JSON[struct {
		URL string `json:"app_url"`
	}](r.Run("build", "--json")).URL)
	tab.Shows("success")
	sound(tab, "build")
	tab.Press("Jobs", "kater build")
	sound(tab, "jobs")
}

func TestSyncChartsAndCancel(t *testing.T) {
	t.Parallel()
	r, tab := shop(t), browser.Start(t)
	r.SQL(`ALTER TABLE sales ADD COLUMN "<img src=y>" INTEGER`)
	tab.Open(r.Serve())
	tab.Press("Sync", "Last synced")
	sound(tab, "sync")
	tab.Press("Preview", "Save these changes")
	tab.Shows(`+  "<img src=y>" INTEGER`)
	sound(tab, "sync-diff")
	r.Start("sync", "--check").Exits(1)
	tab.Press("Save these changes", "saved")
	r.Run("sync", "--check")

	tab.Press("Queries", "w/q")
	tab.Press("w/q", hostile)
	count(tab, "rect.column", "3")
	sound(tab, "bars")

	job := harness.JSON[struct {
		Job string
		URL string `json:"app_url"`
	}](r.Run("show", "--statement", slow, "--detach", "--json"))
	tab.Open(job.URL)
	count(tab, "progress", "1")
	sound(tab, "running")
	tab.Press("Cancel the job", "was cancelled")
}

func TestALongListIsFoldedAndCanBeAskedFor(t *testing.T) {
	t.Parallel()
	r, tab := shop(t), browser.Start(t)
	r.SQL("INSERT INTO sales SELECT day, 's' || i, 1 FROM (SELECT DISTINCT day FROM sales), range(1200) AS r(i)")
	tab.Open(r.Serve())
	tab.Press("Sales", "There are 202 more")
	count(tab, "table.figures tbody tr", "1000")
	tab.Press("List them too", "Figures 1001 to 1202")
}

func TestSchedulesPauseAndRun(t *testing.T) {
	t.Parallel()
	r, tab := shop(t), browser.Start(t)
	r.Write("../../kater.config.yaml", "project: test\njobs:\n  nightly: {command: kater sync, connection: shop, schedule: '0 2 1 1 *'}\n"+
		"  then: {command: kater build, connection: shop, after: nightly}\n")
	r.Run("schedule", "apply")
	tab.Open(r.Serve())
	tab.Press("Schedules", "after nightly")
	tab.Press("Pause", "paused")
	tab.Press("Resume", "Next")
	tab.Press("Run now", "succeeded")
	sound(tab, "schedule-run")
	tab.Press("job ", "Kater datasets")
	tab.Press("Schedules", "Last")
	sound(tab, "schedules")
}

func TestOnlyThePrintedAddressGetsIn(t *testing.T) {
	t.Parallel()
	r := shop(t)
	if said := r.Run("show", "w/q", "--json").Out.String(); strings.Contains(said, "app_url") {
		t.Errorf("an answer has an app_url while nothing serves: %s", said)
	}
	address := r.Serve()
	site, query, _ := strings.Cut(address, "/?")
	if !strings.HasPrefix(site, "http://127.0.0.1:") || !strings.Contains(r.Start("serve").Exits(1).Err.String(), address) {
		t.Errorf("%s is not on loopback, or a second server does not name it", address)
	}
	for _, c := range []struct {
		method, address, host, origin string
		want                          int
	}{
		{"GET", address, "", "", 200},
		{"GET", site + "/", "", "", 401},
		{"GET", address + "x", "", "", 401},
		{"GET", address, "other.example", "", 403},
		{"POST", site + "/sync?" + query, "", "http://other.example", 403},
		{"POST", site + "/sync?" + query, "", "null", 403},
		{"GET", site + "/jobs/abcdef/cancel?" + query, "", "", 405},
		{"GET", site + "/jobs/abcdef?" + query, "", "", 404},
		{"GET", site + "/check?app=Sales&before=soon&after=later&" + query, "", "", 422},
	} {
		request, err := http.NewRequest(c.method, c.address, nil)
		r.Must(err)
		if request.Host = c.host; c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		r.Must(err)
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != c.want || (c.want == 401 || c.want == 403) && strings.Contains(string(body), query) {
			t.Errorf("%+v gave %d", c, response.StatusCode)
		}
	}
}
