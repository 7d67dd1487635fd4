/* SPDX-License-Identifier: MIT */
/* Declares what calls.c and loader.c find in other files. */
#ifndef PARTS_H
#define PARTS_H

#include <stdint.h>

struct shapes;

/* shapes.c is built twice: by wdcc, with every function a kernel, and by cc. */
extern const struct shapes *const device_shapes, *const cpu_shapes;

/* Each calls every function of @shapes, and gives a hash of what they return. */
uint64_t device_exercise(const struct shapes *shapes);
uint64_t cpu_exercise(const struct shapes *shapes);

/* Each converts @value to every type of integer. */
#define CONVERSIONS	10
void device_convert(double value, uint64_t results[CONVERSIONS]);
void cpu_convert(double value, uint64_t results[CONVERSIONS]);

/* Each gives a hash of the bits that the operations on two numbers give. */
uint64_t device_operate(double a, double b);
uint64_t cpu_operate(double a, double b);
uint64_t device_multiply(__int128 a, __int128 b);
uint64_t cpu_multiply(__int128 a, __int128 b);

/* other.c, from an archive */
extern int other_calls;
extern __thread int other_local;
int is_odd(unsigned int n);
int other_kernel(void);
int replaced(void);

/* plugin.c */
int plugin_kernel(unsigned int n);
int plugin_plain(unsigned int n);

/* calls.c, for other.c and plugin.c */
int is_even(unsigned int n);

/* loader.c, for constructor.c */
void while_loading(int (*kernel)(void));
void while_unloading(int (*kernel)(void));

#endif /* PARTS_H */
