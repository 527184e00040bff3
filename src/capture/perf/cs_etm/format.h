/* What an AUXTRACE_INFO record says about CoreSight. The reader and the recorder share this. */
#ifndef SL_CAPTURE_PERF_CS_ETM_FORMAT_H
#define SL_CAPTURE_PERF_CS_ETM_FORMAT_H

#include "capture/perf/format.h"

/* The first words for SL_AUX_CS_ETM. One block per CPU follows. */
struct sl_cs_etm_header {
	uint64_t version; /* 0 to 2. In 2, the true trace IDs come in AUX_OUTPUT_HW_ID records. */
	uint32_t cpus, pmu_type;
	uint64_t snapshot;
};

/* A block is: magic, CPU, the number of parameters (from version 1 on), parameters. */
#define SL_CS_ETM3_MAGIC UINT64_C(0x3030303030303030)
#define SL_CS_ETM4_MAGIC UINT64_C(0x4040404040404040)
#define SL_CS_ETE_MAGIC	 UINT64_C(0x5050505050505050)

enum sl_cs_etm3_parameter {
	SL_CS_ETMCR,
	SL_CS_ETMTRACEIDR,
	SL_CS_ETMCCER,
	SL_CS_ETMIDR,
	SL_CS_ETM3_PARAMETERS
};

enum sl_cs_etm4_parameter {
	SL_CS_TRCCONFIGR,
	SL_CS_TRCTRACEIDR,
	SL_CS_TRCIDR0,
	SL_CS_TRCIDR1,
	SL_CS_TRCIDR2,
	SL_CS_TRCIDR8,
	SL_CS_TRCAUTHSTATUS,
	SL_CS_ETM4_V0_PARAMETERS,
	SL_CS_ETM4_TS_SOURCE = SL_CS_ETM4_V0_PARAMETERS,
	SL_CS_ETM4_PARAMETERS,
	SL_CS_ETE_TRCDEVARCH = SL_CS_ETM4_V0_PARAMETERS,
	SL_CS_ETE_TS_SOURCE,
	SL_CS_ETE_PARAMETERS,
};

#define SL_CS_TS_SOURCE_VIRTUAL 1 /* Timestamps count what the kernel's clock counts. */

#endif
