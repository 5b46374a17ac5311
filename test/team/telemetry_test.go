package team

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traces "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/kater/kater/test/harness"
)

// collector takes OTLP over HTTP, and writes a line for each span and each metric.
func collector(heard io.Writer) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var spans traces.ExportTraceServiceRequest
		var measured metrics.ExportMetricsServiceRequest
		if r.URL.Path == "/v1/traces" && proto.Unmarshal(body, &spans) == nil {
			for _, resource := range spans.ResourceSpans {
				for _, scope := range resource.ScopeSpans {
					for _, span := range scope.Spans {
						fmt.Fprintf(heard, "%x %s\n", span.TraceId, span.Name)
					}
				}
			}
		} else if proto.Unmarshal(body, &measured) == nil {
			for _, resource := range measured.ResourceMetrics {
				for _, scope := range resource.ScopeMetrics {
					for _, metric := range scope.Metrics {
						fmt.Fprintln(heard, "metric", metric.Name)
					}
				}
			}
		}
	}
}

func TestOneTraceRunsFromTheCommandToEachStatement(t *testing.T) {
	t.Parallel()
	var heard harness.Output
	server := httptest.NewServer(collector(&heard))
	t.Cleanup(server.Close)
	r := harness.NewRoot(t, "CREATE TABLE t AS SELECT 1 AS id")
	const trace = "0123456789abcdef0123456789abcdef"
	r.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL, "OTEL_TRACES_EXPORTER=otlp", "TRACEPARENT=00-" + trace + "-0123456789abcdef-01"}
	r.Run("sync")
	// Stopping the worker in the middle of a statement makes the next worker try it again.
	job := harness.JSON[answer](r.Run("show", "--detach", "--json", "--sql", "SELECT sum(hash(i)) FROM range(1000000000000) AS r(i)")).Job
	for attempts := 1; attempts <= 2; attempts++ {
		r.Eventually("the query runs", func() bool {
			return strings.Count(r.Run("jobs", "logs", job).Out.String(), "Running the query") >= attempts
		})
		r.Run("worker", "stop")
	}
	for _, want := range []string{
		trace + " kater sync", trace + " RunWorkflow:v2.sync", trace + " RunActivity:ProfileColumns", trace + " warehouse list", trace + " warehouse sample",
		"metric kater.jobs", "metric kater.retries", "metric kater.warehouse.duration",
	} {
		if !strings.Contains(heard.String(), want+"\n") {
			t.Errorf("the collector did not hear %q among:\n%s", want, &heard)
		}
	}
}
