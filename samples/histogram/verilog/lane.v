// SPDX-License-Identifier: MIT
// One lane of the histogram unit, with its two pages of registers: see ../registers.h.
module lane (
	input			clk,
	input			reset,

	input			reg_write,
	input			reg_user,	// the process's page, and not the driver's
	input		[11:0]	reg_offset,
	input		[63:0]	reg_wdata,
	output logic	[63:0]	reg_rdata,
	output logic		job_ended,

	// A pulse of mem_start begins a burst, and one of mem_done ends it. In between,
	// a byte passes in each cycle that has mem_beat. mem_cancel drops the burst.
	output logic		mem_start,
	output logic		mem_cancel,
	output			mem_write,
	output logic	[19:0]	mem_pasid,
	output		[63:0]	mem_address,
	output		[16:0]	mem_size,
	input			mem_beat,
	input		[7:0]	mem_rdata,
	output		[7:0]	mem_wdata,
	input			mem_done,
	input			mem_failed,
	input		[16:0]	mem_moved,
	input		[7:0]	mem_faults,

	output			working		// it needs the clock, with no burst under way
);
	localparam [1:0] IDLE = 0, BUSY = 1, DONE = 2, FAULT = 3;
	localparam [16:0] BURST = 65536, RESULT_SIZE = 2048;

	enum logic [2:0] { RESTING, CLEARING, ASKING, READING, WRITING } phase;
	logic [1:0] status;
	logic [63:0] source, size, result, bad_address;
	logic [63:0] jobs, bytes, faults, cycles;
	logic [63:0] counts[256];
	logic [10:0] at;	// the byte of counts that is cleared, or written, next

	assign mem_write = phase == WRITING;
	assign mem_address = mem_write ? result : source;
	assign mem_size = mem_write ? RESULT_SIZE : size < 64'(BURST) ? size[16:0] : BURST;
	assign mem_wdata = counts[at[10:3]][8 * at[2:0] +: 8];
	assign working = phase == CLEARING || phase == ASKING;

	always_comb
		case ({reg_user, reg_offset})
		13'h0000: reg_rdata = 64'(mem_pasid);
		13'h0008: reg_rdata = jobs;
		13'h0010: reg_rdata = bytes;
		13'h0018: reg_rdata = faults;
		13'h0020: reg_rdata = cycles;
		13'h1000: reg_rdata = source;
		13'h1008: reg_rdata = size;
		13'h1010: reg_rdata = result;
		13'h1018: reg_rdata = 64'(status);
		13'h1020: reg_rdata = bad_address;
		default: reg_rdata = 0;
		endcase

	always_ff @(posedge clk) begin
		{mem_start, mem_cancel, job_ended} <= 0;
		if (working || mem_beat)
			cycles <= cycles + 1;

		case (phase)
		CLEARING: begin
			counts[at[10:3]] <= 0;
			at <= at + 8;
			if (&at[10:3])
				phase <= ASKING;
		end
		ASKING: begin
			mem_start <= 1;
			phase <= size != 0 ? READING : WRITING;
		end
		READING: if (mem_beat) begin
			counts[mem_rdata] <= counts[mem_rdata] + 1;
			source <= source + 1;
			size <= size - 1;
			bytes <= bytes + 1;
		end
		WRITING: if (mem_beat)
			at <= at + 1;
		default: ;
		endcase

		if (mem_done) begin
			faults <= faults + 64'(mem_faults);
			phase <= ASKING;
			if (mem_failed || mem_write) begin
				phase <= RESTING;
				status <= mem_failed ? FAULT : DONE;
				bad_address <= !mem_failed ? 0 : mem_write ? result + 64'(mem_moved) : source;
				jobs <= jobs + 1;
				job_ended <= 1;
			end
		end

		if (reg_write && reg_user && mem_pasid != 0 && status != BUSY)
			case (reg_offset)
			12'h00: source <= reg_wdata;
			12'h08: size <= reg_wdata;
			12'h10: result <= reg_wdata;
			12'h18: begin
				status <= BUSY;
				phase <= CLEARING;
				at <= 0;
			end
			default: ;
			endcase

		if (reset || (reg_write && !reg_user && reg_offset == 0)) begin
			mem_pasid <= reset ? 0 : reg_wdata[19:0];
			{mem_start, mem_cancel} <= 2'b01;
			{source, size, result, bad_address} <= 0;
			status <= IDLE;
			phase <= RESTING;
		end
		if (reset)
			{jobs, bytes, faults, cycles} <= 0;
	end
endmodule
