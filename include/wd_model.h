/* SPDX-License-Identifier: MIT */
/*
 * libwdmodel: makes a program the model of a PCI Express accelerator in QEMU.
 *
 * The program answers the guest's register accesses, reads and writes the memory
 * of its processes by PASID, and raises interrupts. QEMU translates addresses and
 * serves page faults. A model belongs to one thread at a time. A call that fails
 * sets errno, and wd_model_last_error() has the reason in words.
 *
 * Link: -lwdmodel
 * See also: wd-vm(1), libwdmodel(7), warpdrive-bring-up(7)
 */
#ifndef WD_MODEL_H
#define WD_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/wd_model_wire.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * wd_model_open - join QEMU as a device
 *
 * With no @path, the program must have been started by "wd-vm --model PROGRAM".
 * Otherwise it listens there, for as long as it takes "wd-vm --model PATH" to come.
 *
 * Return: The model, or NULL with errno set.
 *
 * Errors:
 * * EINVAL: @info has the wrong size, or lacks a register callback.
 * * ENOTCONN: There is no @path, and QEMU did not start the program.
 * * EADDRINUSE: @path exists already.
 * * ENAMETOOLONG: @path is too long for a socket.
 * * EPROTO: QEMU refused the device.
 * * EPIPE: QEMU has gone.
 * * ENOMEM: Out of memory.
 */

struct wd_model;

/* How an access ended. A later version may add fields at the end. */
struct wd_model_outcome {
	unsigned int port;
	bool failed;			/* at the first byte that was not moved */
	size_t moved;
	unsigned int faults;		/* groups of page requests that were served */
};

/* Each callback is given data, and may make any call but to serve or to close. */
struct wd_model_info {
	uint32_t size;			/* sizeof(struct wd_model_info) */
	uint16_t vendor_id;
	uint16_t device_id;
	uint32_t vectors;		/* of MSI-X: 1 to WD_MODEL_MAX_VECTORS */
	uint64_t registers_size;	/* of BAR 0: a power of two, from 4 KiB to 1 GiB */

	/* Of 1, 2, 4 or 8 aligned bytes. The guest stands still until they return. */
	uint64_t (*read)(void *data, uint64_t offset, unsigned int size);
	void (*write)(void *data, uint64_t offset, uint64_t value, unsigned int size);

	/* Optional. Every access has been cancelled, and a pause ended. */
	void (*reset)(void *data);

	/* For a model that makes accesses. The port is free again. */
	void (*done)(void *data, const struct wd_model_outcome *outcome);
	void *data;
};

/* @info is copied. */
struct wd_model *wd_model_open(const char *path, const struct wd_model_info *info);

/* To a guest that is still running, the device has then failed. @model may be NULL. */
void wd_model_close(struct wd_model *model);

/* Why the calling thread's last failed call failed. */
const char *wd_model_last_error(void);

/**
 * wd_model_serve - take a message from QEMU, and make its callback
 *
 * It waits up to @timeout_ms: not at all for 0, and without limit for -1. A model
 * that leaves a register access unanswered for ten seconds has failed.
 *
 * Return: 1 after a message, 0 after the time or a signal, or a negative errno.
 *
 * Errors:
 * * EPIPE: QEMU has ended, or the device was unplugged.
 * * EPROTO: QEMU has given up on the model, or sent a message that makes no sense.
 */

int wd_model_serve(struct wd_model *model, int timeout_ms);

/* For a loop of your own: it is readable when there is a message. */
int wd_model_fd(const struct wd_model *model);

/**
 * wd_model_read - reach memory, and interrupt the guest
 *
 * Each of the WD_MODEL_PORTS ports does one access at a time, of 1 to
 * WD_MODEL_MAX_ACCESS bytes, and ends it with the callback "done". One that waits
 * for a page holds up no other. @address is in the process that has @pasid. With
 * WD_MODEL_NO_PASID it is one that the driver has mapped for DMA.
 *
 * Return: 0, or a negative errno.
 *
 * Errors:
 * * EINVAL: No such port or vector, a bad size, or no buffer or callback "done".
 * * EBUSY: The port has an access already.
 * * EPIPE, EPROTO: As for wd_model_serve().
 */

/* @buffer must last until the access is done or cancelled. */
int wd_model_read(struct wd_model *model, unsigned int port, uint32_t pasid, uint64_t address,
		  void *buffer, size_t size);

/* @buffer is copied at once. */
int wd_model_write(struct wd_model *model, unsigned int port, uint32_t pasid, uint64_t address,
		   const void *buffer, size_t size);

/*
 * Frees the port, with no callback. Its access touches no memory once the guest has
 * seen the model's next answer or interrupt, and waits for no page.
 */
int wd_model_cancel(struct wd_model *model, unsigned int port);

/* Raises an MSI-X vector. */
int wd_model_interrupt(struct wd_model *model, unsigned int vector);

/* Holds new page requests back, or lets them go, for the driver's pause_faults. */
int wd_model_pause_faults(struct wd_model *model, bool paused);

/* Whether they are held back, and QEMU has said that none is unanswered. */
bool wd_model_faults_drained(const struct wd_model *model);

#ifdef __cplusplus
}
#endif

#endif /* WD_MODEL_H */
