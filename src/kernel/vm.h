/* The third way to a kernel: not behind the seam, but whole, with a command inside it. */
#ifndef SL_KERNEL_VM_H
#define SL_KERNEL_VM_H

#include "board/vm/vm.h"

#endif
