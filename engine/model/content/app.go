package content

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/yamlfile"
	"github.com/kater/kater/engine/model/katersql"
)

// AppFile marks an app's folder.
const AppFile = "kater.app.yaml"

// Document is a file whose YAML is all of it, or its frontmatter.
type Document struct {
	Path, Text string
	YAML       katersql.Span
	Faults     diag.List

	// places reads the YAML again, once, for the first fault that needs a place.
	places func() []yamlfile.Place
}

// NewDocument returns the document whose YAML lies in a span of its text.
func NewDocument(path, text string, yaml katersql.Span) Document {
	return Document{Path: path, Text: text, YAML: yaml, places: sync.OnceValue(func() []yamlfile.Place { return yamlfile.Places(yaml.Of(text)) })}
}

// At returns a diagnostic for the value at a path of keys, such as figures.query, in the given item of its list.
func (d *Document) At(keys string, item int, code, format string, args ...any) diag.Diagnostic {
	offset := 0
	if i := slices.IndexFunc(d.places(), func(p yamlfile.Place) bool { return p.Path == keys && (len(p.Items) == 0 || p.Items[0] == item) }); i >= 0 {
		offset = d.places()[i].Offset
	}
	return diag.At(d.Path, d.Text, d.YAML.Start+offset, code, format, args...)
}

// App is a page of figures, and the decisions that watch them.
type App struct {
	Document    `yaml:"-"`
	ID          string        `yaml:"id"`
	Name        string        `yaml:"name"`
	Description string        `yaml:"description"`
	Figures     []AppFigure   `yaml:"figures"`
	Meta        yamlfile.Meta `yaml:"meta"`
	Decisions   []*Decision   `yaml:"-"`
}

// AppFigure picks measures of one query. With no fields it picks them all.
type AppFigure struct {
	Query  string           `yaml:"query"`
	Fields yamlfile.Strings `yaml:"fields"`
	Better yamlfile.Word    `yaml:"better"`
}

// Decision is an entry of an app's timeline.
type Decision struct {
	Document `yaml:"-"`
	Kind     yamlfile.Word `yaml:"kind"`
	Title    string        `yaml:"title"`
	Status   yamlfile.Word `yaml:"status"`
	Date     yamlfile.Date `yaml:"at"`
	Watches  []Watch       `yaml:"watches"`
	Meta     yamlfile.Meta `yaml:"meta"`
}

// Watch is the bounds that a decision sets on one figure. With no row it watches the total.
type Watch struct {
	Query   string   `yaml:"query"`
	Field   string   `yaml:"field"`
	Row     Literals `yaml:"row"`
	AtLeast *float64 `yaml:"at_least"`
	AtMost  *float64 `yaml:"at_most"`
	// Grain is the period that the bounds are for. It is a week when empty.
	Grain yamlfile.Word `yaml:"grain"`
}

// Apps reads a connection's apps, shared and private. A fault in a file stays with its document.
func (c *Connection) Apps() ([]*App, error) {
	var apps []*App
	var notes []string
	for _, folder := range appFolders {
		err := c.Root.Walk(c.Path(folder), func(file string) {
			if name := path.Base(file); strings.EqualFold(name, AppFile) {
				apps = append(apps, &App{Document: c.Root.document(file)})
			} else if strings.EqualFold(path.Ext(name), ".md") && !strings.HasPrefix(name, ".") {
				notes = append(notes, file)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, app := range apps {
		app.read()
		for _, file := range notes {
			if strings.HasPrefix(file, path.Dir(app.Path)+"/timeline/") {
				if d := c.Root.decision(file); d != nil {
					app.Decisions = append(app.Decisions, d)
				}
			}
		}
	}
	return apps, nil
}

func (r *Root) document(file string) Document {
	text, err := r.Read(file)
	d := NewDocument(file, text, katersql.Span{End: len(text)})
	d.Faults = unreadable(file, err)
	return d
}

func (a *App) read() {
	if a.Faults = append(a.Faults, yamlfile.Decode(a.Path, a.Text, 1, a)...); len(a.Faults) > 0 {
		return
	}
	if a.ID == "" {
		a.Faults = append(a.Faults, a.At("", 0, "missing_key", "an app needs an id, such as id: app_weekly_sales"))
	}
	if len(a.Figures) == 0 {
		a.Faults = append(a.Faults, a.At("", 0, "missing_key", "an app needs figures, such as figures: [{query: WORKSPACE/QUERY}]"))
	}
	if a.Name == "" {
		a.Name = path.Base(path.Dir(a.Path))
	}
	for i, figure := range a.Figures {
		if figure.Better != "" && figure.Better != "higher" && figure.Better != "lower" {
			a.Faults = append(a.Faults, a.At("figures.better", i, "invalid_value", "better is higher or lower"))
		}
	}
}

// decision reads an entry of a timeline. It is nil for a note, which has no frontmatter or is of another kind.
func (r *Root) decision(file string) *Decision {
	d := &Decision{Document: r.document(file)}
	parts := split(d.Text)
	if len(parts) == 0 {
		if strings.HasPrefix(strings.TrimLeft(d.Text, "\ufeff \r\n"), "---") {
			d.Faults = append(d.Faults, diag.At(file, "", 0, "missing_frontmatter", unclosed))
		}
		if len(d.Faults) == 0 {
			return nil
		}
		return d
	}
	d.Document = NewDocument(file, d.Text, parts[0].head)
	d.Faults = yamlfile.Decode(file, d.YAML.Of(d.Text), parts[0].line, d)
	fault := func(keys string, item int, message string) {
		d.Faults = append(d.Faults, d.At(keys, item, "invalid_value", "%s", message))
	}
	switch {
	case d.Kind != "decision" && d.Kind != "" && len(d.Watches) == 0:
		return nil
	case d.Kind != "decision":
		fault("kind", 0, "an entry with watches needs kind: decision")
	case d.Status != "" && d.Status != "open" && d.Status != "closed":
		fault("status", 0, "status is open or closed")
	}
	for i, w := range d.Watches {
		if _, known := calendar.ParseGrain(string(w.Grain)); !known && w.Grain != "" {
			fault("watches.grain", i, "a grain is "+calendar.Choices)
		}
		if w.AtLeast == nil && w.AtMost == nil {
			fault("watches.query", i, "a watch needs at_least, at_most or both")
		}
	}
	return d
}
