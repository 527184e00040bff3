#include "image/code_site.h"

#include "image/parts.h"

void sl_describe_site(const struct sl_symbols *symbols, const struct sl_elf *file, uint64_t offset,
		      uint64_t address, struct sl_code_site *site)
{
	const struct sl_symbol *symbol = sl_symbols_at(symbols, offset);
	const struct sl_symbol *whole = sl_symbols_whole(symbols, symbol), *part = whole;
	const uint64_t bias = address - offset;

	if (file && sl_fits(offset, SL_A64_SIZE, file->size)) {
		site->code = file->data + offset;
		site->before = (symbol ? offset - symbol->offset : offset) / SL_A64_SIZE;
	}
	if (!symbol)
		return;
	site->name = whole->name;
	site->is_entry = offset == whole->offset;
	for (size_t i = 0; part && i < SL_SITE_PARTS; i++) {
		site->parts[i] = (struct sl_code_span){ part->offset + bias, part->size };
		part = sl_symbols_next_part(symbols, whole, part);
	}
}
