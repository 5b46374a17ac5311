package snowflaketest

import (
	"strconv"
	"time"

	"github.com/kater/kater/engine/warehouse/provider"
	"github.com/kater/kater/engine/warehouse/snowflake"
	"github.com/kater/kater/test/harness"
)

// Destination signs in to the server by password.
func (s *Server) Destination() provider.Destination {
	config := snowflake.Config{Account: "test", User: "kater", Password: Password, Host: "127.0.0.1", Port: strconv.Itoa(s.Port()), Protocol: "http"}
	return snowflake.Destination{Config: config, Zone: time.UTC}
}

// Root makes a root whose connection, shop, signs in to the server by password.
func (s *Server) Root() *harness.Root {
	r := harness.RootWith(s.t, s.Settings()+"password: ${SHOP_PASSWORD}\nselect: [shop.*.*]\n")
	r.Env = []string{"SHOP_PASSWORD=" + Password}
	return r
}
