/* What kinds of file a command's input and output are. The guest makes the same kinds. */
#ifndef SL_VM_STREAMS_H
#define SL_VM_STREAMS_H

#include <stdbool.h>
#include <sys/ioctl.h>
#include <termios.h>

enum sl_vm_stream {
	SL_VM_NOTHING,
	SL_VM_PIPE,
	SL_VM_FILE,
	SL_VM_DEVICE, /* Or a socket. */
	SL_VM_TTY,    /* An input is one only if the output is too. */
};

struct sl_vm_streams {
	enum sl_vm_stream input, output;
	bool errors_join_output, errors_are_file;
	const char *term; /* The type of the terminal; may be empty. */
	struct winsize size;
};

struct sl_vm_streams sl_vm_streams_of(int input, int output, int errors);
/* Leaves echo, editing and Ctrl-C to the guest's terminal. */
bool sl_vm_make_raw(int terminal, struct termios *before);

#endif
