// SPDX-License-Identifier: MIT
// The histogram unit's worker. It serves the queues in turn, and counts one byte in each cycle.
module worker (
	input			clk,
	input			reset,

	// From each queue
	input		[15:0]	arrived,	// a burst waits in the port's buffer
	input		[15:0]	first,		// it is the first of its job
	input		[15:0]	last,
	input		[16:0]	burst_size[16],
	input		[15:0]	paused,
	input		[15:0]	dropped,

	// To the queue whose turn it is, and to its port: see histogram.v.
	output logic	[3:0]	turn,
	output			take,
	output logic	[16:0]	at,
	input		[7:0]	burst_byte,
	output			store,
	output		[63:0]	count,
	output			counted,	// the port's buffer has the job's result

	output logic	[63:0]	bytes,
	output		[63:0]	progress,	// the register WORKER
	output			working
);
	enum logic [2:0] { SEEKING, CLEARING, TAKING, COUNTING, STORING } phase;
	logic [63:0] counts[16][256];
	logic [59:0] bursts;
	logic [16:0] size;
	logic ends_job;

	wire [15:0] ready = arrived & ~paused;
	wire [3:0] next = turn + 1;
	wire last_bin = &at[7:0];

	assign take = phase == TAKING;
	assign store = phase == STORING;
	assign count = counts[turn][at[7:0]];
	assign counted = store && last_bin;
	assign progress = phase == SEEKING ? 0 : {bursts, turn};
	assign working = phase != SEEKING || ready != 0;

	always_ff @(posedge clk) begin
		at <= at + 1;
		case (phase)
		SEEKING: if (ready != 0) begin
			turn <= next;
			at <= 0;
			if (ready[next] && !dropped[next]) begin
				bursts <= bursts + 1;
				phase <= first[next] ? CLEARING : TAKING;
			end
		end
		CLEARING: begin
			counts[turn][at[7:0]] <= 0;
			if (last_bin)
				phase <= TAKING;
		end
		TAKING: begin
			size <= burst_size[turn];
			ends_job <= last[turn];
			at <= 0;
			phase <= COUNTING;
		end
		COUNTING: if (at != size) begin
			counts[turn][burst_byte] <= counts[turn][burst_byte] + 1;
			bytes <= bytes + 1;
		end else begin
			at <= 0;
			bursts <= bursts + 60'(!ends_job && arrived[turn]);
			phase <= ends_job ? STORING : arrived[turn] ? TAKING : SEEKING;
		end
		STORING: if (last_bin)
			phase <= SEEKING;
		default: ;
		endcase

		if (phase != SEEKING && dropped[turn])
			phase <= SEEKING;
		if (reset) begin
			phase <= SEEKING;
			bytes <= 0;
		end
	end
endmodule
