# shellcheck shell=bash
# For tests that trace tests/guests/scenes.c.

# trace_scene SCENE N [OPTION...]: as traced.
trace_scene() {
	traced "${@:3}" -- "$GUESTS/scenes" "$1" "$2"
}

# counts_of FUNCTION...: their instructions in report.json, on one line.
counts_of() {
	local name
	for name; do
		instructions_in "$name"
	done | xargs
}

# perf_branches PERF FUNCTION: how many taken branches that perf sees leave places in FUNCTION.
# PERF is "stock" or "current".
perf_branches() {
	local perf=(perf)
	[ "$1" = stock ] || perf=("$(outside current)/run" perf)
	"${perf[@]}" script -i perf.data --itrace=b -F ip,sym 2>perf.err | awk -v name="$2" '$2 == name { n++ } END { print n + 0 }'
}

# assert_perf_sees FUNCTION BRANCHES FRAGMENTS: perf leaves out a branch that ends a fragment.
assert_perf_sees() {
	local seen
	seen=$(perf_branches current "$1")
	((seen <= $2 && seen >= $2 - $3)) || fail "line ${BASH_LINENO[0]}: perf sees $seen branches, of $2"
}

# linger SCENE [OPTION...]: starts tracing a scene that waits for its input, and returns once it
# does. Sets $recorder and $guest; descriptor 3 is the guest's input.
linger() {
	mkfifo input output
	# A shell makes what it starts in the background ignore SIGINT.
	env --default-signal=INT sightline trace --board quad "${@:2}" -- "$GUESTS/scenes" "$1" 100000 <input >output 2>err &
	# shellcheck disable=SC2034
	recorder=$!
	exec 3>input
	# shellcheck disable=SC2034
	read -r guest <output
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
	for _ in $(seq 600); do
		! "$@" || return 0
		sleep 0.1
	done
	fail "line ${BASH_LINENO[0]}: never true: $*"
}
