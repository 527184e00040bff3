# shellcheck shell=bash
# What counting costs.

exact=instructions,branches,ld_retired,st_retired,pc_write_retired,exc_taken

heading "stat, against bare QEMU"
for name in "${WORKLOADS[@]}"; do
	program=$(workload "$name")
	measure qemu "$(bare "$program")" \
		exact "$(on_board "stat --timing off -e $exact" "$program")" \
		default "$(on_board stat "$program")" \
		topdown "$(on_board "stat --topdown --core neoverse-v2" "$program")"
	costs "$name, six exact events, with timing off" exact qemu 2
	costs "$name, the default set" default qemu 8
	costs "$name, both stages of top-down" topdown qemu
done
