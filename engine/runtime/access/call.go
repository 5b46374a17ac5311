package access

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// This file signs and checks each call to a fleet's server.

const (
	// callLasts is how long a call's signature holds, and clockSlack how far two machines' clocks may differ.
	callLasts  = time.Minute
	clockSlack = 2 * time.Minute
)

// Call is what a call's signature covers.
type Call struct {
	Method string `json:"method"`
	// Path has its query too.
	Path string `json:"path"`
	// Body is the body's hash.
	Body string `json:"body"`
}

// HashBody returns what a Call holds of its body.
func HashBody(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

type callClaims struct {
	jwt.RegisteredClaims
	Call
}

// audience keeps a signature from serving another project's fleet, and a grant, which any history shows, from serving as one.
func audience(project string) string { return "kater-fleet:" + project }

// SignCall signs a call to a project's fleet that is made at a moment.
func (k Key) SignCall(project string, call Call, at time.Time) (string, error) {
	registered := jwt.RegisteredClaims{
		Subject: k.Email, Audience: jwt.ClaimStrings{audience(project)},
		IssuedAt: jwt.NewNumericDate(at), ExpiresAt: jwt.NewNumericDate(at.Add(callLasts)),
	}
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, callClaims{registered, call}).SignedString(k.private)
}

// Caller returns the person who signed a call, and the hash that its body must have. It needs no body, so a stranger's is never read.
func (p *Policy) Caller(token, project, method, path string) (person *Person, body string, err error) {
	if token == "" {
		return nil, "", errUnsigned
	}
	var got callClaims
	err = parse(token, &got, p.keysOf, jwt.WithAudience(audience(project)), jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithLeeway(clockSlack))
	if err != nil {
		return nil, "", err
	}
	lastsTooLong := time.Until(got.ExpiresAt.Time) > callLasts+clockSlack
	if got.Method != method || got.Path != path || lastsTooLong {
		return nil, "", errOtherRequest
	}
	return p.person(got.Subject), got.Body, nil
}
