#include "board/process/allocators.h"

#include <fnmatch.h>

/* What jemalloc, mimalloc and tcmalloc put before C's names, where they do not replace those. */
static const char *without_prefix(const char *name)
{
	static const char *const prefixes[] = { "je_", "_rjem_", "mi_", "tc_" };

	for (size_t i = 0; i < SL_COUNT(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return name + strlen(prefixes[i]);
	return name;
}

/* Much faster than the patterns, for a program with very many functions. */
static bool may_be_allocator(const char *name)
{
	return strstr(name, "alloc") || strstr(name, "free") || strstr(name, "memalign") ||
	       strncmp(name, "_Zn", 3) == 0 || strncmp(name, "_Zd", 3) == 0;
}

static bool kind_of(const char *name, enum sl_allocator_kind *kind)
{
	static const struct {
		const char *pattern;
		enum sl_allocator_kind kind;
	} known[] = {
		{ "malloc", SL_LIKE_MALLOC },
		{ "mallocx", SL_LIKE_MALLOC },
		{ "valloc", SL_LIKE_MALLOC },
		{ "pvalloc", SL_LIKE_MALLOC },
		{ "calloc", SL_LIKE_CALLOC },
		{ "memalign", SL_LIKE_MEMALIGN },
		{ "aligned_alloc", SL_LIKE_MEMALIGN },
		{ "posix_memalign", SL_LIKE_POSIX_MEMALIGN },
		{ "realloc", SL_LIKE_REALLOC },
		{ "rallocx", SL_LIKE_REALLOC },
		{ "free", SL_LIKE_FREE },
		{ "free_sized", SL_LIKE_FREE },
		{ "dallocx", SL_LIKE_FREE },
		{ "sdallocx", SL_LIKE_FREE },
		/* All of C++'s new and delete, but those for a given place. */
		{ "_Zn[wa]m", SL_LIKE_MALLOC },
		{ "_Zn[wa]mRKSt9nothrow_t", SL_LIKE_MALLOC },
		{ "_Zn[wa]mSt11align_val_t*_t", SL_LIKE_MALLOC },
		{ "_Zn[wa]mSt11align_val_t", SL_LIKE_MALLOC },
		{ "_Zd[la]Pv", SL_LIKE_FREE },
		{ "_Zd[la]Pvm", SL_LIKE_FREE },
		{ "_Zd[la]Pv*St*_t", SL_LIKE_FREE },
		/* Rust's global allocator, whichever it is. Newer compilers mangle these. */
		{ "*__rust_alloc", SL_LIKE_MALLOC },
		{ "*__rust_alloc_zeroed", SL_LIKE_MALLOC },
		{ "*__rust_realloc", SL_LIKE_RUST_REALLOC },
		{ "*__rust_dealloc", SL_LIKE_FREE },
	};

	if (!may_be_allocator(name))
		return false;
	for (size_t i = 0; i < SL_COUNT(known); i++) {
		*kind = known[i].kind;
		if (fnmatch(known[i].pattern, without_prefix(name), 0) == 0)
			return true;
	}
	return false;
}

static void search(const sl_symbol_list *symbols, uint64_t offset,
		   struct sl_feed_file_request *answer)
{
	const uint64_t size = SL_MIN(answer->end - answer->start, UINT32_MAX);
	enum sl_allocator_kind kind;

	SL_VEC_EACH(symbol, symbols)
		if (symbol->offset - offset < size && symbol->kind != SL_SYMBOL_IFUNC &&
		    answer->allocator_count < SL_MAX_ALLOCATORS && kind_of(symbol->name, &kind))
			answer->allocators[answer->allocator_count++] =
				(struct sl_allocator){ (uint32_t)(symbol->offset - offset), kind };
}

void sl_find_allocators(const struct sl_symbols *symbols, uint64_t offset,
			struct sl_feed_file_request *answer)
{
	search(&symbols->functions, offset, answer);
	search(&symbols->aliases, offset, answer);
}
