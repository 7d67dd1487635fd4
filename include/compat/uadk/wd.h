/* SPDX-License-Identifier: MIT */
/*
 * libwd in UADK's spelling. See Documentation/user/porting.md.
 *
 * Only the pkg-config module "warpdrive" puts this directory on the path. So it
 * does not hide UADK's own header from a program that uses UADK.
 */
#ifndef WD_UADK_WD_H
#define WD_UADK_WD_H

/* UADK's header includes these, and its programs rely on that. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>
#ifdef __has_include
#if __has_include("numa.h")
#include <numa.h>
#endif
#endif

#include "../../wd.h"
#include "uacce.h"

#define PATH_STR_SIZE		WD_PATH_SIZE
#define MAX_DEV_NAME_LEN	WD_PATH_SIZE
#define MAX_ATTR_STR_SIZE	WD_ALGORITHMS_SIZE
#ifndef NUMA_NO_NODE
#define NUMA_NO_NODE		(-1)
#endif

/* A call that fails gives the negative of one of these. */
#define WD_SUCCESS		0
#define WD_EACCES		EACCES
#define WD_EAGAIN		EAGAIN
#define WD_EBUSY		EBUSY
#define WD_EEXIST		EEXIST
#define WD_EINVAL		EINVAL
#define WD_EIO			EIO
#define WD_ENODEV		ENODEV
#define WD_ENOMEM		ENOMEM
#define WD_ETIMEDOUT		ETIMEDOUT

/* libwd gives none of these. They are for a device's own code to report with. */
#define WD_STREAM_END		1
#define WD_STREAM_START		2
#define WD_SOFT_COMPUTING	3
#define WD_ADDR_ERR		61
#define WD_HW_EACCESS		62
#define WD_SGL_ERR		63
#define WD_VERIFY_ERR		64
#define WD_OUT_EPARA		66
#define WD_IN_EPARA		67
#define WD_ENOPROC		68

#define WD_HANDLE_ERR(handle)	((long long)(handle))

/* Messages go where UADK's do: to syslog's facility local5, or to standard error. */
#ifdef WD_NO_LOG
#define WD_LOG_AT(level, ...)	((void)(level), (void)fprintf(stderr, __VA_ARGS__))
#else
#define WD_LOG_AT(level, ...)	syslog(LOG_LOCAL5 | (level), __VA_ARGS__)
#endif

#define WD_ERR(...)		WD_LOG_AT(LOG_ERR, __VA_ARGS__)
#define WD_INFO(...)		WD_LOG_AT(LOG_INFO, __VA_ARGS__)
#define WD_DEBUG(...)		WD_LOG_AT(LOG_DEBUG, __VA_ARGS__)
#define WD_DEV_ERR(handle, format, ...) \
	WD_ERR("%s: " format "\n", wd_ctx_get_dev_name(handle), ##__VA_ARGS__)
#define WD_CONSOLE(...)		printf(__VA_ARGS__)

#ifndef likely
#define likely(condition)	__builtin_expect((condition) ? 1 : 0, 1)
#endif
#ifndef unlikely
#define unlikely(condition)	__builtin_expect((condition) ? 1 : 0, 0)
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#endif

/* These order accesses as a device sees them. On arm64 a thread's fence does not reach so far. */
#ifdef __aarch64__
#define WD_BARRIER(kind)	__extension__({ __asm__ __volatile__("dsb " kind : : : "memory"); })
#else
#define WD_BARRIER(kind)	((void)(kind), __sync_synchronize())
#endif

#ifndef mb
#define mb()			WD_BARRIER("sy")	/* loads and stores */
#endif
#ifndef rmb
#define rmb()			WD_BARRIER("ld")	/* loads */
#endif
#ifndef wmb
#define wmb()			WD_BARRIER("st")	/* stores */
#endif

/* Each is one access to a register, with no barrier. */
static inline uint32_t wd_ioread32(const volatile void *reg)
{
	return __atomic_load_n((const volatile uint32_t *)reg, __ATOMIC_RELAXED);
}

static inline uint64_t wd_ioread64(const volatile void *reg)
{
	return __atomic_load_n((const volatile uint64_t *)reg, __ATOMIC_RELAXED);
}

static inline void wd_iowrite32(volatile void *reg, uint32_t value)
{
	__atomic_store_n((volatile uint32_t *)reg, value, __ATOMIC_RELAXED);
}

static inline void wd_iowrite64(volatile void *reg, uint64_t value)
{
	__atomic_store_n((volatile uint64_t *)reg, value, __ATOMIC_RELAXED);
}

/* Puts @added at the end of @list, which is not empty. */
static inline void wd_add_dev_to_list(struct uacce_dev_list *list, struct uacce_dev_list *added)
{
	struct uacce_dev_list **end = &list->next;

	while (*end)
		end = &(*end)->next;
	*end = added;
}

#endif /* WD_UADK_WD_H */
