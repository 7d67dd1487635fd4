// SPDX-License-Identifier: MIT
/* Requests to our generic netlink family, whole and damaged, on sockets that the threads share. */
#include <unistd.h>

#include "../../support/netlink.h"
#include "calls.h"

#define SOCKETS		3
#define FIRST_FD	300

static int any_socket(void)
{
	return FIRST_FD + (int)below(SOCKETS);
}

static void open_socket(int slot)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_GENERIC);

	MUST(fd >= 0 && dup2(fd, slot) == slot && !close(fd));
}

/* Perhaps in the middle of a dump, or with a subscription. */
static int replace_socket(void)
{
	open_socket(any_socket());
	return 0;
}

static int send_request(void)
{
	uint32_t buffer[256] = { 0 };
	uint8_t command = below(8) ? 1 + below(WD_CMD_SUBSCRIBE) : below(8);
	bool dump = (command != WD_CMD_SUBSCRIBE) != !below(8);
	struct nlmsghdr *request = netlink_request(buffer, command, dump ? NLM_F_DUMP : NLM_F_ACK);
	char junk[2 * WD_GENL_DEVICE_SIZE];

	memset(junk, (int)ANY_OF(0, 'w'), sizeof(junk));
	if (!below(3))
		mnl_attr_put_strz(request, WD_A_DEVICE, any_device());
	if (!below(4))
		mnl_attr_put(request, below(2) ? WD_A_DEVICE : below(WD_A_MAX + 2),
			     below(sizeof(junk)), junk);
	/* Never the type, which would make it another family's. */
	if (!below(8))
		((uint8_t *)buffer)[NLMSG_HDRLEN +
			below(request->nlmsg_len - NLMSG_HDRLEN)] = below(256);
	if (!below(8))
		request->nlmsg_len = NLMSG_HDRLEN + below(request->nlmsg_len);
	return outcome(send(any_socket(), buffer, request->nlmsg_len, 0));
}

static int check_attribute(const struct nlattr *attr, void *has_device)
{
	MUST(mnl_attr_type_valid(attr, WD_A_MAX) > 0);
	if (mnl_attr_get_type(attr) == WD_A_DEVICE) {
		MUST(!mnl_attr_validate(attr, MNL_TYPE_NUL_STRING));
		MUST(!strncmp(mnl_attr_get_str(attr), "wd_", strlen("wd_")));
		*(bool *)has_device = true;
	}
	return MNL_CB_OK;
}

/* Gives the error that the reply holds, if any. */
static int take_reply(void)
{
	uint32_t buffer[32768 / sizeof(uint32_t)];
	int len = (int)recv(any_socket(), buffer, sizeof(buffer), 0);

	if (len < 0)
		return errno;
	for (const struct nlmsghdr *reply = (void *)buffer; mnl_nlmsg_ok(reply, len);
	     reply = mnl_nlmsg_next(reply, &len)) {
		bool has_device = false;

		if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
			return -*(int *)mnl_nlmsg_get_payload(reply);
		MUST(reply->nlmsg_type == netlink_family);
		MUST(mnl_attr_parse(reply, GENL_HDRLEN, check_attribute, &has_device) == MNL_CB_OK);
		MUST(has_device);
	}
	MUST(!len);
	return 0;
}

const struct call netlink_calls[] = {
	{ "new socket", replace_socket, 2 },
	{ "send", send_request, 12 },
	{ "receive", take_reply, 20,
	  { EINVAL, EAGAIN, ENOBUFS, ENODEV, EOPNOTSUPP, EALREADY, EBUSY, ERANGE } },
	{ 0 }
};

void netlink_set_up(void)
{
	/* This looks up the family's number. */
	mnl_socket_close(netlink_open());
	for (int i = 0; i < SOCKETS; i++)
		open_socket(FIRST_FD + i);
}
