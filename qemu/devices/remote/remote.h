/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares the parts of wd-remote, a device whose model is another process.
 * The big QEMU lock guards everything.
 *
 * Nothing that the model sends is trusted, and nothing waits for it without a
 * time limit. Once it has failed, the socket is closed for good, the registers
 * read as all ones, and no access or interrupt follows.
 */
#ifndef WD_REMOTE_H
#define WD_REMOTE_H

#include "sva/sva.h"

#include "qemu/notify.h"

#include "uapi/wd_model_wire.h"

#define TYPE_REMOTE	"wd-remote"

struct remote_message {
	struct wd_wire_header header;
	uint8_t data[WD_MODEL_MAX_ACCESS];
	size_t data_size;
};

struct remote_port {
	struct sva_transfer transfer;
	struct remote *remote;
	struct wd_wire_header access;	/* its type is 0 when there is none */
	uint8_t *buffer;		/* from its first access on */
};

struct remote {
	struct sva_device sva;
	MemoryRegion registers;
	char *program;
	char *socket;
	uint32_t timeout_ms;

	GPid child;			/* 0 for none */
	Notifier shutdown;

	int fd;				/* -1 once it has failed */
	char *failure;			/* why */
	bool realized;			/* a failure is logged, and no longer returned */
	GQueue unsent;			/* of GByteArray */
	bool watching_output;
	struct remote_message received;
	uint32_t calls;
	uint16_t awaited;		/* the type of the call that has no answer yet, or 0 */
	uint64_t answer;

	struct wd_wire_hello hello;
	struct remote_port ports[WD_MODEL_PORTS];
	bool draining;
	uint32_t pause_tag;
};

/* link.c */
void remote_link_open(struct remote *remote, int fd);
void remote_link_close(struct remote *remote);
void G_GNUC_PRINTF(2, 3) remote_fail(struct remote *remote, const char *format, ...);
void remote_send(struct remote *remote, const struct wd_wire_header *header, const void *data,
		 size_t size);
void remote_wait(struct remote *remote, uint16_t type);
uint64_t remote_call(struct remote *remote, struct wd_wire_header *header);

/* messages.c */
void remote_handle(struct remote *remote, const struct remote_message *message);
void remote_check_drained(struct remote *remote);

/* peer.c */
int remote_peer_open(struct remote *remote, Error **errp);
void remote_peer_end(struct remote *remote);

/* ports.c */
void remote_ports_init(struct remote *remote);
void remote_ports_cancel(struct remote *remote);
void remote_port_start(struct remote_port *port, const struct remote_message *message);
void remote_port_cancel(struct remote_port *port);

#endif /* WD_REMOTE_H */
