package snowflaketest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// The server also plays Okta, whose address is the server's own.

// Okta is the authenticator of a user who signs in through Okta.
func (s *Server) Okta() string { return s.web.URL }

const oktaToken = "okta-once-7e"

func (s *Server) oktaSignIn(w http.ResponseWriter, r *http.Request) {
	var request struct{ Username, Password string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.Password != Password {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"cookieToken": oktaToken})
}

func (s *Server) oktaAssertion(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("onetimetoken") == oktaToken {
		_, _ = fmt.Fprintf(w, `<form method="post" action="%s/fed/login"><input value="%s"></form>`, s.web.URL, samlPass)
	}
}
