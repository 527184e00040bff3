#include "vm/checks.h"

#include "arch/rules.h"

#define WARNINGS   SL_RULE_NONE /* Its place among the checks. */
#define MOST_SHOWN 20U		/* Of the breaches of each rule. */

/* Of /proc/sys/kernel/tainted. KASAN and KFENCE set the first. */
#define TAINT_BAD_PAGE SL_BIT(5)
#define TAINT_WARN     SL_BIT(9)

static const char *name_of(unsigned int check)
{
	return check == WARNINGS ? "warnings" : sl_rules[check].name;
}

/* SL_RULES if there is no such check. */
static unsigned int find(const char *name, size_t length)
{
	unsigned int check = 0;

	while (check < SL_RULES &&
	       (strlen(name_of(check)) != length || memcmp(name_of(check), name, length) != 0))
		check++;
	return check;
}

struct list {
	char text[256];
};

static struct list list_of(unsigned int checks, const char *separator)
{
	struct list list = { "" };
	int used = 0;

	for (unsigned int check = 0; check < SL_RULES; check++)
		if (checks & SL_BIT(check))
			used += snprintf(list.text + used, sizeof(list.text) - (size_t)used, "%s%s",
					 used ? separator : "", name_of(check));
	return list;
}

enum sl_status sl_vm_checks_allow(struct sl_vm_checks *checks, const char *list,
				  struct sl_error *err)
{
	do {
		const size_t length = strcspn(list, ",");
		const unsigned int check = find(list, length);

		if (check == SL_RULES)
			return sl_fail(err, SL_E_INVALID,
				       "--allow does not know '%.*s'; use any of %s", (int)length,
				       list, list_of(~0U, ", ").text);
		checks->allowed |= SL_BIT(check);
		list += length;
	} while (*list++);
	return SL_OK;
}

void sl_vm_check_breaches(struct sl_vm_checks *checks, struct sl_file breaches,
			  struct sl_vm_naming *naming)
{
	const char *rest = (const char *)breaches.data, *end;
	unsigned int counts[SL_RULES + 1] = { 0 };
	struct sl_buffer named = { 0 };

	for (size_t left = breaches.size; left && (end = memchr(rest, '\n', left));
	     left -= (size_t)(end + 1 - rest), rest = end + 1) {
		char line[512];
		unsigned int rule;

		snprintf(line, sizeof(line), "%.*s", (int)(end - rest), rest);
		rule = find(line, strcspn(line, ":"));
		checks->failed |= rule < SL_RULES ? SL_BIT(rule) : 0;
		if (++counts[rule] > MOST_SHOWN)
			continue;
		sl_buffer_clear(&named);
		sl_vm_name_line(naming, line, &named);
		sl_warn(checks->log, "a driver broke the rule %s", sl_buffer_text(&named));
	}
	for (unsigned int rule = 0; rule < SL_RULES; rule++)
		if (counts[rule] > MOST_SHOWN)
			sl_warn(checks->log, "%s was broken in %u more places; --bus-log shows all",
				name_of(rule), counts[rule] - MOST_SHOWN);
	sl_buffer_free(&named);
}

void sl_vm_check_warnings(struct sl_vm_checks *checks, const struct sl_vm_console *console,
			  uint64_t taints)
{
	const bool tainted = taints & (TAINT_BAD_PAGE | TAINT_WARN);

	sl_vm_console_show_reports(console, checks->log);
	if (tainted && !console->warned)
		sl_warn(checks->log, "the kernel is tainted by a %s that did not reach its console",
			taints & TAINT_WARN ? "WARN" : "report of bad memory");
	if (tainted || console->warned)
		checks->failed |= SL_BIT(WARNINGS);
}

enum sl_status sl_vm_checks_conclude(const struct sl_vm_checks *checks, struct sl_error *err)
{
	const unsigned int failed = checks->failed & ~checks->allowed;

	if (!failed)
		return SL_OK;
	return sl_fail(err, SL_E_SYSTEM, "the guest's kernel %s; mend that, or give --allow %s",
		       failed == SL_BIT(WARNINGS) ? "reported a bug of its own"
						  : "did what the architecture does not allow",
		       list_of(failed, ",").text);
}
