#include "base/json.h"

#include <inttypes.h>

#include "base/text.h"

json_t *sl_json_text(const char *text)
{
	struct sl_buffer safe = { 0 };
	json_t *json = json_string(text);

	if (json)
		return json;
	sl_text_escape(&safe, text);
	json = safe.failed ? NULL : json_string(sl_buffer_text(&safe));
	sl_buffer_free(&safe);
	return json;
}

static void drop(json_t **json)
{
	json_decref(*json);
	*json = NULL;
}

void sl_json_set(json_t **object, const char *key, json_t *value)
{
	if (json_object_set_new(*object, key, value) != 0)
		drop(object);
}

void sl_json_append(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value) != 0)
		drop(array);
}

enum sl_status sl_json_print(FILE *stream, json_t *json, struct sl_error *err)
{
	if (!json)
		return sl_fail_memory(err);
	json_dumpf(json, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
	fputc('\n', stream);
	json_decref(json);
	return SL_OK;
}

json_t *sl_json_text_or_null(const char *text)
{
	return text ? sl_json_text(text) : json_null();
}

json_t *sl_json_number(uint64_t value)
{
	return json_integer(value < INT64_MAX ? (json_int_t)value : INT64_MAX);
}

json_t *sl_json_id(int32_t id)
{
	return id < 0 ? json_null() : json_integer(id);
}

json_t *sl_json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}
