package server_test

import (
	"fmt"
	"log"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/gozk/gozk/server"
)

// A test can have a ZooKeeper of its own: in memory, on a free loopback port.
func ExampleStart() {
	s, err := server.Start(server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	conn, _, err := zk.Connect([]string{s.Addr()}, 10*time.Second, zk.WithLogInfo(false))
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()

	fmt.Println(conn.Create("/job-", []byte("hello"), zk.FlagSequence, zk.WorldACL(zk.PermAll)))
	// Output: /job-0000000000 <nil>
}
