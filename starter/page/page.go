// Package page turns answers into HTML. A page is whole in itself: its style, its script and its charts are inline,
// so the same page can be served or mailed. html/template keeps every name and value text.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/kater/kater/engine/base/diag"
)

var (
	//go:embed assets/*.html
	sources embed.FS
	//go:embed assets/style.css
	style string
	//go:embed assets/live.js
	script string
)

// Site is the web view that serves a page. The zero Site is that of a page in a file, which has no links, forms or script.
type Site struct{ Project, Token string }

// Live reports whether the page is being served.
func (s Site) Live() bool { return s.Token != "" }

// Link returns the address of a path, with a query of keys and values and the token.
func (s Site) Link(path string, query ...string) string {
	values := url.Values{"token": {s.Token}}
	for i := 0; i+1 < len(query); i += 2 {
		if query[i+1] != "" {
			values.Add(query[i], query[i+1])
		}
	}
	return path + "?" + values.Encode()
}

// Page is one page. Template names the part of assets/ that writes Body.
type Page[Body any] struct {
	Site
	Template, Title string
	// Section is the path of the part of the site that holds the page.
	Section string
	Body    Body
}

// sections are the parts of the site, as its bar lists them.
var sections = []section{{"/", "Apps"}, {"/queries", "Queries"}, {"/sync", "Sync"}, {"/jobs", "Jobs"}, {"/schedules", "Schedules"}}

type section struct{ Path, Name string }

// Policy is the Content-Security-Policy of every page: nothing but its own style and script, and nothing from elsewhere.
var Policy = sync.OnceValue(func() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script) + "; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
})

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func() template.CSS { return template.CSS(style) },
		"script":   func() template.JS { return template.JS(script) },
		"sections": func() []section { return sections },
		"policy":   Policy,
		"count":    diag.Count,
		"words":    func(word string) string { return strings.ReplaceAll(word, "_", " ") },
		"when":     func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04 MST") },
		"join":     strings.Join,
	}).ParseFS(sources, "assets/*.html"))
})

// Write writes the page.
func (p Page[Body]) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, part := range []string{"top", p.Template, "bottom"} {
		if err := templates().ExecuteTemplate(out, part, p); err != nil {
			return errors.Join(err, out.Flush())
		}
	}
	return out.Flush()
}
