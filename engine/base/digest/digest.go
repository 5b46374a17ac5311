// Package digest hashes text. Its hashes stand in stored formats, so the function never changes.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
)

// Of returns 32 hexadecimal digits.
func Of(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
