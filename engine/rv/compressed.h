/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Expands the compressed instructions of RV64C. */
#ifndef _WDE_RV_COMPRESSED_H
#define _WDE_RV_COMPRESSED_H

#include "../env.h"

/* The 32-bit instruction that does the same, or 0 if @half is illegal or reserved. */
u32 wde_rv_expand(u16 half);

#endif /* _WDE_RV_COMPRESSED_H */
