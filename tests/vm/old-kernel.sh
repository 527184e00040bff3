# shellcheck shell=sh source=tests/vm/common.sh
# Runs in the guest: Linux 6.1, with little cores (CPUs 0 and 1) and big ones (2 and 3).
. ./common.sh

on_both='taskset 1 ./leaves 20000; taskset 4 ./leaves 20000'

cat /sys/bus/event_source/devices/armv8_cortex_a*/cpus >cpus
note doctor ./sightline doctor --json
./sightline stat --json -o stat.json -- sh -c "$on_both"
./sightline stat --json -o kinds.json -e cycles,armv8_cortex_a53/cycles/,armv8_cortex_a72/cycles/ \
	-- sh -c "$on_both"
./sightline record -o both.data -- sh -c "$on_both"
# shellcheck disable=SC2016 # The dollars are the inner shell's.
./sightline record -o thread.data --per-thread -- sh -c \
	'taskset -p 1 $$; for i in $(seq 3000); do :; done; taskset -p 4 $$; exec ./leaves 20000' >/dev/null

# Stacks, from each recorder and in each format.
set -- -g -e cpu-clock:u -c 500000 -- ./leaves 800000
./sightline record -o ours.data "$@"
./sightline record -o ours.apc "$@"
./sightline record -o old.apc --apc-protocol 8 "$@"
perf record -q -o perf.data "$@"
perf script -i ours.data -F ip,sym >perf-script.txt
