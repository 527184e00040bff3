# shellcheck shell=bash
# mem report on ten million records of SPE, against perf. Recording them takes about six minutes.

records() {
	sightline mem report --json "$1.data" | jq '.samples / 1e5 | round / 10'
}

heading "mem report -j 1, sqlite3"
quietly "$(on_board 'mem record -c 256 -o few.data' "$(workload sqlite3 2)")"
quietly "$(on_board 'mem record -c 256 -o many.data' "$(workload sqlite3 17)")"
note capture "$(records many) M records, $(megabytes many)"
measure report "sightline mem report -j 1 many.data" \
	threads "sightline mem report many.data" \
	perf "perf mem report --stdio -f -i many.data"
faster "against perf mem report --stdio" report perf 30
faster "on all threads, against one" threads report
note memory "$(peak_memory "sightline mem report -j 1 many.data") MB; \
$(peak_memory "sightline mem report -j 1 few.data") MB for $(records few) M records"
