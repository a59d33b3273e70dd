// Gozk is a ZooKeeper shell, script runner and server in one binary.
package main

import (
	"os"

	"github.com/gozk/gozk/cmd"
)

func main() {
	os.Exit(cmd.Main())
}
