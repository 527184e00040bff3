/* Building JSON with one check at the end: a value that could not be built whole is NULL. */
#ifndef SL_BASE_JSON_H
#define SL_BASE_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

/* A string from text that may not be UTF-8. */
json_t *sl_json_text(const char *text);
/* The same, or null. */
json_t *sl_json_text_or_null(const char *text);
/* JSON's integers are signed here. Only a damaged capture reaches the limit. */
json_t *sl_json_number(uint64_t value);
/* An ID or a CPU's number; null if it is negative, for not known. */
json_t *sl_json_id(int32_t id);
/* Text such as "0x4005d0", since many readers of JSON lose the low bits of a large number. */
json_t *sl_json_address(uint64_t address);
/* These take over @value. */
void sl_json_set(json_t **object, const char *key, json_t *value);
void sl_json_append(json_t **array, json_t *value);
/* Also frees @json. Errors in writing are left for the stream's owner to find. */
enum sl_status sl_json_print(FILE *stream, json_t *json, struct sl_error *err);

#endif
