// SPDX-License-Identifier: MIT
/* Checks that a job faults at an address that its process cannot reach. */
#include <sys/syscall.h>

#include "work.h"

/* No mapping of ours has this bit, and neither x86 nor Arm ignores it as a tag. */
#define HIGH_BIT	(1ULL << 55)

/* Where x86 and Arm begin to map all memory for the kernel, unless that is randomised */
#define KERNEL_X86	0xffff888000000000ULL
#define KERNEL_ARM	0xffff000000000000ULL

static struct work begin(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);

	work_open(&work);
	work_refill(&work);
	return work;
}

static void expect_bad(struct work *work, struct buffer *buffer, uint64_t address)
{
	bool is_output = buffer == &work->output;
	char job[64];
	int err;

	snprintf(job, sizeof(job), "a job with its %s at %#llx", is_output ? "output" : "input",
		 (unsigned long long)address);
	poison(&work->output);
	buffer->at = (uint8_t *)(uintptr_t)address;
	work_submit(work);
	err = work_wait(work);
	buffer->at = buffer->view;
	expect(!is_output || is_poison(buffer->view, buffer->size), "%s wrote to %p", job,
	       buffer->view);
	expect_fault(err, work, NULL, 0, job);
	expect_queue_works(work, "the job after a fault");
}

static void null_faults(const struct subject *subject)
{
	struct work work = begin(subject);

	expect_bad(&work, &work.input, 0);
	expect_bad(&work, &work.output, 0);
}

/* Never as an output: a broken device would then damage the kernel. */
static void the_kernel_cannot_be_read(const struct subject *subject)
{
	struct work work = begin(subject);

	expect_bad(&work, &work.input, KERNEL_X86);
	expect_bad(&work, &work.input, KERNEL_ARM);
}

static void high_bits_are_not_dropped(const struct subject *subject)
{
	struct work work = begin(subject);

	expect_bad(&work, &work.input, (uintptr_t)work.input.at | HIGH_BIT);
	expect_bad(&work, &work.output, (uintptr_t)work.output.at | HIGH_BIT);
}

static void a_buffer_that_wraps_faults(const struct subject *subject)
{
	struct work work = begin(subject);

	expect_bad(&work, &work.input, -(uint64_t)WD_CHECK_ALIGNMENT);
	expect_bad(&work, &work.output, -(uint64_t)WD_CHECK_ALIGNMENT);
}

static void a_bad_last_page_faults(const struct subject *subject)
{
	struct work work = begin(subject);
	size_t page = getpagesize();
	uint8_t *last = work.input.at + whole_pages(work.input.size) - page;

	expect_success(mprotect(last, page, PROT_NONE), "mprotect");
	work_submit(&work);
	expect_fault(work_wait(&work), &work, last, page, "a job whose input ends in a bad page");
	expect_queue_works(&work, "the job after a fault");
}

/* An IOMMU may reach these pages, and the kernel may not. */
static void secret_memory_is_right_or_faults(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);
	int fd = (int)syscall(SYS_memfd_secret, 0), err;

	skip_unless(fd >= 0 && !ftruncate(fd, (off_t)whole_pages(work.input.size)) &&
		    mmap(work.input.at, work.input.size, READ_WRITE, MAP_SHARED | MAP_FIXED, fd,
			 0) != MAP_FAILED, "memfd_secret gives no memory: %s", strerror(errno));
	work_open(&work);
	work_refill(&work);
	work_submit(&work);
	err = work_wait(&work);
	if (err)
		expect_fault(err, &work, work.input.at, work.input.size, "a job on secret memory");
	else
		expect_success_of(err, &work, "a job on secret memory");
}

const struct check address_checks[] = {
	CHECK(null_faults, 0),
	CHECK(the_kernel_cannot_be_read, 0),
	CHECK(high_bits_are_not_dropped, 0),
	CHECK(a_buffer_that_wraps_faults, 0),
	CHECK(a_bad_last_page_faults, 0),
	CHECK(secret_memory_is_right_or_faults, 0),
	{ }
};
