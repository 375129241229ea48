# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# A session: a scratch folder, background processes and network namespaces that all go when the
# shell that opened it exits, however it does.

PATH=$PATH:/usr/sbin:/sbin

# Seconds to wait for anything that should take a moment, with room for a loaded machine.
PATIENCE=${PATIENCE:-60}
# Seconds between two looks. Each look takes processor time from what is being waited for.
POLL_INTERVAL=${POLL_INTERVAL:-0.02}

# Opens a session in this shell or subshell. $SCRATCH is its folder, which every user can read.
session_open() {
	SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/suet-XXXXXX") || exit
	# shellcheck disable=SC2034 # names the namespaces
	SESSION=${SCRATCH##*/}
	chmod 755 "$SCRATCH"
	trap session_close EXIT
	trap 'exit 130' INT TERM HUP PIPE
}

session_close() {
	local status=$? pid

	trap '' INT TERM HUP PIPE
	set +e
	[[ $status != 0 && ${SESSION_POSTMORTEM-} ]] && tail -v -n 20 "$SCRATCH"/*.log
	for pid in $(jobs -p); do kill -KILL "$pid"; done
	net_remove
	wait
	rm -rf "$SCRATCH"
	exit "$status"
} 2>/dev/null

fail() {
	echo "$*" >&2
	exit 1
}

# eventually COMMAND... repeats COMMAND until it succeeds.
eventually() {
	local deadline=$((SECONDS + PATIENCE))

	until "$@"; do
		((SECONDS < deadline)) || fail "still false after $PATIENCE s: $*"
		sleep "$POLL_INTERVAL"
	done
}

# spawn NAME HOST COMMAND... starts COMMAND in the background, with its output in $SCRATCH/NAME.log.
# A HOST of - stands for this shell's own namespace.
spawn() {
	local name=$1 enter=()

	[[ $2 == - ]] || enter=(ip netns exec "$(namespace "$2")")
	: >"$SCRATCH/$name.log"
	"${enter[@]}" "${@:3}" </dev/null >>"$SCRATCH/$name.log" 2>&1 &
	echo $! >"$SCRATCH/$name.pid"
}

pid_of() {
	cat "$SCRATCH/$1.pid"
}

output_of() {
	cat "$SCRATCH/$1.log"
}

has_ended() {
	local pid

	read -r pid <"$SCRATCH/$1.pid"
	! kill -0 "$pid" 2>/dev/null
}

# has_printed NAME PATTERN fails the session if the process has ended without printing PATTERN.
has_printed() {
	local ended=''

	has_ended "$1" && ended=1
	[[ -s $SCRATCH/$1.log ]] && grep -qE -- "$2" "$SCRATCH/$1.log" && return
	[[ $ended ]] && fail "$1 ended without printing '$2': $(output_of "$1")"
	return 1
}

# start NAME HOST COMMAND... spawns a server and waits for its line that starts with "ready".
start() {
	spawn "$@"
	eventually has_printed "$1" '^ready'
}

# finish NAME waits for the process to end, and returns its exit status.
finish() {
	eventually has_ended "$1"
	wait "$(pid_of "$1")" 2>/dev/null
}

# signal NAME SIGNAL
signal() {
	kill "-$2" "$(pid_of "$1")"
}

# stop NAME [SIGNAL] signals the process, and returns its exit status.
stop() {
	signal "$1" "${2:-TERM}"
	finish "$1"
}
