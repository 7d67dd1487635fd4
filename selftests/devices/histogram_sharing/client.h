/* SPDX-License-Identifier: MIT */
/* Declares processes that keep the histogram sample busy, for its tests and for the benchmark. */
#ifndef HISTOGRAM_CLIENT_H
#define HISTOGRAM_CLIENT_H

#include "../../support/support.h"

/* Like client_start(). It uses the load's len, queues, depth and nice. */
struct client histogram_client_start(const char *device, const struct load *load);

#endif /* HISTOGRAM_CLIENT_H */
