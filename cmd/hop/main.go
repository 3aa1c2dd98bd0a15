// Command hop is a URL shortener: the server, and a client of its API.
package main

import (
	"os"

	"hop/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
