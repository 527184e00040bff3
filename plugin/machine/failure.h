/* Ends the machine when the plugin cannot go on, and leaves the launcher the reason. */
#ifndef SL_PLUGIN_MACHINE_FAILURE_H
#define SL_PLUGIN_MACHINE_FAILURE_H

/* Until this is called, the reason goes to standard error. */
void fail_into(const char *path);
_Noreturn void fail(const char *reason);

#endif
