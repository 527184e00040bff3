# shellcheck shell=bash
# sightline vm. A boot takes seconds, so each slow test makes one serve several rules.

VM_ROOT=$SIGHTLINE_CACHE/vm-root

# boot [OPTION...] -- COMMAND...: two cores with every kind of sink.
boot() {
	dtc -q -o board.dtb "$SOURCE/tests/vm/three-sinks.dts"
	timeout 800 sightline vm --board board.dtb --hang-after 300s "$@"
}

# take GUEST...: copies them here, with all the scripts for the guest.
take() {
	local guest
	cp "$SOURCE"/tests/vm/*.sh .
	for guest; do cp "$GUESTS/$guest" .; done
}

# report NAME: leaves the report on NAME.data in report.json. Only the vDSO may be missing.
report() {
	sightline report --json --sysroot "$VM_ROOT" "$1.data" >report.json 2>err
	assert_json report.json '.gaps.overflow + .gaps.corrupt == 0'
}

# assert_partial 'REASON...': those of report.json, in order, but for the gaps that Linux may leave.
assert_partial() {
	assert_equal "$(jq -r '[.completeness.reasons[].name] - ["gaps"] | join(" ")' report.json)" "$1"
}

# Sets $PERF, and makes a folder in which it finds the guest's files.
use_current_perf() {
	PERF=$(outside current)
	mkdir -p symfs/.sightline "symfs$(dirname "$(pwd -P)")"
	ln -s "$VM_ROOT/usr" symfs/usr
	ln -s "$VM_ROOT/usr/bin/busybox" symfs/.sightline
	ln -s "$(pwd -P)" "symfs$(pwd -P)"
}

# perf_counts NAME FUNCTION...: how many instructions today's perf finds in each.
perf_counts() {
	local symfs=(--symfs symfs)
	[ ! -d "$1.data" ] || symfs=() # It has the kernel's code with it.
	"$PERF/run" perf script -f "${symfs[@]}" -i "$1.data" --itrace=i1i -F ip,sym 2>perf.err |
		awk -v names="${*:2}" '{ n[$2]++ }
			END { for (i = 1; i <= split(names, name); i++) print n[name[i]] + 0 }' | xargs
}

test_what_cannot_be_a_machine_is_refused() {
	assert_refuses 125 "host's devices" sightline vm --board host -- true
	assert_refuses 125 "no command" sightline vm
}

# use_qemu <BODY: makes the rest of the test run that script as QEMU.
use_qemu() {
	mkdir -p bin
	cat <(echo '#!/usr/bin/env bash') - >bin/qemu-system-aarch64
	chmod +x bin/qemu-system-aarch64
	PATH=$PWD/bin:$PATH
}

slow_test_a_qemu_without_plugins_is_named() {
	use_qemu <<-END
		case "\$*" in *-plugin*) exit 1 ;; esac
		exec "$(command -v qemu-system-aarch64)" "\$@"
	END
	assert_exits 125 boot -- true </dev/null
	assert_has err "built without plugins"
}

# check_exact_under SUITE: three processes at once, so that CPUs run each other's translations.
check_exact_under() {
	local qemu
	qemu=$(outside "qemu-system-$1")
	use_qemu <<<"exec '$qemu/run' qemu-system-aarch64 \"\$@\""
	take disturbed
	timeout 800 sightline vm --hang-after 300s -- perf record -q -N -B --no-bpf-event \
		-o perf.data -m,2M -e cs_etm//u ./disturbed 100000 2 </dev/null
	report perf
	assert_json report.json '.gaps.lost == 0'
	assert_equal "$(counts_of spin hop touch between_naps)" "600003 90006 1503 630"
}

slow_test_debian_13s_qemu_gives_exact_counts() {
	check_exact_under trixie
}

slow_test_forkys_qemu_gives_exact_counts() {
	check_exact_under forky
}

# Under the name of 11.0 it is offered that version's API, which is too old for it.
slow_test_a_qemu_that_is_too_new_for_the_plugin_is_named() {
	local qemu
	qemu=$(outside qemu-system-forky)
	LC_ALL=C sed -E 's/(emulator version )[0-9]{2}\.[0-9]/\111.0/' "$qemu/usr/bin/qemu-system-aarch64" >renamed
	use_qemu <<<"exec '$qemu/run' '$PWD/renamed' \"\$@\""
	assert_exits 125 boot -- true </dev/null
	assert_has err "requires API version 2, but .* minimum"
	assert_has err "too new for our plugin.*version 7.2 to .* first on the PATH"
}

slow_test_a_qemu_that_hides_the_running_cpu_fails_the_run() {
	local qemu
	qemu=$(outside qemu-system-trixie)
	use_qemu <<<"exec '$qemu/run' qemu-system-aarch64 \"\${@/secure=on/secure=off}\""
	assert_exits 125 boot -- true </dev/null
	assert_has err "does not show a plugin which CPU is running"
}

# Each MSR CONTEXTIDR_EL1 becomes a NOP, as if the kernel had no CONFIG_PID_IN_CONTEXTIDR.
slow_test_a_guest_that_cannot_be_followed_fails_the_run() {
	take exit0
	[ -d "$VM_ROOT" ] || boot -- true </dev/null
	perl -0777 -pe 's/[\x20-\x3f]\xd0\x18\xd5/\x1f\x20\x03\xd5/g' "$VM_ROOT"/usr/lib/modules/*/vmlinuz >image
	assert_exits 125 boot --root "$VM_ROOT" --kernel image -- \
		perf record -q -N -B --no-bpf-event -o perf.data -e cs_etm//u --per-thread ./exit0 </dev/null
	assert_has err "cannot follow the guest into user code.*CONFIG_PID_IN_CONTEXTIDR"
}

slow_test_a_root_or_kernel_that_cannot_boot_is_refused() {
	assert_refuses 125 "cannot use the root" sightline vm --root nowhere -- true
	mkdir -p root/usr/lib/modules/1.0 root/bin
	assert_refuses 125 "has no kernel" sightline vm --root root -- true
	echo text >root/usr/lib/modules/1.0/vmlinuz
	assert_refuses 125 "not an arm64 kernel" sightline vm --root root -- true
	echo text | gzip >image
	assert_refuses 125 "no bin/busybox" sightline vm --root root --kernel image -- true
	cp "$GUESTS/disturbed" root/bin/busybox
	assert_refuses 125 "not a static AArch64" sightline vm --root root --kernel image -- true
}

slow_test_the_command_gets_its_folder_input_and_arguments_and_gives_its_output_and_status() {
	mkdir "it's, here" && cd "it's, here" || return
	head -c 1000000 /dev/urandom >input
	take
	# shellcheck disable=SC2016 # The guest's shell expands these.
	assert_exits 42 timeout 800 sightline vm --hang-after 300s -- sh -c 'cat; pwd >folder
		printf "%s|" "$@" >&2; ls /sys/class/net >networks; ls /sys/bus/coresight/devices >devices
		. ./kinds.sh; sleep 1000 & exit 42' sh "it's" '$HOME *' '' <input
	cmp input out
	assert_equal "$(tail -n 1 err)" "it's|\$HOME *||file file file"
	assert_equal "$(cat folder)" "$(pwd -P)"
	assert_equal "$(cat networks)" lo
	assert_equal "$(xargs <devices)" "etm0 etm1 etm2 etm3 tmc_etr0 tmc_etr1 tmc_etr2 tmc_etr3"
}

# hear PATTERN: reads descriptor 4 up to a line that matches.
hear() {
	local line
	while read -r -t 800 line <&4; do
		echo "$line" >>heard
		[[ ! ${line%$'\r'} =~ $1 ]] || return 0
	done
	fail "line ${BASH_LINENO[0]}: never heard '$1': $(cat heard)"
}

slow_test_pipes_stay_pipes_and_signals_reach_the_command() {
	local machine status=0
	take
	[ -d "$VM_ROOT" ] || boot -- true </dev/null
	mkfifo to from
	# shellcheck disable=SC2016
	env --default-signal=INT sightline vm --board etb --hang-after 300s --root "$VM_ROOT" \
		--kernel "$VM_ROOT"/usr/lib/modules/*/vmlinuz -- sh -c '. ./kinds.sh; echo $(ls /sys/bus/coresight/devices)
		trap : INT; read -r word; sh -c "echo $word; exec sleep 1000"; echo "slept: $?"; sleep 1000' \
		<to >from 2>&1 &
	machine=$!
	exec 3>to 4<from
	hear '^pipe pipe pipe$'
	hear '^etb0 etm0 etm1 funnel0$'
	echo asleep >&3
	hear '^asleep$'
	kill -INT $machine
	hear '^slept: 130$'
	kill -TERM $machine
	wait $machine || status=$?
	assert_equal $status 143
}

# script(1) holds the terminal, so killing it closes that. The workload goes on writing there.
slow_test_closing_the_terminal_keeps_the_recording() {
	local terminal
	[ -d "$VM_ROOT" ] || boot -- true </dev/null
	cat >work.sh <<-'END'
		perf record -e cs_etm//u --per-thread -o kept.data -- \
			sh -c 'trap "" HUP; : >started; while echo busy; do sleep 1; done'
		exit
	END
	mkfifo keys
	exec 3<>keys
	SHELL=$BASH script -qc 'trap : HUP; sightline vm --hang-after 300s -- sh work.sh <&0 &
		trap "kill -HUP $!; sleep 0.5; kill -HUP $!" HUP; wait $!; wait $!; echo $? >status' /dev/null <keys >/dev/null &
	terminal=$!
	until [ -e started ]; do
		kill -0 $terminal
		sleep 1
	done
	kill -KILL $terminal
	timeout 300 sh -c 'until [ -s status ]; do sleep 1; done'
	assert_equal "$(cat status)" 129
	sightline report --json --sysroot "$VM_ROOT" kept.data >report.json 2>err
	assert_json report.json '.instructions > 1000 and .gaps.lost == 0'
	(($(od -An -tu8 -j48 -N8 kept.data) > 0)) || fail "perf did not finish the header"
}

slow_test_a_terminal_stays_a_terminal_with_its_size_and_keys() {
	take
	cat >guest.sh <<-'END'
		. ./kinds.sh; stty size; ls /sys/bus/coresight/devices | wc -l
		trap : INT; read -r word; sh -c "echo $word!; exec sleep 1000"; echo "slept: $?"
		seq 3000; exit 7
	END
	cat >host.sh <<-'END'
		stty rows 31 cols 97; before=$(stty -g)
		sightline vm --board juno --hang-after 300s -- sh guest.sh
		echo "status $?"; [ "$(stty -g)" != "$before" ] || echo restored
	END
	mkfifo to from
	env --default-signal=INT script -qc 'sh host.sh' /dev/null <to >from &
	exec 3>to 4<from
	hear '^terminal terminal terminal$'
	hear '^31 97$'
	hear '^12$'
	printf 'typed\r' >&3
	hear '^typed!$'
	printf '\3' >&3
	hear 'slept: 130$'
	hear '^3000$'
	hear '^status 7$'
	hear '^restored$'
}

slow_test_a_panic_ends_with_the_console_and_125() {
	assert_exits 125 boot -- sh -c 'echo last; echo words >&2
		echo c >/proc/sysrq-trigger' </dev/null
	assert_equal "$(cat out)" last
	assert_has err '^words$'
	assert_has err 'console: .*Kernel panic - not syncing: sysrq'
	assert_has err "kernel panicked"
}

# A kernel that waits for ever for its root device never shows life, however fast the host is.
slow_test_a_hang_ends_with_125() {
	assert_exits 125 boot --append 'rdinit=/none root=/dev/none rootwait' --hang-after 2s -- true </dev/null
	assert_has err "the guest hung"
}

# linux_fault LOG SINK: "repeat" if the kernel copied out the same trace twice, else "loss" if it
# let a tracer start into a stopped sink or left the sink unread, else "none". See docs/vm.md.
linux_fault() {
	awk -v sink="$2" '$4 == "TRCPRGCTLR" && $2 == "write" && $5 == "0x1" && reads { loss = 1 }
		$1 != sink { next }
		$3 == "0x014" && $2 == "read" { oldest = $5 }
		$3 == "0x018" && $2 == "read" && reads++ && $5 != oldest { repeat = 1 }
		$4 == "CTL" && $2 == "write" { if ($5 == "0x0" && !reads) loss = 1; reads = 0 }
		END { print repeat ? "repeat" : loss ? "loss" : "none" }' "$1"
}

# check_shared_sink NAME SINK COUNTS: all is exact, unless the bus log shows that Linux lost some.
check_shared_sink() {
	local fault name most=$3
	fault=$(linux_fault "$1.log" "$2")
	echo "Linux's fault: $fault"
	report "$1"
	case $fault in
	none)
		assert_json report.json '.gaps.lost == 0'
		assert_equal "$(counts_of spin hop touch between_naps)" "$3"
		;;
	repeat) assert_json report.json '.gaps.lost > 0' ;;
	esac
	assert_json report.json '.instructions > 0'
	for name in spin hop touch between_naps; do
		(($(instructions_in $name) <= ${most%% *})) || fail "some of $name was counted twice"
		most=${most#* }
	done
}

slow_test_stock_perf_records_exactly_through_every_sink() {
	local sink
	take disturbed
	boot --bus-log bus.log -- sh stock-perf.sh </dev/null >out
	for sink in etb0 tmc_etf0 tmc_etr0; do
		report $sink
		assert_json report.json 'all(.completeness.reasons[]; .name != "dropped_cpus")'
		assert_equal "$(counts_of spin hop touch between_naps)" "20001 3002 501 210"
	done
	check_shared_sink perf tmc_etr1 "600003 90006 1503 630"
	assert_partial ''

	use_current_perf
	for sink in etb0 tmc_etf0 tmc_etr0; do
		assert_equal "$(perf_counts $sink spin hop touch between_naps)" "20001 3002 501 210"
	done
}

check_every_way_to_trace_is_exact() {
	check_shared_sink shared tmc_etr0 "60003 9006 1503 630"
	[ "$(grep 'write.*TRCPRGCTLR 0x1' shared.log | cut -d' ' -f1 | sort -u | wc -l)" = 1 ] || assert_has shared.txt "share a sink"
	# Tracers that run throughout never let go of their sink, so Linux has no excuse.
	report wide
	assert_equal "$(counts_of spin hop touch between_naps)" "40002 6004 1002 420"
	report snapshot
	assert_equal "$(counts_of before after)" "0 2001"
	report filtered
	assert_equal "$(counts_of before inside after)" "0 12003 0"
	assert_has crowded.txt "can hold 4 ranges"
	assert_has lacking.txt "try without contextid2"
	report paused
	assert_equal "$(counts_of before inside after)" "0 12003 0"
}

check_a_cpu_that_comes_online_is_traced_counted_and_sampled() {
	assert_lacks hotplug.txt "no context IDs"
	report hotplug
	assert_equal "$(counts_of spin hop touch)" "200001 30002 501"
	assert_json stat.json '.events | length == 3 and all(.state == "counted" and .count > 0)'
	report samples
	assert_json report.json '.samples > 0'
}

check_a_system_call_decodes_with_kernel_symbols() {
	local instructions
	report kernel
	assert_nothing_lost
	assert_equal "$(counts_of choose ask_pid)" "6000 1500"
	instructions=$(instructions_in __arm64_sys_getpid)
	((instructions > 0 && instructions % 500 == 0)) || fail "500 calls ran $instructions instructions"
	sightline export --trust --format folded --sysroot "$VM_ROOT" -o folded kernel.data 2>err
	assert_has folded ';ask_pid;el0t_64_sync;.*;__arm64_sys_getpid '
	assert_lacks folded 'unknown caller.*;__arm64_sys_getpid '
}

# first_writes LOG SINK: up to the sink's first release, less the differences that docs/vm.md gives.
first_writes() {
	awk -v sink="$2" '$2 != "write" || $4 == "LAR" { next }
		$1 ~ /^etm/ && ($3 == "0x680" || $3 == "0x688") { next }
		$4 == "RRP/RWP" && $5 == "0x0" { next }
		$4 == "DBA" { $5 = "address" }
		{ print $1, $2, $3, $4, $5 }
		$1 == sink && $4 == "CLAIMCLR" { exit }' "$1"
}

check_our_drivers_write_what_the_kernels_do() {
	local sink
	for sink in etb0 tmc_etf0 tmc_etr0; do
		assert_exits 0 sightline trace --board board.dtb --bus-log ours.log --sink $sink \
			--per-thread --drain switch -m ,1M -- ./exit0
		first_writes ours.log $sink >ours
		assert_has ours "^$sink write .* CTL 0x1"
		first_writes "linux-$sink.log" $sink | diff - ours
	done
}

check_perf_decodes_the_files() {
	use_current_perf
	assert_equal "$(perf_counts wide spin touch)" "40002 1002"
	assert_equal "$(perf_counts snapshot after)" 2001
	assert_equal "$(perf_counts filtered inside after)" "12003 0"
	assert_equal "$(perf_counts paused inside after)" "12003 0"
	assert_equal "$(perf_counts hotplug spin)" 200001
	report kernel
	assert_equal "$(perf_counts kernel __arm64_sys_getpid)" "$(instructions_in __arm64_sys_getpid)"
	report samples
	assert_equal "$("$PERF/run" perf script -f -i samples.data -F tid | wc -l)" "$(jq .samples report.json)"
}

slow_test_sightline_works_on_the_kernels_drivers() {
	cross_build
	take disturbed scenes branches exit0
	boot --bus-log bus.log -- sh sightline.sh </dev/null 2>guest.err || fail "$(cat guest.err)"
	check_every_way_to_trace_is_exact
	check_a_cpu_that_comes_online_is_traced_counted_and_sampled
	check_a_system_call_decodes_with_kernel_symbols
	check_our_drivers_write_what_the_kernels_do
	check_perf_decodes_the_files
}

check_triggers() {
	local name
	for name in tracepoints signals; do
		report $name
		assert_equal "$(counts_of before inside after)" "0 2001 0"
	done
	assert_has only.txt "triggers do not nest"
	assert_has only.txt "on one CPU only"
	assert_lacks signals.txt "on one CPU only"
	assert_lacks only.txt "never reached"
	assert_equal "$(cat probes-left)" ""
	report triggered
	assert_equal "$(counts_of before inside)" "2001 2001"
	assert_lacks triggered.txt "never reached"
}

check_a_childs_crash_has_its_thread_and_signal() {
	sightline last --json --sysroot "$VM_ROOT" crash.data >last.json 2>err
	assert_json last.json '.killed_by == "SIGSEGV" and .ending_tid == .tid and .tid != .pid'
	assert_json last.json '.handled and .signal == "SIGSEGV" and .stack[-1].name == "store"'
}

check_counters_pace_the_trace_or_say_why_not() {
	assert_has duty.txt "shares out cycles"
	report duty
	assert_json report.json '.throttles == 0 and .instructions > 0 and .instructions < 3000 * 12000'
	assert_has throttled.txt "throttled the counters, which stops the tracer"
	assert_has throttled.txt "status 125"
}

# Trace that comes with no switch before it and no exit after it was cut off by a drain.
check_drains_own_up_to_their_gaps() {
	sightline dump --records drained.data | awk '!/ cpu=1 / || $2 !~ /^(AUX|SWITCH|EXIT)$/ { next }
		cut && $2 != "EXIT" { print $3 }
		{ cut = $2 == "AUX" && $3 ~ /^offset/ && last != "out"; last = $3 }' >after-cuts
	echo "Drains that cut the trace: $(wc -l <after-cuts)"
	assert_equal "$(sed '/^partial$/d' after-cuts)" ""
}

slow_test_every_scope_and_trigger_works_on_a_real_kernel() {
	cross_build
	take disturbed scenes branches crashes
	# Linux WARNs when it unthrottles the tracer that the script has had it throttle.
	timeout 800 sightline vm --hang-after 300s --allow warnings -- sh triggers.sh </dev/null
	report plain
	assert_nothing_lost
	assert_partial ''
	assert_equal "$(counts_of spin hop touch between_naps)" "60003 9006 1503 630"
	assert_has plain.txt "does not wait for a full sink"
	assert_lacks plain.txt "share a sink"
	report cpu
	assert_partial cpus
	assert_equal "$(counts_of spin hop touch between_naps)" "20001 3002 501 210"
	report attached
	assert_partial late_start
	assert_equal "$(counts_of before inside after)" "2001 2001 2001"
	report truncated
	assert_json report.json '.gaps.lost > 0'
	assert_equal "$(counts_of before inside after)" "2001 4001 6001"
	check_drains_own_up_to_their_gaps
	report kernel-filter
	assert_json report.json '[.functions[] | select(.instructions > 0) | .name] == ["__arm64_sys_getpid"]'
	check_triggers
	check_a_childs_crash_has_its_thread_and_signal
	check_counters_pace_the_trace_or_say_why_not
	use_current_perf
	assert_equal "$(perf_counts plain spin touch)" "60003 1503"
	"$PERF/run" perf script -f --symfs symfs -i drained.data --itrace=b -F ip >branches.txt 2>perf.err
	[ -s branches.txt ] || fail "perf cannot read the gaps that drains leave: $(cat perf.err)"
}

# diagnosed TROUBLE DOCTOR_STATUS TRACE_STATUS PATTERN
diagnosed() {
	assert_has "$1-doctor.txt" "^status $2"
	assert_has "$1-trace.txt" "^status $3"
	assert_has "$1-doctor.txt" "$4"
	assert_has "$1-trace.txt" "$4"
}

slow_test_doctor_and_a_failing_run_name_the_same_cause_on_a_real_kernel() {
	cross_build
	take exit0
	timeout 800 sightline vm --board mixed --hang-after 300s -- sh doctor.sh </dev/null
	assert_has blind.txt "CPU 2-3 is not traced"
	diagnosed container 0 0 "no context IDs.*inside a container"
	diagnosed session 1 125 "another session is using its PMU"
	diagnosed sink 0 125 "its sink is in use"
	diagnosed paranoid 1 125 "perf_event_paranoid is 3"
	diagnosed locked 1 125 "over the locked-memory limit"
	diagnosed sinks 1 125 "no sink can be reached.*load coresight-tmc"
	diagnosed tracers 1 125 "it has no tracer; try 'sudo modprobe"
	diagnosed modules 1 125 "no cs_etm PMU; load the drivers"
}

# stacks_of CAPTURE: the different stacks that go through outer(), from main() down.
stacks_of() {
	sightline export --trust --format folded --sysroot "$OLD_ROOT" -o folded "$1" 2>err
	grep -E ';(outer|leaf|[a-z]+_rules|recurse|base_case|labs(@plt)?)[; ]' folded |
		sed -E 's/.*;__libc_start_main;[^;]*;//; s/ [0-9]+$//' | LC_ALL=C sort -u
}

check_leaves_have_their_callers() {
	local capture weight
	cat >expected <<-END
		main;outer
		main;outer;exact_rules
		main;outer;exact_rules;leaf
		main;outer;labs
		main;outer;labs@plt
		main;outer;late_rules
		main;outer;late_rules;leaf
		main;outer;leaf
		main;outer;recurse
		main;outer;recurse;recurse
		main;outer;recurse;recurse;base_case
		main;outer;recurse;recurse;recurse
	END
	for capture in ours.data perf.data ours.apc old.apc; do
		stacks_of $capture >found
		assert_equal "$(LC_ALL=C comm -13 expected found)" ""
		# A few hundred samples can miss one or two of the rarest.
		(($(wc -l <found) >= 10)) || fail "$capture has only these stacks: $(<found)"
	done
	# perf goes by the call-frame rules alone, so it is a judge only of true leaves.
	awk -v RS= '$2 == "leaf" { n[$6 ";" $4 ";" $2]++ } END { for (s in n) print s, n[s] }' \
		perf-script.txt | sort >perf-leaves
	sightline export --format folded --sysroot "$OLD_ROOT" -o folded ours.data 2>err
	weight=$(($(sum_of folded) / $(awk -v RS= 'END { print NR }' perf-script.txt)))
	awk -F'[; ]' -v weight=$weight '$(NF - 1) == "leaf" { print $(NF - 3) ";" $(NF - 2) ";leaf", $NF / weight }' \
		folded | sort | diff perf-leaves -
	assert_equal "$(wc -l <perf-leaves)" 3
}

check_both_kinds_of_core_count_and_sample() {
	local capture
	assert_equal "$(xargs <cpus)" "0-1 2-3"
	head -n -1 doctor.txt >doctor.json
	assert_json doctor.json '.sample.available and .sample.findings == []'
	assert_json doctor.json '.count.findings | length == 1 and (.[0] | startswith("instructions, "))'
	# QEMU's time and cycles follow the host's clock, which runs on when QEMU is preempted between two
	# counters. A count that missed one kind of core would lack half of its time.
	assert_json stat.json '.events[] | select(.name == "cycles") | .running / .enabled > 0.8 and .count > 0'
	assert_json kinds.json '[.events[].count] | .[1] > 0 and .[2] > 0 and (.[0] / (.[1] + .[2]) - 1 | fabs) < 0.2'
	for capture in both thread; do
		assert_equal "$(sightline dump --records $capture.data | grep ' SAMPLE ' |
			grep -o ' cpu=[02] ' | sort -u | xargs)" "cpu=0 cpu=2"
	done
}

slow_test_counts_samples_and_stacks_are_right_on_an_old_kernel_with_two_kinds_of_core() {
	OLD_ROOT=$(outside old-kernel)
	cross_build
	take leaves
	mkdir bin
	ln -s "$SOURCE/tests/vm/two-kinds-of-core" bin/qemu-system-aarch64
	QEMU=$(command -v qemu-system-aarch64) PATH=$PWD/bin:$PATH \
		timeout 800 sightline vm --root "$OLD_ROOT" --hang-after 300s -- sh old-kernel.sh </dev/null
	check_both_kinds_of_core_count_and_sample
	check_leaves_have_their_callers
}

slow_test_what_the_guest_has_kept_is_added_to_the_store() {
	local digest
	digest=$(echo kept | b2sum -l 160 | cut -d' ' -f1)
	echo secret >secret
	boot -- sh -c "mkdir -p /root/.cache/sightline/images && cd /root/.cache/sightline/images &&
		mkdir files names links && echo kept >files/00 && ln -s /guest/program names/00 &&
		ln -s $PWD/secret files/01 && ln -s ../files/$digest links/1234.program"
	sightline store --json >store.json
	assert_json store.json "[.files[] | [.digest, .name]] == [[\"$digest\", \"/guest/program\"]]"
	assert_equal "$(cat "$SIGHTLINE_STORE/links/1234.program")" kept
	assert_equal "$(cd "$SIGHTLINE_STORE" && echo *)" "files links names"
}
