#include "image/clone_name.h"

#include <string.h>

#include "base/bits.h"

static const struct addition {
	const char *word;
	bool is_cold;
} additions[] = {
	/* GCC */
	{ "cold", true },
	{ "constprop", false },
	{ "isra", false },
	{ "localalias", false },
	{ "lto_priv", false },
	{ "part", false },
	/* LLVM and BOLT */
	{ "__part", true },
	{ "__uniq", false },
	{ "argelim", false },
	{ "argprom", false },
	{ "eh", true },
	{ "llvm", false },
	{ "specialized", false },
	{ "warm", true },
	/* Go, for its assembly */
	{ "abi0", false },
};

/* The addition that is the @length bytes at @word, or NULL. */
static const struct addition *addition_of(const char *word, size_t length)
{
	for (size_t i = 0; i < SL_COUNT(additions); i++)
		if (strlen(additions[i].word) == length && !memcmp(additions[i].word, word, length))
			return &additions[i];
	return NULL;
}

/* A number is an addition after another one, or after a name with no dots: not in "main.f.func1.2".
 */
const char *sl_clone_ending(const char *name)
{
	const char *end = name + strlen(name), *ending = end, *dot;

	for (; (dot = memrchr(name, '.', (size_t)(end - name))) && dot != name; end = dot) {
		const size_t length = (size_t)(end - dot) - 1;
		const bool is_number = length && strspn(dot + 1, "0123456789") == length;

		if (!is_number && !addition_of(dot + 1, length))
			break;
		if (!is_number || dot == strchr(name, '.'))
			ending = dot;
	}
	return ending;
}

bool sl_is_cold_part(const char *name)
{
	for (const char *dot = sl_clone_ending(name); *dot; dot = strchrnul(dot + 1, '.')) {
		const struct addition *addition = addition_of(dot + 1, strcspn(dot + 1, "."));

		if (addition && addition->is_cold)
			return true;
	}
	return false;
}

size_t sl_length_without_part(const char *name)
{
	size_t length = 0;

	for (const char *dot = sl_clone_ending(name); *dot; dot = strchrnul(dot + 1, '.')) {
		const struct addition *addition = addition_of(dot + 1, strcspn(dot + 1, "."));

		if (addition && (addition->is_cold || strcmp(addition->word, "part") == 0))
			length = (size_t)(dot - name);
		else if (addition)
			length = 0;
	}
	return length;
}
