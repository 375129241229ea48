/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Other tests trust the forwarder to do what it counts, so it is checked with kernel sockets. */
#include <poll.h>
#include <uet/pds.h>
#include <unistd.h>

#include "support/net.h"

#define DATAGRAMS 100

static struct net net;
static int sockets[2];

static int close_net(void **state)
{
	(void)state;
	for (unsigned int i = 0; i < net.count; i++)
		close(sockets[i]);
	net_close(&net);
	return 0;
}

static void open_sockets(void)
{
	for (int i = 0; i < 2; i++) {
		struct sockaddr_in6 address = {AF_INET6, htons(UET_UDP_PORT), 0, IN6ADDR_ANY_INIT,
					       0};
		int size = 1 << 20, on = 1;

		net_enter(&net.hosts[i]);
		sockets[i] = socket(AF_INET6, SOCK_DGRAM, 0);
		net_leave();
		setsockopt(sockets[i], SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size));
		/* A veth leaves the sum to hardware, so a copy of the frame has a wrong one. */
		setsockopt(sockets[i], SOL_SOCKET, SO_NO_CHECK, &on, sizeof(on));
		assert_int_equal(bind(sockets[i], (void *)&address, sizeof(address)), 0);
		address.sin6_addr = net.hosts[!i].ipv4;
		assert_int_equal(connect(sockets[i], (void *)&address, sizeof(address)), 0);
	}
}

static void send_numbers(void)
{
	for (uint8_t number = 0; number < DATAGRAMS; number++)
		assert_int_equal(send(sockets[0], &number, 1, 0), 1);
}

/* Returns how many of the @count datagrams were overtaken. */
static unsigned int receive_numbers(unsigned int count)
{
	struct pollfd readable = {.fd = sockets[1], .events = POLLIN};
	unsigned int overtaken = 0;
	uint8_t number, previous = 0;

	for (; count; count--, previous = number) {
		assert_int_equal(poll(&readable, 1, PATIENCE_MS), 1);
		assert_int_equal(recv(sockets[1], &number, 1, 0), 1);
		overtaken += number < previous;
	}
	assert_int_equal(poll(&readable, 1, 20), 0);
	return overtaken;
}

static void a_pair_carries_datagrams(void **state)
{
	(void)state;
	net_pair(&net, (struct net_shape){0});
	open_sockets();
	send_numbers();
	receive_numbers(DATAGRAMS);
}

static void a_path_loses_duplicates_and_reorders(void **state)
{
	struct impairment harm = {
		.loss = 20, .duplicate = 10, .reorder = 30, .reorder_by = 50 * MILLISECOND};
	struct forwarder_counts counts;

	(void)state;
	net_path(&net, (struct net_shape){0});
	open_sockets();
	forwarder_impair(&net.forwarder, harm);
	send_numbers();
	eventually((counts = forwarder_counts(&net.forwarder)).seen == DATAGRAMS);
	assert_in_range(counts.lost, 10, 30);
	assert_in_range(counts.duplicated, 1, 20);
	assert_true(receive_numbers(DATAGRAMS - counts.lost + counts.duplicated) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_pair_carries_datagrams, close_net),
		cmocka_unit_test_teardown(a_path_loses_duplicates_and_reorders, close_net),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
