/* SPDX-License-Identifier: MIT */
/* Talks to our generic netlink family. It is a header so that only its users need libmnl. */
#ifndef NETLINK_H
#define NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "support.h"
#include "uapi/warpdrive_netlink.h"

static uint32_t netlink_buffer[32768 / sizeof(uint32_t)];
static uint16_t netlink_family;		/* netlink_open() sets it */

static inline struct nlmsghdr *netlink_request(void *buffer, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = netlink_family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	*header = (struct genlmsghdr){ .cmd = command, .version = WD_GENL_VERSION };
	return request;
}

/* Gives each reply to @take. Returns how many reads the answer took, or -1 with errno. */
static inline int netlink_ask(struct mnl_socket *link, struct nlmsghdr *request, mnl_cb_t take)
{
	int status = MNL_CB_OK, reads;

	if (mnl_socket_sendto(link, request, request->nlmsg_len) < 0)
		return -1;
	for (reads = 0; status == MNL_CB_OK; reads++) {
		ssize_t len = mnl_socket_recvfrom(link, netlink_buffer, sizeof(netlink_buffer));

		status = len < 0 ? MNL_CB_ERROR : mnl_cb_run(netlink_buffer, len, 0, 0, take, NULL);
	}
	return status == MNL_CB_STOP ? reads : -1;
}

static inline int netlink_take_family(const struct nlmsghdr *reply, void *unused)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			netlink_family = mnl_attr_get_u16(attr);
	return MNL_CB_OK;
}

/* The kernel answers within the call, so an answer that is lost shows as EAGAIN. */
static inline struct mnl_socket *netlink_open(void)
{
	struct nlmsghdr *request = netlink_request(netlink_buffer, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	struct mnl_socket *link = mnl_socket_open2(NETLINK_GENERIC, SOCK_NONBLOCK);

	request->nlmsg_type = GENL_ID_CTRL;
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, WD_GENL_NAME);
	MUST(link && !mnl_socket_bind(link, 0, MNL_SOCKET_AUTOPID));
	MUST(netlink_ask(link, request, netlink_take_family) > 0 && netlink_family);
	return link;
}

#endif /* NETLINK_H */
