# shellcheck shell=bash
# What counting costs.

exact=instructions,branches,ld_retired,st_retired,pc_write_retired,exc_taken
caches=l1d_cache_refill,l1i_cache_refill,l2d_cache_refill,l1d_tlb_refill,l1i_tlb_refill,branch-misses

heading "stat, against bare QEMU"
for name in "${WORKLOADS[@]}"; do
	program=$(workload "$name")
	measure qemu "$(bare "$program")" \
		exact "$(on_board "stat -e $exact" "$program")" \
		default "$(on_board stat "$program")" \
		l1 "$(on_board "stat -e cache-references,cache-misses" "$program")" \
		caches "$(on_board "stat -e $caches,l2cache_0/total-requests/" "$program")"
	costs "$name, six exact events" exact qemu 2
	costs "$name, the default set" default qemu
	costs "$name, L1 data misses" l1 qemu 5
	costs "$name, all caches, TLBs and the predictor" caches qemu 5
done
