/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Runs floating-point instructions. */
#ifndef _WDE_RV_FLOAT_H
#define _WDE_RV_FLOAT_H

#include "hart.h"

/*
 * Runs an instruction of the major opcodes OP-FP, MADD, MSUB, NMSUB and NMADD,
 * or an access to a CSR. Returns false if it is illegal, and has then changed
 * nothing. It may write hart->x[0].
 */
bool wde_rv_float(struct wde_hart *hart, u32 word);

#endif /* _WDE_RV_FLOAT_H */
