/*
 * The command maps what it reads, which costs no time or memory. Touching a part of a mapping that
 * its file has lost raises SIGBUS, and this makes an error of that.
 */
#ifndef SL_CLI_SHORTENED_H
#define SL_CLI_SHORTENED_H

/* From now on, such a fault names the file and ends the process with @status. */
void cli_catch_shortened_files(int status);

#endif
