// SPDX-License-Identifier: MIT
// One queue of the histogram unit. It makes each of a job's memory accesses, on a port of its own.
module job_queue (
	input			clk,
	input			reset,

	input			control_write,
	input			doorbell_write,
	input		[4:0]	reg_offset,
	input		[63:0]	reg_wdata,
	output		[63:0]	reg_rdata,
	output logic		job_ended,
	output logic		irq,

	// The memory port: see histogram.v.
	output logic		mem_start,
	output			mem_cancel,
	output logic		mem_write,
	output logic		mem_ring,
	output logic	[19:0]	mem_pasid,
	output logic	[63:0]	mem_address,
	output logic	[16:0]	mem_size,
	output logic	[63:0]	mem_wdata[2],
	input			mem_done,
	input			mem_failed,
	input		[16:0]	mem_moved,
	input		[63:0]	mem_rdata[3],

	// To and from the worker: see worker.v.
	output			arrived,
	output logic		paused,
	output logic		first,
	output			last,
	output logic	[16:0]	burst_size,
	input			take,
	input			counted,

	output			working
);
	localparam [4:0] PASID = 5'h00, RING = 5'h08, PAUSE = 5'h10, STATE = 5'h18;
	localparam [63:0] SLOTS = 64, BURST = 65536, COMPLETIONS = 24 * SLOTS, ENDED = 40 * SLOTS;

	enum logic [3:0] {
		RESTING, FETCHING, ASKING, READING, ARRIVED, LAST_BURST, WRITING, COMPLETING, ANNOUNCING
	} phase;
	logic [63:0] ring, submitted, ended;
	logic [63:0] source, size, result;	// the first two follow the job's progress
	logic broken, failed;

	wire [63:0] slot = ended % SLOTS;
	wire pending = phase != RESTING || (!broken && ended != submitted);

	assign reg_rdata = reg_offset == STATE ? {ended[61:0], broken, pending} :
			   reg_offset == PASID ? 64'(mem_pasid) : 0;
	assign mem_cancel = reset || (control_write && reg_offset == PASID);
	assign arrived = phase == ARRIVED;
	assign last = failed || size == 0;
	assign working = phase == ASKING || (phase == RESTING && pending);

	task access(input write, input in_ring, input [63:0] address, input [16:0] bytes);
		{mem_start, mem_write, mem_ring} <= {1'b1, write, in_ring};
		mem_address <= address;
		mem_size <= bytes;
	endtask

	task complete(input fault, input [63:0] address);
		mem_wdata[0] <= 64'(fault);
		mem_wdata[1] <= fault ? address : 0;
		access(1, 1, ring + COMPLETIONS + 16 * slot, 16);
		phase <= COMPLETING;
	endtask

	always_ff @(posedge clk) begin
		mem_start <= 0;
		job_ended <= 0;
		irq <= 0;

		if (mem_done && mem_ring && mem_failed) begin
			{broken, irq} <= 2'b11;
			phase <= RESTING;
		end else case (phase)
		RESTING: if (pending) begin
			access(0, 1, ring + 24 * slot, 24);
			phase <= FETCHING;
		end
		FETCHING: if (mem_done) begin
			source <= mem_rdata[0];
			size <= mem_rdata[1];
			result <= mem_rdata[2];
			{first, failed, burst_size} <= {2'b10, 17'd0};
			phase <= mem_rdata[1] != 0 ? ASKING : ARRIVED;
		end
		ASKING: begin
			access(0, 0, source, 17'(size < BURST ? size : BURST));
			phase <= READING;
		end
		READING: if (mem_done) begin
			source <= source + 64'(mem_moved);
			size <= size - 64'(mem_moved);
			{failed, burst_size} <= {mem_failed, mem_moved};
			phase <= ARRIVED;
		end
		ARRIVED: if (take) begin
			first <= 0;
			phase <= last ? LAST_BURST : ASKING;
		end
		LAST_BURST: if (counted && failed) begin
			complete(1, source);
		end else if (counted) begin
			access(1, 0, result, 2048);
			phase <= WRITING;
		end
		WRITING: if (mem_done)
			complete(mem_failed, result + 64'(mem_moved));
		COMPLETING: if (mem_done) begin
			// The process may use the slot again as soon as it sees this number.
			ended <= ended + 1;
			job_ended <= 1;
			mem_wdata[0] <= ended + 1;
			access(1, 1, ring + ENDED, 8);
			phase <= ANNOUNCING;
		end
		ANNOUNCING: if (mem_done) begin
			irq <= 1;
			phase <= RESTING;
		end
		default: ;
		endcase

		if (doorbell_write && mem_pasid != 0) begin
			if (reg_wdata < submitted || reg_wdata > ended + SLOTS)
				{broken, irq} <= 2'b11;
			else
				submitted <= reg_wdata;
		end
		if (control_write && reg_offset == RING)
			ring <= reg_wdata;
		if (control_write && reg_offset == PAUSE)
			paused <= reg_wdata[0];
		if (mem_cancel) begin
			mem_pasid <= reset ? 0 : reg_wdata[19:0];
			submitted <= 0;
			ended <= 0;
			{mem_start, paused, broken} <= 0;
			phase <= RESTING;
		end
	end
endmodule
