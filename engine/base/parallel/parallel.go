// Package parallel spreads a loop over several goroutines.
package parallel

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Do calls work for 0..n-1 on at most width goroutines, and stops at the first error.
func Do(n, width int, work func(i int) error) error {
	var next atomic.Int64
	var group errgroup.Group
	for range min(n, width) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				if err := work(int(i)); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Try is Do with one goroutine for each processor.
func Try(n int, work func(i int) error) error { return Do(n, runtime.GOMAXPROCS(0), work) }

// Each is Try for work that cannot fail.
func Each(n int, work func(i int)) {
	_ = Try(n, func(i int) error { work(i); return nil })
}

// Both runs two pieces of work at once.
func Both(first, second func() error) error {
	return Do(2, 2, func(i int) error { return [2]func() error{first, second}[i]() })
}
