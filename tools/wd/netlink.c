// SPDX-License-Identifier: MIT
/* Talks to the kernel's generic netlink family for WarpDrive. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "netlink.h"
#include "tool.h"

/* The most that the kernel puts in one part of a dump */
static uint32_t buffer[32768 / sizeof(uint32_t)];

static struct nlmsghdr *begin(struct link *link, uint16_t family, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	request->nlmsg_seq = ++link->seq;
	header->cmd = command;
	header->version = WD_GENL_VERSION;
	return request;
}

/* Sends the request in the buffer, and gives @take the replies. Returns 0 or an errno. */
static int exchange(struct link *link, mnl_cb_t take, void *data)
{
	ssize_t len = ((struct nlmsghdr *)buffer)->nlmsg_len;
	int status = MNL_CB_OK;

	if (mnl_socket_sendto(link->socket, buffer, len) < 0)
		return errno;
	while (status == MNL_CB_OK) {
		len = mnl_socket_recvfrom(link->socket, buffer, sizeof(buffer));
		if (len < 0)
			return errno;
		status = mnl_cb_run(buffer, len, link->seq, mnl_socket_get_portid(link->socket),
				    take, data);
	}
	return status == MNL_CB_STOP ? 0 : errno;
}

static int take_family_id(const struct nlattr *attr, void *family)
{
	if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
		*(uint16_t *)family = mnl_attr_get_u16(attr);
	return MNL_CB_OK;
}

static int take_family(const struct nlmsghdr *reply, void *family)
{
	return mnl_attr_parse(reply, GENL_HDRLEN, take_family_id, family);
}

static int take_attribute(const struct nlattr *attr, void *data)
{
	int type = mnl_attr_get_type(attr), len = mnl_attr_get_payload_len(attr);
	const char *text = mnl_attr_get_payload(attr);
	struct message *message = data;

	if (type > WD_A_MAX)
		return MNL_CB_OK;
	message->has[type] = true;
	if (type == WD_A_DEVICE)
		snprintf(message->device, sizeof(message->device), "%.*s", len, text);
	else if (type == WD_A_PROCESS)
		snprintf(message->process, sizeof(message->process), "%.*s", len, text);
	else if (len == sizeof(uint32_t))
		message->number[type] = mnl_attr_get_u32(attr);
	else if (len == sizeof(uint64_t))
		message->number[type] = mnl_attr_get_u64(attr);
	return MNL_CB_OK;
}

static int take_message(const struct nlmsghdr *reply, void *message)
{
	memset(message, 0, sizeof(struct message));
	return mnl_attr_parse(reply, GENL_HDRLEN, take_attribute, message);
}

static int append_message(const struct nlmsghdr *reply, void *data)
{
	struct messages *messages = data;
	struct message *more = reallocarray(messages->at, messages->count + 1, sizeof(*more));

	if (!more)
		return MNL_CB_ERROR;
	messages->at = more;
	return take_message(reply, &more[messages->count++]);
}

bool link_open(struct link *link)
{
	int error;

	*link = (struct link){ .socket = mnl_socket_open(NETLINK_GENERIC) };
	if (!link->socket || mnl_socket_bind(link->socket, 0, MNL_SOCKET_AUTOPID)) {
		error = errno;
	} else {
		mnl_attr_put_strz(begin(link, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK),
				  CTRL_ATTR_FAMILY_NAME, WD_GENL_NAME);
		error = exchange(link, take_family, &link->family);
	}
	if (!error)
		return true;
	if (error == ENOENT)
		report(FAILURE, "the warpdrive module is not loaded (load it, or use qemu/wd-vm)");
	else
		report(FAILURE, "cannot use generic netlink: %s", strerror(error));
	link_close(link);
	return false;
}

void link_close(struct link *link)
{
	if (link->socket)
		mnl_socket_close(link->socket);
}

bool link_dump(struct link *link, enum wd_command command, const char *device,
	       struct messages *messages)
{
	struct nlmsghdr *request = begin(link, link->family, command, NLM_F_DUMP);
	int error = ENODEV;

	messages->count = 0;
	if (!device || strlen(device) < WD_GENL_DEVICE_SIZE) {
		if (device)
			mnl_attr_put_strz(request, WD_A_DEVICE, device);
		error = exchange(link, append_message, messages);
	}
	if (error == ENODEV && device)
		report(FAILURE, "there is no device %s (see wd list)", device);
	else if (error == ENOENT)
		report(FAILURE, "the warpdrive module was unloaded");
	else if (error)
		report(FAILURE, "cannot ask the warpdrive module: %s", strerror(error));
	return !error;
}

bool link_subscribe(struct link *link)
{
	int error;

	begin(link, link->family, WD_CMD_SUBSCRIBE, NLM_F_ACK);
	error = exchange(link, NULL, NULL);
	if (error == EDQUOT)
		report(FAILURE, "this user has too many subscriptions to events (end a monitor)");
	else if (error)
		report(FAILURE, "cannot subscribe to events: %s", strerror(error));
	return !error;
}

int link_receive(struct link *link, struct message *event)
{
	ssize_t len = mnl_socket_recvfrom(link->socket, buffer, sizeof(buffer));

	memset(event, 0, sizeof(*event));
	return len < 0 || mnl_cb_run(buffer, len, 0, 0, take_message, event) < 0 ? errno : 0;
}
