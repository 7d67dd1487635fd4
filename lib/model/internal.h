/* SPDX-License-Identifier: MIT */
/* Declares what the files of libwdmodel share. */
#ifndef WD_MODEL_INTERNAL_H
#define WD_MODEL_INTERNAL_H

#include "../wd/internal.h"
#include "wd_model.h"

struct port {
	uint32_t tag;		/* of its latest access */
	size_t size;		/* 0 when it is free */
	void *buffer;		/* NULL for a write */
};

struct wd_model {
	struct wd_model_info info;
	int fd;
	int error;		/* once the link has ended */
	char reason[256];

	struct port ports[WD_MODEL_PORTS];
	uint32_t pauses;	/* the tag of the latest pause or resume request */
	bool drained;

	/* The last message that was received */
	struct wd_wire_header header;
	char data[WD_MODEL_MAX_ACCESS];
	size_t data_size;
};

/* socket.c */
int model_end(struct wd_model *model, int error, const char *reason);
int model_receive(struct wd_model *model, int timeout_ms);
int model_send(struct wd_model *model, const struct wd_wire_header *header, const void *data,
	       size_t size);

#endif /* WD_MODEL_INTERNAL_H */
