# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest, on the board mixed: takes away, one by one, what tracing needs.
. ./common.sh
devices=/sys/bus/coresight/devices

# examine NAME [COMMAND...]: what doctor says, and what a run says, under that command.
examine() {
	trouble=$1
	shift
	note "$trouble-doctor" "$@" ./sightline doctor
	note "$trouble-trace" "$@" taskset 1 ./sightline trace -o /tmp/perf.data -- ./exit0
}

trace blind --per-thread -- ./exit0
examine container unshare --pid --fork
examine session ./sightline trace -a -o /tmp/other.data --

echo 1 >$devices/tmc_etr0/enable_sink
echo 1 >$devices/etm0/enable_source
examine sink
echo 0 >$devices/etm0/enable_source

# In a new user namespace, root has no privileges.
sysctl -qw kernel.perf_event_paranoid=3
examine paranoid unshare --user
sysctl -qw kernel.perf_event_paranoid=2 kernel.perf_event_mlock_kb=4
examine locked sh -c 'ulimit -l 0 && exec unshare --user "$@"' sh

rmmod coresight_tmc coresight_etb10
examine sinks
rmmod coresight_etm4x
examine tracers
rmmod coresight_funnel coresight_replicator coresight_trbe coresight
examine modules
