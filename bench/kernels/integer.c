// SPDX-License-Identifier: MIT
/* Integer workloads in plain C, with no library calls. Each takes about 1 ms natively. */
#include "workloads.h"

#define NODES	1000

struct node {
	struct node *next;
	uint32_t key;
};

static struct node *sorted(struct node *list, int count)
{
	struct node *middle = list, *second, *head, **tail = &head;

	if (count == 1 || !list)
		return list;
	for (int i = 1; i < count / 2 && middle->next; i++)
		middle = middle->next;
	second = middle->next;
	middle->next = NULL;
	list = sorted(list, count / 2);
	second = sorted(second, count - count / 2);
	while (list && second) {
		struct node **lower = list->key <= second->key ? &list : &second;

		*tail = *lower;
		tail = &(*lower)->next;
		*lower = *tail;
	}
	*tail = list ?: second;
	return head;
}

static struct node *reversed(struct node *list)
{
	struct node *done = NULL, *next;

	for (; list; done = list, list = next) {
		next = list->next;
		list->next = done;
	}
	return done;
}

/* Sorts, searches and reverses a linked list. */
static WD_KERNEL void *list_workload(void *seed)
{
	static struct node nodes[NODES];
	uint32_t state = (uintptr_t)seed;
	struct node *list = nodes, *at;
	uintptr_t sum = 0;

	for (int i = 0; i < NODES; i++)
		nodes[i].next = i + 1 < NODES ? &nodes[i + 1] : NULL;
	for (int round = 0; round < 10; round++) {
		for (at = list; at; at = at->next)
			at->key = next_random(&state);
		list = sorted(list, NODES);
		for (int i = 0; i < 20; i++) {
			uint32_t wanted = next_random(&state);

			for (at = list; at && at->key < wanted; at = at->next)
				;
			sum += at ? at->key : 1;
		}
		list = reversed(list);
	}
	return (void *)sum;
}

#define SIDE	48

/* Multiplies matrices of integers, and feeds the product back. */
static WD_KERNEL void *matrix_workload(void *seed)
{
	static int16_t a[SIDE][SIDE], b[SIDE][SIDE];
	static int32_t product[SIDE][SIDE];
	uint32_t state = (uintptr_t)seed;
	uintptr_t sum = 0;

	for (int i = 0; i < SIDE * SIDE; i++) {
		a[i / SIDE][i % SIDE] = (int16_t)(next_random(&state) % 2048);
		b[i / SIDE][i % SIDE] = (int16_t)(next_random(&state) % 2048);
	}
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < SIDE; i++) {
			for (int j = 0; j < SIDE; j++) {
				int32_t cell = 0;

				for (int k = 0; k < SIDE; k++)
					cell += a[i][k] * b[k][j];
				product[i][j] = cell;
			}
		}
		for (int i = 0; i < SIDE; i++) {
			for (int j = 0; j < SIDE; j++) {
				a[i][j] = (int16_t)(product[i][j] >> 3 & 2047);
				sum += product[i][j];
			}
		}
	}
	return (void *)sum;
}

#define TEXT	4096

enum scan { START, SIGN, INTEGER, FRACTION, EXPONENT_START, EXPONENT, INVALID, STATES };

static enum scan scan_step(enum scan state, char c)
{
	int digit = c >= '0' && c <= '9', sign = c == '+' || c == '-';

	switch (state) {
	case START:
		return digit ? INTEGER : sign ? SIGN : c == '.' ? FRACTION : INVALID;
	case SIGN:
		return digit ? INTEGER : c == '.' ? FRACTION : INVALID;
	case INTEGER:
		return digit ? INTEGER : c == '.' ? FRACTION : c == 'e' ? EXPONENT_START : INVALID;
	case FRACTION:
		return digit ? FRACTION : c == 'e' ? EXPONENT_START : INVALID;
	case EXPONENT_START:
		return digit || sign ? EXPONENT : INVALID;
	case EXPONENT:
		return digit ? EXPONENT : INVALID;
	default:
		return INVALID;
	}
}

/* Classifies the numbers in a text, a character at a time. */
static WD_KERNEL void *state_workload(void *seed)
{
	static const char alphabet[] = "01234567890123456789..e+-x,,,,,,";
	uint32_t random = (uintptr_t)seed, counts[STATES] = { 0 };
	static char text[TEXT];
	uintptr_t sum = 0;

	for (int i = 0; i < TEXT; i++)
		text[i] = alphabet[next_random(&random) % 32];
	for (int round = 0; round < 100; round++) {
		enum scan state = START;

		for (int i = 0; i < TEXT; i++) {
			if (text[i] == ',') {
				counts[state]++;
				state = START;
			} else {
				state = scan_step(state, text[i]);
			}
		}
		text[next_random(&random) % TEXT] = alphabet[round % 32];
	}
	for (int i = 0; i < STATES; i++)
		sum = sum * 31 + counts[i];
	return (void *)sum;
}

/* CRC-16 a bit at a time, and CRC-32 from a table. */
static WD_KERNEL void *crc_workload(void *seed)
{
	uint32_t state = (uintptr_t)seed, table[256], crc32 = ~0U;
	static uint8_t data[TEXT];
	uint16_t crc16 = 0;

	for (uint32_t i = 0; i < 256; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] & 1 ? table[i] >> 1 ^ 0xedb88320 : table[i] >> 1;
	}
	for (int i = 0; i < TEXT; i++)
		data[i] = (uint8_t)next_random(&state);
	for (int round = 0; round < 25; round++) {
		for (int i = 0; i < TEXT; i++) {
			crc16 ^= data[i];
			for (int bit = 0; bit < 8; bit++)
				crc16 = crc16 & 1 ? crc16 >> 1 ^ 0xa001 : crc16 >> 1;
		}
		for (int i = 0; i < TEXT; i++)
			crc32 = table[(crc32 ^ data[i]) & 0xff] ^ crc32 >> 8;
	}
	return (void *)((uintptr_t)crc32 << 16 | crc16);
}

#define KEYS	6000

static int ascending(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static int descending(const void *a, const void *b)
{
	return ascending(b, a);
}

static __attribute__((noinline)) void exchange(int *a, int *b)
{
	int first = *a;

	*a = *b;
	*b = first;
}

static void quicksort(int *keys, int count, int (*compare)(const void *a, const void *b))
{
	int below = 0;

	if (count < 2)
		return;
	exchange(&keys[count / 2], &keys[count - 1]);
	for (int i = 0; i < count - 1; i++)
		if (compare(&keys[i], &keys[count - 1]) < 0)
			exchange(&keys[i], &keys[below++]);
	exchange(&keys[below], &keys[count - 1]);
	quicksort(keys, below, compare);
	quicksort(keys + below + 1, count - below - 1, compare);
}

/* Recursion, small functions, and a comparison through a pointer. */
static WD_KERNEL void *calls_workload(void *seed)
{
	uint32_t state = (uintptr_t)seed;
	static int keys[KEYS];
	uintptr_t sum = 0;

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < KEYS; i++)
			keys[i] = (int)next_random(&state);
		quicksort(keys, KEYS, state & 1 ? ascending : descending);
		for (int i = 0; i < KEYS; i++)
			sum = sum * 31 + keys[i];
	}
	return (void *)sum;
}

#define PROSE	(128 * 1024)
#define HASHES	4096

static void write_prose(uint8_t *text, uint32_t state)
{
	static const char *const words[] = {
		"the ", "of ", "device ", "page ", "a ", "queue ", "is ", "process ", "and ",
		"translation ", "waits ", "for ", "each ", "job. ", "that ", "memory, ",
	};

	for (int at = 0; at < PROSE;)
		for (const char *c = words[next_random(&state) % 16]; *c && at < PROSE; c++)
			text[at++] = *c;
}

/* Compresses text in the manner of LZ77, a byte at a time. */
static WD_KERNEL void *bytes_workload(void *seed)
{
	static uint8_t text[PROSE], packed[2 * PROSE];
	static int last_seen[HASHES];
	uintptr_t sum = 0;
	int size = 0;

	write_prose(text, (uintptr_t)seed);
	for (int at = 0; at < PROSE - 3;) {
		int hash = (text[at] * 961 + text[at + 1] * 31 + text[at + 2]) % HASHES;
		int from = last_seen[hash], length = 0;

		last_seen[hash] = at;
		while (from < at && at + length < PROSE && length < 255 &&
		       text[from + length] == text[at + length])
			length++;
		packed[size++] = length < 3 ? 0 : length;
		packed[size++] = length < 3 ? text[at] : at - from;
		at += length < 3 ? 1 : length;
	}
	for (int i = 0; i < HASHES; i++) {
		sum += last_seen[i];
		last_seen[i] = 0;
	}
	for (int i = 0; i < size; i++)
		sum = sum * 31 + packed[i];
	return (void *)sum;
}

enum bytecode { PUSH, FETCH, PUT, ADD, MULTIPLY, HALVE, IS_ODD, IS_ONE, IF_ZERO, GO_TO, STOP };

/* Interprets a stack machine, whose program counts the steps of Collatz's sequence. */
static uintptr_t interpret(const uint8_t *program, uintptr_t start)
{
	uintptr_t variables[2] = { start }, stack[8] = { 0 }, *top = stack;

	for (const uint8_t *at = program;;) {
		switch (*at++) {
		case PUSH:
			*++top = *at++;
			break;
		case FETCH:
			*++top = variables[*at++];
			break;
		case PUT:
			variables[*at++] = *top--;
			break;
		case ADD:
			top--;
			top[0] += top[1];
			break;
		case MULTIPLY:
			top--;
			top[0] *= top[1];
			break;
		case HALVE:
			*top /= 2;
			break;
		case IS_ODD:
			*top %= 2;
			break;
		case IS_ONE:
			*top = *top == 1;
			break;
		case IF_ZERO:
			at = *top-- ? at + 1 : program + *at;
			break;
		case GO_TO:
			at = program + *at;
			break;
		default:
			return variables[1];
		}
	}
}

static WD_KERNEL void *bytecode_workload(void *seed)
{
	static const uint8_t program[] = {
		FETCH, 0, IS_ONE, IF_ZERO, 6, STOP,
		FETCH, 1, PUSH, 1, ADD, PUT, 1, FETCH, 0, IS_ODD, IF_ZERO, 30,
		FETCH, 0, PUSH, 3, MULTIPLY, PUSH, 1, ADD, PUT, 0, GO_TO, 0,
		FETCH, 0, HALVE, PUT, 0, GO_TO, 0,
	};
	uintptr_t sum = 0;

	for (uintptr_t i = 0; i < 300; i++)
		sum += interpret(program, (uintptr_t)seed + i);
	return (void *)sum;
}

static WD_KERNEL void *empty(void *arg)
{
	return arg;
}

const struct workloads THIS_BUILD(integer) = {
	{
		list_workload, matrix_workload, state_workload, crc_workload, calls_workload,
		bytes_workload, bytecode_workload,
	},
	empty,
};
