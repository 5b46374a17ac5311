// Command kater keeps modelling files in step with a warehouse, and says which numbers stand out.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/kater/kater/starter"
)

func main() {
	os.Exit(starter.Main(os.Args[1:], starter.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, nextInterrupt))
}

// nextInterrupt returns a context that ends at the next Ctrl-C. The one after that ends the process, unless it is asked for too.
func nextInterrupt() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx
}
