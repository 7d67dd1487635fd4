/* SPDX-License-Identifier: MIT */
/* The queue interface in UADK's spelling. */
#ifndef WD_UADK_UACCE_H
#define WD_UADK_UACCE_H

#include "../../uapi/warpdrive.h"

#define UACCE_CMD_START		UACCE_CMD_START_Q

#endif /* WD_UADK_UACCE_H */
