/* What the guest's console has said: its last lines, and the kernel's reports of its own bugs. */
#ifndef SL_VM_CONSOLE_H
#define SL_VM_CONSOLE_H

#include "base/bits.h"
#include "base/error.h"

#define SL_VM_TAIL_LINES   50U
#define SL_VM_REPORT_LINES 300U

struct sl_vm_line {
	char text[256];
};

/* All zeroes to begin with. */
struct sl_vm_console {
	struct sl_vm_line tail[SL_VM_TAIL_LINES]; /* A ring, which ends with the open line. */
	size_t lines, column;
	bool panicked;

	bool warned; /* It has reported a bug: a WARN, or what a sanitizer or lockdep found. */
	struct sl_vm_line reports[SL_VM_REPORT_LINES];
	size_t report_lines;
	unsigned int awaited; /* At most so many more lines belong to the last report. */
};

void sl_vm_console_hear(struct sl_vm_console *console, const char *bytes, size_t size);
void sl_vm_console_show_tail(const struct sl_vm_console *console, const struct sl_log *log);
void sl_vm_console_show_reports(const struct sl_vm_console *console, const struct sl_log *log);

#endif
