// SPDX-License-Identifier: MIT
/*
 * Calls a function with the arguments in a struct wda_frame, on arm64. wdcc makes no kernels for
 * arm64, so frames come only from libwda and its runtime, which pass only integers.
 */
#include "offload.h"

#ifdef __aarch64__

#define FPCR_ROUNDING_SHIFT	22

void wda_frame_call(struct wda_frame *frame, const void *function)
{
	uint64_t (*call)(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f);
	uint64_t *arg = frame->integer;

	call = function;
	arg[0] = call(arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

uint32_t wda_fcsr_from_cpu(void)
{
	static const uint8_t roundings[] = { 0, 3, 2, 1 };

	return roundings[__builtin_aarch64_get_fpcr() >> FPCR_ROUNDING_SHIFT & 3] <<
	       FCSR_ROUNDING_SHIFT;
}

/* None of the program's code has run on the device, so there are no flags to copy. */
void wda_fcsr_to_cpu(uint32_t fcsr)
{
}

#endif
