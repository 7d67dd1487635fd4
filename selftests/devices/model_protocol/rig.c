// SPDX-License-Identifier: MIT
/* Starts and drives the QEMU that rig.h describes. */
#include <linux/pci_regs.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "rig.h"

#define SLOT		2
#define PATIENCE_MS	60000
#define LOG		"log"

struct seen seen;
struct wd_model *model;
static pid_t qemu;
static int qtest;

static uint64_t on_read(void *data, uint64_t offset, unsigned int size)
{
	seen.offset = offset;
	seen.size = size;
	return seen.value;
}

static void on_write(void *data, uint64_t offset, uint64_t value, unsigned int size)
{
	seen.value = value;
	on_read(data, offset, size);
}

static void on_reset(void *data)
{
	seen.resets++;
}

static void on_done(void *data, const struct wd_model_outcome *outcome)
{
	seen.outcomes++;
	seen.outcome = *outcome;
	seen.moved += outcome->moved;
}

const struct wd_model_info rig_info = {
	.size = sizeof(rig_info),
	.vendor_id = VENDOR,
	.device_id = DEVICE,
	.vectors = VECTORS,
	.registers_size = BAR_SIZE,
	.read = on_read,
	.write = on_write,
	.reset = on_reset,
	.done = on_done,
};

static _Noreturn void become_qemu(const char *directory, int fd, const char *properties)
{
	const char *program = FORMATTED("%s/qemu-system-x86_64", directory);
	const char *firmware = FORMATTED("%s/firmware", directory);
	const char *device = FORMATTED("wd-remote,addr=%d,socket=" SOCKET "%s", SLOT, properties);

	MUST(EVENTUALLY(!access(SOCKET, F_OK)));
	MUST(dup2(fd, 0) == 0 && dup2(fd, 1) == 1 && freopen(LOG, "w", stderr));
	execl(program, program, "-L", firmware, "-nodefaults", "-display", "none", "-m", "32M",
	      "-machine", "q35", "-accel", "qtest", "-qtest", "stdio", "-qtest-log", "none",
	      "-device", device, NULL);
	_exit(127);
}

void rig_start_qemu(const char *properties)
{
	const char *directory = getenv("QEMU");
	int ends[2];

	MUST(directory && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	unlink(SOCKET);
	qemu = fork_tied();
	if (!qemu)
		become_qemu(directory, ends[1], properties);
	close(ends[1]);
	qtest = ends[0];
}

void rig_start(void)
{
	rig_start_qemu(",timeout-ms=60000");
	model = wd_model_open(SOCKET, &rig_info);
	MUST(model);
	config_write(PCI_BASE_ADDRESS_0, REGISTERS);
	config_write(PCI_BASE_ADDRESS_4, MSIX_TABLE);
	config_write(PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
	config_write(capability(PCI_CAP_ID_MSIX), (uint32_t)PCI_MSIX_FLAGS_ENABLE << 16);
	/* Whatever the start has sent is taken by the time that this is answered. */
	cpu("readq %#lx", REGISTERS);
}

int rig_end(bool ask)
{
	MUST(!ask || !kill(qemu, SIGTERM));
	return exit_status(qemu);
}

bool qemu_said(const char *text)
{
	const char *log = (char *)read_file(LOG).data;

	if (strstr(log, text))
		return true;
	fprintf(stderr, "# QEMU said: %s\n", log);
	return false;
}

uint64_t cpu(const char *format, ...)
{
	struct pollfd wait[] = { { qtest, POLLIN }, { model ? wd_model_fd(model) : -1, POLLIN } };
	char line[128] = "";
	size_t len = 0;
	va_list args;

	va_start(args, format);
	vdprintf(qtest, format, args);
	va_end(args);
	dprintf(qtest, "\n");
	while (!strchr(line, '\n')) {
		MUST(poll(wait, 2, PATIENCE_MS) > 0);
		if (wait[1].revents && wd_model_serve(model, 0) < 0)
			wait[1].fd = -1;
		if (!wait[0].revents)
			continue;
		MUST(len < sizeof(line) - 1 && read(qtest, &line[len], 1) == 1);
		len++;
	}
	MUST(!strncmp(line, "OK", 2));
	return strtoull(line + 2, NULL, 0);
}

static void config_select(unsigned int offset)
{
	cpu("outl 0xcf8 %#x", 1U << 31 | SLOT << 11 | offset);
}

uint32_t config_read(unsigned int offset)
{
	config_select(offset);
	return cpu("inl 0xcfc");
}

void config_write(unsigned int offset, uint32_t value)
{
	config_select(offset);
	cpu("outl 0xcfc %#x", value);
}

unsigned int capability(unsigned int id)
{
	unsigned int at = config_read(PCI_CAPABILITY_LIST) & 0xff;

	while (at && (config_read(at) & 0xff) != id)
		at = config_read(at) >> 8 & 0xff;
	MUST(at);
	return at;
}

void serve_until_outcomes(unsigned int count)
{
	while (seen.outcomes < count)
		MUST(wd_model_serve(model, PATIENCE_MS) == 1);
}
