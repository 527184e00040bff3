# shellcheck shell=bash
# Threads and large captures. It needs 3 GB of room.

heading "report on large captures"
record small "$(workload lua 4)"
record large "$(workload lua 40)"
measure small "sightline report -j 1 small.data" large "sightline report -j 1 large.data" \
	threads "sightline report -j 2 large.data"
faster "-j 2 against -j 1, $(megabytes large)" threads large 1.6
costs "$(megabytes large) against $(megabytes small)" large small 11
note "memory, $(megabytes large)" "$(peak_memory "sightline report -j 2 large.data") MB"
