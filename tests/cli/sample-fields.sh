# shellcheck shell=bash
# What samples carry beside their place, as perf reads it. Each line is: time, ip, field, value.

# fields_by_perf CAPTURE PERF...
fields_by_perf() {
	"${@:2}" report -f -D -i "$1" 2>/dev/null | awk '
		function hex(text) { sub(/^(0x)?0*/, "", text); return text == "" ? 0 : text }
		function show(name, value) { print key, name, value }
		/PERF_RECORD_/ { key = "" }
		/PERF_RECORD_SAMPLE/ {
			for (i = 1; $i !~ /^PERF_RECORD_SAMPLE/; i++) ;
			key = $(i - 3) " " hex($(i + 3))
			if (hex($NF) != "0") show("address", hex($NF))
		}
		key == "" { next }
		/^\.\.\. weight:/ { gsub(/0x/, ""); split($3, part, ","); show("latency", part[1] " " hex(part[2]) " " hex(part[3])) }
		/^ \. data_src:/ { show("data_source", hex($3)) }
		/^ \.\. phys_addr:/ { show("physical_address", hex($3)) }
		/^\.\.\.\.\. +[0-9]+: .* -> .* cycles/ {
			flags = substr($0, index($0, "cycles") + 7, 2)
			show("branch", ($2 + 0) " " hex($3) " " hex($5) " " (flags ~ /M/ ? "M" : flags ~ /P/ ? "P" : "-") " " $6)
		}' | sort
}

fields_by_sightline() {
	sightline dump --records "$1" 2>/dev/null | awk '
		function hex(text) { sub(/^0x/, "", text); return text }
		function show(name, value) { print field["time"] + 0 == 0 ? 0 : field["time"], hex(field["ip"]), name, value }
		$2 != "SAMPLE" { next }
		{
			split("", field)
			sub(/\]$/, "")
			for (i = 3; i <= NF; i++) { split($i, pair, "="); field[pair[1]] = pair[2] }
			if ("address" in field && field["address"] != "0") show("address", hex(field["address"]))
			if ("physical_address" in field) show("physical_address", hex(field["physical_address"]))
			if ("data_source" in field) show("data_source", hex(field["data_source"]))
			if ("latency" in field) { split(field["latency"], part, ","); show("latency", sprintf("%s %x %x", part[1], part[2], part[3])) }
			count = split(field["branches"], branches, ",")
			for (i = 1; i <= count; i++) {
				split(branches[i], part, "/")
				show("branch", (i - 1) " " hex(part[1]) " " hex(part[2]) " " part[3] " " part[4])
			}
		}' | sort
}

# assert_fields_agree CAPTURE 'FIELD...' [PERF...]: all fields agree, and each FIELD is among them.
assert_fields_agree() {
	local capture=$1 wanted=$2 field
	shift 2
	fields_by_perf "$capture" "${@:-perf}" >theirs
	fields_by_sightline "$capture" >ours
	diff theirs ours | head -n 10
	for field in $wanted; do
		grep -q " $field " ours
	done
}

test_branch_stacks_are_those_that_perf_reads() {
	need_shared
	for name in autofdo/perf-kernel.data simpleperf/perf_b.data \
		quipper/perf.data.{branch-4.14,branch_stack_hw_index,branch_stack_spec} \
		quipper/perf.data.{callgraph_and_branch-3.4,raw_callgraph_branch-3.4}; do
		assert_fields_agree "$SHARED/captures/perf/$name" branch
	done
}

test_addresses_latencies_and_data_sources_are_those_that_perf_reads() {
	need_shared
	assert_fields_agree "$SHARED/captures/perf/quipper/perf.data.weight_struct" 'address latency data_source'
}

slow_test_a_data_source_behind_a_copy_of_the_stack_is_that_which_perf_reads() {
	local current
	need_shared
	current=$("$SOURCE/scripts/outside" current)
	assert_fields_agree "$SHARED/captures/perf/linux-perf-data/fibo.compressed2.pipe.data" data_source "$current/run" perf
}

# The physical address comes after nearly every field whose size varies.
test_every_field_that_this_kernel_gives_is_stepped_over() {
	need_perf_events
	perf record -q -o perf.data -e '{page-faults,minor-faults}:u' -c 1 --data --phys-data --weight --transaction \
		--raw-samples --intr-regs --call-graph dwarf,512 --all-cgroups --data-page-size --code-page-size \
		--no-buildid -- true || skip "perf may not ask for physical addresses here"
	assert_fields_agree perf.data 'address physical_address latency data_source'
}

test_another_machines_libc_is_not_named_from_ours() {
	local capture=$SHARED/captures/perf/quipper/perf.data.piped.header_features_aligned-6.12
	need_shared
	[ "$(uname -m)" = x86_64 ] || skip "the capture's paths are those of x86-64"
	sightline report --json "$capture" >report.json
	assert_json report.json '[.events[0].functions[].name] | unique == ["[unknown]"]'
	sightline report --json --sysroot / "$capture" >report.json
	assert_json report.json 'any(.events[0].functions[]; .name != "[unknown]")'
}
