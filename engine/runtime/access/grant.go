package access

import (
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/kater/kater/engine/base/diag"
)

// CodeDenied marks a request that its signer may not make, or that nobody known has signed.
const CodeDenied = "access_denied"

// Claim is what a grant covers.
type Claim struct {
	// Digest is the hash of the whole request: its plan, its connections and its queues.
	Digest string `json:"request"`
	// Job is the one job that the grant is for. It is empty in a grant for a schedule.
	Job string `json:"job,omitempty"`
	// Owners lists the people whose private folders the plan was compiled from.
	Owners []string `json:"owners,omitempty"`
}

type claims struct {
	jwt.RegisteredClaims
	Claim
}

// Grant signs a claim, as a JSON Web Token. It lasts until a time, or for good when that is zero.
func (k Key) Grant(claim Claim, until time.Time) (string, error) {
	all := claims{jwt.RegisteredClaims{Subject: k.Email}, claim}
	if !until.IsZero() {
		all.ExpiresAt = jwt.NewNumericDate(until)
	}
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, all).SignedString(k.private)
}

// verify checks that a grant covers a claim, and was signed with one of its subject's keys.
func verify(grant string, want Claim, keysOf func(email string) ([]string, error)) (claims, error) {
	var got claims
	var unknown error
	_, err := jwt.ParseWithClaims(grant, &got, func(*jwt.Token) (any, error) {
		var set jwt.VerificationKeySet
		var keys []string
		keys, unknown = keysOf(got.Subject)
		for _, text := range keys {
			if key, ok := parsePublic(text); ok {
				set.Keys = append(set.Keys, key)
			}
		}
		return set, unknown
	}, jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}))
	switch {
	case unknown != nil:
		return got, unknown
	case err != nil:
		return got, diag.Errorf(CodeDenied, "this request is not signed by a key that the worker trusts (%v). kater whoami shows the key for an admin to add", err)
	case got.Digest != want.Digest || got.Job != want.Job:
		return got, diag.Errorf(CodeDenied, "this request's signature is for another request")
	}
	return got, nil
}

// Verify checks that this very key signed a grant for a claim.
func (k Key) Verify(grant string, want Claim) error {
	_, err := verify(grant, want, func(string) ([]string, error) { return []string{k.Public()}, nil })
	return err
}

// OwnerOf returns the person whose private folder holds a path of the root, or "".
func OwnerOf(path string) string {
	if parts := strings.Split(path, "/"); len(parts) > 3 && parts[2] == "users" {
		return strings.ToLower(parts[3])
	}
	return ""
}

// OwnersOf returns each person whose private folder holds one of the paths.
func OwnersOf(paths []string) []string {
	var owners []string
	for _, path := range paths {
		if owner := OwnerOf(path); owner != "" && !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}
