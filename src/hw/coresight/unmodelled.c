/* Devices of real boards that have a name and a place in the graph, but no model. */
#include "hw/coresight/component.h"

const struct sl_cs_hardware sl_tpiu_hardware = {
	.kind = { "tpiu", "trace port", .role = SL_ROLE_END },
	.bindings = { { .compatible = "arm,coresight-tpiu" } },
};

const struct sl_cs_hardware sl_catu_hardware = {
	.kind = { "catu", "address translator", .role = SL_ROLE_HELPER },
	.bindings = { { .compatible = "arm,coresight-catu" } },
};

const struct sl_cs_hardware sl_ctcu_hardware = {
	.kind = { "ctcu", "TMC control unit", .role = SL_ROLE_HELPER },
	.bindings = { { .compatible = "qcom,sa8775p-ctcu" } },
};

const struct sl_cs_hardware sl_stm_hardware = {
	.kind = { "stm", "STM", .role = SL_ROLE_END },
	.bindings = { { .compatible = "arm,coresight-stm" } },
};

const struct sl_cs_hardware sl_tpdm_hardware = {
	.kind = { "tpdm", "TPDM", .role = SL_ROLE_END },
	.bindings = { { .compatible = "qcom,coresight-tpdm" },
		      { .compatible = "qcom,coresight-static-tpdm" } },
};

const struct sl_cs_hardware sl_dummy_source_hardware = {
	.kind = { "dummy_source", "other source", .role = SL_ROLE_END },
	.bindings = { { .compatible = "arm,coresight-dummy-source" },
		      { .compatible = "qcom,coresight-remote-etm" } },
};

const struct sl_cs_hardware sl_dummy_sink_hardware = {
	.kind = { "dummy_sink", "other sink", .role = SL_ROLE_END },
	.bindings = { { .compatible = "arm,coresight-dummy-sink" } },
};

const struct sl_cs_hardware sl_unknown_hardware = {
	.kind = { "unknown", "unknown device", .role = SL_ROLE_END },
};
