# shellcheck shell=bash
# Whose trace is whose, and which code it ran through.

# Processes 1 and 2 have different code at one address.
two_processes() {
	printf '%s\n' "$(map_loop three) pid=1" "$(map_loop five) pid=2" "$@"
}

assert_threads() {
	assert_equal "$(jq -r '[.threads[] | "\(.tid)=\(.instructions)"] | sort | join(" ")' report.json)" "$1"
}

test_branches_are_not_charged_to_the_next_process() {
	two_processes tracer 'trace sync tid:1 go:0x1000 EE tid:2 go:0x1000 EEE tid:1 go:0x1000 E' | forged
	assert_counts 'five=15 three=9'
	assert_threads '1=9 2=15'
}

test_the_thread_may_travel_as_the_vmid() {
	two_processes 'tracer config=0x8080' 'trace sync vmid:1 go:0x1000 EEE vmid:2 go:0x1000 EEE' | forged
	assert_threads '1=9 2=15'
}

test_with_no_id_in_the_trace_switch_records_name_the_thread() {
	two_processes 'tracer config=0x800' clock 'switch pid=1 time=100' 'switch pid=2 time=200' \
		'trace time=300 sync el:0 go:0x1000 ts:150 EEE ts:250 go:0x1000 EEE' | forged
	assert_threads '1=9 2=15'
	two_processes 'tracer config=0' 'switch pid=1' 'switch out' 'trace sync el:0 go:0x1000 EEE' \
		'switch pid=2' 'trace sync el:0 go:0x1000 EEE' | forged
	assert_threads '1=9 2=15'
}

test_with_no_id_and_no_timestamps_a_shared_cpu_is_not_guessed_at() {
	two_processes 'tracer config=0' 'switch pid=1' 'switch pid=2' 'trace sync el:0 go:0x1000 EEE' | forge
	assert_refuses 1 'does not say what was mapped' sightline report
	two_processes 'tracer config=0' 'switch pid=1' 'trace sync' 'switch pid=2' 'trace sync el:0 go:0x1000 EEE' | forge
	assert_refuses 1 'does not say what was mapped' sightline report
	printf '%s\n' 'tracer config=0' "$(map_loop three)" switch 'switch tid=2' 'trace sync el:0 go:0x1000 EEE' | forged
	assert_threads null=9
}

test_a_per_thread_buffer_names_its_thread() {
	two_processes 'tracer config=0' 'trace pid=2 sync el:0 go:0x1000 EEE' | forged per-thread timeless
	assert_threads 2=15
}

test_a_fragment_sees_the_mappings_of_its_own_time() {
	local dialect
	for dialect in '' timeless; do
		forged $dialect <<-END
			tracer
			$(map_loop three)
			trace time=10 sync tid:1 go:0x1000 EE
			$(map_loop five) time=10
			trace sync tid:1 go:0x1000 EE
		END
		assert_counts 'five=10 three=6'
	done
}

test_timestamps_pick_the_mappings_inside_a_fragment() {
	forged <<-END
		tracer config=0x840
		clock mult=5 shift=1 zero=1000
		$(map_loop three) time=1000
		$(map_loop five) time=1500
		trace time=2000 sync tid:1 ts:100 go:0x1000 EE ts:199 E ts:200 go:0x1000 EE
	END
	assert_counts 'five=10 three=9'
}

test_timestamps_from_another_clock_are_not_used() {
	printf '%s\n' 'tracer config=0x840 ts_source=3' clock "$(map_loop three)" "$(map_loop five) time=500" \
		'trace sync tid:1 ts:100 go:0x1000 EE' | forged
	assert_counts five=10
}

# after_exec PACKET...: a report on that trace, whose fragment ends after an exec.
after_exec() {
	forge <<-END
		tracer
		comm first
		$(map_loop three)
		comm second exec
		$(map_loop five)
		trace sync tid:1 $*
	END
	sightline report >out
}

test_corrupt_gaps_near_an_exec_that_no_clock_places_are_explained() {
	after_exec go:0x1000 E x:05 sync tid:1 go:0x1000 E
	assert_has out "no clock places an exec"
	after_exec go:0x1000 E
	assert_lacks out "no clock places an exec"
}

test_a_child_keeps_what_its_parent_had_mapped_until_it_execs() {
	forged <<-END
		tracer
		comm parent
		$(map_loop three)
		fork pid=2 parent=1
		$(map_loop five) pid=1
		trace sync tid:2 go:0x1000 EE
		comm child exec pid=2
		$(map_loop _ZN5outer5innerEi)
		trace sync tid:2 go:0x1000 E tid:1 go:0x1000 E
	END
	assert_counts 'five=5 outer::inner=1 private=2 three=6'
	assert_json report.json '[.threads[].name] == ["child", "parent"]'
}

test_a_thread_id_that_is_used_again_is_another_thread() {
	two_processes tracer 'fork pid=1 tid=9 parent=1' 'trace sync tid:9 go:0x1000 E' \
		'fork pid=2 tid=9 parent=2' 'trace sync tid:9 go:0x1000 E' | forged
	assert_json report.json '[.threads[] | [.pid, .tid, .instructions]] == [[2, 9, 5], [1, 9, 3]]'
}

NOP=1f2003d5

test_code_with_no_file_comes_in_pokes_that_extend_or_replace_it() {
	forged <<-END
		tracer
		mmap //anon at=0x1000
		poke $NOP at=0x1000
		poke ffffff17 at=0x1004
		trace sync tid:1 go:0x1000 EEE
		poke ${NOP}feffff17 at=0x1004
		trace sync tid:1 go:0x1000 EEE
	END
	assert_json report.json '.instructions == 15 and .images[0].name == "[anonymous]"'
	assert_nothing_lost
}

test_patched_text_keeps_its_function() {
	printf '%s\n' tracer "$(map_loop five)" 'trace sync tid:1 go:0x1000 E' 'poke ffffff17 at=0x1004' \
		'trace sync tid:1 go:0x1000 EE' | forged
	assert_counts five=9
}

test_the_cpu_is_known_from_the_trace_id_and_not_from_the_buffer() {
	printf '%s\n' 'tracer cpu=0' 'tracer cpu=1' "$(map_loop three)" 'trace cpu=0 id=0x12 sync tid:1 go:0x1000 E' | forged
	assert_json report.json '[.streams[] | [.cpu, .trace_id, .instructions]] == [[1, 18, 3]]'
}

test_trace_ids_repeat_across_sinks_and_one_that_is_not_reported_spoils_no_other() {
	local cpu
	{
		map_loop three
		for cpu in {0..143}; do
			echo "tracer cpu=$cpu id=$((0x10 + cpu % 48 * 2))"
			((cpu == 100)) || echo "hw-id id=$((1 + cpu % 16)) sink=$((0x1000 + cpu / 16))"
			echo "trace id=$((1 + cpu % 16)) sync tid:1 go:0x1000 E"
		done
	} | forged header=2
	assert_json report.json '.instructions == 143 * 3 and .bytes.unclaimed > 0'
	assert_json report.json '[.streams[] | select(.instructions == 3) | .cpu] == [range(144)] - [100]'
	assert_exits 3 sightline report --strict
}

test_each_cpu_has_its_own_registers_and_damage_on_one_is_one_line() {
	{
		printf '%s\n' 'tracer cpu=0' 'tracer cpu=1 config=0x80 idr2=0x488' "$(map_loop three)"
		for _ in {1..200}; do
			echo 'trace cpu=0 sync tid:1 go:0x1000 E x:08 EEE'
			echo 'trace cpu=1 sync x:817001 go:0x1000 EE'
		done
	} | forged
	assert_json report.json '[.streams[] | [.instructions, .gaps.corrupt]] == [[600, 200], [1200, 0]]'
	assert_refuses 0 'incomplete .*200 corrupt' sightline dump --ranges
}

test_selecting_by_process_thread_cpu_and_time() {
	two_processes 'tracer cpu=0 config=0x840' 'tracer cpu=1 config=0x840' clock 'fork pid=1 tid=3 parent=1' \
		'trace cpu=0 time=500 sync tid:1 ts:100 go:0x1000 E ts:200 EE tid:2 go:0x1000 E' \
		'trace cpu=1 sync tid:3 ts:300 go:0x1000 EEEE' 'sample 0x1000 pid=2' | forge
	selected() {
		sightline report --json "$@" | jq -r '"\(.instructions) \(.samples)"'
	}
	assert_equal "$(selected)" '26 1'
	assert_equal "$(selected --pid 1)" '21 0'
	assert_equal "$(selected --tid 2,3)" '17 1'
	assert_equal "$(selected --cpu 0)" '14 0'
	assert_equal "$(selected --time 150ns,250ns)" '11 0'
	assert_equal "$(selected --time 0.000000250,)" '12 1'
	assert_equal "$(sightline dump --ranges --pid 2 | grep -v '^#')" '10 1000 1014 5'
	assert_refuses 1 'nothing in perf.data fits' sightline report --pid 99
	assert_refuses 2 'ends before it begins' sightline report --time 2s,1s
	echo 'sample 0x1000' | forge timeless
	assert_refuses 2 'records no times' sightline report --time 1s,
}

test_each_way_of_yielding_nothing_has_its_own_reason_and_leaves_no_file() {
	yields_nothing() {
		printf '%s\n' "${@:2}" | forge
		assert_refuses 1 "$1" sightline report
		assert_refuses 1 "$1" sightline dump --ranges
		assert_refuses 1 "$1" sightline export --format bundle -o bundle.tar
		assert_equal "$(echo bundle.tar*)" 'bundle.tar*'
	}
	yields_nothing 'no trace and no samples' 'comm idle'
	yields_nothing 'holds no trace data' tracer
	yields_nothing 'only padding' tracer 'trace id=0 x:00000000'
	yields_nothing 'no sync packet' tracer 'trace EEEE'
	yields_nothing 'has the ID 0x21, which none' tracer 'trace id=0x21 sync el:0 go:0x1000 E'
	yields_nothing 'cannot find /no/such/file; .*--sysroot' tracer 'mmap /no/such/file at=0x1000' \
		'trace sync el:0 go:0x1000 E'
	yields_nothing 'holds Intel PT' 'foreign 1' 'trace raw x:0102'
}
