package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kater/kater/test/harness"
)

// cubeSQL reads the cells that an explanation searches.
const cubeSQL = `SELECT date_trunc('week', day), a, b, c, d, sum(orders) FROM sales GROUP BY ALL`

// BenchmarkExplain explains a total in which one slice of two dimensions has halved.
func BenchmarkExplain(b *testing.B) {
	for _, values := range [][4]int{{10, 10, 5, 5}, {50, 20, 10, 10}, {100, 50, 20, 10}} {
		r := harness.NewRoot(b, fmt.Sprintf(`CREATE TABLE sales AS
			SELECT CAST(date_trunc('week', current_date) AS DATE) - CAST(7 * w AS INTEGER) AS day, 'a' || i AS a, 'b' || j AS b, 'c' || k AS c, 'd' || l AS d,
				CAST((30 + hash(w, i, j, k, l) %% 20) * if(w = 1 AND i = 3 AND l = 2, 0.5, 1) AS INTEGER) AS orders
			FROM range(1, 22) AS t(w), range(%d) AS p(i), range(%d) AS q(j), range(%d) AS r(k), range(%d) AS s(l)`, values[0], values[1], values[2], values[3]))
		r.Run("sync", "--no-profile")
		r.Model("workspaces/w/workspace.sql", "workspace", "comparison_date: {field: day}\n", "SELECT * FROM kater_dataset.sales")
		r.Model("workspaces/w/q.sql", "query", "", "SELECT MEASURE('sold', SUM(orders)) FROM workspace.w")
		type figure struct {
			Key string `json:"series_key"`
		}
		key := harness.JSON[struct{ Figures []figure }](r.Run("compare", "--query", "w/q", "--json")).Figures[0].Key
		took := median(3, func() time.Duration {
			p := r.Run("figure", "explain", key, "--refresh")
			if !strings.Contains(p.Out.String(), "a a3, d d2: ") {
				b.Fatalf("the cause was not found in %s", p.Out.String())
			}
			return p.Took
		})
		report(fmt.Sprint("explanation of ", values[0]*values[1]*values[2]*values[3], " cells"), took, direct(r, cubeSQL), workerMemory(r))
		harness.StopWorkers(r.Home)
	}
}
