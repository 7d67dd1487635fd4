// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random code, against qemu-user. A program is many streams, each of which loads
 * its registers from a record of its own and leaves them there. Both run the
 * same program, and the records must come out the same.
 */
#include <elf.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "../support/harness.h"
#include "support/program.h"
#include "support/rig.h"

#define PROGRAMS	BY_TIER(2, 6)

static u8 frames[sizeof(program) / PAGE][PAGE] __attribute__((aligned(PAGE)));
static struct wda_context context __attribute__((aligned(PAGE)));
static struct record expected[STREAMS];

/* In reverse, so that what runs off the end of a page does not find the next one. */
static void *frame_of(u64 page, bool write)
{
	u64 index = (page - LOAD_ADDRESS) / PAGE;

	if (page == (uintptr_t)&context)
		return &context;
	return index < ARRAY_SIZE(frames) ? frames[ARRAY_SIZE(frames) - 1 - index] : NULL;
}

static void call_linux(u32 number, u32 a0, u32 a1, u32 a2)
{
	set_register(10, a0);
	set_register(11, a1);
	set_register(12, a2);
	set_register(17, number);
	emit(SYSTEM);
}

/* All but the headers. It ends by writing its records to the standard output. */
static void write_program(void (*piece)(void))
{
	memset(&program, 0, sizeof(program));
	here = program.code;
	for (record = program.records; record < program.records + STREAMS; record++)
		write_stream(piece);
	call_linux(64, 1, address_of(program.records), sizeof(program.records));
	call_linux(93, 0, 0, 0);
}

static void add_headers(void)
{
	program.file = (Elf64_Ehdr) {
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC, .e_machine = EM_RISCV, .e_version = EV_CURRENT,
		.e_entry = address_of(program.code), .e_ehsize = sizeof(Elf64_Ehdr),
		.e_phoff = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 1,
	};
	program.segment = (Elf64_Phdr) {
		.p_type = PT_LOAD, .p_flags = PF_R | PF_W | PF_X, .p_align = PAGE,
		.p_vaddr = LOAD_ADDRESS, .p_filesz = sizeof(program), .p_memsz = sizeof(program),
	};
}

static bool run_in_qemu(void)
{
	int fd = memfd_create("streams", 0);
	char command[80];
	size_t records;
	FILE *output;

	MUST(fd >= 0 && write(fd, &program, sizeof(program)) == sizeof(program));
	snprintf(command, sizeof(command), "timeout 20 qemu-riscv64 /proc/self/fd/%d", fd);
	output = popen(command, "r");
	MUST(output);
	records = fread(expected, sizeof(*expected), STREAMS, output);
	close(fd);
	return !pclose(output) && records == STREAMS;
}

/* It gets as far as the call that would write the records. */
static int run_in_engine(void)
{
	int status;

	for (size_t at = 0; at < sizeof(program); at += PAGE)
		memcpy(frame_of(LOAD_ADDRESS + at, true), (u8 *)&program + at, PAGE);
	wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);
	context = (struct wda_context){ .pc = program.file.e_entry };
	status = rig_run(rig.queues, rig_thread(&context, 0)).status;
	for (size_t at = 0; at < sizeof(program); at += PAGE)
		memcpy((u8 *)&program + at, frame_of(LOAD_ADDRESS + at, true), PAGE);
	return status;
}

static int differences(const char *name, const u64 *ours, const u64 *theirs, size_t count)
{
	int found = 0;

	for (size_t i = 0; i < count; i++) {
		if (ours[i] == theirs[i])
			continue;
		printf("# %s%zu is %" PRIx64 ", not %" PRIx64 "\n", name, i, ours[i], theirs[i]);
		found++;
	}
	fflush(stdout);
	return found;
}

static bool is_same(const struct record *ours, const struct record *theirs)
{
	return !(differences("x", ours->x, theirs->x, 32) +
		 differences("f", ours->f, theirs->f, 32) +
		 differences("fcsr", &ours->fcsr, &theirs->fcsr, 1) +
		 differences("scratch", ours->scratch, theirs->scratch, ARRAY_SIZE(ours->scratch)));
}

static void compare(struct __test_metadata *_metadata, void (*piece)(void))
{
	rig.translate = frame_of;
	for (int round = 0; round < PROGRAMS; round++) {
		write_program(piece);
		add_headers();
		ASSERT_TRUE(run_in_qemu())
			TH_LOG("qemu-riscv64 failed, or is missing (install qemu-user)");
		ASSERT_EQ(WDA_OK, run_in_engine())
			TH_LOG("program %d stopped at %llx", round, context.pc);
		for (int i = 0; i < STREAMS; i++) {
			ASSERT_TRUE(is_same(&program.records[i], &expected[i]))
				TH_LOG("in stream %d of program %d", i, round);
		}
	}
}

TEST(integer_arithmetic_matches_qemu)
{
	compare(_metadata, integer_piece);
}

TEST(floating_point_matches_qemu)
{
	compare(_metadata, float_piece);
}

TEST(loads_stores_and_atomics_match_qemu)
{
	compare(_metadata, memory_piece);
}

TEST(all_instructions_among_branches_and_loops_match_qemu)
{
	compare(_metadata, any_piece);
}

TEST_HARNESS_MAIN
