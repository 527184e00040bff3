/* The names of AArch64 Linux's system calls. */
#ifndef SL_ARCH_SYSCALLS_H
#define SL_ARCH_SYSCALLS_H

#include <stdint.h>

#define SL_SYSCALL_LIMIT 463 /* Above every number that has a name here. */

/* As in the manual pages, or NULL. */
const char *sl_syscall_name(uint64_t number);

#endif
