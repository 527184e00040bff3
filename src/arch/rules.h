/*
 * The rules that drivers are held to, and the faults that can be injected into their devices.
 * docs/driver-checks.md describes both.
 */
#ifndef SL_ARCH_RULES_H
#define SL_ARCH_RULES_H

/* What the architecture forbids, or leaves unpredictable. */
enum sl_rule {
	SL_RULE_NONE,
	SL_RULE_LOCKED,
	SL_RULE_UNCLAIMED,
	SL_RULE_ENABLED,
	SL_RULE_STOPPED,
	SL_RULE_NOT_READY,
	SL_RULE_RESERVED_REGISTER,
	SL_RULE_RESERVED_BIT,
	SL_RULE_READ_ONLY,
	SL_RULES
};

struct sl_rule_text {
	const char *name;
	const char *circumstance; /* It follows "wrote 0x1 to CTL of tmc_etr0". */
};

extern const struct sl_rule_text sl_rules[SL_RULES];

enum sl_injected_fault {
	SL_INJECT_STUCK_FLUSH,
	SL_INJECT_STUCK_READY,
	SL_INJECT_MEMORY_ERROR,
	SL_INJECT_OVERFLOW,
	SL_INJECT_FOREIGN_CLAIM,
	SL_INJECTED_FAULTS
};

#define SL_INJECTED_FAULT_NAMES "stuck-flush, stuck-ready, memory-error, overflow or foreign-claim"

extern const char *const sl_injected_faults[SL_INJECTED_FAULTS];

#endif
