# shellcheck shell=bash
# Call stacks of one thread's trace of a gigabyte, on one thread and on two. It needs 2 GB of room.

declare -A scales=([lua]=2 [gzip]=4)

for name in lua gzip; do
	heading "report --total on large captures, $name"
	record small "$(workload "$name" "${scales[$name]}")"
	record large "$(workload "$name" $((10 * scales[$name])))"
	measure small "sightline report --total -j 1 small.data" \
		large "sightline report --total -j 1 large.data >one" \
		threads "sightline report --total -j 2 large.data >two"
	cmp one two
	faster "-j 2 against -j 1, $(megabytes large)" threads large 1.6
	costs "$(megabytes large) against $(megabytes small)" large small 11
	for size in small large; do
		note "memory with -j 1 and -j 2, $(megabytes $size)" \
			"$(peak_memory "sightline report --total -j 1 $size.data") MB, $(peak_memory \
				"sightline report --total -j 2 $size.data") MB"
	done
	rm small.data large.data
done
