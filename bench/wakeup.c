// SPDX-License-Identifier: MIT
/*
 * Measures what a job costs a caller that sleeps until it ends. Each job keeps its device busy
 * until the caller is asleep. The device reports that time, and it is taken off the round trip.
 */
#include <glob.h>
#include <sys/resource.h>
#include <zlib.h>

#include "bench.h"

#define LEAST_WORK_NS	150000
#define MOST_WORK_NS	(16 * LEAST_WORK_NS)
#define JOBS		500
#define LARGEST		(16 * MIB)
#define LEAST_ASLEEP	0.9
#define TIME_KEY	"wd-time-ns:"

struct checksum {
	struct wda_queue *queue;
	const uint8_t *data;
	size_t len;
	uint32_t expected;
};

static long times_slept(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* @worked_ns returns the device's time so far. Returns NAN if too many jobs ended too soon. */
static double overhead_us(void (*job)(void *arg), void *arg, long long (*worked_ns)(void))
{
	long long worked;
	long slept;
	double us;

	mean_us(job, arg, 1);
	worked = worked_ns();
	slept = times_slept();
	us = now_us();
	for (int i = 0; i < JOBS; i++)
		job(arg);
	us = now_us() - us;
	slept = times_slept() - slept;
	if (slept < LEAST_ASLEEP * JOBS)
		return NAN;
	return (us - (double)(worked_ns() - worked) / 1000) / JOBS;
}

/* Of all the queues that this process has open */
static long long wda_worked_ns(void)
{
	long long ns = 0;
	char text[16 * KIB];
	glob_t files;

	MUST(!glob("/proc/self/fdinfo/*", 0, NULL, &files));
	/* One of them was glob()'s own. */
	for (char **path = files.gl_pathv; *path; path++)
		if (!access(*path, R_OK) && strstr(read_text(text, sizeof(text), *path), TIME_KEY))
			ns += number_in(*path, TIME_KEY);
	globfree(&files);
	return ns;
}

static void our_job(void *arg)
{
	const struct checksum *job = arg;
	uint32_t crc = 0;

	check(!wda_crc32(job->queue, &crc, job->data, job->len));
	MUST(crc == job->expected);
}

static void set_length(struct checksum *job, size_t len)
{
	job->len = len < LARGEST ? len : LARGEST;
	job->expected = crc32(0, job->data, job->len);
}

/* Makes the job take the device about @work_ns. */
static void calibrate(struct checksum *job, long long work_ns)
{
	long long ns;

	our_job(job);
	ns = wda_worked_ns();
	for (int i = 0; i < JOBS_PER_CLOCK; i++)
		our_job(job);
	set_length(job, job->len * work_ns * JOBS_PER_CLOCK / (wda_worked_ns() - ns));
}

static double our_overhead_us(const char *device, long long work_ns)
{
	struct checksum job = { open_queue(device, WDA_OPEN_SLEEP) };
	static uint8_t *data;
	double us;

	data = data ?: random_bytes(LARGEST, 1);
	job.data = data;
	set_length(&job, 16 * KIB);
	calibrate(&job, work_ns);
	calibrate(&job, work_ns);
	us = overhead_us(our_job, &job, wda_worked_ns);
	wda_close(job.queue);
	return us;
}

static long long classic_ns;

static void classic_job(void *work_ns)
{
	classic_ns += (long long)classic_work(*(long long *)work_ns);
}

static long long classic_worked_ns(void)
{
	return classic_ns;
}

/* On a slow or busy host, the caller takes longer to fall asleep. Then the jobs must be longer. */
double wakeup_cost(struct trial *trial)
{
	for (long long ns = LEAST_WORK_NS; ns <= MOST_WORK_NS; ns *= 2) {
		double us = trial->ours ? our_overhead_us(trial->device, ns) :
					  overhead_us(classic_job, &ns, classic_worked_ns);

		if (!isnan(us))
			return us;
	}
	errx(1, "even jobs of %d us end before their caller sleeps", MOST_WORK_NS / 1000);
}
