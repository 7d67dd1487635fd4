/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WD_CLOCK_H
#define WD_CLOCK_H

#include <stdbool.h>

/* The host's end. Returns when the guest has ended. */
void clock_serve(int port);

/* The guest's end. Moves its clock on by as much as it has fallen behind the host's. */
bool clock_catch_up(int port);

#endif /* WD_CLOCK_H */
