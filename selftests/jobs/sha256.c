// SPDX-License-Identifier: MIT
/* Tests SHA-256 against NIST's vectors and OpenSSL. */
#include "../support/fixtures.h"

#define VECTORS	"/usr/lib/python3/dist-packages/cryptography_vectors/hashes/SHA2/SHA256"

QUEUE_FIXTURE(sha256);
AND_ON_LOCAL_AND_HOST(sha256);

/* Moves *@text past the next "KEY = " and gives what follows, or NULL. */
static const char *next_value(const char **text, const char *key)
{
	const char *found = strstr(*text, key);

	if (found)
		*text = found + strlen(key);
	return found ? *text : NULL;
}

static void unhex(uint8_t *bytes, const char *hex, size_t len)
{
	MUST(hex);
	for (size_t i = 0; i < len; i++)
		bytes[i] = strtoul((char []){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
}

static int count_right_answers(struct wda_queue *queue, const char *path)
{
	uint8_t message[8192], expected[WDA_SHA256_SIZE], digest[WDA_SHA256_SIZE];
	const char *text = (const char *)read_file(path).data;
	int right = 0;

	while (next_value(&text, "\nLen = ")) {
		size_t len = strtoul(text, NULL, 10) / 8;

		MUST(len <= sizeof(message));
		unhex(message, next_value(&text, "Msg = "), len);
		unhex(expected, next_value(&text, "MD = "), sizeof(expected));
		right += !wda_sha256(queue, digest, message, len) &&
			 !memcmp(digest, expected, sizeof(digest));
	}
	return right;
}

TEST_F(sha256, nist_s_short_messages_match)
{
	EXPECT_EQ(65, count_right_answers(self->queue, VECTORS "ShortMsg.rsp"));
}

TEST_F(sha256, nist_s_long_messages_match)
{
	EXPECT_EQ(64, count_right_answers(self->queue, VECTORS "LongMsg.rsp"));
}

/* Each digest is of the three before it, so this also shows that jobs run in order. */
TEST_F_TIMEOUT(sha256, nist_s_monte_carlo_chain_matches, 300)
{
	const char *text = (const char *)read_file(VECTORS "Monte.rsp").data;
	static uint8_t chain[1003][WDA_SHA256_SIZE];
	uint8_t expected[WDA_SHA256_SIZE];
	static struct wda_job jobs[1000];
	struct wda_job *done[100];
	int rounds = 0;

	unhex(chain[1002], next_value(&text, "Seed = "), WDA_SHA256_SIZE);
	for (; next_value(&text, "MD = "); rounds++) {
		for (int i = 0; i < 3; i++)
			memcpy(chain[i], chain[1002], WDA_SHA256_SIZE);
		for (int i = 0; i < 1000; i++)
			wda_prep_sha256(&jobs[i], NULL, WDA_F_FIRST | WDA_F_LAST, chain[i + 3],
					chain[i], 3 * sizeof(chain[0]));
		for (int i = 0; i < 1000; i += 100) {
			ASSERT_EQ(100, wda_submit(self->queue, jobs + i, 100));
			while (wda_reap(self->queue, done, 100, -1))
				;
		}
		unhex(expected, text, sizeof(expected));
		ASSERT_EQ(0, memcmp(expected, chain[1002], sizeof(expected)));
	}
	EXPECT_EQ(100, rounds);
}

TEST_F(sha256, a_hash_continues_from_any_point_and_on_any_device)
{
	const size_t parts[] = { 0, 1, 54, 1, 8, 63, 64, 65, 0, PAGE + 3, 100 * KIB, 55 };
	uint8_t *data = (uint8_t *)random_bytes(200 * KIB, 1) + 5, *pages = untouched(4 * PAGE);
	/* Both of these straddle pages that nothing has touched. */
	struct wda_sha256_state *state = (void *)(pages + PAGE - 40);
	uint8_t *digest = pages + 3 * PAGE - 9;
	struct wda_queue *cpu = wda_open("host", 0);
	struct wda_job job;
	size_t at = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); at += parts[i++]) {
		unsigned int flags = (i ? 0 : WDA_F_FIRST) |
				     (i == ARRAY_SIZE(parts) - 1 ? WDA_F_LAST : 0);

		wda_prep_sha256(&job, state, flags, digest, data + at, parts[i]);
		ASSERT_EQ(0, wda_run(i % 3 == 1 ? cpu : self->queue, &job));
	}
	EXPECT_TRUE(is_sha256_of(digest, data, at));
}

TEST_F(sha256, a_bad_digest_or_state_is_a_fault)
{
	uint8_t *page = untouched(PAGE);
	struct wda_job job;

	EXPECT_FAULT(wda_sha256(self->queue, NULL, "abc", 3), NULL, true);
	EXPECT_FAULT(wda_sha256(self->queue, page + PAGE - 8, "abc", 3), page + PAGE, true);
	EXPECT_TRUE(all_are(page, 0, PAGE));
	wda_prep_sha256(&job, NULL, WDA_F_LAST, page, "abc", 3);
	EXPECT_EQ(-EFAULT, wda_run(self->queue, &job));
}

TEST_HARNESS_MAIN
