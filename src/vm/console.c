#include "vm/console.h"

#include <fnmatch.h>
#include <string.h>

#define LONGEST_REPORT 100U

/* Each list of patterns ends with NULL. */
static const char *const bugs[] = { "WARNING: *", "BUG: *", "UBSAN: *", NULL };
/* A busy host causes the first, and the kernel's command line the second. */
static const char *const no_bugs[] = { "BUG: workqueue lockup*", "WARNING: Unprivileged eBPF*",
				       NULL };
static const char *const openings[] = { "-*\\[ cut here ]-*", NULL };
static const char *const closings[] = { "---\\[ end trace*", "==========*", NULL };

static bool is_among(const char *const *patterns, const char *message)
{
	while (*patterns && fnmatch(*patterns, message, 0) != 0)
		patterns++;
	return *patterns;
}

/* What follows the time and the caller, each of which is in brackets if it is there at all. */
static const char *message_of(const char *line)
{
	while (*line == '[' && strchr(line, ']'))
		line = strchr(line, ']') + 1;
	return line + (*line == ' ');
}

static void read_line(struct sl_vm_console *console, const struct sl_vm_line *line)
{
	const char *message = message_of(line->text);
	const bool is_bug = is_among(bugs, message) && !is_among(no_bugs, message);

	console->panicked |= strstr(message, "Kernel panic") != NULL;
	console->warned |= is_bug;
	if (is_bug || is_among(openings, message))
		console->awaited = LONGEST_REPORT;
	if (!console->awaited)
		return;
	if (console->report_lines < SL_VM_REPORT_LINES)
		console->reports[console->report_lines++] = *line;
	console->awaited = is_among(closings, message) ? 0 : console->awaited - 1;
}

void sl_vm_console_hear(struct sl_vm_console *console, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		struct sl_vm_line *line = &console->tail[console->lines % SL_VM_TAIL_LINES];

		if (bytes[i] == '\n' && console->column) {
			read_line(console, line);
			console->lines++;
			console->column = 0;
		} else if (!strchr("\r\n", bytes[i]) && console->column + 1 < sizeof(line->text)) {
			line->text[console->column++] = bytes[i];
			line->text[console->column] = '\0';
		}
	}
}

void sl_vm_console_show_tail(const struct sl_vm_console *console, const struct sl_log *log)
{
	const size_t end = console->lines + (console->column > 0);

	for (size_t i = end - SL_MIN(end, SL_VM_TAIL_LINES); i < end; i++)
		sl_warn(log, "console: %s", console->tail[i % SL_VM_TAIL_LINES].text);
}

void sl_vm_console_show_reports(const struct sl_vm_console *console, const struct sl_log *log)
{
	for (size_t i = 0; console->warned && i < console->report_lines; i++)
		sl_warn(log, "kernel: %s", console->reports[i].text);
}
