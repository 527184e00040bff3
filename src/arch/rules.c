#include "arch/rules.h"

const struct sl_rule_text sl_rules[SL_RULES] = {
	[SL_RULE_NONE] = { "-", "" },
	[SL_RULE_LOCKED] = { "write-while-locked", "while it was locked" },
	[SL_RULE_UNCLAIMED] = { "claim-not-held", "without holding its claim" },
	[SL_RULE_ENABLED] = { "program-while-enabled", "while it was enabled" },
	[SL_RULE_STOPPED] = { "program-while-stopped", "while it was stopped but not disabled" },
	[SL_RULE_NOT_READY] = { "read-before-ready", "before seeing that it was ready" },
	[SL_RULE_RESERVED_REGISTER] = { "reserved-register", "where it has no register" },
	[SL_RULE_RESERVED_BIT] = { "reserved-bit", "with a reserved bit set" },
	[SL_RULE_READ_ONLY] = { "read-only", "although that register is read-only" },
};

const char *const sl_injected_faults[SL_INJECTED_FAULTS] = {
	[SL_INJECT_STUCK_FLUSH] = "stuck-flush",     [SL_INJECT_STUCK_READY] = "stuck-ready",
	[SL_INJECT_MEMORY_ERROR] = "memory-error",   [SL_INJECT_OVERFLOW] = "overflow",
	[SL_INJECT_FOREIGN_CLAIM] = "foreign-claim",
};
