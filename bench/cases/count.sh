# shellcheck shell=bash
# What counting costs.

exact=instructions,branches,ld_retired,st_retired,pc_write_retired,exc_taken
caches=l1d_cache,l1d_cache_refill,l1i_cache_refill,l2d_cache_refill,l2cache_0/total-requests/
everything=$caches,l1d_tlb_refill,l1i_tlb_refill,branch-misses

heading "stat, against bare QEMU"
for name in "${WORKLOADS[@]}"; do
	program=$(workload "$name")
	measure qemu "$(bare "$program")" \
		exact "$(on_board "stat -e $exact" "$program")" \
		default "$(on_board stat "$program")" \
		caches "$(on_board "stat -e $caches" "$program")" \
		everything "$(on_board "stat -e $everything" "$program")"
	costs "$name, six exact events" exact qemu 2
	costs "$name, the default set, with the predictor" default qemu
	costs "$name, both L1s, the L2 and its PMU" caches qemu 5
	costs "$name, those, both TLBs and the predictor" everything qemu 5
done
