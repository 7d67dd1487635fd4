/* SPDX-License-Identifier: MIT */
/* Declares the things that can happen to the PCI device that resets.sh puts in a slot. */
#ifndef SLOT_H
#define SLOT_H

#include <stdbool.h>

#define IN_SLOT	"wd_pci-1"

/* The driver is told of these. */
void reset_openly(void);
void reset_from_bridge(void);
void suspend_devices(void);
void suspend_to_d3(void);

/* These return before the recovery has ended. */
void inject_correctable_error(void);
void inject_nonfatal_error(void);
void inject_fatal_error(void);
void inject_error_in_bridge(void);

/* These write to the configuration space, as setpci does. */
void reset_function_secretly(void);
void reset_bus_secretly(void);
void reset_bus_secretly_and_then_openly(void);
void power_down_secretly(void);
void interrupt_bus_mastering(void);
void hold_bus_in_reset(bool hold);
void set_slot_power(bool on);

/* These return once Linux has removed or added the device. */
void pull_out(void);
void plug_in(void);

void set_reset_method(const char *method);
int sva_capabilities_enabled(void);
void bind_driver(bool bind);

#endif /* SLOT_H */
