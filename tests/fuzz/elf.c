/* An ELF file's headers, symbols, stubs, index of frames and landing pads. */
#include "base/bits.h"
#include "fuzz.h"
#include "image/clone_name.h"
#include "image/elf/landing_pads.h"
#include "image/symbols.h"

#define MOST_FUNCTIONS 16
#define MOST_PLACES    24 /* In each. */

static void try_function(struct trial *trial, const struct sl_elf *elf,
			 const struct sl_symbols *symbols, const struct sl_symbol *function)
{
	const uint64_t size = SL_MIN(function->size, MOST_PLACES * sizeof(uint32_t));
	uint64_t address;

	require(sl_symbols_goes_by(symbols, function, function->name), "a function has its name");
	require(!size || sl_symbols_at(symbols, function->offset) == function,
		"functions do not overlap");
	trial->found += sl_is_cold_part(function->name);
	if (sl_elf_address_of(elf, function->offset, &address))
		trial->found += sl_elf_source_at(elf, address) != NULL;
	for (uint64_t at = 0; at < size; at += sizeof(uint32_t))
		trial->found +=
			sl_elf_lands_at(elf, function->offset + at, function->offset + size - at);
}

static enum sl_status read_symbols(struct trial *trial, const struct sl_elf *elf,
				   struct sl_symbols *symbols)
{
	SL_TRY(sl_symbols_load(symbols, elf, elf, &trial->err));
	trial->found += symbols->functions.count;
	for (size_t i = 0; i < SL_MIN(symbols->functions.count, MOST_FUNCTIONS); i++)
		try_function(trial, elf, symbols, &symbols->functions.items[i]);
	return SL_OK;
}

enum sl_status fuzz_elf(struct trial *trial)
{
	struct sl_symbols symbols = { 0 };
	enum sl_status status;
	struct sl_elf *elf;
	uint64_t address;

	SL_TRY(sl_elf_from_memory("program", trial->input.data, trial->input.size, &elf,
				  &trial->err));
	require(*sl_elf_machine_name(elf), "every machine has a name");
	trial->found += sl_elf_is_program(elf) && !sl_elf_lacks_segments(elf) &&
			!sl_elf_lacks_sections(elf) &&
			sl_elf_symbol_address(elf, "_start", &address);
	status = read_symbols(trial, elf, &symbols);
	sl_symbols_free(&symbols);
	sl_elf_close(elf);
	return status;
}
