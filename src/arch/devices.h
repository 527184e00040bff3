/*
 * Every kind of device that a board can have. A row names its hardware, from src/hw/, and its
 * driver, from src/drivers/. Each side of the bus builds a table from its own column, so neither
 * links to the other; a device's row is all that they share.
 */
#ifndef SL_ARCH_DEVICES_H
#define SL_ARCH_DEVICES_H

/* clang-format off */

/* A struct sl_cs_hardware and a struct sl_cs_driver. A node gets the first row that fits it. */
#define SL_TRACE_DEVICES(X) \
	X(sl_etm4_hardware,		sl_etm4_driver) \
	X(sl_ete_hardware,		sl_ete_driver) \
	X(sl_funnel_hardware,		sl_funnel_driver) \
	X(sl_replicator_hardware,	sl_replicator_driver) \
	X(sl_tpda_hardware,		sl_funnel_driver) \
	X(sl_tnoc_hardware,		sl_funnel_driver) \
	X(sl_etb10_hardware,		sl_etb10_driver) \
	X(sl_tmc_etf_hardware,		sl_tmc_driver) \
	X(sl_tmc_etb_hardware,		sl_tmc_driver) \
	X(sl_tmc_etr_hardware,		sl_etr_driver) \
	X(sl_trbe_hardware,		sl_trbe_driver) \
	X(sl_tpiu_hardware,		sl_no_driver) \
	X(sl_catu_hardware,		sl_no_driver) \
	X(sl_ctcu_hardware,		sl_no_driver) \
	X(sl_stm_hardware,		sl_no_driver) \
	X(sl_tpdm_hardware,		sl_no_driver) \
	X(sl_dummy_source_hardware,	sl_no_driver) \
	X(sl_dummy_sink_hardware,	sl_no_driver) \
	X(sl_unknown_hardware,		sl_no_driver)

/* A struct sl_pmu_hardware and a struct sl_pmu_driver. */
#define SL_PMUS(X) \
	X(sl_pmuv3_hardware,		sl_core_pmu_driver) \
	X(sl_l2_pmu_hardware,		sl_l2_pmu_driver)

/* A struct sl_aux_hardware and a struct sl_aux_driver_ops, for each kind of AUX data. */
#define SL_AUX_KINDS(X) \
	X(sl_coresight_hardware,	sl_coresight_driver) \
	X(sl_spe_hardware,		sl_spe_driver)

/* clang-format on */

#endif
