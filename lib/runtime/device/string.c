// SPDX-License-Identifier: MIT
/* Defines the device entry points of the string and memory functions that no locale affects. */
#include <stdlib.h>
#include <string.h>

#include "entry-point.h"

#define RETURNS(name, result)	ENTRY_POINT(name, WDRT_ALWAYS) { WORD(0) = (uint64_t)(result); }
#define PLAIN(name, ...)	RETURNS(name, name(__VA_ARGS__))

/* These are for _FORTIFY_SOURCE. On an overflow they call the host's function, which reports it. */
#define CHECKED(name, fits, result)						\
	ENTRY_POINT(name, WDRT_ALWAYS)						\
	{									\
		if (fits)							\
			WORD(0) = (uint64_t)(result);				\
		else								\
			ask_host(WDRT_CALL, frame, export_##name.address);	\
	}

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.strcpy)

/* The host's memcpy is its memmove, at the same address, and its mempcpy allows overlap too. */
RETURNS(memcpy, memmove(POINTER(0), POINTER(1), WORD(2)))
RETURNS(mempcpy, memmove(POINTER(0), POINTER(1), WORD(2)) + WORD(2))
PLAIN(memmove, POINTER(0), POINTER(1), WORD(2))
PLAIN(memccpy, POINTER(0), POINTER(1), INT(2), WORD(3))
PLAIN(memset, POINTER(0), INT(1), WORD(2))
RETURNS(bzero, memset(POINTER(0), 0, WORD(1)))
RETURNS(explicit_bzero, memset(POINTER(0), 0, WORD(1)))
PLAIN(memcmp, POINTER(0), POINTER(1), WORD(2))
RETURNS(bcmp, memcmp(POINTER(0), POINTER(1), WORD(2)))
PLAIN(memchr, POINTER(0), INT(1), WORD(2))
PLAIN(memrchr, POINTER(0), INT(1), WORD(2))
PLAIN(rawmemchr, POINTER(0), INT(1))
PLAIN(memmem, POINTER(0), WORD(1), POINTER(2), WORD(3))

PLAIN(strlen, POINTER(0))
PLAIN(strnlen, POINTER(0), WORD(1))
PLAIN(strcmp, POINTER(0), POINTER(1))
PLAIN(strncmp, POINTER(0), POINTER(1), WORD(2))
PLAIN(strcpy, POINTER(0), POINTER(1))
PLAIN(stpcpy, POINTER(0), POINTER(1))
PLAIN(strncpy, POINTER(0), POINTER(1), WORD(2))
PLAIN(stpncpy, POINTER(0), POINTER(1), WORD(2))
PLAIN(strcat, POINTER(0), POINTER(1))
PLAIN(strncat, POINTER(0), POINTER(1), WORD(2))
PLAIN(strchr, POINTER(0), INT(1))
PLAIN(strchrnul, POINTER(0), INT(1))
PLAIN(strrchr, POINTER(0), INT(1))
PLAIN(strstr, POINTER(0), POINTER(1))
PLAIN(strspn, POINTER(0), POINTER(1))
PLAIN(strcspn, POINTER(0), POINTER(1))
PLAIN(strpbrk, POINTER(0), POINTER(1))
PLAIN(strsep, POINTER(0), POINTER(1))
PLAIN(strtok_r, POINTER(0), POINTER(1), POINTER(2))

PLAIN(abs, INT(0))
PLAIN(labs, WORD(0))
PLAIN(llabs, WORD(0))

CHECKED(__memcpy_chk, WORD(2) <= WORD(3), memmove(POINTER(0), POINTER(1), WORD(2)))
CHECKED(__memmove_chk, WORD(2) <= WORD(3), memmove(POINTER(0), POINTER(1), WORD(2)))
CHECKED(__mempcpy_chk, WORD(2) <= WORD(3), memmove(POINTER(0), POINTER(1), WORD(2)) + WORD(2))
CHECKED(__memset_chk, WORD(2) <= WORD(3), memset(POINTER(0), INT(1), WORD(2)))
CHECKED(__strcpy_chk, strlen(POINTER(1)) < WORD(2), strcpy(POINTER(0), POINTER(1)))
CHECKED(__stpcpy_chk, strlen(POINTER(1)) < WORD(2), stpcpy(POINTER(0), POINTER(1)))
CHECKED(__strncpy_chk, WORD(2) <= WORD(3), __builtin_strncpy(POINTER(0), POINTER(1), WORD(2)))
CHECKED(__strcat_chk, strnlen(POINTER(0), WORD(2)) + strlen(POINTER(1)) < WORD(2),
	strcat(POINTER(0), POINTER(1)))
CHECKED(__strncat_chk, strnlen(POINTER(0), WORD(3)) + strnlen(POINTER(1), WORD(2)) < WORD(3),
	strncat(POINTER(0), POINTER(1), WORD(2)))

// NOLINTEND(clang-analyzer-security.insecureAPI.strcpy)
