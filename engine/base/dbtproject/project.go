// Package dbtproject reads the files that a dbt user writes: dbt_project.yml, profiles.yml and doc blocks.
// They are dbt's, so a key that kater does not know is no error.
package dbtproject

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/base/yamlfile"
)

// Project is a dbt project's folder, and what its dbt_project.yml says.
type Project struct {
	Dir string `yaml:"-"`
	// Found says that the folder has a dbt_project.yml.
	Found         bool     `yaml:"-"`
	Name          string   `yaml:"name"`
	Profile       string   `yaml:"profile"`
	TargetPath    string   `yaml:"target-path"`
	DocsPaths     []string `yaml:"docs-paths"`
	ModelPaths    []string `yaml:"model-paths"`
	SeedPaths     []string `yaml:"seed-paths"`
	SnapshotPaths []string `yaml:"snapshot-paths"`
	AnalysisPaths []string `yaml:"analysis-paths"`
	MacroPaths    []string `yaml:"macro-paths"`
}

// Open reads a project. A folder with no dbt_project.yml has dbt's defaults.
func Open(dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir}
	err = readYAML(filepath.Join(dir, "dbt_project.yml"), p)
	if p.Found = err == nil; errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return p, err
}

// MaxFileBytes is the size of the largest YAML or Markdown file of a dbt project that kater reads.
const MaxFileBytes = 32 << 20

func readYAML[T any](file string, into *T) error {
	data, err := disk.Read(file, MaxFileBytes)
	if err != nil {
		return err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return diag.List{yamlfile.Syntax(file, string(data), 1, err)}
	}
	if err := doc.Decode(into); err != nil && doc.Kind != 0 {
		return diag.Errorf("invalid_yaml", "%s: %v", file, err)
	}
	return nil
}

// Locate returns the place of a file that the project names. dbt runs in the project's folder.
func (p *Project) Locate(file string) string {
	if file == "" || filepath.IsAbs(file) || strings.HasPrefix(file, "~/") {
		return file
	}
	return filepath.Join(p.Dir, file)
}

// Manifest returns where dbt writes the project's manifest.
func (p *Project) Manifest() (string, error) {
	folder, err := render(nil, cmp.Or(os.Getenv("DBT_TARGET_PATH"), p.TargetPath, "target"))
	return filepath.Join(p.Locate(folder), "manifest.json"), err
}

var (
	docBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\{#.*?#\}|\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs\s*-?%\}`)
	})
	rawBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{%\s*raw\s*%\}(.*?)\{%\s*endraw\s*%\}`) })
)

// HasJinja reports whether dbt would read part of a text as a template.
func HasJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// Docs returns the text of the project's own doc blocks, by name. It leaves out a block that only dbt can render.
func (p *Project) Docs() (map[string]string, error) {
	folders := p.DocsPaths
	if folders == nil {
		or := func(given []string, usual string) []string {
			if given == nil {
				return []string{usual}
			}
			return given
		}
		folders = slices.Concat(or(p.ModelPaths, "models"), or(p.SeedPaths, "seeds"), or(p.SnapshotPaths, "snapshots"), or(p.AnalysisPaths, "analyses"), or(p.MacroPaths, "macros"))
	}
	docs := map[string]string{}
	for _, folder := range folders {
		err := filepath.WalkDir(p.Locate(folder), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || filepath.Ext(file) != ".md" {
				return err
			}
			data, err := disk.Read(file, MaxFileBytes)
			for _, block := range docBlock().FindAllStringSubmatch(string(data), -1) {
				if block[1] != "" && !HasJinja(rawBlock().ReplaceAllString(block[2], "")) {
					docs[block[1]] = rawBlock().ReplaceAllString(block[2], "$1")
				}
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return docs, nil
}
