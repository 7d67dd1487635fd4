/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declares how the relay forwards the host's keyboard to the guest. */
#ifndef WD_KEYBOARD_H
#define WD_KEYBOARD_H

#include <stdbool.h>

/* Sends frames to a socket until the input ends. Returns true if the user asks to leave. */
bool keyboard_forward(int to);

#endif /* WD_KEYBOARD_H */
