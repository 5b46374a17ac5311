package content

import (
	"io"
	"os"
	"path"
	"strings"
)

// Vim's swap file starts with a block that has, at this offset, a byte that says whether the buffer is modified.
const (
	vimDirtyOffset = 1007
	vimDirty       = 0x55
)

// noteSwap records the file whose unsaved changes an editor's own file shows:
// Emacs's .#NAME and #NAME#, Kate's .NAME.kate-swp, and Vim's or nano's .NAME.swp.
func (t *Tree) noteSwap(dir, name string) {
	var edited string
	switch ext := path.Ext(name); {
	case strings.HasPrefix(name, ".#"), strings.HasPrefix(name, "#"):
		edited = strings.TrimSuffix(strings.TrimLeft(name, ".#"), "#")
	case ext == ".kate-swp", len(ext) == 4 && strings.HasPrefix(ext, ".sw") && !cleanBuffer(t.Connection.Root.Abs(dir+name)):
		edited = strings.TrimSuffix(name[1:], ext)
	default:
		return
	}
	t.Swaps[dir+edited] = dir + name
}

// cleanBuffer reports whether a swap file is in Vim's format and says that nothing is unsaved.
func cleanBuffer(place string) bool {
	file, err := os.Open(place)
	if err != nil {
		return false
	}
	defer file.Close()
	var block [vimDirtyOffset + 1]byte
	_, err = io.ReadFull(file, block[:])
	return err == nil && string(block[:2]) == "b0" && block[vimDirtyOffset] != vimDirty
}
