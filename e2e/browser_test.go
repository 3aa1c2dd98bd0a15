package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	launcherflags "github.com/go-rod/rod/lib/launcher/flags"
	"github.com/go-rod/rod/lib/proto"

	"hop/internal/testserver"
)

// markup must show as text wherever it goes. If it ever ran or rendered, audit would find its element.
const markup = `<img id=injected src=x>"'&`

// browser is a tab of a real Chromium, in India, that can reach only this machine.
type browser struct {
	t         *testing.T
	page      *rod.Page
	base      string
	downloads string

	mu         sync.Mutex
	complaints []string
}

// openBrowser takes any further flags of Chromium, as name, value, name, value…
func openBrowser(t *testing.T, base string, flags ...string) *browser {
	t.Helper()
	profile, err := os.MkdirTemp("", "hop-chromium-")
	must(t, err)
	chromium := launcher.New().Bin(testserver.Program(t, "chromium")).Leakless(false).UserDataDir(profile).NoSandbox(os.Geteuid() == 0).
		Set("hide-scrollbars").Set("disable-gpu").Set("disable-quic").Set("disable-background-networking").Set("disable-component-update").
		Set("no-proxy-server").Set("host-resolver-rules", "MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	for i := 0; i < len(flags); i += 2 {
		chromium.Set(launcherflags.Flag(flags[i]), flags[i+1])
	}
	control, err := chromium.Launch()
	must(t, err)
	session := rod.New().ControlURL(control).NoDefaultDevice()
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	must(t, session.Connect())

	b := &browser{t: t, base: base, downloads: t.TempDir()}
	b.page, err = session.Page(proto.TargetCreateTarget{})
	must(t, err)
	must(t, proto.BrowserSetDownloadBehavior{Behavior: "allow", DownloadPath: b.downloads}.Call(session))
	must(t, proto.BrowserGrantPermissions{Permissions: []proto.BrowserPermissionType{"clipboardReadWrite", "clipboardSanitizedWrite"}}.Call(session))
	must(t, proto.EmulationSetTimezoneOverride{TimezoneID: "Asia/Kolkata"}.Call(b.page))
	must(t, proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(b.page))
	b.resize(1280, "light")
	go b.page.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		b.complain(e.ExceptionDetails.Text + " " + e.ExceptionDetails.Exception.Description)
	}, func(e *proto.LogEntryAdded) {
		if e.Entry.Source == "security" {
			b.complain(e.Entry.Text)
		}
	})()
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.complaints != nil {
			t.Errorf("the browser complained:\n%s", strings.Join(b.complaints, "\n"))
		}
	})
	return b
}

// signedInBrowser opens the node's dashboard with its key.
func signedInBrowser(n *node) *browser {
	n.t.Helper()
	b := openBrowser(n.t, n.admin)
	b.open("/")
	b.fill("#key", n.key)
	b.enter()
	b.sees("h1", "Links")
	return b
}

func (b *browser) complain(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.complaints = append(b.complaints, text)
}

func (b *browser) resize(width int, scheme string) {
	b.t.Helper()
	must(b.t, b.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: 800, DeviceScaleFactor: 1}))
	must(b.t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}}.Call(b.page))
}

// eval returns what a JavaScript function returns, as text.
func (b *browser) eval(function string, args ...any) string {
	b.t.Helper()
	result, err := b.page.Timeout(time.Minute).Eval(function, args...)
	must(b.t, err)
	return result.Value.String()
}

// leave runs a script that leaves the page. The browser may do so before it has answered.
func (b *browser) leave(function string) {
	b.t.Helper()
	_, err := b.page.Timeout(time.Minute).Evaluate(rod.Eval(function).ByUser())
	if err != nil && !strings.Contains(err.Error(), "target navigated") {
		b.t.Fatal(err)
	}
}

func (b *browser) reload() {
	b.t.Helper()
	b.loads(func() { b.leave(`() => location.reload()`) })
}

// until waits for a JavaScript function to return "", or else fails with what it last returned.
func (b *browser) until(function string, args ...any) {
	b.t.Helper()
	testserver.Eventually(b.t, func() error {
		result, err := b.page.Timeout(time.Minute).Eval(function, args...)
		if err == nil && result.Value.String() != "" {
			err = fmt.Errorf("%s", result.Value.String())
		}
		return err
	})
}

// loads waits for the page that an action leads to, and for its scripts.
func (b *browser) loads(action func()) {
	b.t.Helper()
	b.eval(`() => { window.left = true }`)
	action()
	b.until(`() => !window.left && document.readyState == "complete" && (!document.body.dataset.token || document.documentElement.dataset.zone != "UTC")
		? "" : "no new page after: " + document.body.innerText`)
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.loads(func() { must(b.t, b.page.Navigate(b.base+path)) })
}

func (b *browser) element(selector string) *rod.Element {
	b.t.Helper()
	e, err := b.page.Timeout(time.Minute).Element(selector)
	if err != nil {
		b.t.Fatalf("no %s in:\n%s", selector, b.text("body"))
	}
	return e
}

// press clicks the first visible link, button or label that says the text.
func (b *browser) press(text string) {
	b.t.Helper()
	e, err := b.page.Timeout(time.Minute).ElementByJS(rod.Eval(`text => [...document.querySelectorAll("a, button, summary, label")]
		.find(e => e.checkVisibility({visibilityProperty: true}) && (e.innerText.trim() == text || e.ariaLabel == text || e.innerText.split("\n")[0] == text)) ?? null`, text))
	if err != nil {
		b.t.Fatalf("nothing to press says %q in:\n%s", text, b.text("body"))
	}
	_, err = e.Eval(`() => this.scrollIntoView({block: "center"})`)
	must(b.t, err)
	err = e.Click(proto.InputMouseButtonLeft, 1)
	if err != nil && wasReplaced(e) {
		b.press(text)
		return
	}
	must(b.t, err)
}

// wasReplaced reports whether an element has left its page, as those of a live report do at each refresh.
func wasReplaced(e *rod.Element) bool {
	connected, err := e.Eval(`() => this.isConnected`)
	return err == nil && !connected.Value.Bool()
}

// follow is press for something that leads to another page.
func (b *browser) follow(text string) {
	b.t.Helper()
	b.loads(func() { b.press(text) })
}

func (b *browser) keys(keys ...input.Key) {
	b.t.Helper()
	must(b.t, b.page.Keyboard.Type(keys...))
}

// enter presses Enter, for a new page.
func (b *browser) enter() {
	b.t.Helper()
	b.loads(func() { b.keys(input.Enter) })
}

// fill replaces a field's text, and leaves the focus there.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	_, err := b.element(selector).Eval(`() => { this.focus(); this.select(); if (document.activeElement != this) throw "it takes no focus" }`)
	must(b.t, err)
	must(b.t, b.page.InsertText(text))
}

// set is fill for a field that takes no typing.
func (b *browser) set(selector, value string) {
	b.t.Helper()
	_, err := b.element(selector).Eval(`value => { this.value = value; this.dispatchEvent(new Event("input", {bubbles: true})) }`, value)
	must(b.t, err)
}

func (b *browser) choose(path string) {
	b.t.Helper()
	must(b.t, b.element("#file").SetFiles([]string{path}))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(`s => { const e = document.querySelector(s); return e?.matches("input, textarea, select") ? e.value : e?.innerText ?? "" }`, selector)
}

// sees waits until an element shows each text.
func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	b.until(`(s, texts) => texts.filter(text => !document.querySelector(s)?.innerText.includes(text))
		.map(text => s + " lacks " + text + " in:\n" + document.body.innerText).join()`, selector, texts)
}

// download presses something and returns the file that the browser saves.
func (b *browser) download(text, pattern string) string {
	b.t.Helper()
	b.press(text)
	var content []byte
	testserver.Eventually(b.t, func() (err error) {
		names, _ := filepath.Glob(filepath.Join(b.downloads, pattern))
		if len(names) == 0 {
			return fmt.Errorf("no %s was saved", pattern)
		}
		if content, err = os.ReadFile(names[0]); err == nil && len(content) == 0 {
			err = fmt.Errorf("%s is empty", names[0])
		}
		return err
	})
	return string(content)
}
