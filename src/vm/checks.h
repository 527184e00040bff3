/* What fails a run although its command has ended: breaches of rules, and the kernel's warnings. */
#ifndef SL_VM_CHECKS_H
#define SL_VM_CHECKS_H

#include "vm/console.h"
#include "vm/naming.h"

/* Set .log, and leave the rest zero. */
struct sl_vm_checks {
	const struct sl_log *log;
	unsigned int allowed, failed; /* A bit for each rule, and one for warnings. */
};

/* @list has the names of rules, or "warnings", with commas between. */
enum sl_status sl_vm_checks_allow(struct sl_vm_checks *checks, const char *list,
				  struct sl_error *err);
/* These two show what they find, whether it is allowed or not. */
void sl_vm_check_breaches(struct sl_vm_checks *checks, struct sl_file breaches,
			  struct sl_vm_naming *naming);
void sl_vm_check_warnings(struct sl_vm_checks *checks, const struct sl_vm_console *console,
			  uint64_t taints);
/* Fails if they have found anything that is not allowed. */
enum sl_status sl_vm_checks_conclude(const struct sl_vm_checks *checks, struct sl_error *err);

#endif
