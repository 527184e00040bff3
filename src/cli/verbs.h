/* Commands that have two halves, as perf mem and perf c2c have: "record" and "report". */
#ifndef SL_CLI_VERBS_H
#define SL_CLI_VERBS_H

/* Each half gets the other arguments, with a name such as "mem record" before them. */
int cli_run_verb(int (*record)(int argc, char **argv), int (*report)(int argc, char **argv),
		 int argc, char **argv);

#endif
