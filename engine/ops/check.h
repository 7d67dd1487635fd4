/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Checks a descriptor against the rules of its operation. A new operation gets a row here. */
#ifndef _WDE_CHECK_H
#define _WDE_CHECK_H

#include "../internal.h"

#define USES_SRC	0x01
#define USES_DST	0x02
#define USES_STREAM	0x04
#define USES_CODEC	(USES_SRC | USES_DST | USES_STREAM)

#define CODEC_FLAGS	(WDA_F_FIRST | WDA_F_LAST | WDA_F_CONTINUE | WDA_F_CRC32)

/* Whatever an operation does not use must be zero, to leave room for growth. */
static const struct op_rules {
	u8 uses;
	u8 max_level;
	u16 flags;
	u64 max_arg;
} rules[] = {
	[WDA_OP_NOP] = { 0 },
	[WDA_OP_COPY] = { USES_SRC | USES_DST },
	[WDA_OP_FILL] = { USES_DST, .max_arg = 0xff },
	[WDA_OP_COMPARE] = { USES_SRC | USES_DST },
	[WDA_OP_CRC32] = { USES_SRC, .max_arg = 0xffffffff },
	[WDA_OP_SHA256] = { USES_SRC | USES_DST, .flags = WDA_F_FIRST | WDA_F_LAST,
			    .max_arg = ~0ULL },
	[WDA_OP_DEFLATE] = { USES_CODEC, .max_level = 9, .flags = CODEC_FLAGS | WDA_F_FLUSH },
	[WDA_OP_INFLATE] = { USES_CODEC, .flags = CODEC_FLAGS | WDA_F_BLOCKS },
	[WDA_OP_RUN] = { USES_DST },
	[WDA_OP_WAIT] = { USES_SRC, .max_arg = 0xffffffff },
	[WDA_OP_WAKE] = { USES_SRC },
};

static inline bool wde_overlap(const struct wda_descriptor *desc, u64 dst_len, u64 tag_bits)
{
	u64 src = desc->src & ~tag_bits, dst = desc->dst & ~tag_bits;

	return desc->src_len && dst_len &&
	       (src <= dst ? dst - src < desc->src_len : src - dst < dst_len);
}

static __always_inline enum wda_status wde_op_check(const struct wda_descriptor *desc, u64 tag_bits)
{
	const struct op_rules *rule;

	if (desc->op >= ARRAY_SIZE(rules))
		return WDA_BAD_OP;
	rule = &rules[array_index_nospec(desc->op, ARRAY_SIZE(rules))];
	if (desc->reserved || desc->flags & ~(rule->flags | WDA_F_HOLD) ||
	    desc->level > rule->max_level || desc->arg > rule->max_arg ||
	    (!(rule->uses & USES_SRC) && (desc->src | desc->src_len)) ||
	    (!(rule->uses & USES_DST) && (desc->dst | desc->dst_len)) ||
	    (!(rule->uses & USES_STREAM) && desc->stream))
		return WDA_BAD_FIELD;

	/* This comes before the switch, whose indirect jump is slow under emulation. */
	if (!rule->uses)
		return WDA_OK;
	switch (desc->op) {
	case WDA_OP_COPY:
		if (desc->dst_len < desc->src_len)
			return WDA_OUTPUT_FULL;
		return wde_overlap(desc, desc->src_len, tag_bits) ? WDA_OVERLAP : WDA_OK;
	case WDA_OP_COMPARE:
		return desc->dst_len == desc->src_len ? WDA_OK : WDA_BAD_FIELD;
	case WDA_OP_SHA256:
		return desc->flags & WDA_F_LAST && desc->dst_len < WDA_SHA256_SIZE ?
		       WDA_OUTPUT_FULL : WDA_OK;
	case WDA_OP_DEFLATE:
	case WDA_OP_INFLATE:
		/*
		 * Each time that a flush fills its room, zlib adds another marker of up to 7
		 * bytes. The flush is only certain to end if two markers fit before or after the
		 * end of a page.
		 */
		if (desc->flags & WDA_F_FLUSH && desc->dst_len < WDA_FLUSH_ROOM)
			return WDA_BAD_FIELD;
		if (desc->flags & WDA_F_CRC32 && desc->flags & WDA_F_BLOCKS)
			return WDA_BAD_FIELD;
		return wde_overlap(desc, desc->dst_len, tag_bits) ? WDA_OVERLAP : WDA_OK;
	case WDA_OP_RUN:
		return desc->dst_len == sizeof(struct wda_context) && !(desc->dst % sizeof(u64)) &&
		       desc->dst % 4096 + desc->dst_len <= 4096 ? WDA_OK : WDA_BAD_FIELD;
	case WDA_OP_WAIT:
	case WDA_OP_WAKE:
		return desc->src_len == sizeof(u32) && !(desc->src % sizeof(u32)) ?
		       WDA_OK : WDA_BAD_FIELD;
	default:
		return WDA_OK;
	}
}

#endif /* _WDE_CHECK_H */
