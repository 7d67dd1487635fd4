// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the machine running after its devices have shut down, so that any late work shows. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/reboot.h>

static int wd_slow_off_wait(struct sys_off_data *data)
{
	ssleep(2);
	pr_crit(KBUILD_MODNAME ": the wait is over\n");
	return NOTIFY_DONE;
}

static int __init wd_slow_off_init(void)
{
	return PTR_ERR_OR_ZERO(register_sys_off_handler(SYS_OFF_MODE_POWER_OFF_PREPARE,
							SYS_OFF_PRIO_DEFAULT, wd_slow_off_wait,
							NULL));
}
module_init(wd_slow_off_init);

MODULE_DESCRIPTION("Delays the power-off for a test");
MODULE_LICENSE("GPL");
