/*
 * QEMU lets a plugin watch system calls, but not change them. So the guest's registers are changed
 * just before its SVC, and changed back as soon as QEMU has read them.
 *
 * A call that the plugin answers itself is turned into lseek(). QEMU passes that straight to the C
 * library, where the plugin stands in, and gives the guest whatever comes back.
 */
#include <string.h>

#include "arch/linux.h"
#include "repeatable/repeatable.h"

#define NUMBER_REGISTER 8

FAST_TLS struct call current_call;

static bool can_answer;
static FAST_TLS bool is_changed;
static FAST_TLS call_answer *answer;

static void set_registers(const struct call *call)
{
	struct general_registers *registers = (struct general_registers *)cpu_registers;

	memcpy(registers->x, call->arguments, sizeof(call->arguments));
	registers->x[NUMBER_REGISTER] = (uint64_t)call->number;
}

static int64_t repeat_call(const uint64_t *arguments)
{
	(void)arguments;
	return SL_QEMU_RESTART;
}

static call_answer *examine(struct call *call)
{
	call_answer *found = turn_is_borrowed ? repeat_call : affinity_examine(call);

	if (!found)
		found = views_examine(call);
	return found || !turns ? found : repeatable_examine(call);
}

static void on_svc(unsigned int vcpu, void *unused)
{
	struct call call;

	(void)vcpu, (void)unused;
	if (!cpu_registers || !can_answer)
		return;
	call.number = (int32_t)cpu_registers->x[NUMBER_REGISTER];
	memcpy(call.arguments, cpu_registers->x, sizeof(call.arguments));
	current_call = call;
	answer = examine(&call);
	if (answer)
		call.number = SL_LINUX_LSEEK;
	is_changed = memcmp(&call, &current_call, sizeof(call)) != 0;
	if (is_changed)
		set_registers(&call);
}

void calls_instrument(struct qemu_plugin_insn *svc)
{
	qemu_plugin_register_vcpu_insn_exec_cb(svc, on_svc, QEMU_PLUGIN_CB_R_REGS, NULL);
}

void calls_begin(int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS])
{
	if (is_changed) {
		set_registers(&current_call);
		is_changed = false;
		return;
	}
	current_call.number = number;
	memcpy(current_call.arguments, arguments, sizeof(current_call.arguments));
}

bool calls_reach_host(void)
{
	return !answer;
}

static off_t on_lseek(int fd, off_t offset, int whence)
{
	call_answer *own = answer;
	int64_t result;

	if (!own)
		return lseek(fd, offset, whence);
	answer = NULL;
	result = own(current_call.arguments);
	errno = EPERM; /* QEMU looks only if the result is -1, which is -EPERM. */
	return result;
}

void calls_init(void)
{
	can_answer = imports_redirect("lseek64", (any_function *)on_lseek) ||
		     imports_redirect("lseek", (any_function *)on_lseek);
	if (!can_answer && control->turns.are_taken) {
		errno = ENOTSUP;
		give_up();
	}
}
