// SPDX-License-Identifier: MIT
// The histogram unit: four lanes, each with a memory port of its own. lane.v has the signals.
module histogram #(parameter LANES = 4) (
	input			clk,
	input			reset,

	input			reg_write,
	input		[14:0]	reg_address,
	input		[63:0]	reg_wdata,
	output		[63:0]	reg_rdata,
	output			irq,

	output logic		pause_faults,
	input			faults_drained,

	output			mem_start[LANES],
	output			mem_cancel[LANES],
	output			mem_write[LANES],
	output		[19:0]	mem_pasid[LANES],
	output		[63:0]	mem_address[LANES],
	output		[16:0]	mem_size[LANES],
	input			mem_beat[LANES],
	input		[7:0]	mem_rdata[LANES],
	output		[7:0]	mem_wdata[LANES],
	input			mem_done[LANES],
	input			mem_failed[LANES],
	input		[16:0]	mem_moved[LANES],
	input		[7:0]	mem_faults[LANES],

	output	[LANES-1:0]	working
);
	localparam [14:0] PAUSE = 15'h28;

	wire [1:0] chosen = reg_address[13:12];
	wire [63:0] rdata[LANES];
	wire [LANES-1:0] job_ended;

	assign reg_rdata = reg_address == PAUSE ? 64'(faults_drained) : rdata[chosen];
	assign irq = |job_ended;

	always_ff @(posedge clk)
		if (reset)
			pause_faults <= 0;
		else if (reg_write && reg_address == PAUSE)
			pause_faults <= reg_wdata[0];

	for (genvar i = 0; i < LANES; i++) begin : lanes
		lane one (
			.clk, .reset, .reg_write(reg_write && chosen == i),
			.reg_user(reg_address[14]), .reg_offset(reg_address[11:0]), .reg_wdata,
			.reg_rdata(rdata[i]), .job_ended(job_ended[i]), .working(working[i]),
			.mem_start(mem_start[i]), .mem_cancel(mem_cancel[i]),
			.mem_write(mem_write[i]), .mem_pasid(mem_pasid[i]),
			.mem_address(mem_address[i]), .mem_size(mem_size[i]),
			.mem_beat(mem_beat[i]), .mem_rdata(mem_rdata[i]), .mem_wdata(mem_wdata[i]),
			.mem_done(mem_done[i]), .mem_failed(mem_failed[i]),
			.mem_moved(mem_moved[i]), .mem_faults(mem_faults[i])
		);
	end
endmodule
