#include "analysis/memory/user_call.h"

#include <fnmatch.h>

#include "analysis/source/frames.h"
#include "image/source.h"

static bool matches_any(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static bool is_runtime(const struct sl_image *image)
{
	static const char *const patterns[] = {
		"libc.so*", "libc-*.so",   "ld-*.so*",	  "libstdc++*",	  "libc++*", "libgcc_s*",
		"libstd-*", "lib*malloc*", "libpthread*", "libgfortran*", NULL,
	};

	return image && matches_any(image->name, patterns);
}

static bool is_wrapper(const char *function)
{
	static const char *const patterns[] = {
		"*[mcz]alloc",
		"*[mc]alloc[_0-9]*",
		"*realloc",
		"*realloc[_a]*",
		"*memalign",
		"alloc",
		"*[_:]alloc",
		"*allocate",
		"*strdup",
		"*strndup",
		"*memdup",
		"*operator new*",
		"__*",
		"_IO_*",
		"_dl_*",
		"std::*",
		"alloc::*",
		"<alloc::*",
		"core::*",
		"<core::*",
		"<std::*",
		"hashbrown::*",
		"*::alloc_zeroed",
		NULL,
	};

	return matches_any(function, patterns);
}

static enum sl_call_rank rank_of(const struct sl_image *image, const char *function,
				 struct sl_source_line at)
{
	if (is_runtime(image) || is_wrapper(function))
		return SL_CALL_IN_WRAPPER;
	return at.line && !sl_is_library_source(at.file) ? SL_CALL_IN_SOURCE : SL_CALL_IN_LIBRARY;
}

/* Takes the place of what @call has, if it ranks higher. False when memory runs out. */
static bool offer(struct sl_user_call *call, const struct sl_image *image, const char *function,
		  struct sl_source_line at)
{
	const enum sl_call_rank rank = rank_of(image, function, at);

	if (rank <= call->rank)
		return true;
	free(call->function);
	call->function = strdup(function);
	call->rank = call->function ? rank : SL_CALL_UNKNOWN;
	call->at = at;
	return call->function != NULL;
}

static enum sl_status examine(struct sl_user_calls *calls, struct sl_image *image,
			      struct sl_user_call *call, struct sl_error *err)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_image_frames(image, call->offset, frames);
	struct sl_buffer name = { 0 };
	const struct sl_function *function;
	uint32_t real;
	bool ok = true;

	SL_TRY(sl_functions_at(calls->functions, image, call->offset, &real, NULL, err));
	for (size_t i = 0; ok && i + 1 < depth; i++) {
		sl_buffer_clear(&name);
		sl_demangle(&name, sl_source_name(&frames[i].function, "?"), false);
		ok = !name.failed && offer(call, image, sl_buffer_text(&name), frames[i].at);
	}
	sl_buffer_free(&name);
	function = sl_function_numbered(calls->functions, real);
	call->has_name =
		depth > 1 || (function->symbol && function->symbol->kind != SL_SYMBOL_UNNAMED);
	ok = ok && offer(call, image, function->name,
			 depth ? frames[depth - 1].at : (struct sl_source_line){ 0 });
	return ok ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_user_call_find(struct sl_user_calls *calls, const struct sl_system *system,
				 const struct sl_version *version, const uint64_t *callers,
				 size_t depth, const struct sl_user_call **best,
				 struct sl_error *err)
{
	*best = NULL;
	for (size_t i = 0; i < depth && (!*best || (*best)->rank != SL_CALL_IN_SOURCE); i++) {
		const uint64_t address = callers[i] - 1;
		struct sl_user_call *call;
		struct sl_mapping code;

		if (!sl_system_find(system, version, address, &code))
			continue;
		call = sl_map_record(
			&calls->known,
			SL_KEY((uintptr_t)code.image, address - code.start + code.offset),
			sizeof(*call));
		if (!call)
			return sl_fail_memory(err);
		if (!call->rank)
			SL_TRY(examine(calls, code.image, call, err));
		if (!*best || call->rank > (*best)->rank)
			*best = call;
	}
	return SL_OK;
}

void sl_user_calls_free(struct sl_user_calls *calls)
{
	SL_MAP_EACH(entry, &calls->known)
		free(((struct sl_user_call *)entry->bytes)->function);
	sl_map_free(&calls->known);
}
