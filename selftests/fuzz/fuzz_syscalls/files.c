// SPDX-License-Identifier: MIT
/* Calls on the devices' attributes in sysfs, and on software devices in configfs. */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calls.h"
#include "wda.h"

#define CLASS	"/sys/class/uacce/"
#define ITEMS	2

static const char *const devices[] = { SOFT, PCI };

/* Whatever a device has, so that a new attribute needs no mention here. */
static struct attribute {
	const char *name;
	const char *saved[ARRAY_SIZE(devices)];	/* if it can be written */
} attributes[64];
static size_t nr_attributes;

static const char *any_text(void)
{
	static const char *const texts[] = {
		"0", "1", "2", "1\n", "3", "500", "1024", "fair", "round-robin", "0-1", "1-0",
		"0,63", "-1", "65537", "4294967296", "18446744073709551616", "0x10", " 1", "1 1",
		"y", "\n", "%s%n", "\377",
	};
	static const char long_text[2 * MAX_PAGE] = { [0 ... 2 * MAX_PAGE - 2] = '1' };

	return below(32) ? texts[below(below(2) ? 5 : ARRAY_SIZE(texts))] : long_text;
}

/* Reads it if there is no @text. */
int use_file(const char *directory, const char *item, const char *name, const char *text)
{
	char buffer[PAGE];
	int fd = open(FORMATTED("%s%s/%s", directory, item, name), text ? O_WRONLY : O_RDONLY);
	int error;

	if (fd < 0)
		return errno;
	error = outcome(text ? write(fd, text, strlen(text)) : read(fd, buffer, sizeof(buffer)));
	close(fd);
	return error;
}

static int read_attribute(void)
{
	return use_file(CLASS, any_device(), attributes[below(nr_attributes)].name, NULL);
}

static int write_attribute(void)
{
	const struct attribute *attribute;

	do
		attribute = &attributes[below(nr_attributes)];
	while (!attribute->saved[0]);
	return use_file(CLASS, any_device(), attribute->name, any_text());
}

/* Or the devices would spend most of the time out of service. */
static int restore_attributes(void)
{
	const char *device = any_device();

	return use_file(CLASS, device, "isolate", "0") ?:
	       use_file(CLASS, device, "max_user_instances", "512") ?:
	       use_file(CLASS, device, "watchdog_ms", "500");
}

static int ask_for_hang(void)
{
	return use_file(CLASS, any_device(), "device/hang", below(4) ? any_text() : "1");
}

static const char *any_item(void)
{
	return below(ITEMS) ? CONFIGFS "/fuzz0" : CONFIGFS "/fuzz1";
}

static int make_item(void)
{
	const char *item = any_item();

	return outcome(mkdir(item, 0755)) ?: below(2) ? use_file("", item, "live", "1") : 0;
}

static int remove_item(void)
{
	return outcome(rmdir(any_item()));
}

static int use_item(void)
{
	static const char *const names[] = { "queues", "workers", "cpus", "live", "live", "name" };

	return use_file("", any_item(), names[below(ARRAY_SIZE(names))], below(3) ?
			any_text() : NULL);
}

const struct call file_calls[] = {
	{ "read sysfs", read_attribute, 6, { ENOENT, ENODEV } },
	{ "write sysfs", write_attribute, 6, { EINVAL, ENOENT, ENODEV, EBUSY } },
	{ "restore sysfs", restore_attributes, 4, { ENOENT, ENODEV, EINVAL } },
	{ "hang", ask_for_hang, 1, { EINVAL, ENOENT, ENODEV } },
	{ "mkdir", make_item, 3, { EEXIST, ENOENT } },
	{ "rmdir", remove_item, 1, { ENOENT } },
	{ "use configfs", use_item, 6, { EINVAL, ENOENT, EBUSY, EACCES } },
	{ 0 }
};

void files_set_up(void)
{
	glob_t found;

	MUST(!glob(CLASS SOFT "/{*,stats/*}", GLOB_BRACE, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = found.gl_pathv[i] + strlen(CLASS SOFT "/");
		struct stat status;

		MUST(!lstat(found.gl_pathv[i], &status) && nr_attributes < ARRAY_SIZE(attributes));
		if (!S_ISREG(status.st_mode) || !strcmp(name, "uevent"))
			continue;
		for (size_t d = 0; d < ARRAY_SIZE(devices) && status.st_mode & 0200; d++)
			attributes[nr_attributes].saved[d] = setting(devices[d], name);
		attributes[nr_attributes++].name = name;
	}
}

/* A hang may have been asked for that no job has met yet. */
static void recover(const char *device)
{
	struct wda_queue *queue;

	MUST(!set_setting(device, "isolate_strategy", "0") && !set_setting(device, "isolate", "0"));
	MUST(!set_setting(device, "watchdog_ms", "500"));
	queue = wda_open(device, 0);
	MUST(queue && (!wda_nop(queue) || !wda_nop(queue)));
	wda_close(queue);
}

void files_tear_down(void)
{
	soft_remove("fuzz0");
	soft_remove("fuzz1");
	for (size_t d = 0; d < ARRAY_SIZE(devices); d++) {
		recover(devices[d]);
		for (size_t i = 0; i < nr_attributes; i++)
			if (attributes[i].saved[d])
				MUST(!set_setting(devices[d], attributes[i].name,
						  attributes[i].saved[d]));
	}
}
