// SPDX-License-Identifier: MIT
/* Tests the model protocol from both ends. Accesses by PASID need a guest: see histogram.sh. */
#include <linux/pci_regs.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "../../support/harness.h"
#include "rig.h"

#define HEADER	sizeof(struct wd_wire_header)

static uint8_t buffer[WD_MODEL_MAX_ACCESS];

/* QEMU takes messages in order, so it has taken all of them before this answer. */
static uint64_t read_register(void)
{
	return cpu("readq %#lx", REGISTERS);
}

FIXTURE(device) {};

FIXTURE_SETUP(device)
{
	rig_start();
}

FIXTURE_TEARDOWN(device)
{
	EXPECT_EQ(0, rig_end(true));
}

TEST_F(device, the_device_is_what_the_model_described)
{
	EXPECT_EQ((uint32_t)DEVICE << 16 | VENDOR, config_read(PCI_VENDOR_ID));
	EXPECT_EQ(VECTORS - 1, config_read(capability(PCI_CAP_ID_MSIX)) >> 16 & 0x7ff);
	config_write(PCI_BASE_ADDRESS_0, UINT32_MAX);
	EXPECT_EQ((uint32_t)-BAR_SIZE, config_read(PCI_BASE_ADDRESS_0) & ~0xfU);
	EXPECT_NE(0, access(SOCKET, F_OK));
}

TEST_F(device, registers_of_every_size_go_both_ways)
{
	for (unsigned int i = 0, size = 1; size <= 8; i++, size *= 2) {
		uint64_t value = 0x8877665544332211 >> (64 - 8 * size), offset = BAR_SIZE - size;

		cpu("write%c %#lx %#lx", "bwlq"[i], REGISTERS + offset, value);
		EXPECT_EQ(value, seen.value);
		EXPECT_EQ(offset, seen.offset);
		EXPECT_EQ(size, seen.size);
		EXPECT_EQ(value, cpu("read%c %#lx", "bwlq"[i], REGISTERS + size));
		EXPECT_EQ(size, seen.offset);
	}
}

TEST_F(device, an_interrupt_is_the_message_of_its_vector)
{
	for (unsigned long i = 0; i < VECTORS; i++) {
		cpu("writeq %#lx %#lx", MSIX_TABLE + i * PCI_MSIX_ENTRY_SIZE, RAM + 4 * i);
		cpu("writeq %#lx %lu", MSIX_TABLE + i * PCI_MSIX_ENTRY_SIZE + 8, 70 + i);
	}
	ASSERT_EQ(0, wd_model_interrupt(model, 2));
	read_register();
	EXPECT_EQ(0, cpu("readq %#lx", RAM));
	EXPECT_EQ(72, cpu("readl %#lx", RAM + 8));
}

/* More than the socket holds, in both directions at once. */
TEST_F(device, every_port_moves_the_most_at_once_without_a_pasid)
{
	uint8_t *data = random_bytes(sizeof(buffer), 1);
	uint8_t *back = untouched(WD_MODEL_PORTS * sizeof(buffer));

	for (int port = 0; port < WD_MODEL_PORTS; port += 2) {
		uint64_t address = RAM + port * sizeof(buffer);

		ASSERT_EQ(0, wd_model_write(model, port, WD_MODEL_NO_PASID, address, data,
					    sizeof(buffer)));
		ASSERT_EQ(0, wd_model_read(model, port + 1, WD_MODEL_NO_PASID, address,
					   back + port * sizeof(buffer), sizeof(buffer)));
	}
	serve_until_outcomes(WD_MODEL_PORTS);
	EXPECT_EQ(WD_MODEL_PORTS * sizeof(buffer), seen.moved);
	EXPECT_EQ(data[9], cpu("readb %#lx", RAM + 9));
	for (int port = 0; port < WD_MODEL_PORTS; port += 2)
		EXPECT_EQ(0, memcmp(back + port * sizeof(buffer), data, sizeof(buffer)));
}

TEST_F(device, registers_and_a_pasid_that_cannot_be_had_give_a_fault)
{
	static const uint32_t pasids[] = { WD_MODEL_NO_PASID, 0, 1, 1 << 20 };

	for (unsigned int i = 0; i < ARRAY_SIZE(pasids); i++) {
		ASSERT_EQ(0, wd_model_read(model, i, pasids[i], REGISTERS, buffer, 8));
		serve_until_outcomes(i + 1);
		EXPECT_EQ(i, seen.outcome.port);
		EXPECT_TRUE(seen.outcome.failed);
	}
	EXPECT_EQ(0, seen.moved);
}

TEST_F(device, an_outcome_that_crosses_with_a_cancel_is_dropped)
{
	cpu("writew %#lx 0x0605", RAM);
	ASSERT_EQ(0, wd_model_read(model, 0, WD_MODEL_NO_PASID, RAM, buffer, 1));
	ASSERT_EQ(0, wd_model_cancel(model, 0));
	ASSERT_EQ(0, wd_model_read(model, 0, WD_MODEL_NO_PASID, RAM + 1, buffer + 1, 1));
	serve_until_outcomes(1);
	read_register();
	EXPECT_EQ(1, seen.outcomes);
	EXPECT_EQ(0, buffer[0]);
	EXPECT_EQ(6, buffer[1]);
}

TEST_F(device, a_reset_reaches_the_model_and_ends_a_pause)
{
	unsigned int resets = seen.resets;

	EXPECT_NE(0, resets);
	ASSERT_EQ(0, wd_model_pause_faults(model, true));
	EXPECT_FALSE(wd_model_faults_drained(model));
	ASSERT_EQ(1, wd_model_serve(model, 60000));
	EXPECT_TRUE(wd_model_faults_drained(model));
	config_write(capability(PCI_CAP_ID_EXP) + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_BCR_FLR);
	EXPECT_EQ(resets + 1, seen.resets);
	EXPECT_FALSE(wd_model_faults_drained(model));
}

TEST_F(device, the_library_refuses_bad_calls_and_goes_on)
{
	EXPECT_EQ(-EINVAL, wd_model_read(model, WD_MODEL_PORTS, 1, 0, buffer, 1));
	EXPECT_STREQ("there is no port 64: the last is 63", wd_model_last_error());
	EXPECT_EQ(-EINVAL, wd_model_cancel(model, WD_MODEL_PORTS));
	EXPECT_EQ(-EINVAL, wd_model_read(model, 0, 1, 0, buffer, 0));
	EXPECT_EQ(-EINVAL, wd_model_read(model, 0, 1, 0, NULL, 1));
	EXPECT_EQ(-EINVAL, wd_model_write(model, 0, 1, 0, buffer, sizeof(buffer) + 1));
	EXPECT_EQ(-EINVAL, wd_model_interrupt(model, VECTORS));
	ASSERT_EQ(0, wd_model_read(model, 0, 1, 0, buffer, 1));
	EXPECT_EQ(-EBUSY, wd_model_read(model, 0, 1, 0, buffer, 1));
	EXPECT_EQ(0, read_register());
}

TEST_F(device, a_model_that_closes_has_failed)
{
	wd_model_close(model);
	model = NULL;
	EXPECT_EQ(UINT64_MAX, read_register());
	cpu("writeq %#lx 1", REGISTERS);
	EXPECT_EQ(0xffff, cpu("readw %#lx", REGISTERS));
	EXPECT_TRUE(qemu_said("the device has failed: its model has gone"));
}

TEST_F(device, a_model_that_never_reads_has_failed)
{
	int result = 0;

	for (int i = 0; i < 100000 && !result; i++)
		result = wd_model_pause_faults(model, true);
	EXPECT_GT(0, result);
	EXPECT_EQ(UINT64_MAX, read_register());
	EXPECT_TRUE(qemu_said("messages unread"));
}

TEST(the_model_learns_that_qemu_has_gone)
{
	rig_start();
	EXPECT_EQ(0, rig_end(true));
	EXPECT_EQ(-EPIPE, wd_model_serve(model, -1));
	EXPECT_EQ(-EPIPE, wd_model_interrupt(model, 0));
}

TEST(the_library_refuses_a_bad_socket_or_description)
{
	struct wd_model_info info = rig_info;

	EXPECT_EQ(NULL, wd_model_open(NULL, &info));
	EXPECT_EQ(ENOTCONN, errno);
	EXPECT_EQ(NULL, wd_model_open(".", &info));
	EXPECT_EQ(EADDRINUSE, errno);
	EXPECT_EQ(NULL, wd_model_open(memset(buffer, 'a', 200), &info));
	EXPECT_EQ(ENAMETOOLONG, errno);
	info.size = 0;
	EXPECT_EQ(NULL, wd_model_open(SOCKET, &info));
	EXPECT_EQ(EINVAL, errno);
}

static const struct bad_message {
	const char *reason;
	size_t size;
	struct wd_wire_header header;
} bad_messages[] = {
	{ "a message of 31 bytes", HEADER - 1, { WD_WIRE_CANCEL } },
	{ "a message of 65569 bytes", HEADER + sizeof(buffer) + 1, { WD_WIRE_WRITE } },
	{ "unknown type 0", HEADER, { 0 } },
	{ "unknown type 133", HEADER, { WD_WIRE_DONE } },	/* only QEMU sends it */
	{ "only once", HEADER + 16, { WD_WIRE_HELLO, .value = 1 } },
	{ "not awaited", HEADER, { WD_WIRE_ANSWER, .tag = 99 } },
	{ "does not use", HEADER, { WD_WIRE_INTERRUPT, .address = 1 } },
	{ "does not use", HEADER + 1, { WD_WIRE_READ, .size = 1 } },
	{ "port 64", HEADER, { WD_WIRE_READ, .index = WD_MODEL_PORTS, .size = 1 } },
	{ "65537 bytes", HEADER, { WD_WIRE_READ, .size = sizeof(buffer) + 1 } },
	{ "for a write of 8", HEADER + 4, { WD_WIRE_WRITE, .size = 8 } },
	{ "vector 3", HEADER, { WD_WIRE_INTERRUPT, .index = VECTORS } },
	{ "neither 0 nor 1", HEADER, { WD_WIRE_PAUSE, .value = 2 } },
};

TEST(a_bad_message_fails_the_device_and_both_ends_say_why)
{
	for (size_t i = 0; i < ARRAY_SIZE(bad_messages); i++) {
		const struct bad_message *bad = &bad_messages[i];
		void *packet = memcpy(untouched(2 * sizeof(buffer)), &bad->header, HEADER);

		TH_LOG("case %zu: %s", i, bad->reason);
		rig_start();
		ASSERT_EQ(bad->size, send(wd_model_fd(model), packet, bad->size, 0));
		EXPECT_EQ(UINT64_MAX, read_register());
		EXPECT_TRUE(qemu_said(bad->reason));
		EXPECT_EQ(-EPROTO, wd_model_serve(model, -1));
		EXPECT_NE(NULL, strstr(wd_model_last_error(), bad->reason));
		EXPECT_EQ(0, rig_end(true));
		wd_model_close(model);
	}
}

static bool is_refused(const struct wd_model_info *info, const char *reason)
{
	rig_start_qemu(",timeout-ms=60000");
	return !wd_model_open(SOCKET, info) && errno == EPROTO &&
	       strstr(wd_model_last_error(), reason) && rig_end(false) == 1 && qemu_said(reason);
}

TEST(an_impossible_device_is_refused)
{
	struct wd_model_info info = rig_info;

	info.registers_size = 3 * PAGE;
	EXPECT_TRUE(is_refused(&info, "no power of two"));
	info.vectors = 0;
	EXPECT_TRUE(is_refused(&info, "0 vectors"));
	info.vendor_id = UINT16_MAX;
	EXPECT_TRUE(is_refused(&info, "vendor id"));
}

static int accept_qemu(const char *properties)
{
	struct sockaddr_un address = { AF_UNIX, SOCKET };
	int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0), fd;

	MUST(listener >= 0);
	rig_start_qemu(properties);
	MUST(!bind(listener, (struct sockaddr *)&address, sizeof(address)) && !listen(listener, 1));
	fd = accept(listener, NULL, NULL);
	MUST(fd >= 0);
	return fd;
}

TEST(a_silent_model_is_refused)
{
	accept_qemu(",timeout-ms=50");
	EXPECT_EQ(1, rig_end(false));
	EXPECT_TRUE(qemu_said("did not say hello within 50 ms"));
}

TEST(a_model_of_a_later_version_is_told_ours)
{
	struct {
		struct wd_wire_header header;
		struct wd_wire_hello hello;
		uint64_t more;
	} packet = { { WD_WIRE_HELLO, .value = 99 }, { VENDOR, DEVICE, 1, PAGE }, 1 };
	int fd = accept_qemu(",timeout-ms=60000");

	ASSERT_EQ(sizeof(packet), send(fd, &packet, sizeof(packet), 0));
	ASSERT_EQ(HEADER, recv(fd, &packet, sizeof(packet), 0));
	EXPECT_EQ(WD_WIRE_WELCOME, packet.header.type);
	EXPECT_EQ(1, packet.header.value);
}

TEST_HARNESS_MAIN
