/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * The version that the engine gives zlib's init calls, of which zlib checks only the first
 * character. By this a preloaded libwdz knows the engine's streams, and leaves them to zlib.
 * Otherwise a worker of the embedded device could wait for a job that it has to run itself.
 */
#ifndef _WDE_ZLIB_VERSION_H
#define _WDE_ZLIB_VERSION_H

#define WDE_ZLIB_VERSION	"1, for WDA's engine"

#endif /* _WDE_ZLIB_VERSION_H */
