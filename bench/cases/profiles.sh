# shellcheck shell=bash
# From a capture to a compiler's profile.

heading "export --format autofdo, against perf inject"
record perf "$(workload sqlite3)"
measure export "sightline export -j 1 --format autofdo --binary libsqlite3 -o ranges perf.data" \
	inject "perf inject --itrace=i100000il --strip -i perf.data -o injected"
faster "sqlite3, one thread" export inject 50
