package cli

import (
	"slices"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// serverGroup holds the commands that are not clients of the API.
const serverGroup = "Server"

// command is one of hop's commands. Its grammar is a struct with kong's tags.
type command struct {
	group, name string
	grammar     any
	help        string
}

// commands are in the order of the help.
func commands() []command {
	return []command{
		{"Links", "shorten", new(shortenCommand), "Make short links."},
		{"Links", "list", new(listCommand), "List or search links, newest first."},
		{"Links", "show", new(showCommand), "Show a link."},
		{"Links", "edit", new(editCommand), "Change a link's destination or options."},
		{"Links", "stats", new(statsCommand), "Show the clicks on a link, or on all: when, where and on what."},
		{"Links", "qr", new(qrCommand), "Draw a link's QR code."},
		{"Links", "block", new(blockCommand), "Stop links from working, at once."},
		{"Links", "unblock", new(unblockCommand), "Make blocked links work again."},
		{"Links", "delete", new(deleteCommand), "Delete links for good; their codes are never used again."},
		{"Links", "campaign", new(campaignCommand), "Make and manage personal links from a customer file."},

		{serverGroup, "serve", new(serveCommand), "Run the server."},
		{serverGroup, "demo", new(demoCommand), "Try the dashboard on a throwaway server with simulated clicks."},
		{serverGroup, "worker", new(workerCommand), "Count clicks and do background jobs, apart from the servers."},
		{serverGroup, "recover-key", new(recoverKeyCommand), "Replace a lost operator's key."},

		{"Moving", "import", new(importCommand), "Bring links in from another shortener, or from another hop."},
		{"Moving", "export", new(exportCommand), "Write out everything that you may see."},
		{"Moving", "backup", new(backupCommand), "Copy a running SQLite installation."},

		{"Settings", "domain", new(domainCommand), "Manage short domains."},
		{"Settings", "well-known", new(wellKnownCommand), "Manage a short domain's robots.txt and app links."},
		{"Settings", "key", new(keyCommand), "Create, list and revoke API keys."},
		{"Settings", "webhook", new(webhookCommand), "Post link changes and people's clicks to your own systems."},
		{"Settings", "completion", new(kongplete.InstallCompletions), "Print the lines that turn on completion in bash, zsh or fish."},

		{"Operating", "account", new(accountCommand), "Create, verify and suspend accounts."},
		{"Operating", "audit", new(auditCommand), "Show who did what, newest first."},
		{"Operating", "abuse", new(abuseCommand), "Deal with the links that visitors have reported."},
		{"Operating", "replay", new(replayCommand), "Judge and count the last days' clicks anew."},
		{"Operating", "check", new(checkCommand), "Smoke-test a running installation."},
	}
}

const description = `A URL shortener in one binary.

Commands find the key of a server that you started on this machine. For any other, set HOP_API_KEY.

Examples:

  hop serve
  hop shorten example.com/sale --alias sale
  hop stats sale`

// newParser returns a parser of the command with that name, or of all if there
// is none. Building all of them takes longer than most commands' work.
func newParser(name string, client *Client) *kong.Kong {
	known := commands()
	if i := slices.IndexFunc(known, func(c command) bool { return c.name == name }); i >= 0 {
		known = known[i : i+1]
	}
	options := []kong.Option{
		kong.Name("hop"), kong.Description(description), kong.Vars{"version": Version},
		kong.DefaultEnvars("HOP"), kong.PostBuild(confineEnvironment),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}),
	}
	for _, c := range known {
		options = append(options, kong.DynamicCommand(c.name, c.help, c.group, c.grammar))
	}
	if known[0].group != serverGroup {
		options = append(options, kong.Embed(client))
	}
	return kong.Must(&struct {
		Version kong.VersionFlag `env:"-" help:"Print the version."`
	}{}, options...)
}

// confineEnvironment leaves environment variables to the server's settings and
// the global flags. A server's HOP_REDIRECT must not become an option of every
// link made in the same shell.
func confineEnvironment(k *kong.Kong) error {
	for _, command := range k.Model.Children {
		if command.Group.Key == serverGroup {
			continue
		}
		_ = kong.Visit(command, func(node kong.Visitable, next kong.Next) error { // nothing below fails
			if flag, ok := node.(*kong.Flag); ok {
				flag.Envs, flag.Tag.Envs = nil, nil
			}
			return next(nil)
		})
	}
	return nil
}
