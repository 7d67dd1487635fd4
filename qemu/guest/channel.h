/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Defines the frames between wd-vm's relay on the host and init in the guest, over two
 * virtio serial ports. Standard input has a port to itself, so that a command
 * which does not read it holds up nothing else. A third port carries FUSE's
 * messages for the working directory, and a fourth the time.
 */
#ifndef WD_CHANNEL_H
#define WD_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Linux allows no longer argument or variable. */
#define FRAME_MAX	(128 * 1024)

/* The largest read or write in one FUSE request, and the largest message with its headers */
#define SHARE_IO_MAX		(1024 * 1024)
#define SHARE_MESSAGE_MAX	(SHARE_IO_MAX + 4096)
/* A buffer that holds FUSE's structs needs this alignment. */
#define ALIGNED			__attribute__((aligned(8)))

/*
 * init answers a long write itself, and forwards it with this id. Requests stay in order, so later
 * ones see its data. If the write fails, the file's next write, sync or close reports the error.
 */
#define UNIQUE_ANSWERED		UINT64_MAX

enum frame_type {
	/* To the guest, before the command starts */
	FRAME_ARG,
	FRAME_ENV,
	FRAME_DIRECTORY,
	FRAME_ROOT,	/* of another architecture's programs */
	FRAME_MODULE,
	FRAME_PARAMETERS,	/* one for each module */
	FRAME_START,	/* value: bit N is set if descriptor N is a terminal */
	/* To the guest, later */
	FRAME_WINDOW,	/* value: rows << 16 | columns */
	FRAME_SIGNAL,	/* value: its number */
	FRAME_CLOSE,	/* value: the descriptor that nobody reads any more */
	FRAME_BYE,
	/* Both ways */
	FRAME_DATA,	/* value: the descriptor; no data is the end of the input */
	/* To the host */
	FRAME_EXIT,	/* value: the exit status */
};

struct frame {
	uint32_t type;
	uint32_t value;
	uint32_t len;
	char data[FRAME_MAX + 1];	/* a received frame has a NUL after its data */
};

/* The guest's own terminal takes the place of the host's. */
static inline bool is_interactive(uint32_t terminals)
{
	return (terminals & 3) == 3;
}

/* channel.c */
bool read_all(int fd, void *data, size_t len);
bool write_all(int fd, const void *data, size_t len);
bool frame_send(int fd, enum frame_type type, uint32_t value, const void *data, size_t len);
bool frame_receive(int fd, struct frame *frame);
bool frame_forward(int from, int to, uint32_t value, struct frame *frame);
bool share_receive(int fd, void *message, size_t header_size);

/* clock.c: the host serves until the guest ends. The guest advances its clock to the host's. */
void clock_serve(int port);
bool clock_catch_up(int port);

/* keyboard.c: sends frames to a socket until the input ends. True if the user asks to leave. */
bool keyboard_forward(int to);

#endif /* WD_CHANNEL_H */
