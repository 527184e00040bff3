# shellcheck shell=bash
# Debian's own arm64 programs, judged by a second plugin's count, by OpenCSD and by perf.

# trace_workload NAME: also leaves the independent count in the file counted. Only sqlite3
# is timed, which is enough to show that the model leaves the path alone.
trace_workload() {
	local root
	need_shared
	root=$(outside workloads)
	# shellcheck disable=SC2016 # The script is for another shell.
	printf '#!/bin/sh\nexec "%s" -plugin "%s,out=%s" "$@"\n' \
		"$(board_qemu)" "$TOOLS/count-plugin.so" "$PWD/counted" >qemu
	chmod +x qemu
	local -x SIGHTLINE_QEMU=$PWD/qemu
	case $1 in
	sqlite3) traced --sysroot "$root" -- "$root/usr/bin/sqlite3" :memory: <"$SHARED/workloads/orders.sql" ;;
	lua) traced --timing off --sysroot "$root" -- "$root/usr/bin/lua5.4" "$SHARED/workloads/interpreter.lua" 1 ;;
	gzip) traced --timing off --sysroot "$root" -- "$root/bin/gzip" -c "$root/bin/gzip" ;;
	esac
}

agrees_with_qemu_and_opencsd() {
	trace_workload "$1"
	assert_json report.json ".instructions == $(cat counted) and .instructions > 5000000"
	assert_nothing_lost
	sightline dump --ranges | grep -v '^#' | cmp - <("$TOOLS/opencsd-judge" perf.data | grep -v '^#')
}

test_sqlite3_decodes_to_what_qemu_ran_and_opencsd_finds() {
	agrees_with_qemu_and_opencsd sqlite3
	assert_has out '^customer-'
	assert_json report.json '.functions[0].name == "sqlite3VdbeExec"'
}

# It takes megabytes of trace before passages are learnt. A selection of time makes it use ranges.
slow_test_passages_count_each_function_as_the_ordered_path_does() {
	local root threads
	need_shared
	root=$(outside workloads)
	traced --timing off --sysroot "$root" -- "$root/usr/bin/lua5.4" "$SHARED/workloads/interpreter.lua" 6
	sightline report --json --time 0,1000 | jq '.functions, .taken_branches' >ordered
	for threads in 1 2; do
		sightline report --json -j $threads | jq '.functions, .taken_branches' | cmp ordered -
	done
}

test_lua_decodes_to_what_qemu_ran_and_opencsd_finds() {
	agrees_with_qemu_and_opencsd lua
}

test_gzip_decodes_to_what_qemu_ran_and_opencsd_finds() {
	agrees_with_qemu_and_opencsd gzip
	gzip -dc <out | cmp - "$(outside workloads)/bin/gzip"
}

slow_test_qemu_10_agrees_on_sqlite3() {
	use_qemu_version 10.2
	agrees_with_qemu_and_opencsd sqlite3
}

test_a_shell_pipeline_is_traced_in_every_program() {
	local root
	root=$(outside workloads)
	traced --sysroot "$root" -- dash -c 'seq 2000 | sort -r | gzip | gzip -d | wc -l'
	assert_equal "$(cat out)" 2000
	assert_json report.json '["dash", "seq", "sort", "gzip", "wc"] - [.functions[].image | split("/") | last] == []'
	assert_nothing_lost
}

test_python_threads_are_traced_on_several_cpus() {
	local root
	root=$(outside workloads)
	traced --sysroot "$root" -- "$root/usr/bin/python3" -S -c '
import threading
sums = []
threads = [threading.Thread(target=lambda: sums.append(sum(i * i for i in range(20000)))) for _ in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(sum(sums))'
	assert_equal "$(cat out)" 10665866680000
	assert_json report.json '(.streams | length) > 1 and any(.functions[]; .name == "_PyEval_EvalFrameDefault")'
	assert_nothing_lost
}
