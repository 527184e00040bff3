#include "arch/spe_unit.h"

#include "arch/tree.h"
#include "base/bytes.h"

#define USUAL_IRQ    21U /* What Arm recommends. */
#define PAYLOAD_SIZE SL_BITS(5, 4)
#define END	     0x01
#define TIMESTAMP    0x71

unsigned int sl_spe_interrupt(const struct sl_platform *platform)
{
	const struct sl_tree *tree = platform->tree;

	SL_TREE_EACH(node, tree)
		if (sl_tree_is(tree, node, SL_SPE_BINDING) && sl_tree_enabled(tree, node)) {
			const unsigned int line = sl_tree_interrupt(tree, node);

			return line ? line : USUAL_IRQ;
		}
	return 0;
}

static size_t put_packet(uint8_t *bytes, uint8_t header, uint64_t value)
{
	const size_t size = SL_BIT(SL_GET(PAYLOAD_SIZE, header));
	uint8_t payload[sizeof(value)];

	sl_store64(payload, value);
	bytes[0] = header;
	memcpy(bytes + 1, payload, size);
	return 1 + size;
}

void sl_spe_encode(const struct sl_spe_record *record, uint8_t bytes[SL_SPE_ENCODED_SIZE])
{
	static const struct {
		enum sl_spe_kind kind;
		uint8_t header;
	} order[] = {
		{ SL_SPE_PC, 0xb0 },
		{ SL_SPE_CONTEXT_EL1, 0x64 },
		{ SL_SPE_OTHER_OPERATION, 0x48 },
		{ SL_SPE_LOAD_OR_STORE, 0x49 },
		{ SL_SPE_BRANCH, 0x4a },
		{ SL_SPE_EVENTS, 0x52 },
		{ SL_SPE_ISSUE_LATENCY, 0x99 },
		{ SL_SPE_TOTAL_LATENCY, 0x98 },
		{ SL_SPE_TARGET, 0xb1 },
		{ SL_SPE_ADDRESS, 0xb2 },
		{ SL_SPE_TRANSLATION_LATENCY, 0x9a },
		{ SL_SPE_PHYSICAL_ADDRESS, 0xb3 },
		{ SL_SPE_SOURCE, 0x43 },
	};
	size_t size = 0;

	memset(bytes, 0, SL_SPE_ENCODED_SIZE);
	for (size_t i = 0; i < SL_COUNT(order); i++)
		if (sl_spe_has(record, order[i].kind))
			size += put_packet(bytes + size, order[i].header,
					   record->values[order[i].kind]);
	if (sl_spe_has(record, SL_SPE_TIMESTAMP))
		put_packet(bytes + SL_SPE_ENCODED_SIZE - 1 - sizeof(uint64_t), TIMESTAMP,
			   record->values[SL_SPE_TIMESTAMP]);
	else
		bytes[SL_SPE_ENCODED_SIZE - 1] = END;
}
