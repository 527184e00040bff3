# shellcheck shell=bash
# Every container and dialect of perf.data, and files that are cut or damaged.

# Four rounds of three and two of five, in two fragments, and three samples of two events.
mixed_script() {
	cat <<-END
		event first
		event second
		tracer
		build-id $GUESTS/loops $(build_id_of "$GUESTS/loops")
		comm loops pid=7
		$(map_loop three)
		trace sync tid:7 go:0x1000 EEEE $*
		sample 0x1000 0x1010 period=10
		sample 0x100c event=1
		sample 0x100c event=1
		trace sync tid:7 go:0x100c EE $*
	END
}

assert_mixed() {
	assert_counts 'five=10 three=12'
	assert_json report.json '[.events[].samples] == [1, 2] and .samples == 3 and .events[0].count == 10'
	assert_json report.json '.threads | map(.events |= map(.self)) ==
		[{pid: 7, tid: 7, name: "loops", instructions: 22, samples: 3, events: [10, 2]}]'
}

test_every_dialect_reads_alike() {
	local dialect
	for dialect in '' pipe big-endian 'big-endian pipe' zstd=81 zstd=83 'zstd=83 pipe' 'zstd=81 simpleperf' \
		attr=64 attr=72 attr=136 attr=256 header=0 header=2 per-thread timeless 'per-thread timeless'; do
		# shellcheck disable=SC2086 # A dialect is several words.
		mixed_script | forged $dialect
		assert_mixed
		assert_nothing_lost
		assert_json report.json '[.events[].name] == ["first", "second"]'
	done
}

# So that the dialects above are perf's, and not a misreading that we share with the forger.
test_perf_reads_the_forged_dialects_too() {
	local dialect
	for dialect in '' big-endian zstd=81 attr=72 pipe; do
		# In a pipe, perf 7 refuses the unaligned build-id records that older ones write.
		# shellcheck disable=SC2086
		mixed_script | grep -v -e '^trace' -e '^build-id' | forge $dialect
		assert_equal "$(perf script -G -F comm,ip,period -i - <perf.data 2>/dev/null ||
			perf script -G -F comm,ip,period)" "$(printf '%16s %10d  %16x\n' loops 10 0x1000 loops 1 0x100c loops 1 0x100c)"
	done
}

test_raw_trace_reads_as_framed_trace_does() {
	mixed_script raw | forged
	assert_mixed
}

test_a_fragment_may_span_several_auxtrace_records() {
	mixed_script chunk=16 | forged
	assert_mixed
	mixed_script raw chunk=5 | forged
	assert_mixed
	assert_nothing_lost
}

test_fragments_keep_the_order_of_their_ring_when_clocks_disagree() {
	printf '%s\n' tracer "$(map_loop three)" 'trace time=90 sync el:0 go:0x1000 E' \
		'trace time=80 sync el:0 go:0x100c E' | forge per-thread
	assert_equal "$(sightline dump --strict --ranges | grep -v '^#' | xargs)" '10 1000 100c 3 10 100c 1020 5'
}

test_optional_features_may_all_be_absent() {
	mixed_script | forged featureless
	assert_mixed
	assert_json report.json '[.events[].name] == ["cpu-clock", "task-clock"]'
}

test_a_capture_can_come_from_standard_input_or_a_pipe() {
	mixed_script | "$TOOLS/forge-capture" pipe | sightline report --json - >report.json
	assert_mixed
	sightline report --json <(mixed_script | "$TOOLS/forge-capture") >report.json
	assert_mixed
}

test_a_whole_file_may_be_packed() {
	local packer
	mixed_script | forge
	for packer in gzip zstd xz; do
		"$packer" -c <perf.data >packed
		sightline report --json packed >report.json
		assert_mixed
	done
}

test_a_directory_has_further_records_in_numbered_files() {
	mkdir folder
	mixed_script | grep -v '^sample' | "$TOOLS/forge-capture" >folder/data
	echo 'sample 0x1000 0x1010 period=10 pid=7 time=50' | "$TOOLS/forge-capture" records-only >folder/data.0
	printf 'sample 0x100c event=1 pid=7 time=%d\n' 60 70 | "$TOOLS/forge-capture" records-only zstd=81 >folder/data.1
	sightline report --json folder >report.json
	assert_mixed
}

test_an_aux_snapshot_counts_back_from_its_end_and_overwriting_is_no_loss() {
	forged <<-END
		tracer
		$(map_loop three)
		trace flags=2 dropped=32 sync el:0 go:0x1000 EE sync el:0 go:0x100c EEE
		trace flags=2 dropped=64 sync el:0 go:0x1000 EE
	END
	assert_counts 'five=15'
	assert_nothing_lost
}

test_each_kind_of_aux_loss_is_a_gap() {
	local loss
	for loss in flags=1 flags=4 flags=8 dropped=32; do
		forged <<-END
			tracer
			$(map_loop three)
			trace sync el:0 go:0x1000 EE
			trace sync el:0 $loss
		END
		assert_counts three=6
		assert_json report.json '.gaps == {overflow: 0, lost: 1, no_image: 0, corrupt: 0}'
		assert_exits 3 sightline report --strict
		assert_has out 'to lose less'
	done
	assert_json report.json '.bytes.missing == 32'
}

test_bytes_that_no_aux_record_covers_count_only_if_records_were_lost() {
	script() {
		printf '%s\n' tracer "$(map_loop three)" 'trace sync el:0 go:0x1000 E' \
			'trace unannounced sync el:0 go:0x100c E' "$@"
	}
	script | forged
	assert_counts three=3
	script 'lost 1' | forged
	assert_counts 'five=5 three=3'
	assert_json report.json '.lost_records == 1 and .gaps.lost == 1'
}

test_other_kinds_of_aux_data_are_named_and_the_samples_read() {
	printf '%s\n' 'foreign 1' 'trace raw x:0102030405060708' 'sample 0x1000' | forged
	assert_json report.json '.foreign_trace == "Intel PT" and .bytes.foreign == 8 and .samples == 1'
}

test_a_recording_that_was_never_finished_gives_all_that_it_holds() {
	mixed_script | forged unfinished
	assert_mixed
	assert_json report.json '.cut_short and .gaps.lost == 1'
	assert_exits 3 sightline report --strict
	assert_has out 'never finished'
}

test_a_cut_file_gives_more_the_later_it_is_cut() {
	local size most=0 status got
	mixed_script | forge
	for size in $(seq 1 23 "$(stat -c %s perf.data)"); do
		status=0
		head -c "$size" perf.data >cut.data
		sightline report --strict cut.data >out 2>err || status=$?
		[[ $status = [13] ]] || fail "exit $status when cut at $size: $(cat err)"
		got=$(awk '$1 == "Ran" { print $2 }' out)
		((${got:-0} >= most)) || fail "less when cut at $size"
		most=${got:-0}
	done
	assert_equal "$most" 22
}

test_reading_goes_on_after_a_damaged_record() {
	local offset
	mixed_script | forge
	offset=$(sightline dump | awk '/SAMPLE event=first/ { print $1 }')
	head -c 8 /dev/zero | dd of=perf.data bs=1 seek=$((0x$offset)) conv=notrunc status=none
	sightline report --json >report.json
	assert_counts 'five=10 three=12'
	assert_json report.json '.samples == 2 and .bytes.damaged == 88 and .gaps.corrupt == 1'
}

test_what_is_no_capture_gets_one_line() {
	assert_refuses 1 'there is no capture perf.data; .*sightline trace' sightline report
	: >perf.data
	assert_refuses 1 'perf.data is empty' sightline report
	assert_refuses 1 'is not a capture; .*--raw' sightline report "$GUESTS/loops"
	assert_refuses 1 'is not a capture' sightline dump .
	assert_refuses 1 'not a regular file' sightline report /dev/zero
	echo PERFFILE-and-so-on >perf.data
	assert_refuses 1 'older than 3.4' sightline report
	mixed_script | forge header=3
	assert_refuses 1 'version 3 CoreSight header' sightline report
}

test_data_that_unpacks_without_end_is_refused() {
	{
		printf '\x28\xb5\x2f\xfd\x00\x38'
		# Blocks that each repeat one byte 128 Ki times.
		printf '\x02\x00\x10x%.0s' {1..700}
	} >perf.data
	assert_refuses 1 'unpacks to more than [0-9]+ bytes' sightline report
}

test_real_captures_of_other_tools_give_what_those_tools_found() {
	need_shared
	local capture samples
	while IFS=$'\t' read -r capture samples _; do
		sightline report --json "$SHARED/captures/$capture" >report.json 2>err
		assert_json report.json ".samples == $samples and (.cut_short | not) and .bytes.damaged == 0"
	done < <(tail -n +2 "$SHARED/captures/samples.tsv")
}

slow_test_check_captures_passes() {
	need_shared
	command -v python3 >/dev/null || skip "it needs python3"
	"$SHARED/tools/check-captures" "$BUILD/sightline" >out
	assert_has out '^[0-9]+ passed, 0 failed'
}

test_simpleperf_trace_without_its_binaries_names_them() {
	need_shared
	local folder=$SHARED/captures/perf-cs-etm capture
	for capture in "$folder"/simpleperf-*{loop,unformatted}/*.data; do
		assert_refuses 1 'cannot find /data/local/tmp/etm_test_loop' sightline report --json "$capture"
		assert_json out '.gaps.no_image > 0 and .gaps.corrupt == 0 and .bytes.decoded > 0'
		assert_exits 0 sightline dump --packets "$capture"
	done
	assert_refuses 1 'the recorder kept none' sightline report "$folder"/simpleperf-missing-aux/*.data
}

test_simpleperf_carries_its_own_symbols() {
	need_shared
	sightline report --json "$SHARED/captures/perf/simpleperf/perf_display_bitmaps.data" >report.json
	assert_json report.json '.functions[0] | .name == "art::mirror::Class::FindClassMethod" and .samples == 12'
	sightline report --json "$SHARED/captures/perf/simpleperf/perf_with_add_counter.data" >report.json
	assert_json report.json '.events[0].name == "cpu-cycles" and any(.functions[]; .name != "[unknown]")'
}
