/* SPDX-License-Identifier: MIT */
/* glibc's own cleanups. It runs these at a longjmp too, unlike those of pthread_cleanup_push(). */
#ifndef WDA_CLEANUP_H
#define WDA_CLEANUP_H

#include <pthread.h>

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*run)(void *), void *arg);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

#endif /* WDA_CLEANUP_H */
