// Command bench measures a real hop binary beside baselines on the same
// machine, in the same run. It needs Linux, two cores, wrk and nginx.
//
//	go run ./bench [flags] [scenario...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

type scenario struct {
	about string
	run   func(*Run)
}

var scenarios = map[string]scenario{}

// register adds a scenario. Each scenario's file calls it from init.
func register(name, about string, run func(*Run)) { scenarios[name] = scenario{about, run} }

var (
	scale    = flag.Float64("scale", 1, "multiply sizes and durations by this; targets are judged only at 1")
	rounds   = flag.Int("rounds", 3, "times to repeat each measurement; the median is reported")
	profiles = flag.String("profile", "", "save hop's CPU profiles in this `folder`; profiling slows hop")
	hopPath  = flag.String("hop", "", "measure this `binary` instead of building ./cmd/hop")
)

func main() {
	log.SetFlags(0)
	if addr := os.Getenv(floorVariable); addr != "" {
		log.Fatal(serveFloor(addr))
	}
	flag.Usage = usage
	flag.Parse()
	if *scale <= 0 || *rounds < 1 {
		log.Fatal("-scale and -rounds must be positive")
	}
	names := flag.Args()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(scenarios))
	}
	for _, name := range names {
		if _, ok := scenarios[name]; !ok {
			usage()
			log.Fatalf("\nno scenario is called %q", name)
		}
	}
	if err := runAll(names); err != nil {
		log.Fatal(err)
	}
}

func usage() {
	log.Print("usage: go run ./bench [flags] [scenario...]\n\nScenarios (all of them by default):")
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		log.Printf("  %-18s %s", name, scenarios[name].about)
	}
	log.Print("\nFlags:")
	flag.PrintDefaults()
}

func runAll(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "hop-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if *hopPath == "" {
		*hopPath = filepath.Join(dir, "hop")
		if out, err := exec.CommandContext(ctx, "go", "build", "-o", *hopPath, "hop/cmd/hop").CombinedOutput(); err != nil {
			return fmt.Errorf("building hop: %w\n%s", err, out)
		}
	}
	if *hopPath, err = filepath.Abs(*hopPath); err != nil {
		return err
	}
	var results table
	for _, name := range names {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		log.Printf("%s: %s", name, scenarios[name].about)
		r := &Run{Ctx: ctx, name: name, dir: filepath.Join(dir, name), results: &results}
		r.do(scenarios[name].run)
	}
	return results.print(os.Stdout)
}
