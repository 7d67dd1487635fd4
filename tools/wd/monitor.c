// SPDX-License-Identifier: MIT
/* Implements "wd monitor", which prints the events of devices as they happen. */
#include <inttypes.h>
#include <time.h>

#include "netlink.h"
#include "tool.h"

static const char * const names[] = {
	[WD_EVENT_ADDED] = "added",
	[WD_EVENT_REMOVED] = "removed",
	[WD_EVENT_FAULT] = "fault",
	[WD_EVENT_TIMEOUT] = "timeout",
	[WD_EVENT_RESET] = "reset",
	[WD_EVENT_ISOLATED] = "isolated",
};

static void print_time(void)
{
	time_t now = time(NULL);
	char text[16] = "";
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(text, sizeof(text), "%T", &local);
	printf("%s ", text);
}

static void print_event(const struct message *event)
{
	const uint64_t *number = event->number;

	if (!number[WD_A_EVENT] || number[WD_A_EVENT] >= ARRAY_SIZE(names))
		return;
	print_time();
	printf("%s ", names[number[WD_A_EVENT]]);
	print_escaped(event->device, 0);
	if (event->has[WD_A_QUEUE])
		printf(" queue=%" PRIu64 " pid=%" PRIu64 " uid=%" PRIu64, number[WD_A_QUEUE],
		       number[WD_A_PID], number[WD_A_UID]);
	if (event->has[WD_A_PROCESS]) {
		fputs(" process=", stdout);
		print_escaped(event->process, 0);
	}
	if (event->has[WD_A_ADDRESS])
		printf(" address=0x%" PRIx64, number[WD_A_ADDRESS]);
	putchar('\n');
}

static enum outcome follow(struct link *link, const char *device)
{
	struct message event;

	report(SUCCESS, "waiting for events");
	while (!fflush(stdout)) {
		int error = link_receive(link, &event);

		if (error == ENOBUFS) {
			print_time();
			puts("overrun (some events were lost)");
		} else if (error) {
			return report(FAILURE, "cannot read events: %s", strerror(error));
		} else if (!device || !strcmp(device, event.device)) {
			print_event(&event);
		}
	}
	return FAILURE;
}

enum outcome run_monitor(const struct options *options, const char * const *files)
{
	enum outcome outcome;
	struct link link;

	if (*files)
		return report(FAILURE, "monitor takes no file (-d NAME shows one device)");
	if (!link_open(&link))
		return FAILURE;
	outcome = link_subscribe(&link) ? follow(&link, options->device) : FAILURE;
	link_close(&link);
	return outcome;
}
