# shellcheck shell=bash
# The rules that drivers are held to, injected faults, and the warnings of a guest's kernel.

VM_ROOT=$SIGHTLINE_CACHE/vm-root

make_board() {
	dtc -q -o board.dtb "$SOURCE/tests/vm/three-sinks.dts"
}

# boot [OPTION...] -- COMMAND...
boot() {
	make_board
	timeout 800 sightline vm --board board.dtb --hang-after 300s "$@" </dev/null
}

# trace_with FAULT SINK
trace_with() {
	timeout -s KILL 100 sightline trace --board board.dtb --fault "$1" --sink "$2" -- \
		"$GUESTS/disturbed" 10000
}

test_our_drivers_name_a_device_that_gives_no_trace() {
	local sink device
	make_board
	for sink in etb0 tmc_etf0 tmc_etr0; do
		assert_exits 125 trace_with stuck-flush $sink
		assert_has err "lost: $sink did not finish a flush"
		assert_exits 125 trace_with stuck-ready:$sink $sink
		assert_has err "lost: $sink did not become ready"
		assert_has err "all of the trace was lost"
	done
	for device in etm0 funnel0 tmc_etf0 replicator1 tmc_etr0; do
		assert_exits 125 trace_with foreign-claim:$device tmc_etr0
		assert_has err "lost: $device is claimed by an external debugger"
	done
}

test_a_memory_error_or_an_overflow_leaves_a_gap() {
	make_board
	assert_exits 0 trace_with memory-error tmc_etr0
	assert_has err "lost: tmc_etr0 could not write to memory"
	sightline report --json >report.json 2>err
	assert_json report.json '.instructions > 0 and .gaps.lost == 1 and .gaps.corrupt == 0'
	assert_exits 0 trace_with overflow tmc_etr0
	sightline report --json >report.json 2>err
	assert_json report.json '.instructions > 0 and .gaps.overflow > 0 and .gaps.corrupt == 0'
}

test_a_fault_off_the_path_costs_nothing() {
	make_board
	assert_exits 0 trace_with stuck-flush:etb0,foreign-claim:tmc_etr1 tmc_etr0
	sightline report --json >report.json 2>err
	assert_equal "$(counts_of spin hop touch)" "20001 3002 501"
}

test_unknown_faults_and_rules_are_refused() {
	make_board
	assert_refuses 125 "no fault 'stuck'; use stuck-flush" trace_with stuck etb0
	assert_refuses 125 "no ETR called etb0" trace_with memory-error:etb0 etb0
	assert_refuses 125 "does not know 'all'; use any of warnings, write-while-locked" \
		sightline vm --allow warnings,all -- true
}

# plant MODULE NAME SUBSTITUTION: patches a stock module's bytes into NAME.ko, which is unsigned.
plant() {
	xz -dc "$VM_ROOT"/usr/lib/modules/*/kernel/drivers/hwtracing/coresight/coresight-"$1".ko.xz >stock.ko
	perl -0777 -pe 'my $size = unpack "N", substr $_, -32, 4; substr($_, -40 - $size) = "";'"$3"' or die' \
		stock.ko >"$2.ko"
}

# offset_of MODULE FUNCTION: in the file.
offset_of() {
	xz -dc "$VM_ROOT"/usr/lib/modules/*/kernel/drivers/hwtracing/coresight/coresight-"$1".ko.xz >stock.ko
	aarch64-linux-gnu-objdump -dF stock.ko | sed -n "s/.*<$2> (File Offset: \(0x[0-9a-f]*\)):/\1/p"
}

# broke RULE ACCESS FUNCTION
broke() {
	assert_has err "broke the rule $1: it $2 .*, on CPU 1 in [_a-z]*$3[._a-z0-9]*\+0x[0-9a-f]+$"
}

# shellcheck disable=SC2016 # Perl expands these.
slow_test_planted_bugs_fail_with_their_rule_and_function() {
	[ -d "$VM_ROOT" ] || boot -- true
	# MOV Wn, #0xce55 is half of the key.
	plant tmc wrong-key 's/([\xa0-\xbf])\xca\x99\x52/$1\xcb\x99\x52/g'
	# PACIASP becomes RET.
	plant tmc no-flush "pos = $(offset_of tmc tmc_flush_and_stop);"'s/\G.{0,16}?\K\x3f\x23\x03\xd5/\xc0\x03\x5f\xd6/s'
	# MOV Wn, #0x2001 is the value for FFCR, and gets bit 15.
	# And the branch to the first WARN() of etb_disable() is always taken.
	plant etb10 stray-bit "\$at = $(offset_of etb10 etb_disable);"'@code = unpack "V100", substr $_, $at;
		($warn) = grep { $code[$_] == 0xd4210000 } 0 .. 99;
		($branch) = grep { ($code[$_] >> 5 & 0x7ffff) == $warn - $_ } 0 .. $warn - 1 or die;
		substr($_, $at + 4 * $branch, 4) = pack "V", 0x14000000 | $warn - $branch;
		s/([\x20-\x3f])\x00\x84\x52/$1\x00\x94\x52/g'
	cp "$SOURCE/tests/vm/planted.sh" .
	assert_exits 125 boot --bus-log bus.log --allow reserved-bit -- taskset 2 sh planted.sh
	assert_equal "$(cat out)" "done"
	broke write-while-locked "wrote 0x1 to CTL of tmc_etr0" tmc_
	broke read-before-ready "read RRD of tmc_etf0" tmc_
	broke reserved-bit "wrote 0xa001 to FFCR of etb0" etb_enable
	assert_has err "kernel: .*WARNING: .*etb_disable"
	assert_has err "give --allow warnings,write-while-locked"
	assert_lacks err "give --allow .*reserved-bit"
	assert_has bus.log '^etb0 write 0x304 FFCR 0xa001 cpu1 [0-9]+\.[0-9]{9} reserved-bit _*etb_enable'
	assert_has bus.log '^etm0 read 0x1e0 TRCIDR0 0x[0-9a-f]+ cpu0 [0-9.]+ - etm4_'
	assert_lacks bus.log ' 0xffff[0-9a-f/]+$'
}

slow_test_stock_drivers_keep_the_rules_with_every_sink() {
	cp "$SOURCE/tests/vm/stock-drivers.sh" .
	# The taint stands for a WARN that a silenced console has hidden.
	assert_exits 3 boot --allow warnings -- \
		sh -c 'sh stock-drivers.sh && echo 512 >/proc/sys/kernel/tainted && exit 3'
	assert_has err "tainted by a WARN"
	assert_equal "$(xargs <out)" "etb0 tmc_etf0 tmc_etr0 tmc_etr1"
	assert_lacks err "broke the rule|kernel:"
}
