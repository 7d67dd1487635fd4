// SPDX-License-Identifier: MIT
/* wdcc's reader of a linked file and its call graph, which come from any objects at all. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "image.h"

#define NAMES		8
#define MAX_BLOCKS	1024

static struct {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	char text[2048];
} file;

static char *path;
static int fd;

/* wdcc frees little, so what it gets from the next two is freed here. */
static void *blocks[MAX_BLOCKS];
static size_t nr_blocks;

/* With no room to spare, so that a read beyond the file shows. */
struct buffer __wrap_read_whole(const char *name)
{
	struct buffer whole = __real_read_whole(name);
	char *exact = malloc(whole.size + 1);

	MUST(exact);
	memcpy(exact, whole.data, whole.size + 1);
	free(whole.data);
	blocks[nr_blocks++] = exact;
	return (struct buffer){ exact, whole.size };
}

void __wrap_add_word(struct words *words, const char *word)
{
	size_t at = 0;

	while (at < nr_blocks && blocks[at] != words->at)
		at++;
	nr_blocks += at == nr_blocks;
	MUST(nr_blocks < MAX_BLOCKS);
	__real_add_word(words, word);
	blocks[at] = words->at;
}

static unsigned int some_names(int rarity)
{
	unsigned int mask = take(1);

	while (--rarity)
		mask &= take(1);
	return mask;
}

/* Gives whether every kernel can be offloaded, by a closure over bit masks. */
static bool invent_graph(FILE *text)
{
	unsigned int reached = some_names(2), refused = some_names(3), calls[NAMES];

	for (int i = 0; i < NAMES; i++) {
		calls[i] = some_names(2);
		/* Neither is what the linker would choose for another unit's call. */
		if (rarely(4))
			fprintf(text, "unit\nfunction\tf%d\t%c\nrefused\ta.c:1\tdecoy\n", i,
				"lw"[pick(2)]);
		fprintf(text, "unit\nfunction\tf%d\tg%s\n", i, reached >> i & 1 ? "k" : "");
		for (int callee = 0; callee < NAMES; callee++)
			if (calls[i] >> callee & 1)
				fprintf(text, "calls\tf%d\n", callee);
		if (refused >> i & 1)
			fprintf(text, "refused\ta.c:%d\tit is odd\n", i);
	}
	for (int i = 0; i < NAMES * NAMES; i++)
		reached |= reached >> i % NAMES & 1 ? calls[i % NAMES] : 0;
	return !(reached & refused);
}

static size_t write_file(size_t text_len)
{
	file.header = (Elf64_Ehdr){
		.e_ident = ELFMAG "\2", .e_shoff = sizeof(file.header),
		.e_shnum = 3, .e_shstrndx = 1,
	};
	memset(file.sections, 0, sizeof(file.sections));
	file.sections[1].sh_offset = file.names - (char *)&file;
	file.sections[2] = (Elf64_Shdr) {
		.sh_name = 1, .sh_offset = file.text - (char *)&file, .sh_size = text_len,
	};
	memcpy(file.names, "\0" GRAPH_SECTION, sizeof("\0" GRAPH_SECTION));
	return file.sections[2].sh_offset + text_len;
}

static size_t damage(size_t len)
{
	size_t head = file.text - (char *)&file;

	for (size_t count = 1 + pick(8); count; count--) {
		if (rarely(2))
			file.text[pick(len - head)] = (char)PICK('\t', '\n', 'k', 'l', 0, take(1));
		else if (rarely(2))
			((uint8_t *)&file)[pick(head)] = take(1);
		else
			((uint64_t *)&file)[pick(head / 8)] = PICK(0, len, -1, take(8)) - pick(32);
	}
	return rarely(4) ? pick(len) : len;
}

void graph_set_up(void)
{
	fd = memfd_create("linked", 0);
	MUST(fd >= 0 && asprintf(&path, "/proc/self/fd/%d", fd) > 0);
}

void fuzz_graph(void)
{
	FILE *text = fmemopen(file.text, sizeof(file.text), "w");
	struct words expected = { (const char *[]){ "f0", "other" }, pick(3) };
	bool damaged = rarely(2), good;
	struct buffer graph;
	size_t len;

	MUST(text);
	good = invent_graph(text);
	len = write_file(ftell(text));
	fclose(text);
	len = damaged ? damage(len) : len;
	MUST(!ftruncate(fd, 0) && pwrite(fd, &file, len, 0) == (ssize_t)len);

	graph = read_graph(path);
	MUST(damaged || (graph.data && graph.size == file.sections[2].sh_size));
	reach(graph.data ? READ_A_GRAPH : REJECTED_A_FILE);
	if (graph.data)
		MUST(check_graph(graph.data, &expected) == good || damaged);
	if (!damaged)
		reach(good ? PASSED_A_KERNEL : REFUSED_A_KERNEL);
	while (nr_blocks)
		free(blocks[--nr_blocks]);
}
