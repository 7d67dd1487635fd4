// SPDX-License-Identifier: MIT
/* Defines the device entry points of libwda's functions that run on a grid. */
#include "../graph/channel.h"

/* entry-point.h declares the device's own errno. */
#undef errno
#include "entry-point.h"

#define UINT(n)	((unsigned int)WORD(n))

#define PROCEDURE(name, ...)				\
	ENTRY_POINT(name, WDRT_ALWAYS)			\
	{						\
		name(POINTER(0), ##__VA_ARGS__);	\
	}

#define FUNCTION(name, ...)						\
	ENTRY_POINT(name, WDRT_ALWAYS)					\
	{								\
		WORD(0) = (uint64_t)name(POINTER(0), ##__VA_ARGS__);	\
	}

FUNCTION(wda_grid_schedule)
PROCEDURE(wda_graph_node)

PROCEDURE(wda_core_lacks_arg, UINT(1), INT(2))
PROCEDURE(wda_yield)

FUNCTION(wda_cb_reserve, UINT(1), UINT(2))
PROCEDURE(wda_cb_push, UINT(1), UINT(2))
FUNCTION(wda_cb_wait, UINT(1), UINT(2))
PROCEDURE(wda_cb_pop, UINT(1), UINT(2))

PROCEDURE(wda_semaphore_set, UINT(1), UINT(2), UINT(3), UINT(4))
PROCEDURE(wda_semaphore_add, UINT(1), UINT(2), UINT(3), INT(4))
PROCEDURE(wda_semaphore_multicast, UINT(1), POINTER(2), UINT(3))
PROCEDURE(wda_semaphore_wait, UINT(1), UINT(2))
PROCEDURE(wda_semaphore_wait_min, UINT(1), UINT(2))

PROCEDURE(wda_core_read, POINTER(1), UINT(2), UINT(3), POINTER(4), WORD(5))
PROCEDURE(wda_core_write, UINT(1), UINT(2), POINTER(3), POINTER(4), WORD(5))
PROCEDURE(wda_core_multicast, POINTER(1), POINTER(2), POINTER(3), WORD(4))

FUNCTION(wda_page, POINTER(1), WORD(2))
PROCEDURE(wda_page_read, POINTER(1), POINTER(2), WORD(3))
PROCEDURE(wda_page_write, POINTER(1), WORD(2), POINTER(3))
FUNCTION(wda_shard, POINTER(1))
