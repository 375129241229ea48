/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A context against a plain UDP socket, which sends it packets and trains made by hand. */
#include <netinet/udp.h>
#include <string.h>
#include <sys/socket.h>
#include <uet/ports.h>
#include <unistd.h>

#include "support/drops.h"
#include "support/endpoint.h"
#include "wire/crc.h"

#define SENDER (&net.hosts[0])
#define TARGET (&net.hosts[1])

static struct net net;
static struct endpoint endpoint;
static struct drop_counts drops;
static int sender = -1;

static void open_both(enum suet_attach attach)
{
	struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(UET_UDP_PORT)};

	net_enter(SENDER);
	sender = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(sender, (void *)&address, sizeof(address)), 0);
	net_enter(TARGET);
	assert_int_equal(endpoint_open(&endpoint, NET_DEVICE, attach), 0);
	net_leave();
	drops = drops_of_context(endpoint.context);
}

/* A write that opens a connection of its own. */
static struct craft new_write(const char data[4], uint64_t offset)
{
	static uint32_t count;
	struct craft write =
		craft_request(UET_OP_WRITE, endpoint_job_id(), endpoint.qp->qp_num, data, 4);

	write.pds.psn = ++count << 16;
	write.pds.spdcid = count;
	write.request.key = endpoint.mr->rkey64;
	write.request.buffer_offset = offset;
	return write;
}

/* Returns the size of the packet, with its CRC. */
static size_t make_packet(struct craft craft, uint8_t *out)
{
	const struct udp_ends ends = {SENDER->ipv4, TARGET->ipv4, UET_UDP_PORT, UET_UDP_PORT};
	size_t length = craft_datagram(&craft, out);
	uint32_t crc = htonl(~crc_add(frame_crc_start(&ends, length + sizeof(crc)), out, length));

	memcpy(out + length, &crc, sizeof(crc));
	return length + sizeof(crc);
}

static void send_train(const uint8_t *bytes, size_t length, int packet_size)
{
	struct sockaddr_in6 to = {AF_INET6, htons(UET_UDP_PORT), .sin6_addr = TARGET->ipv4};

	assert_int_equal(setsockopt(sender, SOL_UDP, UDP_SEGMENT, &packet_size, sizeof(int)), 0);
	assert_int_equal(sendto(sender, bytes, length, 0, (void *)&to, sizeof(to)), length);
}

static void send_packet(struct craft craft)
{
	uint8_t bytes[CRAFT_MAX_FRAME];

	send_train(bytes, make_packet(craft, bytes), 0);
}

static bool has_placed(const char data[4], uint64_t offset)
{
	suet_poll_cq(endpoint.cq, 0, NULL);
	return !memcmp(endpoint.memory + offset, data, 4);
}

static void expect_lost(const char *name)
{
	expect_drops(&drops, drops_of_context(endpoint.context), name, 1);
}

static void expect_refusals(uint64_t count)
{
	uint64_t refused;

	eventually(!suet_query_counter(endpoint.context, "requests_refused", &refused) &&
		   refused == count);
	assert_int_equal(drops_total(drops_of_context(endpoint.context)), drops_total(drops));
}

/* A process that has one of its name ports bound may exist, and is counted otherwise. */
static bool shares_a_name_port(uint32_t qpn)
{
	uint16_t own = uet_name_port(endpoint_job_id(), endpoint.qp->qp_num, 0);

	for (unsigned int choice = 0; choice < UET_NAME_CHOICES; choice++)
		if (uet_name_port(endpoint_job_id(), qpn, choice) == own)
			return true;
	return false;
}

static void each_loss_moves_one_counter(void **state)
{
	uint8_t bytes[CRAFT_MAX_FRAME];
	struct craft craft;
	size_t size;

	(void)state;
	net_pair(&net, (struct net_shape){0});
	open_both(SUET_ATTACH_SOCKET);
	size = make_packet(new_write("evil", 0), bytes);
	send_train(bytes, 3, 0);
	expect_lost("drop_unreadable");
	bytes[size - 1] ^= 1;
	send_train(bytes, size, 0);
	expect_lost("drop_corrupt");
	craft = new_write("evil", 0);
	craft.request.job++;
	send_packet(craft);
	expect_lost("drop_bad_job");
	craft = new_write("evil", 0);
	for (uint32_t bit = 1; shares_a_name_port(craft.request.qpn); bit <<= 1)
		craft.request.qpn = endpoint.qp->qp_num ^ bit;
	send_packet(craft);
	expect_lost("drop_bad_process");
	craft = new_write("evil", 0);
	craft.request.key++;
	send_packet(craft);
	expect_refusals(1);
	send_packet(new_write("evil", ENDPOINT_BYTES - 3));
	expect_refusals(2);
	assert_null(memmem(endpoint.memory, ENDPOINT_BYTES, "evi", 3));
}

/* A write with a wrong key travels between two sound ones. */
static void send_mixed_train(void)
{
	struct craft forged = new_write("evil", 8);
	uint8_t bytes[3 * CRAFT_MAX_FRAME];
	size_t size = make_packet(new_write("good", 0), bytes);

	forged.request.key++;
	make_packet(forged, bytes + size);
	make_packet(new_write("also", 16), bytes + 2 * size);
	send_train(bytes, 3 * size, (int)size);
}

static void every_packet_of_a_train_is_checked(void **state)
{
	(void)state;
	net_pair(&net, (struct net_shape){0});
	open_both(SUET_ATTACH_SOCKET);
	send_mixed_train();
	expect_refusals(1);
	eventually(has_placed("good", 0) && has_placed("also", 16));
	assert_false(has_placed("evil", 8));
}

static void a_train_does_not_get_past_generic_xdp(void **state)
{
	const struct suet_open_attr generic = {.attach = SUET_ATTACH_FUNCTION,
					       .xdp_mode = SUET_XDP_GENERIC};
	struct suet_context *attacher;

	(void)state;
	net_pair(&net, (struct net_shape){0});
	net_enter(TARGET);
	assert_non_null(attacher = suet_open_device_ex(NET_DEVICE, &generic, sizeof(generic)));
	open_both(SUET_ATTACH_DIRECT);
	send_mixed_train();
	send_packet(new_write("last", 24));
	eventually(has_placed("last", 24));
	assert_null(memmem(endpoint.memory, ENDPOINT_BYTES, "evil", 4));
	assert_true(drops_total(drops_of_context(endpoint.context)) > drops_total(drops));
	assert_int_equal(suet_close_device(attacher), 0);
}

static int clean_up(void **state)
{
	(void)state;
	close(sender);
	endpoint_close(&endpoint);
	net_close(&net);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(each_loss_moves_one_counter, clean_up),
		cmocka_unit_test_teardown(every_packet_of_a_train_is_checked, clean_up),
		cmocka_unit_test_teardown(a_train_does_not_get_past_generic_xdp, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
