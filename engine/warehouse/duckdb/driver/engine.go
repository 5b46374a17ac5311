package driver

import (
	"context"
	"database/sql/driver"

	duck "github.com/duckdb/duckdb-go/v2"
)

// engine is a DuckDB of its own, which serves one opening of one file.
type engine struct {
	connector *duck.Connector
	// database is what each new connection uses, once the file is attached.
	database string
}

// spare holds an engine with no file. Starting one takes as long as a small job's own work.
var spare = make(chan *engine, 1)

func takeEngine() (*engine, error) {
	select {
	case e := <-spare:
		return e, nil
	default:
		return startEngine()
	}
}

// readyEngine starts the engine for the next opening, which reports any failure itself.
func readyEngine() {
	e, err := takeEngine()
	if err != nil {
		return
	}
	select {
	case spare <- e:
	default:
		_ = e.connector.Close()
	}
}

func startEngine() (e *engine, err error) {
	e = &engine{}
	e.connector, err = duck.NewConnector("?autoinstall_known_extensions=false", func(conn driver.ExecerContext) error {
		if e.database == "" {
			return nil
		}
		_, err := conn.ExecContext(context.Background(), "USE "+traits.Quoted(e.database), nil)
		return err
	})
	return e, err
}
