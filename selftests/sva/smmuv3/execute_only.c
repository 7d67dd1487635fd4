// SPDX-License-Identifier: MIT
/* Tests, with wd_no_el0.ko, that a device cannot read a page that the process can only execute. */
#include <fcntl.h>

#include "../../support/fixtures.h"

QUEUE_FIXTURE(execute_only);

static void *map_page(int protection)
{
	void *page = mmap(NULL, PAGE, protection, MAP_PRIVATE, open("/dev/wd_no_el0", O_RDONLY), 0);

	MUST(page != MAP_FAILED);
	return page;
}

TEST_F(execute_only, it_cannot_be_read)
{
	uint8_t *hidden = map_page(PROT_EXEC), byte = 1;

	EXPECT_FAULT(wda_copy(self->queue, &byte, hidden, 1), hidden, false);
	EXPECT_EQ(1, byte);
	EXPECT_EQ(0, wda_copy(self->queue, &byte, map_page(PROT_READ), 1));
	EXPECT_EQ(0, byte);
}

TEST_HARNESS_MAIN
