package driver

import (
	"os"
	"path/filepath"
)

// startDir is the folder that the process started in: for most workers, the content root.
var startDir, _ = os.Getwd()

// searchPath returns the folders in which a relative path in a view or a query starts.
// DuckDB always tries the process's own folder first. So for a dbt project, the process moves to one that holds no file of the user's.
func (o Options) searchPath() (string, error) {
	switch {
	case o.WorkDir == "":
		return startDir + "," + filepath.Dir(o.Path), nil
	case o.Confined:
		return o.WorkDir, nil
	}
	return o.WorkDir, os.Chdir(filepath.Dir(o.Scratch))
}
