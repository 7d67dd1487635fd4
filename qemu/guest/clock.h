/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declares both ends of the protocol that keeps the guest's clock in step with the host's. */
#ifndef WD_CLOCK_H
#define WD_CLOCK_H

#include <stdbool.h>

/* The host's end. Returns when the guest has ended. */
void clock_serve(int port);

/* The guest's end. Advances its clock by as much as it has fallen behind the host's. */
bool clock_catch_up(int port);

#endif /* WD_CLOCK_H */
