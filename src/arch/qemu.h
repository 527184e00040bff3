/* The QEMUs that the plugins serve, for messages. plugin/qemu.c has what differs between them. */
#ifndef SL_ARCH_QEMU_H
#define SL_ARCH_QEMU_H

#define SL_QEMU_VERSIONS "7.2 to 11.1"

#endif
