package embedded

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"go.temporal.io/server/schema"
	"go.temporal.io/server/schema/sqlite"

	"github.com/kater/kater/engine/base/jsondoc"
)

const schemas = "sqlite/v3/"

// migrate brings Temporal's file to the schema of this release, in one transaction.
// SQLite's user_version holds the schema's minor version, and 0 for a new file.
func migrate(file string) error {
	db, err := sql.Open("sqlite", "file:"+file)
	if err != nil {
		return err
	}
	defer db.Close()
	want, err := strconv.Atoi(strings.TrimPrefix(sqlite.Version, "0."))
	if err != nil {
		return err
	}
	var have int
	if err := db.QueryRow("PRAGMA user_version").Scan(&have); err != nil || have == want {
		return err
	}
	if have > want {
		return errors.New("it was written by a newer kater")
	}
	scripts, err := scriptsFrom(have, want)
	if err != nil {
		return err
	}
	statements := "BEGIN;"
	for _, name := range scripts {
		script, err := fs.ReadFile(schema.Assets(), schemas+name)
		if err != nil {
			return err
		}
		statements += string(script) + "\n;"
	}
	_, err = db.Exec(fmt.Sprintf("%s PRAGMA user_version = %d; COMMIT", statements, want))
	return err
}

func scriptsFrom(have, want int) ([]string, error) {
	if have == 0 {
		return []string{"temporal/schema.sql", "visibility/schema.sql"}, nil
	}
	var scripts []string
	for version := have + 1; version <= want; version++ {
		folder := fmt.Sprintf("temporal/versioned/v0.%d/", version)
		var manifest struct {
			Files []string `json:"SchemaUpdateCqlFiles"`
		}
		data, err := fs.ReadFile(schema.Assets(), schemas+folder+"manifest.json")
		if err == nil {
			err = jsondoc.Decode(folder, data, &manifest)
		}
		if err != nil {
			return nil, err
		}
		for _, name := range manifest.Files {
			scripts = append(scripts, folder+name)
		}
	}
	return scripts, nil
}
