/* SPDX-License-Identifier: MIT */
/* libwdmodel makes a program the model of a PCI Express accelerator in QEMU. */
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
 * DOC: Notes
 * A model answers the guest's register accesses, reads and writes the memory of the guest's
 * processes by PASID, and raises interrupts. QEMU translates addresses and serves page faults. Only
 * one thread at a time may use a model. A call that fails sets errno, and wd_model_last_error() has
 * the reason in words. See libwdmodel(7), warpdrive-bring-up(7) and wd-vm(1).
 */

struct wd_model;

/**
 * struct wd_model_outcome - how a memory access ended
 * @port: the port that made the access
 * @failed: true if the access failed, at the first byte that was not moved
 * @moved: the number of bytes that were read or written
 * @faults: the number of groups of page requests that were served
 *
 * A later version may add fields at the end.
 */
struct wd_model_outcome {
	unsigned int port;
	bool failed;
	size_t moved;
	unsigned int faults;
};

/**
 * struct wd_model_info - the device that a model provides
 * @size: sizeof(struct wd_model_info)
 * @vendor_id: the PCI vendor ID
 * @device_id: the PCI device ID
 * @vectors: the number of MSI-X vectors, from 1 to WD_MODEL_MAX_VECTORS
 * @registers_size: the size of BAR 0, a power of two from 4 KiB to 1 GiB
 * @read: reads 1, 2, 4 or 8 aligned bytes of the registers; the guest stops until it returns
 * @write: writes registers in the same way
 * @reset: optional; called at a reset, when every access has been cancelled and any pause has ended
 * @done: gets the &struct wd_model_outcome of an access, whose port is free again; only a model
 *   that makes accesses needs it
 * @data: the first argument of each callback
 *
 * A callback may make any call except wd_model_serve() and wd_model_close().
 */
struct wd_model_info {
	uint32_t size;
	uint16_t vendor_id;
	uint16_t device_id;
	uint32_t vectors;
	uint64_t registers_size;

	uint64_t (*read)(void *data, uint64_t offset, unsigned int size);
	void (*write)(void *data, uint64_t offset, uint64_t value, unsigned int size);

	void (*reset)(void *data);

	void (*done)(void *data, const struct wd_model_outcome *outcome);
	void *data;
};

/**
 * wd_model_open() - join QEMU as a device
 * @path: a socket to listen on, or NULL if "wd-vm --model PROGRAM" started the program
 * @info: a &struct wd_model_info, which is copied
 *
 * With a @path, the call waits without limit for "wd-vm --model PATH" to connect.
 * Return: The model, or NULL with errno set:
 * * EINVAL: @info has the wrong size, or lacks a register callback.
 * * ENOTCONN: There is no @path, and QEMU did not start the program.
 * * EADDRINUSE: @path exists already.
 * * ENAMETOOLONG: @path is too long for a socket.
 * * EPROTO: QEMU refused the device.
 * * EPIPE: QEMU has gone.
 * * ENOMEM: There is not enough memory.
 */
struct wd_model *wd_model_open(const char *path, const struct wd_model_info *info);

/**
 * wd_model_close() - free a model
 * @model: the model, or NULL; a guest that still runs sees the device fail
 */
void wd_model_close(struct wd_model *model);

/**
 * wd_model_last_error() - say why the thread's last failed call of libwdmodel failed
 * Return: The reason in words.
 */
const char *wd_model_last_error(void);

/**
 * wd_model_serve() - take one message from QEMU, and make its callback
 * @model: a model from wd_model_open()
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 *
 * A model that leaves a register access unanswered for ten seconds has failed.
 * Return: 1 after a message, 0 after the timeout or a signal, or a negative errno:
 * * EPIPE: QEMU has ended, or the device was unplugged.
 * * EPROTO: QEMU has given up on the model, or sent a message that is not valid.
 */
int wd_model_serve(struct wd_model *model, int timeout_ms);

/**
 * wd_model_fd() - get a descriptor for an event loop of your own
 * @model: a model from wd_model_open()
 * Return: A descriptor that is readable when wd_model_serve() has a message to take.
 */
int wd_model_fd(const struct wd_model *model);

/**
 * wd_model_read() - start to read the guest's memory
 * @model: a model from wd_model_open()
 * @port: a free port, below WD_MODEL_PORTS
 * @pasid: the process's PASID, or WD_MODEL_NO_PASID for memory that the driver has mapped for DMA
 * @address: the address to read
 * @buffer: receives the data, and must last until the access is done or cancelled
 * @size: 1 to WD_MODEL_MAX_ACCESS bytes
 *
 * Each port does one access at a time, and ends it with the callback "done". An access that waits
 * for a page does not delay the other ports.
 * Return: 0, an error of wd_model_serve(), or:
 * * EINVAL: @port or @size is out of range, or there is no @buffer or callback "done".
 * * EBUSY: The port has an access already.
 */
int wd_model_read(struct wd_model *model, unsigned int port, uint32_t pasid, uint64_t address,
		  void *buffer, size_t size);

/**
 * wd_model_write() - start to write the guest's memory
 * @model: a model from wd_model_open()
 * @port: as for wd_model_read()
 * @pasid: as for wd_model_read()
 * @address: the address to write
 * @buffer: the data, which is copied at once
 * @size: 1 to WD_MODEL_MAX_ACCESS bytes
 * Return: The same as wd_model_read().
 */
int wd_model_write(struct wd_model *model, unsigned int port, uint32_t pasid, uint64_t address,
		   const void *buffer, size_t size);

/**
 * wd_model_cancel() - end an access and free its port, with no callback
 * @model: a model from wd_model_open()
 * @port: the port
 *
 * Once the guest has seen the model's next answer or interrupt, the access touches no memory and
 * waits for no page.
 * Return: 0, an error of wd_model_serve(), or EINVAL if there is no such port.
 */
int wd_model_cancel(struct wd_model *model, unsigned int port);

/**
 * wd_model_interrupt() - interrupt the guest
 * @model: a model from wd_model_open()
 * @vector: the MSI-X vector
 * Return: 0, an error of wd_model_serve(), or EINVAL if there is no such vector.
 */
int wd_model_interrupt(struct wd_model *model, unsigned int vector);

/**
 * wd_model_pause_faults() - hold back new page requests, for the driver's pause_faults
 * @model: a model from wd_model_open()
 * @paused: true holds them back, and false lets them go
 * Return: 0, or an error of wd_model_serve().
 */
int wd_model_pause_faults(struct wd_model *model, bool paused);

/**
 * wd_model_faults_drained() - tell whether page requests have stopped
 * @model: a model from wd_model_open()
 * Return: True if wd_model_pause_faults() holds them back, and QEMU has said that none is
 * unanswered.
 */
bool wd_model_faults_drained(const struct wd_model *model);

#ifdef __cplusplus
}
#endif

#endif /* WD_MODEL_H */
