// SPDX-License-Identifier: MIT
/*
 * usage: histogram-verilog [SOCKET]
 *
 * Clocks the Verilog, and stands for the PCI Express core around it.
 */
#include <err.h>
#include <string.h>
#include <wd_model.h>

#include "../registers.h"
#include "Vhistogram.h"

/* The number of cycles between two polls of the socket */
#define CYCLES	1024

static Vhistogram *unit;
static struct wd_model *model;
static uint64_t buffers[HISTOGRAM_QUEUES][HISTOGRAM_BURST / 8];
static uint8_t burst[HISTOGRAM_BURST];
static bool holding_faults;

static void must(int result)
{
	if (result == -EPIPE) {
		unit->final();
		exit(0);
	}
	if (result < 0)
		errx(1, "%s", wd_model_last_error());
}

static void start_access(int port)
{
	bool ring = unit->mem_ring[port];
	uint32_t pasid = ring ? WD_MODEL_NO_PASID : unit->mem_pasid[port];
	const void *data = ring ? unit->mem_wdata[port] : buffers[port];
	uint64_t address = unit->mem_address[port];
	size_t size = unit->mem_size[port];

	if (unit->mem_write[port])
		must(wd_model_write(model, port, pasid, address, data, size));
	else
		must(wd_model_read(model, port, pasid, address, buffers[port], size));
}

static void tick(void)
{
	if (unit->take)
		memcpy(burst, buffers[unit->turn], sizeof(burst));
	if (unit->store)
		buffers[unit->turn][unit->at] = unit->count;
	unit->burst_byte = burst[unit->at % sizeof(burst)];
	unit->clk = 0;
	unit->eval();
	unit->clk = 1;
	unit->eval();
	for (int port = 0; (unit->mem_start | unit->mem_cancel) >> port; port++) {
		if (unit->mem_cancel >> port & 1)
			must(wd_model_cancel(model, port));
		if (unit->mem_start >> port & 1)
			start_access(port);
	}
	if (unit->irq)
		must(wd_model_interrupt(model, 0));
	if (unit->hold_faults != holding_faults) {
		holding_faults = unit->hold_faults;
		must(wd_model_pause_faults(model, holding_faults));
	}
}

/* Raises an input for one cycle. */
template <typename signal> static void pulse(signal &input, int value)
{
	input = value;
	tick();
	input = 0;
}

static uint64_t on_read(void *data, uint64_t offset, unsigned int size)
{
	uint64_t value;

	if (size != 8)
		return 0;
	unit->reg_address = offset;
	unit->faults_drained = wd_model_faults_drained(model);
	unit->eval();
	value = unit->reg_rdata;
	pulse(unit->reg_read, 1);
	return value;
}

static void on_write(void *data, uint64_t offset, uint64_t value, unsigned int size)
{
	unit->reg_address = offset;
	unit->reg_wdata = value;
	pulse(unit->reg_write, size == 8);
}

static void on_reset(void *data)
{
	pulse(unit->reset, 1);
}

static void on_done(void *data, const struct wd_model_outcome *outcome)
{
	unit->mem_failed = outcome->failed;
	unit->mem_moved = outcome->moved;
	unit->mem_faults = outcome->faults;
	memcpy(unit->mem_rdata, buffers[outcome->port], sizeof(unit->mem_rdata));
	pulse(unit->mem_done, 1 << outcome->port);
}

int main(int argc, char **argv)
{
	const struct wd_model_info info = {
		.size = sizeof(info),
		.vendor_id = HISTOGRAM_VENDOR,
		.device_id = HISTOGRAM_DEVICE,
		.vectors = 1,
		.registers_size = HISTOGRAM_BAR_SIZE,
		.read = on_read,
		.write = on_write,
		.reset = on_reset,
		.done = on_done,
	};

	unit = new Vhistogram;
	model = wd_model_open(argc > 1 ? argv[1] : NULL, &info);
	if (!model)
		errx(1, "%s", wd_model_last_error());
	for (;;) {
		must(wd_model_serve(model, unit->working ? 0 : -1));
		for (int i = 0; i < CYCLES && unit->working; i++)
			tick();
	}
}
