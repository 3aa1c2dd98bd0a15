// Package cli is the command-line face of hop. Apart from the commands that
// run a server or open its store, each is a client of the API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// Version is set when a release is built.
var Version = "dev"

type commands struct {
	Client

	Shorten shortenCommand `cmd:"" group:"Links" help:"Make short links."`
	List    listCommand    `cmd:"" group:"Links" help:"List or search links, newest first."`
	Show    showCommand    `cmd:"" group:"Links" help:"Show a link."`
	Edit    editCommand    `cmd:"" group:"Links" help:"Change a link's destination or options."`
	QR      qrCommand      `cmd:"" name:"qr" group:"Links" help:"Draw a link's QR code."`
	Block   blockCommand   `cmd:"" group:"Links" help:"Stop links from working, at once."`
	Unblock unblockCommand `cmd:"" group:"Links" help:"Make blocked links work again."`
	Delete  deleteCommand  `cmd:"" group:"Links" help:"Delete links for good; their codes are never used again."`

	Stats  statsCommand  `cmd:"" group:"Reports" help:"Show a link's or an account's clicks: when, where and on what."`
	Replay replayCommand `cmd:"" group:"Reports" help:"Judge and count the last days' clicks anew."`

	Webhook   webhookCommand   `cmd:"" group:"Integrations" help:"Post link changes and people's clicks to your own systems."`
	WellKnown wellKnownCommand `cmd:"" group:"Integrations" help:"Manage a short domain's robots.txt and app links."`

	Campaign campaignCommands `cmd:"" group:"Campaigns" help:"Make and manage personal links from a customer file."`

	Account accountCommand `cmd:"" group:"Accounts" help:"Create, verify and suspend accounts."`
	Key     keyCommand     `cmd:"" group:"Accounts" help:"Create, list and revoke API keys."`
	Domain  domainCommand  `cmd:"" group:"Accounts" help:"Manage short domains."`
	Audit   auditCommand   `cmd:"" group:"Accounts" help:"Show who did what, newest first."`
	Abuse   abuseCommand   `cmd:"" group:"Accounts" help:"Deal with the links that visitors have reported."`

	Import importCommand `cmd:"" group:"Moving" help:"Bring links in from another shortener, or a whole installation of hop."`
	Export exportCommand `cmd:"" group:"Moving" help:"Write out everything that you may see."`
	Backup backupCommand `cmd:"" group:"Moving" help:"Copy a running SQLite installation."`

	Serve      serveCommand      `cmd:"" group:"Server" help:"Run the server."`
	Demo       demoCommand       `cmd:"" group:"Server" help:"Try the dashboard on a throwaway server with simulated clicks."`
	Worker     workerCommand     `cmd:"" group:"Server" set:"admin=127.0.0.1:8082" help:"Count clicks and do other background jobs, apart from the servers."`
	RecoverKey recoverKeyCommand `cmd:"" group:"Server" help:"Replace a lost operator's key."`

	Check checkCommand `cmd:"" group:"Other" help:"Smoke-test a running installation."`

	Completion kongplete.InstallCompletions `cmd:"" group:"Other" help:"Print the lines that turn on completion in bash, zsh or fish."`
	Version    kong.VersionFlag             `env:"-" help:"Print the version."`
}

const description = `A URL shortener in one binary.

Commands find the key of a server that you started on this machine. For any other, set HOP_API_KEY.

Examples:

  hop serve
  hop shorten example.com/sale --alias sale
  hop stats sale`

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("failed")

// Main runs a command and returns its exit status.
func Main(args []string) int {
	var root commands
	parser := kong.Must(&root, kong.Name("hop"), kong.Description(description), kong.Vars{"version": Version},
		kong.DefaultEnvars("HOP"), kong.PostBuild(confineEnvironment),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}))
	kongplete.Complete(parser)
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		say("hop: %v (see --help)", err)
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once, even one that is waiting for input.
	context.AfterFunc(ctx, stop)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(&root.Client); err != nil {
		if !errors.Is(err, errReported) {
			say("hop: %v", err)
		}
		return 1
	}
	return 0
}

// confineEnvironment leaves environment variables to the server's settings and
// the global flags. A server's HOP_REDIRECT must not become an option of every
// link made in the same shell.
func confineEnvironment(k *kong.Kong) error {
	var confine func(*kong.Node)
	confine = func(n *kong.Node) {
		for _, flag := range n.Flags {
			flag.Envs, flag.Tag.Envs = nil, nil
		}
		for _, child := range n.Children {
			confine(child)
		}
	}
	for _, command := range k.Model.Children {
		if command.Group == nil || command.Group.Key != "Server" {
			confine(command)
		}
	}
	return nil
}

// say writes a message, as opposed to a result.
func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
