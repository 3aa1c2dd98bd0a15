# Shared by the checks in this folder. Each runs from the repository's root, in
# a scratch folder $work, and ends the servers it started.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
work=$(mktemp -d)
pids=()

finish() {
	if ((${#pids[@]})); then
		kill -KILL "${pids[@]}" 2>/dev/null || true
		wait 2>/dev/null
	fi
	rm -rf "$work"
}
trap finish EXIT

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# background NAME COMMAND... starts a server, logging to $work/NAME.log.
background() {
	"${@:2}" >"$work/$1.log" 2>&1 &
	pids+=($!)
}

# await COMMAND... waits up to two minutes for the command to succeed.
await() {
	local until=$((SECONDS + 120))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < until)) || { tail -n 20 "$work"/*.log; fail "timed out: $*"; }
		sleep 0.3
	done
}

# expect WHAT WANT GOT
expect() {
	[[ $3 == "$2" ]] || fail "$1: want '$2', got '$3'"
	echo "ok: $1"
}

# refuses WHAT MESSAGE COMMAND... expects the command to fail with the message.
refuses() {
	local out
	if out=$("${@:3}" 2>&1); then fail "$1: accepted"; fi
	[[ $out == *"$2"* ]] || fail "$1: want '$2' in: $out"
	echo "ok: refuses $1"
}

free_port() {
	local port
	while port=$((10000 + RANDOM % 2000)); (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
	echo "$port"
}
