package harness

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Link passes connections on to a server, and can stall or cut them.
type Link struct {
	Address string
	flow    sync.RWMutex
	open    sync.Map
	down    atomic.Bool
}

// NewLink listens on loopback for a server that the test has started.
func NewLink(t testing.TB, server string) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{Address: listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close(); l.Cut() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			if l.down.Load() {
				_, _ = near.Close(), far.Close()
				continue
			}
			l.open.Store(near, far)
			go l.pass(near, far)
			go l.pass(far, near)
		}
	}()
	return l
}

func (l *Link) pass(from, to net.Conn) {
	_, _ = io.Copy(held{l, to}, from)
	_, _ = from.Close(), to.Close()
	l.open.Delete(from)
}

type held struct {
	link *Link
	to   net.Conn
}

func (h held) Write(data []byte) (int, error) {
	h.link.flow.RLock()
	defer h.link.flow.RUnlock()
	return h.to.Write(data)
}

// Stall holds every byte back until resume is called.
func (l *Link) Stall() (resume func()) {
	l.flow.Lock()
	return l.flow.Unlock
}

// Cut drops every open connection.
func (l *Link) Cut() {
	for near := range l.open.Range {
		_ = near.(net.Conn).Close()
	}
}

// Down drops every connection, and each new one until up is called.
func (l *Link) Down() (up func()) {
	l.down.Store(true)
	l.Cut()
	return func() { l.down.Store(false) }
}
