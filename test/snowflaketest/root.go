package snowflaketest

import (
	"strconv"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/test/harness"
)

// Access signs in to the server by password.
func (s *Server) Access() content.Access {
	return content.Access{Account: "test", User: "kater", Password: Password, Host: "127.0.0.1", Port: strconv.Itoa(s.Port()), Protocol: "http"}
}

// Root makes a root whose connection, shop, signs in to the server by password.
func (s *Server) Root() *harness.Root {
	r := harness.RootWith(s.t, s.Settings()+"password: ${SHOP_PASSWORD}\nselect: [shop.*.*]\n")
	r.Env = []string{"SHOP_PASSWORD=" + Password}
	return r
}
