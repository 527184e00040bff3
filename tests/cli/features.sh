# shellcheck shell=bash
# What a program is told of its core, and the accesses that QEMU does not simply report.

assert_features() {
	sightline stat --board "$1" -e instructions -- "$GUESTS/features" >out
	printf '%s\n' "$2" 'dczid=4 zeroed=64' 'dczid=4 zeroed=64' | diff - out
}

check_features() {
	assert_features quad 'sve=0 sve2=0 atomics=1 vector=64 midr=414fd0c1 line=64'
	assert_features juno 'sve=0 sve2=0 atomics=0 vector=64 midr=410fd083 line=64'
	assert_features armv9 'sve=1 sve2=1 atomics=1 vector=16 midr=410fd4f0 line=64'
}

# With plain loads of the same lines added, a wrong address would miss twice. Starting up misses a
# few hundred times, and each form 1,000 times for each line.
check_odd_accesses() {
	local group what lines misses
	for group; do
		for what in odd both; do
			lines=$(sightline stat -x , -o counts -e l1d_cache_refill -- \
				"$GUESTS/odd_accesses" "$group" $what)
			misses=$(grep '^[0-9]' counts | cut -d , -f 1)
			((lines > 0 && misses >= lines && misses < lines + 900)) ||
				fail "$group $what: $misses misses for $lines lines"
		done
	done
}

test_a_program_sees_its_core_and_can_still_use_more() {
	check_features
}

test_prefetches_zeroing_atomics_and_sve_reach_the_caches() {
	check_odd_accesses scalar sve
}

slow_test_later_releases_of_qemu_show_the_same_and_mops_too() {
	for version in 9.2 10.2; do
		use_qemu_version $version
		check_features
		check_odd_accesses scalar sve mops
	done
}
