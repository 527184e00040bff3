# shellcheck shell=bash
# script prints what perf script prints. Today's perf is the judge.

# by_perf ARGUMENT...: neither tool is given the recorded machine's files, nor this one's in their place.
by_perf() {
	"$perf_root/run" perf script -f --max-stack 1000 --kallsyms=/dev/null --symfs "$PWD/empty" "$@" 2>perf.err |
		sed '/^\t *0 \[unknown\]/d'
}

# assert_same_as_perf CAPTURE [OPTION...]
assert_same_as_perf() {
	by_perf -i "$SHARED/captures/perf/$1" "${@:2}" >theirs
	sightline script --sysroot empty "$SHARED/captures/perf/$1" "${@:2}" >ours
	[ -s theirs ] || fail "perf printed nothing for $*"
	# perf forgets a thread's name at its exit, though samples may follow.
	awk 'NR == FNR { theirs[FNR] = $0; next }
		match(theirs[FNR], /^ *:[0-9]+ /) { $0 = substr(theirs[FNR], 1, RLENGTH) substr($0, length - length(theirs[FNR]) + RLENGTH + 1) }
		{ print }' theirs ours | diff theirs - | head -n 6 | cut -c -300
}

with_perf() {
	need_shared
	perf_root=$(outside current)
	mkdir empty
}

slow_test_script_prints_the_shared_samples_as_perf_does() {
	local name
	with_perf
	for name in autofdo/perf-kernel.data linux-perf-data/sleep.{data,compressed.pipe.data} \
		quipper/perf.data.{armv7-3.4,callgraph-3.8,callgraph_and_branch-3.4,forkexit-3.8,group_desc-4.14} \
		quipper/perf.data.{hw_and_sw-3.4,i686-3.4,lost_samples-4.4,remmap-3.2,weight_struct}; do
		assert_same_as_perf "$name"
	done
}

slow_test_script_has_perfs_fields() {
	local fields
	with_perf
	for fields in ip,brstack ip,dso,brstackoff ip,sym,dso,brstacksym pid,tid,ip,dsoff +pid,-period; do
		assert_same_as_perf quipper/perf.data.branch_stack_spec -F "$fields"
	done
	assert_same_as_perf quipper/perf.data.weight_struct -F addr,data_src,weight --ns
	assert_same_as_perf quipper/perf.data.callgraph-3.8 -G --ns
	assert_same_as_perf quipper/perf.data.callgraph-3.8 --max-stack 1 --comms chrome -F comm,time,ip
}

# perf drops the trace's last branch, and takes every indirect jump for a return.
slow_test_script_prints_a_traces_branches_and_instructions_as_perf_does() {
	perf_root=$(outside current)
	sightline trace -q --board quad -- "$GUESTS/requests"
	"$perf_root/run" perf script --itrace=b -F comm,tid,event,flags,ip,addr,sym,symoff,dso 2>perf.err |
		sed 's/strt jmp/strt    /' >theirs
	sightline script -F comm,tid,event,flags,ip,addr,sym,symoff,dso >ours
	assert_has <(tail -n 1 ours) 'tr end  syscall'
	assert_has theirs ' call .* => .* serve\+0x0 '
	head -n -1 ours | diff theirs - | head -n 6
	"$perf_root/run" perf script --itrace=i100i -F period,event,ip,sym 2>perf.err >theirs
	sightline script --itrace=i100i -F period,event,ip,sym | diff theirs - | head -n 6
}

test_stacks_from_script_fold_into_those_of_the_export() {
	sightline record -q -g -c 97 -e instructions --board quad -- "$GUESTS/inlined" # A prime, or it keeps step with the loop.
	sightline script 2>err | awk '
		/^[^\t]/ { comm = $1; period = $5; stack = "" }
		/^\t/ { sub(/\+0x[0-9a-f]+$/, "", $2); stack = ";" $2 ($3 == "(inlined)" ? "_[i]" : "") stack }
		/^$/ { sum[comm stack] += period }
		END { for (stack in sum) print stack, sum[stack] }' | sort >ours
	assert_has ours 'innermost_\[i\] '
	assert_has err 'times are modelled'
	sightline export -f folded -o - | sort | diff - ours
}

test_script_gives_every_branch_of_several_cpus_in_order_of_time() {
	sightline trace -q --board quad -- "$GUESTS/family" 50
	sightline script --ns -F cpu,time,flags >lines
	(($(cut -d ' ' -f 1 lines | sort -u | wc -l) > 1))
	sort -c -s -n -k 2 lines
	assert_equal "$(grep -c 'tr strt' lines)" "$(grep -c 'tr end' lines)"
	assert_equal "$(sightline script --itrace=i1i -F ip | wc -l)" "$(sightline report --json | jq .instructions)"
}

test_a_call_trace_has_each_call_at_its_depth() {
	sightline trace -q --board quad -- "$GUESTS/requests"
	sightline script --call-ret-trace -F flags,callindent >lines
	assert_equal "$(grep -Ec '^  call {18}serve ' lines)" "$(sightline calls --json serve | jq .calls)"
	assert_equal "$(grep -Ec '^  return {16}serve ' lines)" "$(sightline calls --json serve | jq .calls)"
	assert_has lines '^  call {22}[a-z]'
	assert_lacks <(sightline script --call-trace -F flags) 'return|jcc|jmp'
}

test_names_stay_text_in_script_and_callgrind() {
	aarch64-linux-gnu-objcopy --redefine-sym $'serve=(1) <b>\e[2J\nfn=x' "$GUESTS/requests" $'a\e[1mb'
	sightline trace -q --board quad -- ./a?\[1mb
	sightline script -F +addr,+callindent >lines
	sightline export -f callgrind -o graph
	sightline report -g >trees
	for file in lines graph trees; do
		assert_has $file '\(1\) <b>\\x1b\[2J\\x0afn=x'
		assert_lacks $file $'\e|^fn=x'
	done
}

test_script_explains_what_it_cannot_print() {
	sightline record -q -c 100 --board quad -- "$GUESTS/requests"
	assert_refuses 2 "no field 'ipp'" sightline script -F ipp
	assert_refuses 2 "'i10us' is not taken" sightline script --itrace=i10us
	assert_refuses 1 'no sample of stalls' sightline script -e stalls
	assert_refuses 0 'the field brstack is left out' sightline script -F ip,brstack
	assert_refuses 1 'cannot write the output' sh -c 'sightline script -F ip --itrace=b perf.data perf.data >/dev/full'
}
