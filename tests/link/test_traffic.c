/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Datagrams across a veth pair, through the real XDP program and the real rings. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>

#include "link/xdp/xdp_link.h"
#include "scene.h"

static void carry_every_size_on(enum station_gid gid)
{
	uint32_t mtu = scene.near->payload_mtu;
	/* Around the ends of the chunks, where the trailer is split. */
	const uint32_t sizes[] = {0,	1,    1024, 3720, 3721,	   3740,
				  3741, 3744, 3997, 7580, mtu - 1, mtu};
	uint8_t bytes[UET_MAX_PAYLOAD_MTU] = {};

	scene.path = station_path(scene.near, gid, FAR);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint32_t size = min_u32(sizes[i], mtu);
		struct craft write = craft_request(UET_OP_WRITE, JOB, QPN, bytes, size);
		const struct datagram *got = &scene.arrival.datagram;

		pattern_fill(bytes, size, i);
		write.pds.spdcid = craft_pdcid(scene.near->slot);
		write.request.key = KEY;
		write.marks = (struct marks){0xc000 + i, 10, .ecn = ECN_CAPABLE};
		station_queue(scene.path, &write);
		eventually((scene.near->ops->service(scene.near, 0),
			    station_poll(scene.far, &scene.arrival)));
		assert_int_equal(got->denied, 0);
		assert_int_equal(got->route.via, gid);
		assert_memory_equal(&got->route.remote,
				    gid < GID_IPV6_UDP ? &NEAR->ipv4 : &NEAR->ipv6, 16);
		assert_memory_equal(&got->marks, &write.marks, sizeof(write.marks));
		assert_int_equal(scene.arrival.packet.payload.length, size);
		assert_int_equal(pattern_match(scene.arrival.payload, size, i), size);
	}
	scene.path->ops->close(scene.path);
	scene.path = NULL;
}

static void carry_everything(struct net_shape shape, enum suet_attach attach,
			     enum suet_xdp_mode hook)
{
	struct suet_open_attr options = {.attach = attach, .xdp_mode = hook};

	net_pair(&scene.net, shape);
	scene.near = station_open(NEAR, options);
	scene.far = station_open(FAR, options);
	assert_int_equal(station_attach(scene.far), attach);
	assert_int_equal(to_xdp(scene.far)->mode.native, hook == SUET_XDP_NATIVE);
	assert_in_range(to_xdp(scene.far)->mode.memory, 1,
			attach == SUET_ATTACH_DIRECT ? 21 << 20 : 11 << 19);
	station_add_qp(scene.far, JOB, QPN);
	station_set_region(scene.far, KEY, station_region(1 << 20));
	for (enum station_gid gid = GID_IPV4_UDP; gid <= GID_IPV6_NATIVE; gid++)
		carry_every_size_on(gid);
	scene_clear(NULL);
}

static void carry_on_every_shape(enum suet_attach attach)
{
	for (enum suet_xdp_mode hook = SUET_XDP_NATIVE; hook <= SUET_XDP_GENERIC; hook++) {
		carry_everything((struct net_shape){.mtu = 1500, .queues = 1}, attach, hook);
		carry_everything((struct net_shape){.mtu = 9001, .queues = 4}, attach, hook);
		if (attach == SUET_ATTACH_DIRECT)
			continue;
		carry_everything((struct net_shape){.mtu = 1500, .queues = 4}, attach, hook);
		carry_everything((struct net_shape){.mtu = 9001, .queues = 1}, attach, hook);
	}
}

static void direct_links_carry_every_size_and_encapsulation(void **state)
{
	(void)state;
	carry_on_every_shape(SUET_ATTACH_DIRECT);
}

static void functions_carry_every_size_and_encapsulation(void **state)
{
	(void)state;
	carry_on_every_shape(SUET_ATTACH_FUNCTION);
}

static bool frames_hold(struct link *link, const void *bytes, size_t length)
{
	const struct xdp_socket *socket = &to_xdp(link)->sockets[0];

	return memmem(socket->frames, geometry_frame_bytes(&socket->geometry), bytes, length);
}

static void prove_denied_payload_absent(struct suet_open_attr options)
{
	static const char secret[16] = "never-let-me-in";
	char payload[UET_MAX_PAYLOAD_MTU];
	struct craft write;

	net_pair(&scene.net, (struct net_shape){.mtu = 9000});
	scene_open(options);
	for (size_t at = 0; at < sizeof(payload); at += sizeof(secret))
		memcpy(payload + at, secret, sizeof(secret));
	for (size_t length = sizeof(secret); length <= scene.near->payload_mtu; length *= 2) {
		write = craft_request(UET_OP_WRITE, JOB, QPN, payload, length);
		write.request.key = KEY + 1;
		station_send(scene.near, FAR, &write);
		station_receive(scene.far, &scene.arrival);
		assert_int_equal(scene.arrival.datagram.denied, UET_RC_BAD_MKEY);
		assert_int_equal(scene.arrival.packet.payload.length, 0);
	}
	assert_false(frames_hold(scene.far, secret, 4));

	/* The same search finds a payload that was allowed. */
	write.request.key = KEY;
	station_send(scene.near, FAR, &write);
	station_receive(scene.far, &scene.arrival);
	assert_true(frames_hold(scene.far, secret, sizeof(secret)));
	scene_clear(NULL);
}

static void a_denied_payload_is_nowhere_in_the_umem(void **state)
{
	(void)state;
	for (enum suet_xdp_mode hook = SUET_XDP_NATIVE; hook <= SUET_XDP_GENERIC; hook++)
		for (enum suet_attach attach = SUET_ATTACH_DIRECT; attach <= SUET_ATTACH_FUNCTION;
		     attach++)
			prove_denied_payload_absent(
				(struct suet_open_attr){.attach = attach, .xdp_mode = hook});
}

static void every_receive_queue_is_served(void **state)
{
	struct craft send = craft_request(UET_OP_SEND, JOB, QPN, "ping", 4);
	const struct xdp_link *far;

	(void)state;
	net_pair(&scene.net, (struct net_shape){.queues = 4});
	/* A function's frames go through the kernel, which spreads them by their entropy. */
	scene.near = station_open(NEAR, FUNCTION);
	scene.far = station_open(FAR, DIRECT);
	far = to_xdp(scene.far);
	station_add_qp(scene.far, JOB, QPN);
	assert_int_equal(far->mode.queues, 4);
	send.pds.spdcid = craft_pdcid(scene.near->slot);
	for (send.marks.entropy = 1; send.marks.entropy <= 128; send.marks.entropy++) {
		station_send(scene.near, FAR, &send);
		station_receive(scene.far, &scene.arrival);
	}
	for (unsigned int queue = 0; queue < 4; queue++)
		assert_true(far->sockets[queue].rx.cached_cons > 0);
}

/* A busy machine may let the veth's own queue overflow, so the frames are counted as they leave. */
static void one_flush_sends_a_whole_burst(void **state)
{
	const struct xdp_socket *socket;

	(void)state;
	scene_open_path();
	socket = &to_xdp(scene.near)->sockets[0];
	scene_send_burst(33);
	for (unsigned int psn = 0; psn < 33; psn++) {
		station_receive(scene.far, &scene.arrival);
		assert_int_equal(scene.arrival.packet.pds.psn, psn);
	}
	scene_send_burst(2048);
	assert_int_equal(*socket->tx.consumer, 1 + 33 + 2048);
}

static void a_sleeper_wakes_for_a_datagram(void **state)
{
	struct pollfd data = {.events = POLLIN};

	(void)state;
	scene_open_path();
	data.fd = scene.far->data_fd;
	assert_true(scene.far->ops->sleep(scene.far, true));
	assert_int_equal(poll(&data, 1, 0), 0);
	scene_send_burst(1);
	assert_int_equal(poll(&data, 1, PATIENCE_MS), 1);
	scene.far->ops->sleep(scene.far, false);
	assert_false(scene.far->ops->sleep(scene.far, true));
}

static void a_path_rides_out_a_flap_and_fails_with_its_device(void **state)
{
	(void)state;
	scene_open_path();
	net_run(NEAR, "ip link set " NET_DEVICE " down");
	eventually(scene_reaches_state(scene.near, LINK_DOWN));
	scene_send_burst(3);
	assert_int_equal(station_counter(scene.near, "drop_link_down"), 3);

	net_run(NEAR, "ip link set " NET_DEVICE " up");
	eventually(scene_reaches_state(scene.near, LINK_UP));
	eventually((scene_send_burst(1), station_poll(scene.far, &scene.arrival)));
	assert_int_equal(scene.path->error, 0);

	net_run(NEAR, "ip link del " NET_DEVICE);
	eventually(scene_reaches_state(scene.near, LINK_GONE));
	assert_int_equal(scene.path->error, ENODEV);
}

static bool path_leads_to(uint8_t last_byte_of_mac)
{
	scene_send_burst(1);
	scene.near->ops->service(scene.near, test_now());
	return container_of(scene.path, struct xdp_path, path)->headers.bytes[5] ==
	       last_byte_of_mac;
}

static void a_path_follows_its_next_hop(void **state)
{
	(void)state;
	scene_open_path();
	assert_true(path_leads_to(2));
	/* Nobody announces this one. */
	net_run(FAR, "ip link set " NET_DEVICE " address 02:00:00:00:00:42");
	eventually(path_leads_to(0x42));
	net_run(NEAR, "ip neighbour add 192.0.2.99 lladdr 02:00:00:00:00:99 dev " NET_DEVICE
		      " && ip route add 192.0.2.2/32 via 192.0.2.99");
	eventually(path_leads_to(0x99));
}

static void resolving_names_what_is_wrong(void **state)
{
	struct in6_addr absent, elsewhere = frame_map_ipv4((uint8_t[]){198, 51, 100, 1});
	int error;

	(void)state;
	net_pair(&scene.net, (struct net_shape){});
	scene.near = station_open(NEAR, DIRECT);
	absent = FAR->ipv4;
	absent.s6_addr[15] = 200;
	scene_expect_error(
		scene.near->ops->resolve(scene.near, GID_IPV4_UDP, &absent, MILLISECOND, scene.why),
		EHOSTUNREACH, "192.0.2.200 does not answer ARP");
	scene_expect_error(
		scene.near->ops->resolve(scene.near, GID_IPV4_UDP, &elsewhere, SECOND, scene.why),
		ENETUNREACH, "no route");
	assert_null(scene.near->ops->open_path(scene.near, &(struct route){elsewhere, GID_IPV4_UDP},
					       &error));
	assert_int_equal(error, ENETUNREACH);
	scene_expect_error(
		scene.near->ops->resolve(scene.near, GID_IPV4_UDP, &FAR->ipv6, SECOND, scene.why),
		EAFNOSUPPORT, "family");
	assert_int_equal(
		scene.near->ops->resolve(scene.near, GID_IPV6_UDP, &FAR->ipv6, PATIENCE, NULL), 0);
}

static void an_oversized_packet_fails_its_path(void **state)
{
	(void)state;
	scene_open_path();
	assert_int_equal(scene.path->frame_size, ETH_HLEN + to_xdp(scene.near)->interface.mtu);
	assert_int_equal(scene.path->headroom, ETH_HLEN + 20 + 8);
	assert_int_equal(scene.path->tailroom, UET_CRC_SIZE);
	assert_non_null(scene.path->ops->reserve(scene.path, path_room(scene.path)));
	assert_int_equal(scene.path->error, 0);
	assert_null(scene.path->ops->reserve(scene.path, path_room(scene.path) + 1));
	assert_int_equal(scene.path->error, EMSGSIZE);
	assert_true(scene.near->has_failed_paths);
	scene_expect_delivery(scene.far, JOB, QPN, 100);
}

static void expect_tapped(struct link_capture *tap, bool outgoing, uint32_t length,
			  uint32_t wire_length)
{
	struct suet_captured_frame frame;

	assert_int_equal(tap->next(tap, PATIENCE, &frame), 1);
	assert_int_equal(frame.outbound, outgoing);
	assert_int_equal(frame.captured, length);
	assert_int_equal(frame.length, wire_length);
	assert_memory_equal(frame.data, ((uint8_t[]){2, 0, 0, 0, 0, outgoing ? 1 : 2}), ETH_ALEN);
}

static void a_tap_sees_both_directions_each_time_it_opens(void **state)
{
	struct craft stray = craft_request(UET_OP_SEND, OTHER_JOB, QPN, "ping", 4);
	struct link_capture *tap, *second;

	(void)state;
	scene_open_path();
	for (int round = 0; round < 2; round++) {
		net_enter(FAR);
		assert_int_equal(link_capture_open(scene.far->interface, &tap, NULL), 0);
		scene_expect_error(link_capture_open(scene.far->interface, &second, scene.why),
				   EBUSY, "already");
		scene_expect_delivery(scene.far, JOB, QPN, 100);
		expect_tapped(tap, false, 202, 202);
		station_send(scene.near, FAR, &stray);
		station_receive(scene.far, &scene.arrival);
		expect_tapped(tap, false, 98, 106);
		station_send(scene.far, NEAR, &stray);
		expect_tapped(tap, true, 106, 106);
		tap->close(tap);
	}
	scene_expect_delivery(scene.far, JOB, QPN, 100);
	assert_false(to_xdp(scene.far)->stats->tapped);
}

static void a_tap_that_is_out_of_descriptors_says_so(void **state)
{
	struct suet_captured_frame frame;
	struct link_capture *tap;
	struct rlimit usual;
	int result;

	(void)state;
	scene_open_path();
	net_enter(FAR);
	assert_int_equal(link_capture_open(scene.far->interface, &tap, NULL), 0);
	scene_expect_delivery(scene.far, JOB, QPN, 100);
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, usual.rlim_max}), 0);
	result = tap->next(tap, 0, &frame);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(result, -EMFILE);
	expect_tapped(tap, false, 202, 202);
	tap->close(tap);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(direct_links_carry_every_size_and_encapsulation),
		scene_test(functions_carry_every_size_and_encapsulation),
		scene_test(a_denied_payload_is_nowhere_in_the_umem),
		scene_test(every_receive_queue_is_served),
		scene_test(one_flush_sends_a_whole_burst),
		scene_test(a_sleeper_wakes_for_a_datagram),
		scene_test(a_path_rides_out_a_flap_and_fails_with_its_device),
		scene_test(a_path_follows_its_next_hop),
		scene_test(resolving_names_what_is_wrong),
		scene_test(an_oversized_packet_fails_its_path),
		scene_test(a_tap_sees_both_directions_each_time_it_opens),
		scene_test(a_tap_that_is_out_of_descriptors_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
