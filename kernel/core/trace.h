/* SPDX-License-Identifier: GPL-2.0-only */
/* Defines the tracepoints of queues and of device resets. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM warpdrive

#if !defined(_WD_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _WD_TRACE_H

#include <linux/pid.h>
#include <linux/tracepoint.h>

#include "core.h"

DECLARE_EVENT_CLASS(wd_queue,
		    TP_PROTO(struct wd_file *file),
		    TP_ARGS(file),
		    TP_STRUCT__entry(__string(device, dev_name(&file->wd->dev))
				     __field(u32, queue)
				     __field(pid_t, owner)),
		    TP_fast_assign(wd_assign_str(device, dev_name(&file->wd->dev));
				   __entry->queue = file->queue.id;
				   __entry->owner = pid_nr(file->opener);),
		    TP_printk("device=%s queue=%u owner=%d",
			      __get_str(device), __entry->queue, __entry->owner));

DEFINE_EVENT(wd_queue, wd_queue_open, TP_PROTO(struct wd_file *file), TP_ARGS(file));
DEFINE_EVENT(wd_queue, wd_queue_start, TP_PROTO(struct wd_file *file), TP_ARGS(file));
DEFINE_EVENT(wd_queue, wd_queue_stop, TP_PROTO(struct wd_file *file), TP_ARGS(file));
DEFINE_EVENT(wd_queue, wd_queue_close, TP_PROTO(struct wd_file *file), TP_ARGS(file));
DEFINE_EVENT(wd_queue, wd_queue_timeout, TP_PROTO(struct wd_file *file), TP_ARGS(file));

TRACE_EVENT(wd_queue_fault,
	    TP_PROTO(struct wd_file *file),
	    TP_ARGS(file),
	    TP_STRUCT__entry(__string(device, dev_name(&file->wd->dev))
			     __field(u32, queue)
			     __field(pid_t, owner)
			     __field(u64, address)),
	    TP_fast_assign(wd_assign_str(device, dev_name(&file->wd->dev));
			   __entry->queue = file->queue.id;
			   __entry->owner = pid_nr(file->opener);
			   __entry->address = file->usage.bad_address;),
	    TP_printk("device=%s queue=%u owner=%d address=0x%llx",
		      __get_str(device), __entry->queue, __entry->owner, __entry->address));

TRACE_EVENT(wd_device_reset,
	    TP_PROTO(struct wd_device *wd, struct wd_file *culprit, int err),
	    TP_ARGS(wd, culprit, err),
	    TP_STRUCT__entry(__string(device, dev_name(&wd->dev))
			     __field(int, queue)
			     __field(pid_t, owner)
			     __field(int, err)),
	    TP_fast_assign(wd_assign_str(device, dev_name(&wd->dev));
			   __entry->queue = culprit ? (int)culprit->queue.id : -1;
			   __entry->owner = culprit ? pid_nr(culprit->opener) : 0;
			   __entry->err = err;),
	    TP_printk("device=%s queue=%d owner=%d err=%d",
		      __get_str(device), __entry->queue, __entry->owner, __entry->err));

#endif /* _WD_TRACE_H */

#undef TRACE_INCLUDE_PATH
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define TRACE_INCLUDE_PATH kernel/core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
