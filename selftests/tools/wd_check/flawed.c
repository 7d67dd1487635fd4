// SPDX-License-Identifier: MIT
/* WDA's adapter, from $ADAPTER, with the flaw that $FLAW names. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The header's name is constant, and this one is written when it is loaded. */
#define wd_check_adapter adapter_type
#include "wd_check.h"
#undef wd_check_adapter

struct adapter_type wd_check_adapter;
static const struct adapter_type *good;

static size_t no_room(size_t input_size)
{
	return 0;
}

static int refuse(const char *device, void **queue)
{
	return -EPROTO;
}

static int copy_on_cpu(void *queue, const struct wd_check_job *job)
{
	memcpy(job->output, job->input, job->input_size);
	return 0;
}

static int succeed_at_once(void *queue, struct wd_check_job *job)
{
	job->produced = job->input_size;
	return 0;
}

static int outcome;

static int submit_and_wait(void *queue, const struct wd_check_job *job)
{
	struct wd_check_job copy = *job;

	outcome = good->submit(queue, job) ?: good->wait(queue, &copy);
	return 0;
}

static int give_outcome(void *queue, struct wd_check_job *job)
{
	job->produced = job->input_size;
	return outcome;
}

static int wait_for_ever(void *queue, struct wd_check_job *job)
{
	return pause();
}

static int forget_the_sign(void *queue, struct wd_check_job *job)
{
	return abs(-EFAULT);
}

static int crash(void *queue, struct wd_check_job *job)
{
	abort();
}

static bool accept_all(const struct wd_check_job *job)
{
	return true;
}

static bool flaw_is(const char *name)
{
	return strcmp(getenv("FLAW") ?: "", name) == 0;
}

static __attribute__((constructor)) void make_adapter(void)
{
	struct adapter_type *adapter = &wd_check_adapter;

	good = dlsym(dlopen(getenv("ADAPTER"), RTLD_NOW), "wd_check_adapter");
	*adapter = *good;
	if (flaw_is("newer"))
		adapter->version++;
	if (flaw_is("no_version"))
		adapter->version = 0;
	if (flaw_is("no_verify"))
		adapter->verify = NULL;
	if (flaw_is("no_fd"))
		adapter->fd = NULL;
	if (flaw_is("tiny_jobs"))
		adapter->max_input = 100;
	if (flaw_is("small_jobs"))
		adapter->max_input = 5000;
	if (flaw_is("no_room"))
		adapter->output_size = no_room;
	if (flaw_is("refuses"))
		adapter->open = refuse;
	if (flaw_is("hangs"))
		adapter->wait = wait_for_ever;
	if (flaw_is("no_sign"))
		adapter->wait = forget_the_sign;
	if (flaw_is("crashes"))
		adapter->wait = crash;
	if (flaw_is("accepts_all"))
		adapter->verify = accept_all;
	if (flaw_is("uses_the_cpu")) {
		adapter->submit = copy_on_cpu;
		adapter->wait = succeed_at_once;
	}
	if (flaw_is("waits_in_submit")) {
		adapter->submit = submit_and_wait;
		adapter->wait = give_outcome;
		adapter->max_input = 4096;
	}
}
