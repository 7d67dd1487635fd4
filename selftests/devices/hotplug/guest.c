// SPDX-License-Identifier: MIT
/* Tests hotplug from inside the guest. hotplug.sh carries out the requests that this prints. */
#include <fcntl.h>
#include <glob.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../../support/offload.h"
#include "../../support/work/work.h"

#define PLUGGED	"wd_pci-1"
#define MINIMAL	"wd_minimal-0"
#define SLOT	"/sys/bus/pci/devices/0000:01:00.0"

static void ask_to(const char *what, const char *sign, bool present)
{
	dprintf(STDOUT_FILENO, "# request: %s\n", what);
	for (int waited = 0; !access(sign, F_OK) != present; waited++)
		MUST(waited < PATIENCE_MS / 10 && !usleep(10000));
}

/* The directory comes before its attributes, of which this is the last. */
static void plug(void)
{
	ask_to("plug", "/sys/class/uacce/" PLUGGED "/stats/instructions", true);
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
		long long count = device_counter(PLUGGED, forms[i]->counter);

		EXPECT_TRUE(work_succeeds(forms[i], PLUGGED));
		EXPECT_LT(count, device_counter(PLUGGED, forms[i]->counter));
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

TEST_F_TIMEOUT(hotplug, a_device_may_be_unplugged_during_page_requests, 300)
{
	struct raw raw;

	raw_start_endless_work(&raw, PLUGGED);
	ASSERT_TRUE(EVENTUALLY(attribute(PLUGGED, "stats/faults") > 1));
	unplug();
	EXPECT_EQ(POLLERR | POLLHUP, raw_poll(&raw, 0));
	EXPECT_EQ(0, raw.rings->control.cq_tail);
}

/* Reads each file that matches, and returns how many there are. */
static size_t read_all(const char *pattern)
{
	glob_t found;
	size_t count;

	MUST(!glob(pattern, GLOB_MARK, NULL, &found));
	for (count = 0; count < found.gl_pathc; count++)
		if (basename(found.gl_pathv[count])[0])
			read_file(found.gl_pathv[count]);
	globfree(&found);
	return count;
}

/* hotplug.sh has loaded wd_minimal. */
TEST(a_driver_may_leave_every_optional_callback_out)
{
	static const char *const hidden[] = {
		"stats", "scheduler", "max_job_ms", "watchdog_ms", "isolate_strategy", "grid_width",
	};
	struct wd_set_class class = { sizeof(class) };
	struct raw raw = { .fd = open_node(MINIMAL) };
	int sysfs = open("/sys/class/uacce/" MINIMAL, O_PATH);
	int full = open("/sys/class/uacce/" PCI, O_PATH);

	MUST(sysfs >= 0 && full >= 0);
	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++) {
		EXPECT_EQ(0, faccessat(full, hidden[i], F_OK, 0));
		EXPECT_NE(0, faccessat(sysfs, hidden[i], F_OK, 0)) TH_LOG("%s", hidden[i]);
	}
	ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_START_Q));
	EXPECT_LT(0, read_all("/sys/class/uacce/" MINIMAL "/*"));
	EXPECT_EQ(0, set_setting(MINIMAL, "max_user_instances", "2"));
	EXPECT_EQ(0, fdinfo_number(raw.fd, "wd-queue:"));
	EXPECT_EQ(0, IN_CHILD(execlp("wd", "wd", "top", "--once", NULL)));
	EXPECT_TRUE(raw_map(raw.fd, UACCE_QFRT_DUS) == MAP_FAILED && errno == EINVAL);
	EXPECT_TRUE(ioctl(raw.fd, WD_IOC_SET_CLASS, &class) && errno == EOPNOTSUPP);
	EXPECT_TRUE(ioctl(raw.fd, WDA_IOC_DOORBELL) && errno == ENOTTY);
	EXPECT_EQ(NULL, wda_open(MINIMAL, 0));
	/* Long enough for the watchdog to check the device. */
	EXPECT_EQ(0, raw_poll(&raw, 300));

	ASSERT_EQ(0, syscall(SYS_delete_module, "wd_minimal", 0));
	EXPECT_EQ(POLLERR | POLLHUP, raw_poll(&raw, 0));
}

TEST_HARNESS_MAIN
