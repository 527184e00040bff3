#include "arch/core_timings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/blanks.h"
#include "base/ini.h"
#include "base/parse.h"
#include "base/text.h"

#define MOST_PIPES  16
#define MOST_CYCLES 500
#define MOST_PARTS  8 /* Operations of an instruction, or passes through a pipe. */

#define NAME_OF(symbol, name) name,
static const char *const kind_names[] = { SL_OP_KINDS(NAME_OF) };

/* The port of that name, or else the first that has none; SL_CORE_PORTS if all have. */
static size_t find_port(const struct sl_core *core, const char *name)
{
	size_t i = 0;

	while (i < SL_CORE_PORTS && core->ports[i].pipes &&
	       strcasecmp(core->ports[i].name, name) != 0)
		i++;
	return i;
}

enum sl_status sl_core_read_port(const char *name, const char *value, struct sl_core *core,
				 struct sl_error *err)
{
	const size_t index = find_port(core, name), room = sizeof(core->ports->name);
	uint64_t pipes;

	if (index == SL_CORE_PORTS)
		return sl_fail(err, SL_E_LIMIT, "a core can have at most %d ports", SL_CORE_PORTS);
	if (strlen(name) >= room || strpbrk(name, " \t,"))
		return sl_fail(err, SL_E_FORMAT, "a port's name is one word of up to %zu letters",
			       room - 1);
	SL_TRY(sl_parse_number(value, &pipes, err));
	if (pipes < 1 || pipes > MOST_PIPES)
		return sl_fail(err, SL_E_FORMAT, "it must have from 1 to %d pipes", MOST_PIPES);
	snprintf(core->ports[index].name, room, "%s", name);
	core->ports[index].pipes = (uint32_t)pipes;
	return SL_OK;
}

/* A number with up to two decimals, which the locale has no say in. None at all means 1. */
static bool read_hundredths(const char *text, uint32_t *hundredths)
{
	*hundredths = *text ? 0 : 100;
	for (; isdigit((unsigned char)*text) && *hundredths <= 100 * MOST_CYCLES; text++)
		*hundredths = 10 * *hundredths + 100 * (uint32_t)(*text - '0');
	if (*text == '.')
		for (uint32_t unit = 10; isdigit((unsigned char)*++text) && unit; unit /= 10)
			*hundredths += unit * (uint32_t)(*text - '0');
	return !*text && *hundredths <= 100 * MOST_CYCLES;
}

static enum sl_status add_use(const struct sl_core *core, const char *name, uint32_t cycles,
			      struct sl_op_timing *timing, struct sl_error *err)
{
	const size_t port = find_port(core, name);

	if (port == SL_CORE_PORTS || !core->ports[port].pipes)
		return sl_fail(err, SL_E_FORMAT,
			       "\"%s\" is not latency, accumulator, operations or wide, nor a port "
			       "that [ports] has named above",
			       name);
	if (timing->uses[1].cycles)
		return sl_fail(err, SL_E_FORMAT, "an instruction can use at most two ports");
	timing->uses[timing->uses[0].cycles != 0] = (struct sl_port_use){ (uint32_t)port, cycles };
	return SL_OK;
}

/* An item is a word and a number. */
static enum sl_status read_item(const struct sl_core *core, struct sl_ini_item item,
				struct sl_op_timing *timing, struct sl_error *err)
{
	char word[64], *end;
	uint32_t number;

	snprintf(word, sizeof(word), "%.*s", (int)item.size, item.text);
	end = word + strcspn(word, " \t");
	if (!read_hundredths(sl_skip_blanks(end), &number))
		return sl_fail(err, SL_E_FORMAT,
			       "\"%s\" must end in a number up to %d, with at most two decimals",
			       word, MOST_CYCLES);
	*end = '\0';
	if (strcasecmp(word, "latency") == 0) {
		timing->latency = number;
	} else if (strcasecmp(word, "accumulator") == 0) {
		timing->accumulator = number;
	} else if (strcasecmp(word, "operations") == 0) {
		if (number % 100 || number > 100 * MOST_PARTS)
			return sl_fail(err, SL_E_FORMAT,
				       "operations must be a whole number up to %d", MOST_PARTS);
		timing->operations = number / 100;
	} else if (strcasecmp(word, "wide") == 0) {
		if (number < 100 || number > 100 * MOST_PARTS)
			return sl_fail(err, SL_E_FORMAT, "wide must be from 1 to %d", MOST_PARTS);
		timing->wide = number;
	} else {
		return add_use(core, word, number, timing, err);
	}
	return SL_OK;
}

static enum sl_status read_items(const struct sl_core *core, const char *list,
				 struct sl_op_timing *timing, struct sl_error *err)
{
	struct sl_ini_item item;

	*timing = (struct sl_op_timing){ UINT32_MAX, UINT32_MAX, .operations = 1, .wide = 100 };
	while (sl_ini_take_item(&list, &item))
		SL_TRY(read_item(core, item, timing, err));
	if (timing->latency == UINT32_MAX)
		return sl_fail(err, SL_E_FORMAT,
			       "it needs a latency, as in \"latency 1, integer\"");
	timing->accumulator = SL_MIN(timing->accumulator, timing->latency);
	return SL_OK;
}

enum sl_status sl_core_read_timing(const char *name, const char *value, struct sl_core *core,
				   struct sl_error *err)
{
	struct sl_suggestion suggestion = { .typed = name };

	for (size_t kind = 0; kind < SL_OP_KIND_COUNT; kind++) {
		if (strcasecmp(name, kind_names[kind]) == 0)
			return read_items(core, value, &core->timings[kind], err);
		sl_suggest(&suggestion, kind_names[kind]);
	}
	if (suggestion.best)
		return sl_fail(err, SL_E_FORMAT, "there is no such kind; did you mean %s?",
			       suggestion.best);
	return sl_fail(err, SL_E_FORMAT, "there is no such kind; docs/timing.md lists them");
}

const char *sl_core_missing_timing(const struct sl_core *core)
{
	for (size_t kind = 0; kind < SL_OP_KIND_COUNT; kind++)
		if (!core->timings[kind].wide)
			return kind_names[kind];
	return NULL;
}
