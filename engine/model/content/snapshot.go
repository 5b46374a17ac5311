package content

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// snapshot is the files of a root that lies in memory.
type snapshot struct {
	texts map[string]string
	paths []string // sorted
}

// WithFiles returns a root that has this one's place and settings, and only these files. It cannot be saved to.
func (r *Root) WithFiles(texts map[string]string) *Root {
	return &Root{Dir: r.Dir, Config: r.Config, Env: r.Env, snapshot: &snapshot{texts, slices.Sorted(maps.Keys(texts))}}
}

func (s *snapshot) read(path string) (string, error) {
	text, found := s.texts[path]
	if !found {
		return "", &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return ReadText(strings.NewReader(text), path)
}

func (s *snapshot) walk(folder string, visit func(path string)) {
	first, _ := slices.BinarySearch(s.paths, folder+"/")
	for _, path := range s.paths[first:] {
		inside, below := strings.CutPrefix(path, folder)
		if !below || inside[0] != '/' {
			return
		}
		if !strings.Contains(inside[:strings.LastIndexByte(inside, '/')], "/.") {
			visit(path)
		}
	}
}

func (s *snapshot) connections() (names []string) {
	s.walk("connections", func(path string) {
		if parts := strings.Split(path, "/"); len(parts) == 3 && parts[2] == ConnectionFile {
			names = append(names, parts[1])
		}
	})
	slices.Sort(names)
	return names
}
