/*
 * A second QEMU plugin, which shares only qemu.c with ours: it counts each instruction by itself,
 * and writes the total to the file that its argument names. For one thread, and no signals.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../../plugin/qemu.h"

static const char *path;
static uint64_t instructions;

static void count(unsigned int vcpu, void *data)
{
	(void)vcpu, (void)data;
	instructions++;
}

static void translate(struct qemu_plugin_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(tb, i), count,
						       QEMU_PLUGIN_CB_NO_REGS, NULL);
}

static void finish(void)
{
	FILE *file = fopen(path, "w");

	if (!file)
		return;
	fprintf(file, "%" PRIu64 "\n", instructions);
	fclose(file);
}

int qemu_plugin_install(qemu_plugin_id_t id, const void *info, int argc, char **argv)
{
	(void)info;
	if (argc != 1 || strncmp(argv[0], "out=", 4) != 0)
		return 1;
	path = argv[0] + 4;
	qemu_register(id, &(struct qemu_callbacks){ .translate = translate, .exit = finish });
	return 0;
}
