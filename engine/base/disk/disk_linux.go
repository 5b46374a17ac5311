package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func init() {
	flushAll = func(path string) error {
		return withFile(path, func(file *os.File) error { return unix.Syncfs(int(file.Fd())) })
	}
}
