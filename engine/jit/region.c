// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* A compiled region: its memory, and whether it is still the code that a thread has. */
#include <sys/mman.h>

#include "private.h"

static size_t round_to_pages(size_t size)
{
	return (size + WDE_PAGE_SIZE - 1) & WDE_PAGE_MASK;
}

/* The caller puts the reply's code at *@code, and seals the region. */
struct wde_jit_region *wde_jit_region_alloc(const struct wde_jit_request *request,
					    const struct wde_jit_reply *reply, void **code)
{
	size_t insns_size = request->count * sizeof(request->insns[0]);
	size_t offset = round_to_pages(sizeof(struct wde_jit_region) + insns_size +
				       reply->nr_entries * sizeof(struct wde_jit_entry));
	size_t size = offset + round_to_pages(reply->size);
	struct wde_jit_region *region;

	region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (region == MAP_FAILED)
		return NULL;
	*region = (struct wde_jit_region){
		.size = size,
		.id = request->id,
		.options = request->options,
		.count = request->count,
		.nr_entries = reply->nr_entries,
		.entries = (void *)&region->insns[request->count],
	};
	memcpy(region->insns, request->insns, insns_size);
	for (u32 i = 0; i < reply->nr_entries; i++)
		region->entries[i] = (struct wde_jit_entry){ reply->entries[i], region };
	*code = (u8 *)region + offset;
	if (reply->size) {
		region->enter = (wde_jit_enter *)((u8 *)*code + reply->enter);
		region->function = (u8 *)*code + reply->function;
	}
	return region;
}

/* Returns false if the system allows no new code. */
bool wde_jit_region_seal(struct wde_jit_region *region)
{
	__builtin___clear_cache((char *)region, (char *)region + region->size);
	return !mprotect(region, region->size, PROT_READ | PROT_EXEC);
}

void wde_jit_region_free(struct wde_jit_region *region)
{
	munmap(region, region->size);
}
