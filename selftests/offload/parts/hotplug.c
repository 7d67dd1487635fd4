// SPDX-License-Identifier: MIT
/* The guest's side of hotplug.sh, which carries out the two requests that this prints. */
#include <poll.h>

#include "../offload.h"
#include "work.h"

#define PLUGGED	"wd_pci-1"
#define SLOT	"/sys/bus/pci/devices/0000:01:00.0"

static void ask_to(const char *what, const char *sign, bool present)
{
	dprintf(STDOUT_FILENO, "# request: %s\n", what);
	for (int waited = 0; !access(sign, F_OK) != present; waited++)
		MUST(waited < PATIENCE_MS / 10 && !usleep(10000));
}

static void plug(void)
{
	ask_to("plug", "/sys/class/uacce/" PLUGGED, true);
}

static void unplug(void)
{
	ask_to("unplug", SLOT, false);
}

FIXTURE(hotplug) {
	struct work beside;	/* on the other PCI device, behind the same IOMMU */
};

FIXTURE_SETUP(hotplug)
{
	ASSERT_EQ(0, work_open(&self->beside, &as_job, PCI));
	work_set_going(&self->beside);
	plug();
}

FIXTURE_TEARDOWN(hotplug)
{
	EXPECT_TRUE(work_goes_on(&self->beside) && work_ends_right(&self->beside));
	EXPECT_NE(0, access("/dev/uacce/" PLUGGED, F_OK));
}

TEST_F_TIMEOUT(hotplug, a_new_device_runs_every_form_of_work, 300)
{
	EXPECT_EQ(0, attribute(PLUGGED, "stats/jobs"));
	for (int i = 0; i < FORMS; i++) {
		long long count = attribute(PLUGGED, forms[i]->counter);

		EXPECT_TRUE(work_succeeds(forms[i], PLUGGED));
		EXPECT_LT(count, attribute(PLUGGED, forms[i]->counter));
	}
	unplug();
}

TEST_F_TIMEOUT(hotplug, unplugging_ends_all_work_and_the_next_device_serves_the_same_process, 300)
{
	check_removal(PLUGGED, unplug);
	plug();
	for (int i = 0; i < FORMS; i++)
		EXPECT_TRUE(work_succeeds(forms[i], PLUGGED));
	unplug();
}

TEST_F_TIMEOUT(hotplug, it_may_go_in_the_middle_of_page_requests, 300)
{
	struct raw raw;

	raw_start_endless_work(&raw, PLUGGED);
	ASSERT_TRUE(EVENTUALLY(attribute(PLUGGED, "stats/faults") > 1));
	unplug();
	EXPECT_EQ(POLLERR | POLLHUP, raw_poll(&raw, 0));
	EXPECT_EQ(0, raw.rings->control.cq_tail);
}

TEST_HARNESS_MAIN
