// SPDX-License-Identifier: MIT
// The histogram unit: 16 queues and one worker. ../registers.h specifies it.
module histogram (
	input			clk,
	input			reset,

	input			reg_read,
	input			reg_write,
	input		[20:0]	reg_address,
	input		[63:0]	reg_wdata,
	output logic	[63:0]	reg_rdata,
	output			irq,

	output logic		hold_faults,
	input			faults_drained,

	// Each queue has a port of the PCI Express core, and each port has a buffer. A pulse of
	// mem_start begins an access, and one of mem_done ends it. mem_cancel drops it. An access to
	// the ring has no PASID, and its data is in mem_wdata or mem_rdata and not in the buffer.
	output		[15:0]	mem_start,
	output		[15:0]	mem_cancel,
	output			mem_write[16],
	output			mem_ring[16],
	output		[19:0]	mem_pasid[16],
	output		[63:0]	mem_address[16],
	output		[16:0]	mem_size[16],
	output		[63:0]	mem_wdata[16][2],
	input		[15:0]	mem_done,	// one port at a time
	input			mem_failed,
	input		[16:0]	mem_moved,
	input		[7:0]	mem_faults,
	input		[63:0]	mem_rdata[3],

	// The worker uses the buffer of port number "turn". "take" moves the buffer's burst out, so
	// that the port can read the next. burst_byte is byte number "at" of the burst that was taken.
	// "store" makes "count" the buffer's word number "at".
	output		[3:0]	turn,
	output			take,
	output		[16:0]	at,
	input		[7:0]	burst_byte,
	output			store,
	output		[63:0]	count,

	output			working		// it needs the clock
);
	localparam [20:0] JOBS = 'h00, BYTES = 'h08, FAULTS = 'h10, EVENTS = 'h18, WORKER = 'h20;
	localparam [20:0] HOLD_FAULTS = 'h28, CONTROLS = 'h1000, DOORBELLS = 'h100000;

	logic [63:0] jobs, faults;
	logic [15:0] events;
	wire [63:0] bytes, progress, control_rdata[16];
	wire [15:0] job_ended, interrupts, arrived, first, last, paused, queue_working;
	wire [16:0] burst_size[16];
	wire counted, worker_working;

	wire is_control = reg_address[20:9] == CONTROLS[20:9];
	wire is_doorbell = reg_address >= DOORBELLS && reg_address[15:0] == 0;
	wire [3:0] chosen = is_control ? reg_address[8:5] : reg_address[19:16];

	assign irq = interrupts != 0;
	assign working = worker_working || (queue_working | job_ended | interrupts) != 0;

	always_comb
		case (reg_address)
		JOBS: reg_rdata = jobs;
		BYTES: reg_rdata = bytes;
		FAULTS: reg_rdata = faults;
		EVENTS: reg_rdata = 64'({events | interrupts});
		WORKER: reg_rdata = progress;
		HOLD_FAULTS: reg_rdata = 64'(faults_drained);
		default: reg_rdata = is_control ? control_rdata[chosen] : 0;
		endcase

	always_ff @(posedge clk) begin
		events <= reg_read && reg_address == EVENTS ? 0 : events | interrupts;
		if (job_ended != 0)
			jobs <= jobs + 1;
		if (mem_done != 0)
			faults <= faults + 64'(mem_faults);
		if (reg_write && reg_address == HOLD_FAULTS)
			hold_faults <= reg_wdata[0];
		if (reset)
			{jobs, faults, events, hold_faults} <= 0;
	end

	worker worker (.*, .dropped(mem_cancel), .working(worker_working));

	for (genvar i = 0; i < 16; i++) begin : queues
		job_queue one (
			.clk, .reset, .reg_offset(reg_address[4:0]), .reg_wdata,
			.control_write(reg_write && is_control && chosen == i),
			.doorbell_write(reg_write && is_doorbell && chosen == i),
			.reg_rdata(control_rdata[i]), .job_ended(job_ended[i]), .irq(interrupts[i]),
			.mem_start(mem_start[i]), .mem_cancel(mem_cancel[i]),
			.mem_write(mem_write[i]), .mem_ring(mem_ring[i]), .mem_pasid(mem_pasid[i]),
			.mem_address(mem_address[i]), .mem_size(mem_size[i]),
			.mem_wdata(mem_wdata[i]), .mem_done(mem_done[i]), .mem_failed, .mem_moved,
			.mem_rdata, .arrived(arrived[i]), .paused(paused[i]), .first(first[i]),
			.last(last[i]), .burst_size(burst_size[i]), .take(take && turn == i),
			.counted(counted && turn == i), .working(queue_working[i])
		);
	end
endmodule
