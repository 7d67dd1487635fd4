// SPDX-License-Identifier: MIT
/* Resets, disturbs and removes the device in the slot. resets.sh carries out the requests. */
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <unistd.h>

#include "../../support/support.h"
#include "slot.h"

#define ADDRESS	"0000:01:00.0"
#define DEVICE	"/sys/bus/pci/devices/" ADDRESS
#define BRIDGE	"/sys/class/pci_bus/0000:01/device"

static uint16_t config_read(const char *function, unsigned int offset)
{
	int fd = open(FORMATTED("%s/config", function), O_RDONLY);
	uint16_t value;

	MUST(pread(fd, &value, sizeof(value), offset) == sizeof(value) && !close(fd));
	return value;
}

static void config_change(const char *function, unsigned int offset, uint16_t bits, bool set)
{
	uint16_t value = (config_read(function, offset) & ~bits) | (set ? bits : 0);
	int fd = open(FORMATTED("%s/config", function), O_WRONLY);

	MUST(pwrite(fd, &value, sizeof(value), offset) == sizeof(value) && !close(fd));
}

static unsigned int capability(const char *function, unsigned int id)
{
	unsigned int at = config_read(function, PCI_CAPABILITY_LIST) & 0xff;

	while (at && (config_read(function, at) & 0xff) != id)
		at = config_read(function, at) >> 8;
	MUST(at);
	return at;
}

static unsigned int extended_capability(unsigned int id)
{
	unsigned int at = PCI_CFG_SPACE_SIZE;

	while (at && config_read(DEVICE, at) != id)
		at = config_read(DEVICE, at + 2) >> 4;
	MUST(at);
	return at;
}

static void ask_for(const char *what)
{
	dprintf(STDOUT_FILENO, "# request: %s\n", what);
}

/* No job may be running: Linux detaches the device from the IOMMU while it checks a method. */
void set_reset_method(const char *method)
{
	MUST(!write_text(method, DEVICE "/reset_method"));
}

void reset_openly(void)
{
	MUST(!write_text("1", DEVICE "/reset"));
}

/* Linux refuses this while anything else has locked the device. */
void reset_from_bridge(void)
{
	MUST(EVENTUALLY(!write_text("1", BRIDGE "/reset_subordinate")));
}

/* The system goes as far as @stage towards s2idle, and comes back by itself. */
static void suspend(const char *stage)
{
	MUST(!write_text("0", "/sys/module/suspend/parameters/pm_test_delay"));
	MUST(!write_text(stage, "/sys/power/pm_test") && !write_text("freeze", "/sys/power/state"));
}

void suspend_devices(void)
{
	suspend("devices");
}

void suspend_to_d3(void)
{
	suspend("platform");
}

/* Returns once Linux has counted the error in @file, on the line @total. */
static void inject(const char *error, const char *file, const char *total)
{
	long long before = number_in(file, total);

	ask_for(error);
	MUST(EVENTUALLY(number_in(file, total) > before));
}

void inject_correctable_error(void)
{
	inject("error wda1 BAD_TLP", DEVICE "/aer_dev_correctable", "TOTAL_ERR_COR");
}

void inject_nonfatal_error(void)
{
	inject("error wda1 POISON_TLP", DEVICE "/aer_dev_nonfatal", "TOTAL_ERR_NONFATAL");
}

void inject_fatal_error(void)
{
	inject("error wda1 MALF_TLP", DEVICE "/aer_dev_fatal", "TOTAL_ERR_FATAL");
}

void inject_error_in_bridge(void)
{
	inject("error bridge DLP", BRIDGE "/aer_dev_fatal", "TOTAL_ERR_FATAL");
}

void reset_function_secretly(void)
{
	config_change(DEVICE, capability(DEVICE, PCI_CAP_ID_EXP) + PCI_EXP_DEVCTL,
		      PCI_EXP_DEVCTL_BCR_FLR, true);
}

void hold_bus_in_reset(bool hold)
{
	config_change(BRIDGE, PCI_BRIDGE_CONTROL, PCI_BRIDGE_CTL_BUS_RESET, hold);
}

void reset_bus_secretly(void)
{
	hold_bus_in_reset(true);
	hold_bus_in_reset(false);
}

/* Linux then saves and restores a configuration that is already lost. */
void reset_bus_secretly_and_then_openly(void)
{
	reset_bus_secretly();
	reset_openly();
}

void power_down_secretly(void)
{
	config_change(DEVICE, capability(DEVICE, PCI_CAP_ID_PM) + PCI_PM_CTRL,
		      PCI_PM_CTRL_STATE_MASK, true);
}

/* This leaves no trace in the configuration space. */
void interrupt_bus_mastering(void)
{
	config_change(DEVICE, PCI_COMMAND, PCI_COMMAND_MASTER, false);
	config_change(DEVICE, PCI_COMMAND, PCI_COMMAND_MASTER, true);
}

static void change_slot(uint16_t bits, bool set)
{
	config_change(BRIDGE, capability(BRIDGE, PCI_CAP_ID_EXP) + PCI_EXP_SLTCTL, bits, set);
}

/* Without power the device does not answer, and the slot does not report that. */
void set_slot_power(bool on)
{
	/* This turns the indicator on, so that QEMU keeps the device. */
	change_slot(PCI_EXP_SLTCTL_PIC & ~PCI_EXP_SLTCTL_PWR_IND_ON, false);
	change_slot(PCI_EXP_SLTCTL_PWR_OFF, !on);
}

/*
 * QEMU deletes the device at once when the slot's power and its indicator are both off. Linux must
 * hear of it only when the power is back, or it takes the slot for an empty one.
 */
void pull_out(void)
{
	change_slot(PCI_EXP_SLTCTL_HPIE, false);
	change_slot(PCI_EXP_SLTCTL_PWR_OFF | PCI_EXP_SLTCTL_PWR_IND_OFF, true);
	set_slot_power(true);
	change_slot(PCI_EXP_SLTCTL_HPIE | PCI_EXP_SLTCTL_PDCE, true);
	MUST(EVENTUALLY(access(DEVICE, F_OK)));
}

/* The slot's driver takes a second to finish a removal, and its indicator blinks until then. */
void plug_in(void)
{
	sleep(2);
	ask_for("plug");
	MUST(EVENTUALLY(!access("/sys/class/uacce/" IN_SLOT "/stats/instructions", F_OK)));
}

/* Counts those of ATS, PASID and PRI. On arm64 the device stalls, and has no PRI. */
int sva_capabilities_enabled(void)
{
	unsigned int ats = extended_capability(PCI_EXT_CAP_ID_ATS) + PCI_ATS_CTRL;
	unsigned int pasid = extended_capability(PCI_EXT_CAP_ID_PASID) + PCI_PASID_CTRL;
	unsigned int pri = ON_ARM64 ? 0 : extended_capability(PCI_EXT_CAP_ID_PRI) + PCI_PRI_CTRL;

	return !!(config_read(DEVICE, ats) & PCI_ATS_CTRL_ENABLE) +
	       !!(config_read(DEVICE, pasid) & PCI_PASID_CTRL_ENABLE) +
	       (pri && config_read(DEVICE, pri) & PCI_PRI_CTRL_ENABLE);
}

void bind_driver(bool bind)
{
	MUST(!write_text(ADDRESS, PCI_DRIVER "/%s", bind ? "bind" : "unbind"));
}
