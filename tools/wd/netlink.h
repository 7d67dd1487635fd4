/* SPDX-License-Identifier: MIT */
/* Declares wd's netlink client. */
#ifndef WD_NETLINK_H
#define WD_NETLINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/warpdrive_netlink.h"

struct link {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t seq;
};

/* A device, a queue or an event. An absent attribute is 0 or empty. */
struct message {
	char device[WD_GENL_DEVICE_SIZE];
	char process[16];
	bool has[WD_A_MAX + 1];
	uint64_t number[WD_A_MAX + 1];
};

struct messages {
	struct message *at;	/* the caller frees it */
	size_t count;
};

/* These report their own failures. A @device of NULL means all. */
bool link_open(struct link *link);
bool link_dump(struct link *link, enum wd_command command, const char *device,
	       struct messages *messages);
bool link_subscribe(struct link *link);
void link_close(struct link *link);

/* Waits for an event. Returns 0 or an errno, which is ENOBUFS if some were lost. */
int link_receive(struct link *link, struct message *event);

#endif /* WD_NETLINK_H */
