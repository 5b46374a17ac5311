package selector

import (
	"testing"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
)

func FuzzSelection(f *testing.F) {
	root := &content.Root{Dir: f.TempDir()}
	conn, err := root.ParseConnection("c", "type: duckdb\npath: x")
	if err != nil {
		f.Fatal(err)
	}
	nodes := graph.New((&content.Tree{Connection: conn}).With(map[string]string{
		conn.Path("modeling/a.sql"): "---\nname: a\nmodel_type: kater_dataset\ntags: [x]\n---\nSELECT * FROM d.s.t",
		conn.Path("modeling/b.sql"): "---\nname: b\nmodel_type: semantic\n---\nSELECT * FROM kater_dataset.a",
	})).Nodes
	for _, seed := range []string{"2+b+1 @a", "tag:x,resource_type:semantic", "path:connections/*/modeling", "semantic.b* source:d.s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, words string) {
		picker := &Picker{Selection: Selection{Select: []string{words}, Exclude: []string{words}}, Root: root, Nodes: nodes}
		if picked, err := picker.Pick(t.Context()); err == nil && len(picked) > 0 && len(picked) < len(nodes) {
			t.Fatalf("%q less itself leaves %d nodes", words, len(picked))
		}
	})
}
