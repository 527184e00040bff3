#include "decode/opencsd_config.h"

/* ARCH_AA64 makes OpenCSD know every branch that it can, whatever the tracer's version. */
#define ARMV8_REGISTERS(source, trace_id)                                                        \
	.reg_idr0 = (source)->idr0, .reg_idr1 = (source)->idr1, .reg_idr2 = (source)->idr2,      \
	.reg_idr8 = (source)->idr8, .reg_configr = (source)->config, .reg_traceidr = (trace_id), \
	.arch_ver = ARCH_AA64, .core_prof = profile_CortexA

#define ARMV7_REGISTERS(source, trace_id)                                                    \
	.reg_idr = (source)->idr1, .reg_ctrl = (source)->config, .reg_ccer = (source)->idr0, \
	.reg_trc_id = (trace_id), .arch_ver = ARCH_V7, .core_prof = profile_CortexA

struct sl_opencsd_config sl_opencsd_config(const struct sl_trace_source *source, uint32_t trace_id)
{
	switch (source->protocol) {
	case SL_PROTOCOL_ETM4:
		return (struct sl_opencsd_config){ OCSD_BUILTIN_DCD_ETMV4I, OCSD_PROTOCOL_ETMV4I,
						   .registers.etm4 = {
							   ARMV8_REGISTERS(source, trace_id) } };
	case SL_PROTOCOL_ETE:
		return (struct sl_opencsd_config){ OCSD_BUILTIN_DCD_ETE, OCSD_PROTOCOL_ETE,
						   .registers.ete = {
							   ARMV8_REGISTERS(source, trace_id),
							   .reg_devarch = source->devarch } };
	case SL_PROTOCOL_ETM3:
		return (struct sl_opencsd_config){ OCSD_BUILTIN_DCD_ETMV3, OCSD_PROTOCOL_ETMV3,
						   .registers.etm3 = {
							   ARMV7_REGISTERS(source, trace_id) } };
	default:
		return (struct sl_opencsd_config){ OCSD_BUILTIN_DCD_PTM, OCSD_PROTOCOL_PTM,
						   .registers.ptm = {
							   ARMV7_REGISTERS(source, trace_id) } };
	}
}
