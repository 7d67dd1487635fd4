// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the device through resets, bus errors, system sleep and shutdown.
 *
 * Each of them loses the device's queues, so each is a stop and then a restart. The PCI core
 * announces most of them, and holds the device lock for each callback. A work item takes the same
 * lock and does the rest: a reset that nobody announced, and a recovery that was left unfinished.
 */
#include "pci.h"

#define RETRY		msecs_to_jiffies(100)

/* PCI Express gives a device one second to answer after a reset. libwd waits longer than this. */
#define PATIENCE	(5 * HZ)

/* Linux waits this long for a device after an error, and may hold no lock meanwhile. */
#define LINUX_PATIENCE	(60 * HZ)

/* It is freezable, so that the work does not restart a device that the system has put to sleep. */
#define WORKQUEUE	system_freezable_wq

static void wd_pci_stop_device(struct wd_pci *pci)
{
	device_lock_assert(&pci->pdev->dev);
	wd_device_suspend(pci->wd);
	wd_pci_commands_disable(pci);
}

/*
 * The PCI core restores nothing after a reset for an error, or after one that it does not know of.
 * At other times it restores what it has just saved, which such a reset may have cleared.
 */
static void wd_pci_restore_config(struct wd_pci *pci)
{
	if (wd_pci_is_enabled(pci))
		return;
	if (!WARN_ON_ONCE(pci_load_saved_state(pci->pdev, pci->config)))
		pci_restore_state(pci->pdev);
}

static bool wd_pci_restart_device(struct wd_pci *pci)
{
	device_lock_assert(&pci->pdev->dev);
	if (!pci_device_is_present(pci->pdev))
		return false;
	wd_pci_restore_config(pci);
	if (wd_pci_commands_enable(pci))
		return false;
	/* Only now are the old queues gone, whose memory has been freed. */
	pci_set_master(pci->pdev);
	wd_pci_faults_resume(pci);
	wd_device_resume(pci->wd);
	return true;
}

static bool wd_pci_bus_is_in_reset(struct wd_pci *pci)
{
	struct pci_dev *bridge = pci_upstream_bridge(pci->pdev);
	u16 control;

	return bridge && !pci_read_config_word(bridge, PCI_BRIDGE_CONTROL, &control) &&
	       !PCI_POSSIBLE_ERROR(control) && control & PCI_BRIDGE_CTL_BUS_RESET;
}

/* Returns false if it must be called again. */
static bool wd_pci_try_recovery(struct wd_pci *pci)
{
	struct pci_dev *pdev = pci->pdev;

	if (!READ_ONCE(pci->failed))
		return true;
	wd_pci_stop_device(pci);
	if (wd_pci_bus_is_in_reset(pci)) {
		WRITE_ONCE(pci->failed_at, jiffies);
		return false;
	}
	/* The device may work even if it cannot be reset, so the restart decides. */
	if (pci_device_is_present(pdev))
		__pci_reset_function_locked(pdev);
	if (wd_pci_restart_device(pci)) {
		pci_info(pdev, "the device works again\n");
		return true;
	}
	if (time_before(jiffies, READ_ONCE(pci->failed_at) + PATIENCE))
		return false;
	pci_err(pdev, "the device does not answer; repair it, and write 0 to the attribute isolate of %s\n",
		wd_device_name(pci->wd));
	wd_device_fail(pci->wd);
	return true;
}

/* This must not wait for the locks: probe and removal hold them while they cancel it. */
static void wd_pci_recovery_work(struct work_struct *work)
{
	struct wd_pci *pci = container_of(work, struct wd_pci, recovery.work);
	struct pci_dev *bridge = pci_upstream_bridge(pci->pdev);
	bool done = false;

	if (!bridge || pci_dev_trylock(bridge)) {
		if (pci_dev_trylock(pci->pdev)) {
			done = wd_pci_try_recovery(pci);
			pci_dev_unlock(pci->pdev);
		}
		if (bridge)
			pci_dev_unlock(bridge);
	}
	if (!done)
		queue_delayed_work(WORKQUEUE, &pci->recovery, RETRY);
}

void wd_pci_recovery_start(struct wd_pci *pci)
{
	WRITE_ONCE(pci->failed_at, jiffies);
	mod_delayed_work(WORKQUEUE, &pci->recovery, 0);
}

/* An open reaches a device that we gave up on only after the administrator ends its isolation. */
int wd_pci_recovery_open(struct wd_queue *queue)
{
	struct wd_pci *pci = queue->drvdata;

	if (wd_pci_check(pci))
		return 0;
	queue_delayed_work(WORKQUEUE, &pci->recovery, 0);
	return -EAGAIN;
}

static void wd_pci_recovery_exit(void *data)
{
	struct wd_pci *pci = data;

	cancel_delayed_work_sync(&pci->recovery);
	kfree(pci->config);
}

/* The device must be enabled, but not yet as a bus master. */
int wd_pci_recovery_init(struct wd_pci *pci)
{
	int err = pci_save_state(pci->pdev);

	if (err)
		return err;
	pci->config = pci_store_saved_state(pci->pdev);
	if (!pci->config)
		return -ENOMEM;
	INIT_DELAYED_WORK(&pci->recovery, wd_pci_recovery_work);
	return devm_add_action_or_reset(&pci->pdev->dev, wd_pci_recovery_exit, pci);
}

static void wd_pci_reset_prepare(struct pci_dev *pdev)
{
	wd_pci_stop_device(pci_get_drvdata(pdev));
}

static void wd_pci_reset_done(struct pci_dev *pdev)
{
	struct wd_pci *pci = pci_get_drvdata(pdev);

	if (!wd_pci_restart_device(pci))
		wd_pci_recovery_start(pci);
}

/*
 * Even an error that is not fatal has lost a transaction, and nothing says which job it belonged
 * to. The PCI core may never call again, for example if another driver on the bus cannot recover.
 * So the work follows later in any case.
 */
static pci_ers_result_t wd_pci_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct wd_pci *pci = pci_get_drvdata(pdev);

	wd_pci_cut_off(pci);
	wd_pci_stop_device(pci);
	if (state == pci_channel_io_perm_failure) {
		wd_pci_recovery_start(pci);
		return PCI_ERS_RESULT_DISCONNECT;
	}
	WRITE_ONCE(pci->failed_at, jiffies + LINUX_PATIENCE);
	mod_delayed_work(WORKQUEUE, &pci->recovery, PATIENCE);
	return PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t wd_pci_slot_reset(struct pci_dev *pdev)
{
	struct wd_pci *pci = pci_get_drvdata(pdev);

	/* If the PCI core was slow, the work may have restarted the device before this reset. */
	wd_pci_stop_device(pci);
	return wd_pci_restart_device(pci) ? PCI_ERS_RESULT_RECOVERED : PCI_ERS_RESULT_DISCONNECT;
}

const struct pci_error_handlers wd_pci_error_handlers = {
	.reset_prepare = wd_pci_reset_prepare,
	.reset_done = wd_pci_reset_done,
	.error_detected = wd_pci_error_detected,
	.slot_reset = wd_pci_slot_reset,
};

/* A recovery would otherwise restart the device under the next kernel, or without its IOMMU. */
void wd_pci_shutdown(struct pci_dev *pdev)
{
	struct wd_pci *pci = pci_get_drvdata(pdev);

	wd_pci_stop_device(pci);
	cancel_delayed_work_sync(&pci->recovery);
}

static int wd_pci_suspend(struct device *dev)
{
	wd_pci_reset_prepare(to_pci_dev(dev));
	return 0;
}

static int wd_pci_resume(struct device *dev)
{
	wd_pci_reset_done(to_pci_dev(dev));
	return 0;
}

DEFINE_SIMPLE_DEV_PM_OPS(wd_pci_pm_ops, wd_pci_suspend, wd_pci_resume);
