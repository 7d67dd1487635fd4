// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The process's memory. The engine gets a second mapping of it, with a hole around
 * each page, in which a page allows only what has been translated and not yet
 * invalidated. So the MMU catches every other access, in the libraries too.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "sandbox.h"

u8 *memory;

static u8 *for_engine;
static int allowed[FRAMES], granted[FRAMES];

u64 address_of(size_t frame)
{
	return frame == LOWEST ? 0 : frame == HIGHEST ? (1ULL << 47) - PAGE : BASE + frame * PAGE;
}

/* NULL unless the process may. */
u8 *sandbox_byte(u64 address, bool write)
{
	for (int frame = 0; frame < FRAMES; frame++)
		if (address - address_of(frame) < PAGE &&
		    allowed[frame] & (write ? PROT_WRITE : PROT_READ))
			return memory + frame * PAGE + address % PAGE;
	return NULL;
}

static u8 *grant(size_t frame, int protection)
{
	u8 *page = for_engine + (2 * frame + 1) * PAGE;

	if (granted[frame] != protection)
		MUST(!mprotect(page, PAGE, protection));
	granted[frame] = protection;
	return page;
}

static void *translate(u64 page, bool write)
{
	const u8 *own = sandbox_byte(page, write);
	size_t frame = own ? (own - memory) / PAGE : 0;

	return own ? grant(frame, granted[frame] | PROT_READ | (write ? PROT_WRITE : 0)) : NULL;
}

void fuzz_set_up(void)
{
	int fd = memfd_create("sandbox", 0);

	MUST(fd >= 0 && !ftruncate(fd, FRAMES * PAGE));
	memory = mmap(NULL, FRAMES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	for_engine = mmap(NULL, (2 * FRAMES + 1) * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			  0);
	MUST(memory != MAP_FAILED && for_engine != MAP_FAILED);
	for (size_t frame = 0; frame < FRAMES; frame++)
		MUST(mmap(grant(frame, PROT_NONE), PAGE, PROT_NONE, MAP_SHARED | MAP_FIXED, fd,
			  frame * PAGE) != MAP_FAILED);
}

void sandbox_reset(void)
{
	memset(&rig, 0, sizeof(rig));
	rig_init();
	rig.translate = translate;
	memset(memory, 0, FRAMES * PAGE);
	for (int frame = 0; frame < FRAMES; frame++) {
		allowed[frame] = PROT_READ | PROT_WRITE;
		grant(frame, PROT_NONE);
	}
}

void sandbox_protect(size_t frame, int protection)
{
	if (rarely(4))
		wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);
	else
		wde_tlb_invalidate(&rig.space, address_of(frame), address_of(frame) + PAGE - 1);
	allowed[frame] = protection;
	grant(frame, PROT_NONE);
}
