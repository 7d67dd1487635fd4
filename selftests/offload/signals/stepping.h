/* SPDX-License-Identifier: MIT */
/* Declares how signals.c interrupts a thread at an exact instruction. */
#ifndef STEPPING_H
#define STEPPING_H

/*
 * From now on, a handler of SIGTRAP calls @act after each @interval instructions. SIGTRAP cannot be
 * blocked, so it stands for SIGUSR1: an instruction counts only while that is not blocked. A jump
 * out of the handler ends the stepping, and the child of a fork in it is not stepped.
 */
void start_stepping(void (*act)(void), long interval);

/* Returns how many instructions counted. */
long stop_stepping(void);

#endif /* STEPPING_H */
