/* A trace source, in OpenCSD's terms. */
#ifndef SL_DECODE_OPENCSD_CONFIG_H
#define SL_DECODE_OPENCSD_CONFIG_H

#include <opencsd/c_api/opencsd_c_api.h>

#include <sightline/decode.h>

struct sl_opencsd_config {
	const char *decoder;
	ocsd_trace_protocol_t protocol;
	union {
		ocsd_etmv4_cfg etm4;
		ocsd_ete_cfg ete;
		ocsd_etmv3_cfg etm3;
		ocsd_ptm_cfg ptm;
	} registers;
};

/* @source is one that carries program flow. */
struct sl_opencsd_config sl_opencsd_config(const struct sl_trace_source *source, uint32_t trace_id);

#endif
