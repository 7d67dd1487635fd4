/* SPDX-License-Identifier: MIT */
/* A QEMU with one wd-remote device, whose CPU and whose model are both the test. */
#ifndef REMOTE_RIG_H
#define REMOTE_RIG_H

#include "../../support/support.h"
#include "wd_model.h"

#define SOCKET		"model"
#define REGISTERS	0xc0000000UL
#define MSIX_TABLE	0xc0100000UL
#define RAM		0x100000UL

#define VENDOR		0x1234
#define DEVICE		0xabcd
#define VECTORS		3
#define BAR_SIZE	0x2000

/* What the model's callbacks have been given. A read gives the last value written. */
struct seen {
	uint64_t offset;
	uint64_t value;
	unsigned int size;
	unsigned int resets;
	unsigned int outcomes;
	struct wd_model_outcome outcome;
	size_t moved;			/* by all of them */
};

extern struct seen seen;
extern struct wd_model *model;
extern const struct wd_model_info rig_info;

/* QEMU starts once SOCKET exists. */
void rig_start_qemu(const char *properties);

/* That, and the model, with the device set up as firmware and a driver would. */
void rig_start(void);

/* Gives QEMU's exit status, with or without asking it to end. */
int rig_end(bool ask);
bool qemu_said(const char *text);

/* A command of QEMU's qtest protocol. The model is served meanwhile. */
uint64_t cpu(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint32_t config_read(unsigned int offset);
void config_write(unsigned int offset, uint32_t value);
unsigned int capability(unsigned int id);
void serve_until_outcomes(unsigned int count);

#endif /* REMOTE_RIG_H */
