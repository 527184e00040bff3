#include "vm/vm.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libfdt.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "arch/tree.h"
#include "arch/vm.h"
#include "base/child.h"
#include "base/file.h"
#include "board/process/setup.h"
#include "image/store/import.h"
#include "soc/soc.h"
#include "vm/checks.h"
#include "vm/child.h"
#include "vm/debugger.h"
#include "vm/firmware.h"
#include "vm/initramfs.h"
#include "vm/own_nodes.h"
#include "vm/relay.h"
#include "vm/tree.h"

#define QEMU_NAME      "qemu-system-aarch64"
#define PLUGIN_NAME    "sightline-machine.so"
#define INTERNALS_NAME "sightline-internals.so"
#define INHERITED      "/proc/self/fd/%d"

#define LEAST_MEMORY (256 * SL_MIB)
#define MOST_MEMORY  (UINT64_C(64) << 30)

/*
 * With no mitigations there is one exception table, which is all that the plugin looks for.
 * Emulated interrupts are so slow that perf would lower its sample rate until it throttled every
 * counter. Level 5 is the quietest at which the console shows a WARN.
 */
#define KERNEL_OPTIONS                                                                   \
	"console=ttyAMA0 loglevel=5 panic=-1 oops=panic nokaslr kpti=0 mitigations=off " \
	"sysctl.kernel.perf_cpu_time_max_percent=0"

struct vm {
	const struct sl_vm_options *options;
	struct sl_platform platform;
	struct sl_vm_root root;
	struct sl_vm_channels channels;
	struct sl_vm_checks checks;
	char folder[PATH_MAX];
	struct sl_store store;
	char import[SL_STORE_PATH_MAX]; /* Where the guest leaves its own store; may be empty. */

	/* QEMU's command line. A failure to add to it is remembered. */
	sl_words argv;
	sl_descriptors inherited;
	bool failed;

	int bus_log;
	bool awaits_gdb;
	int failure; /* Where the plugin says why it has ended the machine. */
};

/* The command line */

SL_PRINTF(3, 4) static void add(struct vm *vm, const char *option, const char *format, ...)
{
	va_list values;
	char *value;

	va_start(values, format);
	if (vasprintf(&value, format, values) < 0)
		value = NULL;
	va_end(values);
	vm->failed |= !value || !sl_words_add(&vm->argv, option) || !sl_words_add(&vm->argv, value);
	free(value);
}

struct escaped {
	char text[2 * PATH_MAX];
};

/* Within an option's value, a comma is written twice. */
static struct escaped escape(const char *path)
{
	struct escaped escaped = { "" };
	const char *end = path + strnlen(path, PATH_MAX - 1);

	for (char *out = escaped.text; path < end; *out++ = *path++)
		if (*path == ',')
			*out++ = ',';
	return escaped;
}

/* Takes @file over, for QEMU to inherit. It may be the result of a call that failed. */
static enum sl_status hand_over(struct vm *vm, int file, struct sl_error *err)
{
	if (file < 0)
		return sl_fail_errno(err, "cannot prepare the machine");
	if (sl_vec_push(&vm->inherited, file))
		return SL_OK;
	close(file);
	return sl_fail_memory(err);
}

/* With no file on disk, nothing is left behind however the launcher ends. */
static enum sl_status hand_over_bytes(struct vm *vm, const void *bytes, size_t size, int *file,
				      struct sl_error *err)
{
	*file = memfd_create("sightline", MFD_CLOEXEC);
	SL_TRY(hand_over(vm, *file, err));
	if (write(*file, bytes, size) != (ssize_t)size)
		return sl_fail_errno(err, "cannot prepare the machine");
	return SL_OK;
}

static void close_inherited(struct vm *vm)
{
	SL_VEC_EACH(file, &vm->inherited)
		close(*file);
	sl_vec_free(&vm->inherited);
}

/*
 * On one thread no CPU can see a register between a store and the model's answer to it. Nothing
 * runs at EL3, but CPUs that have it show the plugin a register that tells them apart.
 */
static enum sl_status add_machine(struct vm *vm, struct sl_error *err)
{
	char qemu[PATH_MAX];

	if (sl_find_program(NULL, QEMU_NAME, qemu, NULL) != SL_OK)
		return sl_fail(err, SL_E_NOT_FOUND,
			       QEMU_NAME " is not on the PATH; install qemu-system-arm");
	vm->failed = !sl_words_add(&vm->argv, qemu) || !sl_words_add(&vm->argv, "-nodefaults") ||
		     !sl_words_add(&vm->argv, "-no-reboot");
	add(vm, "-machine", "virt,gic-version=3,secure=on");
	add(vm, "-accel", "tcg,thread=single");
	/* The models' timestamps are nanoseconds, so the system counter must count those. */
	add(vm, "-cpu", "%s",
	    sl_vm_needs_internals(&vm->platform) ? "neoverse-n1,cntfrq=1000000000" : "cortex-a76");
	add(vm, "-smp", "%zu", vm->platform.cpus.count);
	add(vm, "-m", "%zu", (size_t)vm->options->memory / SL_MIB);
	add(vm, "-display", "none");
	add(vm, "-nic", "none");
	for (size_t i = 0; i < vm->options->qemu_argument_count; i++)
		vm->failed |= !sl_words_add(&vm->argv, vm->options->qemu_arguments[i]);
	return SL_OK;
}

static enum sl_status dump_tree(struct vm *vm, const char path[PATH_MAX], struct sl_error *err)
{
	bool dumped;

	add(vm, "-machine", "dumpdtb=%s", escape(path).text);
	if (vm->failed)
		return sl_fail_memory(err);
	/* QEMU remarks on its success, so it is heard only on a second try. */
	dumped =
		sl_child_succeeds(vm->argv.items, true) || sl_child_succeeds(vm->argv.items, false);
	for (int i = 0; i < 2; i++) {
		free(*sl_vec_last(&vm->argv));
		vm->argv.items[--vm->argv.count] = NULL;
	}
	if (!dumped && vm->options->qemu_argument_count)
		return sl_fail(err, SL_E_INVALID,
			       "QEMU cannot make the machine; check each --qemu-arg");
	if (!dumped)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s cannot make the machine; " SL_VM_USE_KNOWN_QEMU,
			       vm->argv.items[0]);
	return SL_OK;
}

static enum sl_status make_tree(struct vm *vm, struct sl_buffer *tree, struct sl_error *err)
{
	const char *scratch = getenv("TMPDIR");
	char folder[PATH_MAX], path[PATH_MAX];
	enum sl_status status;

	snprintf(folder, sizeof(folder), "%s/sightline.XXXXXX",
		 scratch && *scratch ? scratch : "/tmp");
	if (!mkdtemp(folder))
		return sl_fail_errno(err, "cannot create %s", folder);
	snprintf(path, sizeof(path), "%s/virt.dtb", folder);
	status = dump_tree(vm, path, err);
	if (status == SL_OK)
		status = sl_file_read(path, tree, err);
	unlink(path);
	rmdir(folder);
	SL_TRY(status);
	SL_TRY(sl_vm_add_devices(tree, &vm->platform, err));
	return sl_vm_add_own_nodes(tree, &vm->platform, sl_vm_window(vm->options->memory),
				   vm->options->log, err);
}

static enum sl_status make_initramfs(struct vm *vm, struct sl_buffer *archive, struct sl_error *err)
{
	const struct sl_vm_command command = { vm->folder, vm->options->argv, &vm->channels.streams,
					       .logs_bus = vm->options->bus_log };

	return sl_vm_initramfs(&vm->root, &command, archive, err);
}

typedef enum sl_status file_maker(struct vm *vm, struct sl_buffer *contents, struct sl_error *err);

static enum sl_status add_file(struct vm *vm, const char *option, file_maker *make,
			       struct sl_error *err)
{
	struct sl_buffer contents = { 0 };
	enum sl_status status = make(vm, &contents, err);
	int file = -1;

	if (status == SL_OK)
		status = hand_over_bytes(vm, contents.data, contents.size, &file, err);
	add(vm, option, INHERITED, file);
	sl_buffer_free(&contents);
	return status;
}

static enum sl_status add_firmware(struct vm *vm, struct sl_error *err)
{
	struct sl_buffer image = { 0 };
	enum sl_status status =
		sl_vm_make_firmware(&vm->platform, sl_vm_window(vm->options->memory), &image, err);
	int file = -1;

	if (status == SL_OK)
		status = hand_over_bytes(vm, image.data, image.size, &file, err);
	add(vm, "-device", "loader,force-raw=on,addr=%#" PRIx64 ",file=" INHERITED, SL_VM_FIRMWARE,
	    file);
	sl_buffer_free(&image);
	return status;
}

static void add_kernel(struct vm *vm)
{
	const char *share = "security_model=none,multidevs=remap";

	add(vm, "-kernel", "%s", vm->root.kernel);
	add(vm, "-append", KERNEL_OPTIONS " mem=%zuM %s %s",
	    ((size_t)vm->options->memory - SL_VM_WINDOW_SIZE) / SL_MIB,
	    sl_vm_has_l2_pmu(&vm->platform) ? SL_VM_FIRMWARE_OPTIONS : "",
	    vm->options->append ? vm->options->append : "");
	add(vm, "-virtfs", "local,mount_tag=root,readonly=on,%s,path=%s", share,
	    escape(vm->root.folder).text);
	add(vm, "-virtfs", "local,mount_tag=folder,%s,path=%s", share, escape(vm->folder).text);
	add(vm, "-virtfs", "local,mount_tag=exchange,%s,path=%s", share,
	    escape(vm->channels.exchange.folder).text);
	if (vm->root.tree[0])
		add(vm, "-virtfs", "local,mount_tag=tree,readonly=on,%s,path=%s", share,
		    escape(vm->root.tree).text);
	if (sl_store_begin_import(&vm->store, vm->import))
		add(vm, "-virtfs", "local,mount_tag=images,%s,path=%s", share,
		    escape(vm->import).text);
}

static enum sl_status create(const char *path, int *file, struct sl_error *err)
{
	*file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	return *file < 0 ? sl_fail_errno(err, "cannot write %s", path) : SL_OK;
}

static enum sl_status add_plugin(struct vm *vm, struct sl_error *err)
{
	const bool needs_internals = sl_vm_needs_internals(&vm->platform);
	char plugin[PATH_MAX], internals[PATH_MAX] = "", log[32] = "";
	const char *fault = vm->options->fault;
	int file, failure;

	if (vm->options->bus_log) {
		SL_TRY(create(vm->options->bus_log, &vm->bus_log, err));
		file = fcntl(vm->bus_log, F_DUPFD_CLOEXEC, 0);
		SL_TRY(hand_over(vm, file, err));
		snprintf(log, sizeof(log), ",log=" INHERITED, file);
	}
	if (needs_internals)
		SL_TRY(sl_setup_find_plugin(INTERNALS_NAME, internals, err));
	else if (!vm->platform.trace.devices.count && !fault)
		return SL_OK;
	SL_TRY(sl_setup_find_plugin(PLUGIN_NAME, plugin, err));
	SL_TRY(hand_over_bytes(vm, vm->platform.tree->blob, fdt_totalsize(vm->platform.tree->blob),
			       &file, err));
	vm->failure = memfd_create("sightline", MFD_CLOEXEC);
	failure = vm->failure < 0 ? -1 : fcntl(vm->failure, F_DUPFD_CLOEXEC, 0);
	SL_TRY(hand_over(vm, failure, err));
	add(vm, "-plugin",
	    "file=%s,board=" INHERITED ",failure=" INHERITED
	    ",internals=%s,drivers=%s,memory=%zu,exchange=%s,fault=%s%s",
	    escape(plugin).text, file, failure, escape(internals).text,
	    vm->root.drivers_are_modules ? "modules" : "anywhere", (size_t)vm->options->memory,
	    escape(vm->channels.exchange.folder).text, escape(fault ? fault : "").text, log);
	return SL_OK;
}

static enum sl_status add_ports(struct vm *vm, struct sl_error *err)
{
	add(vm, "-device", "virtio-serial-pci,max_ports=%d", SL_VM_PORTS);
	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++) {
		int ends[2] = { -1, -1 };

		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
		vm->channels.ports[port] = ends[0];
		SL_TRY(hand_over(vm, ends[1], err));
		add(vm, "-chardev", "socket,id=port%u,fd=%d", port, ends[1]);
		if (port == SL_VM_CONSOLE)
			add(vm, "-serial", "chardev:port%u", port);
		else if (port == SL_VM_TERMINAL)
			add(vm, "-device", "pci-serial,chardev=port%u", port);
		else
			add(vm, "-device", "virtserialport,chardev=port%u,nr=%u", port, port);
	}
	return SL_OK;
}

static enum sl_status add_debugger(struct vm *vm, struct sl_error *err)
{
	int listener;

	SL_TRY(sl_vm_listen_for_gdb(vm->options->gdb, &listener, err));
	vm->awaits_gdb = true;
	SL_TRY(hand_over(vm, listener, err));
	add(vm, "-chardev", "socket,id=gdb,server=on,wait=off,fd=%d", listener);
	add(vm, "-gdb", "chardev:gdb");
	vm->failed |= !sl_words_add(&vm->argv, "-S");
	sl_warn(vm->options->log, "the machine waits for gdb: target remote %s%s",
		strchr(vm->options->gdb, '/') ? "" : "127.0.0.1:", vm->options->gdb);
	return SL_OK;
}

/* Running */

/* From here on the launcher has each device where the guest will find it. */
static enum sl_status lay_out_memory(struct vm *vm, struct sl_error *err)
{
	const uint64_t size = vm->options->memory;

	if (size < LEAST_MEMORY || size > MOST_MEMORY || size % SL_VM_WINDOW_SIZE)
		return sl_fail(err, SL_E_INVALID,
			       "--memory must be a multiple of 4M from 256M to 64G, such as 2G");
	for (size_t i = 0; i < vm->platform.trace.devices.count; i++)
		vm->platform.trace.devices.items[i].base = sl_vm_device_address(size, i);
	return SL_OK;
}

static enum sl_status prepare(struct vm *vm, struct sl_error *err)
{
	const struct sl_vm_options *options = vm->options;
	const char *board = options->board ? options->board : SL_VM_DEFAULT_BOARD;

	if (!strcmp(board, "host"))
		return sl_fail(err, SL_E_INVALID,
			       "a virtual machine cannot have the host's devices; name a board");
	if (options->allow)
		SL_TRY(sl_vm_checks_allow(&vm->checks, options->allow, err));
	SL_TRY(sl_platform_load(board, &vm->platform, err));
	SL_TRY(sl_vm_check_board(&vm->platform, board, err));
	SL_TRY(lay_out_memory(vm, err));
	if (!getcwd(vm->folder, sizeof(vm->folder)))
		return sl_fail_errno(err, "cannot share the current folder");
	vm->channels.streams = sl_vm_streams_of(options->input, options->output, options->errors);
	SL_TRY(add_machine(vm, err));
	SL_TRY(sl_vm_root_open(&vm->root, options->root, options->kernel, options->log, err));
	SL_TRY(add_file(vm, "-dtb", make_tree, err));
	SL_TRY(add_file(vm, "-initrd", make_initramfs, err));
	if (sl_vm_has_l2_pmu(&vm->platform))
		SL_TRY(add_firmware(vm, err));
	SL_TRY(sl_store_open(&vm->store, options->log, err));
	SL_TRY(sl_vm_exchange_open(&vm->channels.exchange, err));
	add_kernel(vm);
	SL_TRY(add_plugin(vm, err));
	SL_TRY(add_ports(vm, err));
	if (options->console)
		SL_TRY(create(options->console, &vm->channels.console_file, err));
	if (options->gdb)
		SL_TRY(add_debugger(vm, err));
	return vm->failed ? sl_fail_memory(err) : SL_OK;
}

static enum sl_status check_plugin(const struct vm *vm, struct sl_error *err)
{
	char reason[sizeof(err->message)] = "";

	if (vm->failure < 0 || pread(vm->failure, reason, sizeof(reason) - 1, 0) <= 0)
		return SL_OK;
	return sl_fail(err, SL_E_UNSUPPORTED, "%.*s", (int)strcspn(reason, "\n"), reason);
}

/* Also after a panic, which what it shows may explain. */
static void examine(struct vm *vm, const struct sl_vm_outcome *outcome)
{
	const struct sl_vm_exchange *exchange = &vm->channels.exchange;
	struct sl_vm_naming naming = { .names = sl_vm_exchange_map(exchange, SL_VM_FILE_NAMES) };
	struct sl_file breaches = sl_vm_exchange_map(exchange, SL_VM_FILE_BREACHES);
	struct sl_file notes = sl_vm_exchange_map(exchange, SL_VM_FILE_NOTES);
	struct sl_error why;

	sl_vm_check_warnings(&vm->checks, &outcome->console, outcome->taints);
	sl_vm_check_breaches(&vm->checks, breaches, &naming);
	if (vm->bus_log >= 0 && sl_vm_name_log(&naming, vm->bus_log, &why) != SL_OK)
		sl_warn(vm->options->log, "%s", why.message);
	sl_vm_keep_names(naming.names, notes, &vm->store);
	sl_file_unmap(&notes);
	sl_file_unmap(&breaches);
	sl_file_unmap(&naming.names);
	sl_vm_naming_free(&naming);
}

static enum sl_status boot(struct vm *vm, int *exit_status, struct sl_error *err)
{
	pid_t qemu = sl_child_start(vm->argv.items, &vm->inherited);
	struct sl_vm_outcome outcome = { 0 };
	enum sl_status status;

	if (qemu < 0)
		return sl_fail_errno(err, "cannot start QEMU");
	close_inherited(vm);
	status = sl_vm_relay(vm->options, &vm->channels, &outcome, err);
	sl_child_end(qemu);
	examine(vm, &outcome);
	*exit_status = outcome.exit_status;
	SL_TRY(check_plugin(vm, err));
	return status == SL_OK ? sl_vm_checks_conclude(&vm->checks, err) : status;
}

static void close_if_open(int file)
{
	if (file >= 0)
		close(file);
}

enum sl_status sl_vm_run(const struct sl_vm_options *options, int *exit_status,
			 struct sl_error *err)
{
	struct vm vm = { options, .channels.console_file = -1, .checks.log = options->log,
			 .bus_log = -1, .failure = -1 };
	enum sl_status status;

	memset(vm.channels.ports, -1, sizeof(vm.channels.ports));
	status = prepare(&vm, err);
	if (status == SL_OK)
		status = boot(&vm, exit_status, err);
	if (vm.import[0])
		sl_store_import(&vm.store, vm.import);
	if (vm.awaits_gdb)
		sl_vm_remove_gdb_socket(options->gdb);
	sl_store_close(&vm.store);
	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++)
		close_if_open(vm.channels.ports[port]);
	close_if_open(vm.channels.console_file);
	sl_vm_exchange_close(&vm.channels.exchange);
	close_if_open(vm.bus_log);
	close_if_open(vm.failure);
	close_inherited(&vm);
	sl_words_free(&vm.argv);
	sl_vm_root_free(&vm.root);
	sl_platform_free(&vm.platform);
	return status;
}
