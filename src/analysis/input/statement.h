/* The statement that heads every output: whether the input is whole, or partial and why. */
#ifndef SL_ANALYSIS_INPUT_STATEMENT_H
#define SL_ANALYSIS_INPUT_STATEMENT_H

#include "analysis/input/account.h"

struct sl_statement {
	char text[SL_REASONS * 2 * SL_MAX_DETAIL]; /* Printable ASCII. */
};

/* "whole", or like "partial, with 12% of the instructions that ran: it is a snapshot, ...". */
struct sl_statement sl_statement_of(const struct sl_account *account);
/* One of the clauses after the colon. */
struct sl_statement sl_statement_clause(const struct sl_account *account, enum sl_reason reason);
/* @adjective, and if that is "modelled", for what: "modelled for neoverse-n1". */
struct sl_statement sl_statement_of_model(const struct sl_account *account, const char *adjective);
/* For outputs that have no room for the statement: warns of a partial input. */
void sl_statement_warn(const struct sl_account *account, const struct sl_log *log);

#endif
