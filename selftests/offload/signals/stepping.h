/* SPDX-License-Identifier: MIT */
/* Declares how signals.c gets SIGTRAP after each instruction of a thread. */
#ifndef STEPPING_H
#define STEPPING_H

#include <stdbool.h>
#include <ucontext.h>

/*
 * The handler is not stepped, and a jump out of it ends the stepping. SIGTRAP may be left out while
 * SIGUSR1 is blocked.
 */
void set_stepping(bool on);

/* For a handler in a child of fork(): the code that it returns to is no longer stepped. */
void stop_stepping_in_child(ucontext_t *context);

#endif /* STEPPING_H */
