// SPDX-License-Identifier: MIT
/* Tests libwd's calls that find devices and use queues. */
#include <sched.h>

#include "../support/fixtures.h"
#include "wd.h"

PLAIN_FIXTURE(libwd);
SINGLE_FIXTURE(search, pci_and_soft);

static unsigned int our_node;

/* The guest has one NUMA node. libwd calls this instead of the C library's. */
int getcpu(unsigned int *cpu, unsigned int *node)
{
	*node = our_node;
	return 0;
}

TEST_F(search, the_list_matches_whole_algorithm_names)
{
	struct uacce_dev_list *list = wd_get_accel_list("sha256");

	ASSERT_TRUE(list && list->next);
	EXPECT_STREQ("/sys/class/uacce/" PCI, list->dev->dev_root);
	EXPECT_STREQ("/dev/uacce/" SOFT, list->next->dev->char_dev_path);
	EXPECT_EQ(NULL, list->next->next);
	wd_free_list_accels(list);

	EXPECT_EQ(NULL, wd_get_accel_list("flate"));
	EXPECT_EQ(NULL, wd_get_accel_dev("sha"));
	EXPECT_NE(NULL, strstr(wd_last_error(), "no accelerator for sha"));
}

TEST_F(search, a_device_is_found_by_node)
{
	struct uacce_dev_list *list = wd_get_accel_list("copy");

	ASSERT_LE(0, open_node(PCI));
	EXPECT_STREQ(SOFT, wd_find_dev_by_numa(list, 0)->name);
	EXPECT_TRUE(WD_IS_ERR(wd_find_dev_by_numa(list, 7)));
	EXPECT_EQ(-ENODEV, WD_PTR_ERR(wd_find_dev_by_numa(list, 7)));
	EXPECT_EQ(-EINVAL, WD_PTR_ERR(wd_find_dev_by_numa(NULL, 0)));
}

TEST_F(search, a_device_with_no_node_is_on_node_0)
{
	struct uacce_dev_list alone = { wd_get_named_dev(PCI) };

	ASSERT_EQ(-1, attribute(PCI, "device/numa_node"));
	EXPECT_EQ(0, alone.dev->numa_id);
	EXPECT_EQ(alone.dev, wd_find_dev_by_numa(&alone, 0));
}

TEST_F(search, a_device_with_no_node_is_near_to_every_thread)
{
	ASSERT_EQ(0, attribute(SOFT, "device/numa_node"));
	our_node = 1;
	EXPECT_EQ(10, wd_get_numa_distance(wd_get_named_dev(PCI)));
	EXPECT_LT(10, wd_get_numa_distance(wd_get_named_dev(SOFT)));
}

TEST_F(search, the_device_with_more_free_queues_is_chosen)
{
	int fd = open_node(PCI);

	EXPECT_STREQ(SOFT, wd_get_accel_dev("copy")->name);
	close(fd);
	ASSERT_LE(0, open_node(SOFT));
	EXPECT_STREQ(PCI, wd_get_accel_dev("copy")->name);
}

TEST(names_are_taken_from_paths)
{
	EXPECT_STREQ("hisi_zip-12", wd_get_accel_name("/dev/hisi_zip-12", 0));
	EXPECT_STREQ("hisi_zip", wd_get_accel_name("/dev/hisi_zip-12", 1));
	EXPECT_STREQ("my-unit", wd_get_accel_name("my-unit", 1));
	EXPECT_EQ(NULL, wd_get_named_dev("../misc"));
}

TEST(a_handle_of_zero_is_refused)
{
	EXPECT_EQ(0, wd_request_ctx(NULL));
	EXPECT_EQ(-EINVAL, wd_ctx_start(0));
	EXPECT_EQ(-EINVAL, wd_ctx_wait(0, 0));
	EXPECT_EQ(NULL, wd_ctx_mmap_qfr(0, UACCE_QFRT_DUS));
	EXPECT_EQ(NULL, wd_ctx_get_api(0));
	wd_ctx_unmap_qfr(0, UACCE_QFRT_DUS);
	wd_release_ctx(0);
}

TEST_F(libwd, a_job_runs_through_the_base_calls)
{
	struct uacce_dev *dev = wd_clone_dev(wd_get_named_dev(variant->device));
	int queues = wd_get_avail_ctx(dev);
	handle_t h = wd_request_ctx(dev);
	struct wda_rings *rings;
	char text[8] = "";

	ASSERT_NE(0, h);
	EXPECT_EQ(queues - 1, wd_get_avail_ctx(dev));
	EXPECT_EQ(0, wd_is_isolate(dev));
	EXPECT_EQ(1, wd_is_sva(h));
	EXPECT_EQ(0, wd_get_numa_id(h));
	EXPECT_STREQ("wda-1", wd_ctx_get_api(h));
	EXPECT_STREQ(variant->device, wd_ctx_get_dev_name(h));
	EXPECT_EQ(raw_region_size(UACCE_QFRT_DUS), wd_ctx_get_region_size(h, UACCE_QFRT_DUS));
	EXPECT_EQ(0, wd_ctx_set_priv(h, text));
	EXPECT_EQ(&text[0], wd_ctx_get_priv(h));

	rings = wd_ctx_mmap_qfr(h, UACCE_QFRT_DUS);
	ASSERT_NE(NULL, rings);
	EXPECT_EQ(NULL, wd_ctx_mmap_qfr(h, UACCE_QFRT_DUS));
	ASSERT_EQ(0, wd_ctx_start(h));
	EXPECT_EQ(-EINVAL, wd_ctx_start(h));
	EXPECT_EQ(0, wd_ctx_wait(h, 10));
	rings->sq[0] = raw_fill(text, 'x', 3);
	__atomic_store_n(&rings->control.sq_tail, 1, __ATOMIC_RELEASE);
	EXPECT_EQ(0, wd_ctx_set_io_cmd(h, WDA_IOC_DOORBELL, NULL));
	EXPECT_EQ(1, wd_ctx_wait(h, 10000));
	EXPECT_STREQ("xxx", text);

	EXPECT_EQ(0, wd_release_ctx_force(h));
	wd_release_ctx(h);
	EXPECT_EQ(queues, wd_get_avail_ctx(dev));
	free(dev);
}

TEST_F(libwd, a_refusal_names_the_node_and_the_fix)
{
	struct uacce_dev *dev = wd_get_named_dev(variant->device);

	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	EXPECT_EQ(0, wd_request_ctx(dev));
	EXPECT_EQ(EACCES, errno);
	EXPECT_NE(NULL, strstr(wd_last_error(), dev->char_dev_path));
	EXPECT_NE(NULL, strstr(wd_last_error(), "permission denied (have root give you"));
}

TEST_F(search, a_device_that_has_gone_is_not_taken_for_a_missing_node)
{
	struct uacce_dev *dev = wd_get_named_dev(soft_create("gone", 1, 1));

	soft_remove("gone");
	ASSERT_NE(NULL, dev);
	EXPECT_EQ(0, wd_request_ctx(dev));
	EXPECT_EQ(ENODEV, errno);
	EXPECT_NE(NULL, strstr(wd_last_error(), "removed"));
}

TEST_HARNESS_MAIN
