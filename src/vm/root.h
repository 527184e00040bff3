/* What a virtual machine boots: a kernel, its modules and busybox, from an unpacked arm64 tree. */
#ifndef SL_VM_ROOT_H
#define SL_VM_ROOT_H

#include "board/process/launch.h"

struct sl_vm_root {
	char folder[PATH_MAX], kernel[PATH_MAX], busybox[PATH_MAX];
	char tree[PATH_MAX]; /* The build tree that has the kernel and its modules, or empty. */
	sl_words modules;    /* In the order in which to load them. */
	bool drivers_are_modules; /* The CoreSight drivers, that is. */
};

/*
 * With no @folder it uses the cached one, which it first builds if need be. @kernel, an image or
 * a build tree, overrides the folder's. Free @root even after a failure.
 */
enum sl_status sl_vm_root_open(struct sl_vm_root *root, const char *folder, const char *kernel,
			       const struct sl_log *log, struct sl_error *err);
void sl_vm_root_free(struct sl_vm_root *root);

#endif
