/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WD_KEYBOARD_H
#define WD_KEYBOARD_H

#include <stdbool.h>

/* Sends frames to a socket until the input ends, or until the user leaves: then it is true. */
bool keyboard_forward(int to);

#endif /* WD_KEYBOARD_H */
