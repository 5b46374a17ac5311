// Package web is kater serve: the pages of starter/page, live, for the one person who has the address.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/starter/page"
	"github.com/kater/kater/starter/session"
)

// patience is how long a request waits for its job before it shows the job's progress instead.
const patience = 1500 * time.Millisecond

type server struct {
	root, scope string
	site        page.Site
	hosts       []string
	routes      http.ServeMux
}

// Serve runs the web view of a session's root on a loopback port, until the context ends. Port 0 is any free one.
// ready is called with the address once it answers.
func Serve(ctx context.Context, of *session.Session, port int, ready func(address string) error) error {
	if _, err := of.State.Prepare(of.Root); err != nil {
		return err
	}
	// A command that only asks for the address holds the lock for a moment.
	lock := of.State.Lock(state.ViewLock)
	defer lock.Close()
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if held, _ := lock.TryLockContext(brief, 20*time.Millisecond); !held {
		return diag.Errorf("already_serving", "kater serve is already running for this root, at %s", of.State.Get(state.ViewAddress))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return diag.Errorf("port_taken", "%v. Give another --port, or none", err)
	}
	defer listener.Close()
	host := listener.Addr().String()
	s := &server{root: of.Root.Dir, scope: of.Scope, site: page.Site{Project: of.Root.Project, Token: rand.Text()}, hosts: []string{host, "localhost" + host[len("127.0.0.1"):]}}
	s.route()
	address := "http://" + host + s.site.Link("/")
	defer func() { _ = of.State.Unset(state.ViewAddress) }() // without the lock it counts for nothing
	if err := errors.Join(of.State.Set(state.ViewAddress, address), ready(address)); err != nil {
		return err
	}
	web := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// ServeHTTP lets in only a request that has the token, and that comes from this site's own pages or from no page.
// The token stays in the address, since a cookie would go to every other port of this host too.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", page.Policy()+"; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	switch origin := r.Header.Get("Origin"); {
	case !slices.Contains(s.hosts, r.Host):
		http.Error(w, "kater serve answers only to the address that it printed.", http.StatusForbidden)
	case origin != "" && origin != "http://"+r.Host:
		http.Error(w, "kater serve takes no request from another site.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(s.site.Token)) != 1:
		http.Error(w, "Open the address that kater serve printed, with its token. The token is new at each start.", http.StatusUnauthorized)
	default:
		r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
		s.routes.ServeHTTP(w, r)
	}
}

// visit is one request, with a session of its own so that it sees the files as they are now.
type visit struct {
	*http.Request
	page.Site
	session *session.Session
}

// reply is a page, or else an address to go to.
type reply struct {
	page page.Writer
	goTo string
}

func show[Body any](v visit, template, title, section string, body Body) reply {
	return reply{page: page.Page[Body]{Site: v.Site, Template: template, Title: title, Section: section, Body: body}}
}

func (s *server) route() {
	for pattern, handler := range map[string]func(visit) (reply, error){
		"GET /{$}": visit.apps, "GET /check": visit.check, "POST /check": visit.check, "GET /figure": visit.figure, "GET /explain": visit.explain,
		"GET /queries": visit.queries, "GET /query": visit.query,
		"GET /sync": visit.connections, "POST /sync": visit.sync,
		"GET /jobs": visit.jobs, "GET /jobs/{id}": visit.job, "POST /jobs/{id}/cancel": visit.cancel,
		"GET /schedules": visit.schedules, "POST /schedules": visit.changeSchedule,
	} {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, handler) })
	}
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, handler func(visit) (reply, error)) {
	v, out := visit{Request: r, Site: s.site}, reply{}
	var err error
	if v.session, err = session.Open(s.root, s.scope); err == nil {
		defer v.session.Close()
		out, err = handler(v)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err != nil {
		fault, status := diag.Classify(err), http.StatusUnprocessableEntity
		if slices.Contains([]string{"unknown_job", "unknown_app", "unknown_query", "unknown_series"}, fault.Code) {
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		out = show(v, "fault", "That did not work", "", fault)
	}
	if out.page == nil {
		http.Redirect(w, r, out.goTo, http.StatusSeeOther)
	} else if err := out.page.Write(w); err != nil {
		// Breaking the connection keeps part of a page from passing for all of it.
		panic(http.ErrAbortHandler)
	}
}
