# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest, with a sink for each CPU: scopes and triggers.
. ./common.sh

note crash ./sightline trace --board host -o crash.data -- ./crashes raise-again in-a-child

trace plain -- ./disturbed 10000 2
trace cpu -C 1 -- taskset 2 ./disturbed 10000
trace tracepoints --per-thread --resume-on syscall:getppid --pause-on syscall:getpgid -- ./scenes syscalls 1000
trace signals --per-thread --resume-on signal:SIGUSR1 --pause-on signal:SIGALRM -- ./scenes signals 1000
trace only --only begin -- ./scenes phases 3
cat /sys/kernel/tracing/uprobe_events >probes-left
trace triggered --snapshot-on begin -- ./scenes flood 1000
trace duty --per-thread --duty 20 -- ./scenes phases 3000
# The program has a CPU to itself, so that it can be running when its tracer is stopped.
# shellcheck disable=SC2016
note drained taskset 1 ./sightline trace -o drained.data --drain 1ms -- taskset 2 sh -c 'i=0
	while [ $i -lt 3000 ]; do i=$((i + 1)); done'
trace kernel-filter -e cs_etm//k --per-thread \
	--filter "filter 0x$(awk '$3 == "__arm64_sys_getpid" { print $1 }' /proc/kallsyms)/4" -- ./branches

# The loop overfills the ring, and the kernel disables the event until it is asked again.
# shellcheck disable=SC2016
trace truncated --per-thread --drain switch -m ,32K -- sh -c 'i=0
	while [ $i -lt 1000 ]; do i=$((i + 1)); done; sleep 3; exec ./scenes phases 1'

mkfifo /tmp/to /tmp/from
./scenes linger 1000 </tmp/to >/tmp/from &
exec 7>/tmp/to
read -r pid </tmp/from
trace attached -p "$pid" -- sh -c "echo >&7; while [ -e /proc/$pid/exe ]; do sleep 0.1; done"

# This comes last, because the kernel does not recover.
sysctl -qw kernel.perf_cpu_time_max_percent=25 kernel.perf_event_max_sample_rate=1
note throttled ./sightline trace --per-thread --resume-on cycles/period=1000000/ -- ./scenes phases 300
