# shellcheck shell=bash
# sightline vm, with the devices that have system registers. Each boot serves several checks.

# run_in BOARD SCRIPT [ARGUMENT]
run_in() {
	cp "$SOURCE"/tests/vm/*.sh "$GUESTS"/{disturbed,known_counts,l2_counts,memory_walk,scenes} .
	timeout 800 sightline vm --board "$1" --hang-after 300s --bus-log bus.log -- sh "${@:2}" </dev/null
}

report() {
	sightline report --json --sysroot "$SIGHTLINE_CACHE/vm-root" "$1.data" >report.json 2>err
	assert_json report.json '.gaps.overflow + .gaps.corrupt == 0'
}

# perf_script NAME OPTION...
perf_script() {
	"$(outside current)/run" perf script -f -i "$1.data" "${@:2}" 2>perf.err
}

# tally WORD...: how many lines of the input end in each.
tally() {
	awk -v names="$*" '{ n[$NF]++ }
		END { for (i = 1; i <= split(names, name); i++) print n[name[i]] + 0 }' | xargs
}

# interrupts_of NAME: how many the guest took, on all its four CPUs.
interrupts_of() {
	awk -v name="$1" '$NF == name { n += $2 + $3 + $4 + $5 } END { print n + 0 }' interrupts
}

# use_qemu SUITE [PROGRAM]
use_qemu() {
	mkdir -p bin
	printf '#!/bin/sh\nexec "%s/run" "%s" "$@"\n' "$(outside "qemu-system-$1")" \
		"${2:-qemu-system-aarch64}" >bin/qemu-system-aarch64
	chmod +x bin/qemu-system-aarch64
	PATH=$PWD/bin:$PATH
}

test_a_board_that_linux_could_not_probe_is_refused() {
	quad_with '/ { l2-pmu-1 { interrupts = <0 3 4>; }; };'
	assert_refuses 125 "L2 PMU of board.dtb has an interrupt that QEMU uses" \
		sightline vm --board board.dtb -- true
	quad_with '/ { tpiu@20023000 { compatible = "arm,coresight-etb10", "arm,primecell"; }; };'
	assert_refuses 125 "L2 PMU of board.dtb only by ACPI, and etb0 only by a device tree" \
		sightline vm --board board.dtb -- true
}

slow_test_a_qemu_whose_internals_are_not_known_is_named() {
	local qemu
	qemu=$(outside qemu-system-trixie)
	LC_ALL=C sed -E 's/(emulator version )10\.0/\110.9/' "$qemu/usr/bin/qemu-system-aarch64" >renamed
	use_qemu trixie "$PWD/renamed"
	assert_exits 125 sightline vm --board armv9 -- true </dev/null
	assert_has err "QEMU 10.9.* is not one whose internals are known.*7.2, 10.0 or 11.1"
}

check_trbe_is_exact_across_its_interrupts() {
	(($(interrupts_of arm_trbe) > 0)) || fail "no buffer filled: $(<interrupts)"
	report filled
	assert_equal "$(counts_of before churn inside after)" "2001 270004 2001 2001"
	assert_equal "$(perf_script filled --itrace=i1i -F ip,sym | tally before churn inside after)" \
		"2001 270004 2001 2001"
}

check_spe_decodes_alike_in_perf_and_here() {
	local samples
	(($(interrupts_of arm_spe_pmu) > 0)) || fail "no buffer filled: $(<interrupts)"
	report spe
	samples=$(jq .samples report.json)
	((samples > 300)) || fail "only $samples samples"
	# perf makes up a first sample, at address 0.
	perf_script spe --itrace=i1i -F ip,sym | awk '$1 != "0"' >perfs.txt
	assert_equal "$(wc -l <perfs.txt)" "$samples"
	assert_equal "$(tally main <perfs.txt)" "$(jq '.functions[] | select(.name == "main").samples' report.json)"
	# One in 1024 of the 131072 loads is picked, and they miss if the caches saw their addresses.
	assert_near "$(perf_script spe --itrace=f -F event,addr | grep -c l1d-miss)" 128 60
}

check_pauses_are_exact() {
	report paused
	assert_equal "$(counts_of before inside after)" "0 2001 0"
	assert_equal "$(perf_script paused --itrace=i1i -F ip,sym | tally before inside after)" "0 2001 0"
}

order_in_time() {
	sort -sn | grep -oE 'sys_enter_\w+|\<inside$' | uniq | xargs
}

# The kernel dates the tracepoints, and the tracer the branches between them.
check_timestamps_are_in_the_kernels_time() {
	local order="sys_enter_getppid inside sys_enter_getpgid" options=(--ns --itrace=b -F 'time,event,ip,sym')
	assert_equal "$(perf_script paused "${options[@]}" | order_in_time)" "$order"
	assert_equal "$(sightline script "${options[@]}" paused.data 2>err | order_in_time)" "$order"
}

# The last overflow is a few instructions before the end, so its interrupt may come too late.
check_instructions_are_counted_and_sampled() {
	stat_json -e instructions -- ./known_counts
	assert_equal "$(grep instructions counted.txt | cut -d, -f1)" "$(count_of 0)"
	report sampled
	assert_json report.json "$(count_of 0) / 10000 - .samples | . >= 0 and . < 2"
}

slow_test_stock_perf_drives_ete_trbe_spe_and_the_core_pmu() {
	run_in armv9 armv9.sh all
	check_trbe_is_exact_across_its_interrupts
	check_spe_decodes_alike_in_perf_and_here
	check_pauses_are_exact
	check_timestamps_are_in_the_kernels_time
	check_instructions_are_counted_and_sampled
}

slow_test_forkys_qemu_has_trbe() {
	use_qemu forky
	run_in armv9 armv9.sh
	check_trbe_is_exact_across_its_interrupts
}

# l2_writes LOG: what starts the first event and stops one, less the differences in docs/vm.md.
l2_writes() {
	awk '$2 != "write" { next }
		$4 == "L2CPUSRSELR" { at = $5 }
		$4 != "L2CPUSRDR" || at == "0x400" || at == "0x41f" { next }
		at == "0x421" && !state { state = "starting" }
		at == "0x405" && $5 == "0x1" && state == "running" { state = "stopping" }
		state == "starting" || state == "stopping" { print at, $5 }
		at == "0x404" && state == "starting" { state = "running" }
		at == "0x403" && state == "stopping" { exit }' "$1"
}

# Each event counts 65536 times, so a counter overflows after 32768 of them.
check_l2_pmu() {
	local scale=65536
	quad_with "/ { l2-pmu-0 { sightline,scale = <$scale>; }; l2-pmu-1 { sightline,scale = <$scale>; }; };"
	run_in board.dtb quad.sh "$1"
	diff - l2.txt <<-END
		clusters $((203000 * scale)) $((100000 * scale))
		cycles 1
		group refused
		rival ran 0
		neighbour ran 1
		holder $((5000 * scale))
		survivor $((120000 * scale))
	END
	(($(interrupts_of l2-cache-pmu) >= 6)) || fail "few overflows: $(<interrupts)"
}

slow_test_linuxs_l2_driver_counts_right_and_writes_what_ours_does() {
	check_l2_pmu all
	report traced
	assert_equal "$(counts_of spin hop touch between_naps)" "20001 3002 501 210"
	assert_exits 0 sightline stat --board quad --bus-log ours.log -e l2cache_0/clrex/ -- "$GUESTS/exit0"
	l2_writes ours.log >ours
	assert_equal "$(cut -d' ' -f1 ours | xargs)" "0x421 0x420 0x424 0x410 0x423 0x406 0x404 0x405 0x403"
	l2_writes bus.log | diff - ours
	(($(<year) > 2000)) || fail "the guest's clock was not set"
}

slow_test_debian_13s_qemu_has_the_l2_pmu() {
	use_qemu trixie
	check_l2_pmu only
}
