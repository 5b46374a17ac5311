package snowflaketest

import "github.com/kater/kater/test/harness"

// Root makes a root whose connection, shop, signs in to the server by password.
func (s *Server) Root() *harness.Root {
	r := harness.RootWith(s.t, s.Settings()+"password: ${SHOP_PASSWORD}\nselect: [shop.*.*]\n")
	r.Env = []string{"SHOP_PASSWORD=" + Password}
	return r
}
