// SPDX-License-Identifier: MIT
/*
 * usage: histogram-verilog [SOCKET]
 *
 * Clocks the Verilog, and stands for the PCI Express core around it.
 */
#include <err.h>
#include <wd_model.h>

#include "../registers.h"
#include "Vhistogram.h"

/* The number of cycles between two polls of the socket */
#define CYCLES	1024

enum stage { QUIET, FROM_LANE, AT_QEMU, TO_LANE, ENDING };

struct burst {
	enum stage stage;
	uint8_t data[WD_MODEL_MAX_ACCESS];
	size_t at;
	struct wd_model_outcome outcome;
};

static Vhistogram *unit;
static struct wd_model *model;
static struct burst bursts[HISTOGRAM_LANES];
static bool paused;

static void must(int result)
{
	if (result == -EPIPE) {
		unit->final();
		exit(0);
	}
	if (result < 0)
		errx(1, "%s", wd_model_last_error());
}

/* Sets a lane's inputs for the coming edge. */
static void drive(int lane, struct burst *burst)
{
	if (burst->stage == TO_LANE && burst->at == burst->outcome.moved)
		burst->stage = ENDING;
	unit->mem_beat[lane] = burst->stage == FROM_LANE || burst->stage == TO_LANE;
	unit->mem_done[lane] = burst->stage == ENDING;
	if (burst->stage == FROM_LANE) {
		burst->data[burst->at++] = unit->mem_wdata[lane];
	} else if (burst->stage == TO_LANE) {
		unit->mem_rdata[lane] = burst->data[burst->at++];
	} else if (burst->stage == ENDING) {
		unit->mem_failed[lane] = burst->outcome.failed;
		unit->mem_moved[lane] = burst->outcome.moved;
		unit->mem_faults[lane] = burst->outcome.faults;
		burst->stage = QUIET;
	}
}

/* Acts on a lane's outputs after the edge. */
static void follow(int lane, struct burst *burst)
{
	uint64_t address = unit->mem_address[lane];
	uint32_t pasid = unit->mem_pasid[lane];
	size_t size = unit->mem_size[lane];

	if (unit->mem_cancel[lane]) {
		must(wd_model_cancel(model, lane));
		burst->stage = QUIET;
	} else if (unit->mem_start[lane]) {
		burst->at = 0;
		burst->stage = unit->mem_write[lane] ? FROM_LANE : AT_QEMU;
		if (burst->stage == AT_QEMU)
			must(wd_model_read(model, lane, pasid, address, burst->data, size));
	} else if (burst->stage == FROM_LANE && burst->at == size) {
		must(wd_model_write(model, lane, pasid, address, burst->data, size));
		burst->stage = AT_QEMU;
	}
}

static void tick(void)
{
	for (int lane = 0; lane < HISTOGRAM_LANES; lane++)
		drive(lane, &bursts[lane]);
	unit->clk = 0;
	unit->eval();
	unit->clk = 1;
	unit->eval();
	for (int lane = 0; lane < HISTOGRAM_LANES; lane++)
		follow(lane, &bursts[lane]);
	if (unit->irq)
		must(wd_model_interrupt(model, 0));
	if (unit->pause_faults != paused) {
		paused = unit->pause_faults;
		must(wd_model_pause_faults(model, paused));
	}
}

static bool needs_clock(void)
{
	for (const struct burst &burst : bursts)
		if (burst.stage != QUIET && burst.stage != AT_QEMU)
			return true;
	return unit->working;
}

static uint64_t on_read(void *data, uint64_t offset, unsigned int size)
{
	unit->reg_address = offset;
	unit->faults_drained = wd_model_faults_drained(model);
	unit->eval();
	return size == 8 ? unit->reg_rdata : 0;
}

static void on_write(void *data, uint64_t offset, uint64_t value, unsigned int size)
{
	unit->reg_address = offset;
	unit->reg_wdata = value;
	unit->reg_write = size == 8;
	tick();
	unit->reg_write = 0;
}

static void on_reset(void *data)
{
	unit->reset = 1;
	tick();
	unit->reset = 0;
}

static void on_done(void *data, const struct wd_model_outcome *outcome)
{
	bursts[outcome->port].outcome = *outcome;
	bursts[outcome->port].stage = unit->mem_write[outcome->port] ? ENDING : TO_LANE;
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
		must(wd_model_serve(model, needs_clock() ? 0 : -1));
		for (int i = 0; i < CYCLES && needs_clock(); i++)
			tick();
	}
}
