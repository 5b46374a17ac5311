// Command kater-worker runs a content root's jobs. The kater command starts it when it is needed.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/demo"
	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/version"
	"github.com/kater/kater/worker"
)

func main() {
	root := flag.String("kater-root", "", "the content root to serve (default: $KATER_ROOT, or the one around this folder)")
	managed := flag.Bool("managed", false, "leave when idle, and let kater replace this worker")
	sample := flag.String("write-demo", "", "write the sample warehouse to this DuckDB file, and exit")
	showVersion := flag.Bool("version", false, "print the version")
	flag.Parse()
	// The collector works harder as the heap nears this size, instead of letting it double.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(512 << 20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	var err error
	switch {
	case *showVersion:
		fmt.Println("kater-worker", version.Version)
	case *sample != "":
		err = worker.WriteDatabase(ctx, *sample, demo.Script(time.Now().UTC()))
	default:
		var found *content.Root
		if found, err = content.FindRoot(*root); err == nil {
			err = worker.Run(ctx, worker.Options{Root: found, Managed: *managed, Logger: logger})
		}
	}
	if stop(); err != nil {
		fault := diag.Classify(err)
		logger.Error("worker failed", "code", fault.Code, "message", fault.Message)
		os.Exit(1)
	}
}
