#include "analysis/memory/atomic_calls.h"

#include "arch/a64.h"
#include "base/bytes.h"

#define HELPER_PREFIX "__aarch64_"

bool sl_is_atomic_helper(const struct sl_function *function)
{
	return function->symbol && function->image &&
	       strncmp(function->name, HELPER_PREFIX, strlen(HELPER_PREFIX)) == 0;
}

/* For B and BL. */
static bool goes_to(uint32_t opcode, uint64_t distance)
{
	return (opcode & 0x7c000000) == 0x14000000 &&
	       (uint64_t)sl_sign_extend(opcode, 26) * SL_A64_SIZE == distance;
}

enum sl_status sl_atomic_calls_find(struct sl_functions *functions, uint32_t helper,
				    sl_atomic_calls *calls, struct sl_error *err)
{
	struct sl_image *image = sl_function_numbered(functions, helper)->image;
	const uint64_t entry = sl_function_numbered(functions, helper)->symbol->offset;
	const struct sl_extent *code = sl_image_code(image, entry);

	for (uint64_t at = 0; code && at + SL_A64_SIZE <= code->size; at += SL_A64_SIZE) {
		struct sl_atomic_call call = { .offset = code->offset + at };

		if (!goes_to(sl_load32(code->bytes + at), entry - call.offset))
			continue;
		SL_TRY(sl_functions_at(functions, image, call.offset, &call.function, NULL, err));
		if (!sl_vec_push(calls, call))
			return sl_fail_memory(err);
	}
	return SL_OK;
}
