# shellcheck shell=bash
# Allocations and system calls fail, one in each run. tests/faults/faults.h says which.

export FAULT_LEDGER FAULT_LOG
FAULTY=("$BUILD/faulty-sightline")
runs=0 refused=0 warned=0 absorbed=0

# The commands write in the folder "run", which a sweep's PREPARE fills. RESULT prints what must not
# change. AFTERMATH succeeds if the folder is as it should be after an error.

attempt() {
	rm -rf run && mkdir run && "$prepare"
	: >fault
	status=0
	timeout -s KILL 60 "${FAULTY[@]}" "$@" >out 2>err </dev/null || status=$?
	mapfile -t messages <err
}

# Prints what is wrong with the latest attempt, if anything.
judge() {
	if [[ $status != @(0|1|125) ]]; then
		echo "exit $status"
	elif [ "$status" != 0 ]; then
		refused=$((refused + 1))
		[ -s err ] || echo "no message"
		"$aftermath" || echo "what is left is wrong: $(cd run && echo * .[^.]*)"
	elif "$result" >now 2>&1 && cmp -s now wanted; then
		absorbed=$((absorbed + 1))
	elif ((${#messages[@]} > usual_messages)); then
		warned=$((warned + 1))
		describe_fault "it warned:" >&2
	else
		echo "another result, and no warning: $(diff wanted now | head -n 6 | cut -c -200 || true)"
	fi
}

describe_fault() {
	local call stack
	read -r call stack <fault
	# shellcheck disable=SC2086
	echo "== $call in $(addr2line -fise "${SIGHTLINE_PLUGIN:-${FAULTY[0]}}" $stack | sed -n 'p;n' | tail -n +4 | head -n 9 | xargs)"
	echo "$1"
	head -n 12 err
}

# sweep PREPARE RESULT AFTERMATH ARGUMENT...: runs sightline until no new fault is left to try.
sweep() {
	local prepare=$1 result=$2 aftermath=$3 usual_messages
	shift 3
	FAULT_LEDGER=$PWD/ledger FAULT_LOG=$PWD/fault
	touch ledger problems
	attempt "$@"
	[ "$status" = 0 ] || fail "with no fault, exit $status: $*: $(<err)"
	usual_messages=${#messages[@]}
	"$result" >wanted
	assert_has wanted .
	while FAULT_RUN=$((++runs)) attempt "$@" && [ -s fault ]; do
		judge >problem
		[ -s problem ] || continue
		describe_fault "$*: $(<problem)" >described
		# The plugin only passes QEMU's own mmap() on, so what follows from its failure is QEMU's affair.
		grep -q '^== mmap in __wrap_mmap on_mmap' described || cat described >>problems
	done
}

conclude() {
	echo "$((refused + warned + absorbed)) faults: $refused errors, $warned warnings, $absorbed with no effect"
	[ ! -s problems ] || fail "$(<problems)"
	((refused > 10)) || fail "next to nothing was made to fail"
	unset FAULT_LEDGER
	grep -lsa "FAULT_LEDGER=$PWD/" /proc/[0-9]*/environ >survivors || true
	assert_lacks survivors .
}

listing() {
	local GLOBIGNORE=.:..
	echo run/*
}

# Recording

two_earlier_captures() {
	echo last >run/perf.data
	echo older >run/perf.data.old
}

# It is untouched; or is back in place, for the new one could not take its name; or has become old.
earlier_capture_is_kept() {
	case $(listing):$(head -qc 5 run/perf.data* | tr -d '\n') in
	'run/perf.data run/perf.data.old:lastolder' | run/perf.data:last) ;;
	'run/perf.data run/perf.data.old:PERFIlast') sightline dump --records run/perf.data &>/dev/null ;;
	*) return 1 ;;
	esac
}

# The rest of a program's counts change with its pids and its threads' luck.
known_functions() {
	listing
	sightline report --json "${1:-run/perf.data}" | jq -c '.gaps,
		[.functions[] | select(.name | test("^(before|inside|after|leaf|recurse)$")) | [.name, .instructions]]'
}

sampled_functions() {
	listing
	sightline report --json "${1:-run/perf.data}" | jq -c '.gaps, .functions[0].name'
}

sampled_functions_in_apc() {
	sampled_functions run/a.apc
}

apc_opens_or_is_absent() {
	[ "$(listing)" = 'run/*' ] || { [ "$(listing)" = run/a.apc ] && sightline dump --records run/a.apc &>/dev/null; }
}

trace_sweep() {
	sweep two_earlier_captures known_functions earlier_capture_is_kept trace -o run/perf.data "$@"
}

record_sweep() {
	sweep two_earlier_captures sampled_functions earlier_capture_is_kept record -o run/perf.data "$@"
}

slow_test_tracing_survives_each_fault() {
	trace_sweep --board quad -- "$GUESTS/scenes" family 100
	trace_sweep --board juno --only recurse --migrate 20us -- "$GUESTS/scenes" threads 1
	trace_sweep --board armv9 -a --hotplug off:1@1us,on:1@2us -- "$GUESTS/scenes" phases 1
	trace_sweep --board etb --filter 'filter inside' --per-thread --snapshot-on signal:ALRM -- "$GUESTS/scenes" signals 100
	trace_sweep --board quad --duty 99 -- "$GUESTS/scenes" phases 1
	trace_sweep --board per-core-etr --resume-on syscall:getppid --pause-on after -- "$GUESTS/scenes" syscalls 100
	conclude
}

slow_test_the_plugin_survives_each_fault() {
	FAULTY=("$BUILD/sightline")
	export SIGHTLINE_PLUGIN=$BUILD/tests/faults/faulty-plugin.so
	trace_sweep --board quad -- "$GUESTS/scenes" family 100
	trace_sweep --board quad -- "$GUESTS/scenes" threads 1
	conclude
}

slow_test_sampling_survives_each_fault() {
	local run=(--board quad -e instructions -c 997 -g)
	record_sweep "${run[@]}" -- "$GUESTS/scenes" phases 9
	record_sweep "${run[@]}" -a --hotplug off:1@1us,on:1@2us -- "$GUESTS/scenes" phases 9
	sweep true sampled_functions_in_apc apc_opens_or_is_absent record -o run/a.apc "${run[@]}" -- "$GUESTS/scenes" phases 9
	sweep true sampled_functions_in_apc apc_opens_or_is_absent record -o run/a.apc "${run[@]}" --apc-protocol 8 -- "$GUESTS/scenes" phases 9
	conclude
}

# Counting and exports

one_earlier_file() {
	echo earlier >run/output
}

earlier_file_is_kept() {
	[ "$(listing)" = run/output ] && [ "$(<run/output)" = earlier ]
}

nothing_is_left() {
	[ "$(listing)" = 'run/*' ]
}

all_output() {
	listing
	cat out
	find run -type f -print0 | sort -z | xargs -0r cksum
}

states_of_events() {
	listing
	jq -c '.events[] | [.name, .state, .count > 0]' run/output
}

slow_test_counting_survives_each_fault() {
	local stat=(one_earlier_file all_output earlier_file_is_kept stat -o run/output)
	sweep "${stat[@]}" --board quad --json -- "$GUESTS/branches"
	sweep "${stat[@]}" --board juno -A -r 2 -e '{instructions,br_retired},cycles:u' -- "$GUESTS/branches"
	sweep "${stat[@]}" --core neoverse-v2 -M ipc --json -- "$GUESTS/branches"
	sweep "${stat[@]}" --board quad -a --on-conflict rerun -e l2cache_0/config=0x011/,l2cache_0/config=0x021/ -x , -- "$GUESTS/branches"
	conclude
}

slow_test_counting_and_sampling_on_the_host_survive_each_fault() {
	need_perf_events
	sweep one_earlier_file states_of_events earlier_file_is_kept \
		stat --board host --json -o run/output -e task-clock,page-faults,cycles -- true
	record_sweep --board host -e page-faults:u -c 1 --call-graph dwarf,256 -- "$TOOLS/sampled" 1 500
	conclude
}

# Reading

read_sweep() {
	sweep true all_output nothing_is_left "$@"
}

slow_test_each_answer_survives_each_fault() {
	sightline trace --board quad -- "$GUESTS/covered" >out 2>err
	sightline record --board quad -e instructions -c 97 -g -o samples.data -- "$GUESTS/covered" >out 2>err
	read_sweep report -j 2 --json
	read_sweep report --by line
	read_sweep report --total --callers main
	read_sweep report --total samples.data
	sightline trace --board quad -e cs_etm/cycacc/,instructions/period=97/ -o cycles.data -- "$GUESTS/branches" 2>err
	read_sweep report --event cycles --by function,line --json cycles.data
	sightline export -f perf-brstack -c 1009 -o stacks.data cycles.data
	read_sweep report -b --json stacks.data
	read_sweep export -f bolt -o /dev/stdout stacks.data stacks.data
	read_sweep calls
	read_sweep annotate main
	read_sweep last
	read_sweep diff perf.data perf.data
	sightline export -f baseline -o baseline.json
	read_sweep diff --markdown --fail-above @main=1 baseline.json perf.data
	sightline trace --board quad -o alike.data -- "$GUESTS/alike" >out 2>err
	read_sweep calls alike.data
	read_sweep annotate --source twice alike.data
	read_sweep dump --records
	read_sweep dump --packets
	read_sweep dump --ranges
	read_sweep list --board quad
	read_sweep topology --board juno --json
	conclude
}

slow_test_naming_data_survives_each_fault() {
	sightline mem record --board quad -- "$GUESTS/slow_data" false >out 2>err
	read_sweep mem report --by data
	read_sweep c2c report
	conclude
}

slow_test_reading_each_kind_of_capture_survives_each_fault() {
	local format capture
	sightline trace --board quad -- "$GUESTS/branches" 2>err
	sightline record --board quad -e instructions -c 97 -o samples.apc -- "$GUESTS/branches" 2>err
	for format in bundle profile snapshot; do
		sightline export --format $format -o $format
	done
	gzip -k perf.data
	zstd -q perf.data
	for capture in perf.data.gz perf.data.zst bundle profile snapshot samples.apc; do
		read_sweep report --json $capture
	done
	conclude
}

slow_test_each_export_survives_each_fault() {
	local format
	sightline trace --board quad -- "$GUESTS/scenes" phases 9 >out 2>err
	for format in $(sightline export --help | awk '/^Writes/ { on = 1 } /^Output/ { exit } on && /^  / { print $1 }'); do
		if [ "$format" = snapshot ]; then
			sweep true all_output nothing_is_left export --format snapshot -o run/output
		else
			sweep one_earlier_file all_output earlier_file_is_kept export --format "$format" -o run/output
		fi
	done
	conclude
}

names_of_events() {
	tr -d ' 0-9' <out
}

slow_test_the_public_functions_survive_each_fault() {
	sightline trace --board quad -- "$GUESTS/branches" 2>err
	FAULTY=("$BUILD/faulty-print-ranges")
	read_sweep perf.data
	conclude
}

slow_test_the_public_counting_functions_survive_each_fault() {
	need_perf_events
	FAULTY=("$BUILD/faulty-count-region")
	sweep true names_of_events true page-faults,task-clock
	conclude
}

# _exit is for the children that we fork. The one global is a lock around those of OpenCSD and libpfm.
test_no_part_of_the_library_exits_aborts_prints_or_has_a_writable_global() {
	nm -A --undefined-only "$BUILD/libsightline-static.a" >imports
	assert_has imports ' malloc$'
	! grep -q ' __asan_' imports || skip "a sanitizer adds data of its own"
	assert_lacks imports ' (__)?(exit|quick_exit|abort|assert_fail|v?(err|warn)x?|error|v?printf|puts|putchar|perror|stdout|stderr)(_chk)?$'
	objdump -t "$BUILD/libsightline-static.a" | grep -Ev '\.data\.rel\.ro|dynlib_mutex$' >symbols
	assert_has symbols ' O \.rodata'
	assert_lacks symbols ' O \.(data|bss)| \.t(data|bss)|\*COM\*'
}
