// SPDX-License-Identifier: MIT
/* The state behind checkers.h. */
#include "checkers.h"

bool wda_device_runs_code;
