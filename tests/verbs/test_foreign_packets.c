/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Packets from an ordinary UDP socket: one that is sound, and a flood of SYNs and junk. */
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/craft.h"
#include "verbs/traffic.h"

#define SOURCE_PORT 50000
#define UDP_PAYLOAD_AT 42
/* Enough to fill the table of closed connections, which is the last to stop growing. */
#define FILLING_SYNS 40000
#define BURST 100
#define MOST_WAITING 32768

static int open_udp_socket(void)
{
	struct sockaddr_in from = {.sin_family = AF_INET, .sin_port = htons(SOURCE_PORT)};
	struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(UET_UDP_PORT)};
	int fd;

	net_enter(&net.hosts[0]);
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	net_leave();
	to.sin_addr.s_addr = net.hosts[1].ipv4.s6_addr32[3];
	assert_int_equal(bind(fd, (struct sockaddr *)&from, sizeof(from)), 0);
	assert_int_equal(connect(fd, (struct sockaddr *)&to, sizeof(to)), 0);
	return fd;
}

/* Opens a connection of its own for each @number. */
static void send_request(int fd, uint32_t number, struct craft craft)
{
	struct frame_ends ends = {.source = net.hosts[0].ipv4, .destination = net.hosts[1].ipv4};
	uint8_t frame[CRAFT_MAX_FRAME];
	size_t length;

	craft.pds.psn = mix_u64(number);
	/* A slot that nobody has, so that the answers reach none of the near side's connections. */
	craft.pds.spdcid = craft_pdcid(5);
	craft.marks.entropy = SOURCE_PORT;
	length = craft_frame(&craft, &ends, frame) - UDP_PAYLOAD_AT;
	assert_int_equal(send(fd, frame + UDP_PAYLOAD_AT, length, 0), length);
}

static void send_syn(int fd, uint32_t number, uint64_t key, const char *text)
{
	struct craft craft =
		craft_request(UET_OP_WRITE, job_id, far.qp->qp_num, text, strlen(text));

	craft.request.key = key;
	send_request(fd, number, craft);
}

static void a_kernel_socket_is_heard_whatever_its_checksum(void)
{
	static const char *const offloads[] = {"on", "off"};
	int fd = open_udp_socket();

	for (uint32_t i = 0; i < ARRAY_SIZE(offloads); i++) {
		uint64_t before = counter(&far, "rx_packets");

		net_run(&net.hosts[0], "ethtool -K " NET_DEVICE " tx %s >/dev/null", offloads[i]);
		send_syn(fd, i, key_of(far.mr), offloads[i]);
		eventually(counter(&far, "rx_packets") > before);
		expect_bytes(&far, 0, offloads[i], strlen(offloads[i]));
	}
	close(fd);
}

static void flood(int fd, uint32_t first, uint32_t count)
{
	uint64_t junk[16], random = first;

	for (uint32_t number = first; number < first + count; number++) {
		send_syn(fd, number, 1, "no");
		for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
			junk[i] = random_next(&random);
		assert_true(send(fd, junk, junk[0] % sizeof(junk), 0) >= 0);
		if (number % BURST == 0)
			perform(WRITE);
	}
}

static void a_flood_leaves_memory_flat_and_traffic_flowing(void)
{
	int fd = open_udp_socket();
	size_t allocated;

	/* The second request shows that the connection is not half open. */
	perform(WRITE);
	perform(WRITE);
	flood(fd, 0, FILLING_SYNS);
	allocated = mallinfo2().uordblks;
	flood(fd, FILLING_SYNS, FILLING_SYNS / 2);
	assert_in_range(mallinfo2().uordblks, 0, allocated + 64 * KIB);
	assert_true(counter(&far, "connections_opened") > FILLING_SYNS);
	close(fd);
}

/* An empty write comes first, since only the first record can turn a packet away. */
static void packed_sends_cannot_outrun_the_limit_on_waiting_messages(void)
{
	struct uet_record records[UET_PACK_MAX_RECORDS] = {{.opcode = UET_OP_WRITE}};
	struct craft craft =
		craft_request(UET_OP_PACKED, job_id, far.qp->qp_num, records, sizeof(records));
	int fd = open_udp_socket();

	for (size_t i = 1; i < ARRAY_SIZE(records); i++)
		records[i] = (struct uet_record){UET_OP_DEFERRABLE_TSEND, .message_id = htons(i)};
	craft.request.buffer_offset = ARRAY_SIZE(records);
	for (uint32_t number = 0; number < 3 * MOST_WAITING / ARRAY_SIZE(records); number++) {
		send_request(fd, number, craft);
		perform(WRITE);
	}
	assert_true(counter(&far, "drop_no_resources") > 0);
	close(fd);
}

static const struct verbs_case cases[] = {
	CASE(a_kernel_socket_is_heard_whatever_its_checksum, RU | FRESH),
	CASE(a_flood_leaves_memory_flat_and_traffic_flowing, RU | FRESH),
	CASE(packed_sends_cannot_outrun_the_limit_on_waiting_messages, RU | FRESH),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases);
}
