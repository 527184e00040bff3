# shellcheck shell=bash
# What recording SPE and branch records costs on a board, and how near their samples come to the truth.

# overlap EXACT ESTIMATE: of two BOLT profiles, the share of taken branches that they have in common.
overlap() {
	awk '$1 == "B" { side = NR != FNR; count[side, $2 " " $3] += $4; all[side] += $4; edges[$2 " " $3] }
		END {
			for (edge in edges) {
				exact = count[0, edge] / all[0]; estimate = count[1, edge] / all[1]
				shared += exact < estimate ? exact : estimate
			}
			printf "%.1f%% of the exact profile\n", 100 * shared
		}' "$1" "$2"
}

# mean_latencies CAPTURE
mean_latencies() {
	sightline dump "$1" | awk '$1 == "SPE" { n++; for (i = 2; i <= NF; i++) if (split($i, pair, "=") == 2) sum[pair[1]] += pair[2] }
		END { printf "%.1f in all, %.1f to issue\n", sum["total_latency"] / n, sum["issue_latency"] / n }'
}

command=$(workload sqlite3)
heading "SPE and branch records on sqlite3, against record"
measure plain "$(on_board "record -o plain.data" "$command")" \
	spe "$(on_board "record -e arm_spe// -o spe.data" "$command")" \
	sparse "$(on_board "record -e arm_spe// -c 32768 -o sparse.data" "$command")" \
	brbe "$(on_board "record -b -e pc_write_retired -c 10007 -o brbe.data" "$command")"
costs "SPE, one instruction in 1,024" spe plain
costs "SPE, one in 32,768" sparse plain
costs "-b, every 10,007 taken branches" brbe plain

for name in spe sparse; do
	note "mean latency, $name.data" "$(mean_latencies $name.data)"
done

quietly "$(on_board "stat --json -o counts.json -e instructions,l1d_cache_refill,br_mis_pred_retired" "$command")"
sightline report --json spe.data >report.json
for pair in arm_spe:0 l1d-miss:1 branch-miss:2; do
	note "${pair%:*}: samples times period, over stat's" "$(jq -r --slurpfile counts counts.json --arg name "${pair%:*}" \
		".events[] | select(.name | startswith(\$name)) |
		\"\(.count / \$counts[0].events[${pair#*:}].count * 1000 | round / 1000), from \(.samples) samples\"" report.json)"
done

record exact "$command"
for name in exact spe brbe; do
	quietly "sightline export -f bolt --binary libsqlite3 -o $name.bolt $name.data"
done
note "BOLT's profile from SPE" "$(overlap exact.bolt spe.bolt)"
note "BOLT's profile from branch records" "$(overlap exact.bolt brbe.bolt)"
