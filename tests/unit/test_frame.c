/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Frames against the worked packets of the wire format. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"
#include "wire/crc.h"
#include "wire/frame.h"

#define REQUEST                                                                    \
	"198cffff1234567800010000050b0000000000010000000f000000000000000000000010" \
	"000000000000000000000000000000000000000470696e67"

static const struct worked {
	const char *headers, *datagram, *crc;
	uint8_t from, to, dscp;
	bool native;
} worked[] = {
	{"450000580000400040fdb5a5c0000201c0000202c1230000", REQUEST, "352c0802", 1, 2, 0, true},
	{"45b800340000400040fdb511c0000202c0000201c1230000",
	 "3a0000001234567800020001000100000000000100000004", "b78d80da", 2, 1, 46, true},
	{"4500005c000040004011b68dc0000201c0000202c12312b900480000", REQUEST, "fbc43ae2", 1, 2, 0,
	 false},
};

static size_t from_hex(const char *text, uint8_t *bytes)
{
	size_t length = strlen(text) / 2;

	for (size_t i = 0; i < length; i++)
		bytes[i] = strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
	return length;
}

static size_t ip_packet_of(const struct worked *packet, uint8_t *bytes)
{
	size_t length = from_hex(packet->headers, bytes);

	length += from_hex(packet->datagram, bytes + length);
	return length + from_hex(packet->crc, bytes + length);
}

static struct in6_addr host(uint8_t number)
{
	return frame_map_ipv4((uint8_t[]){192, 0, 2, number});
}

static bool crc_is_good(uint8_t *ip, size_t length)
{
	struct frame_view view;

	return !frame_decode(&FRAME_DEFAULT_FORMAT, ip, length, &view) &&
	       frame_crc_is_good(&view, &(struct iovec){ip, length}, 1);
}

static void the_crc_has_its_check_value(void **state)
{
	(void)state;
	assert_int_equal(~crc_add(crc_add(CRC_INITIAL, "1234", 4), "56789", 5), 0xe3069283);
}

static void the_worked_packets_encode(void **state)
{
	(void)state;
	for (const struct worked *packet = worked; packet < worked + ARRAY_SIZE(worked); packet++) {
		struct frame_ends ends = {{2, 0, 0, 0, 0, 1},
					  {2, 0, 0, 0, 0, 2},
					  host(packet->from),
					  host(packet->to),
					  .native = packet->native};
		uint8_t frame[256], expected[256];
		size_t length = ip_packet_of(packet, expected);
		struct frame_template headers;

		frame_template_init(&headers, &FRAME_DEFAULT_FORMAT, &ends);
		assert_int_equal(frame_encode(&headers,
					      (struct marks){0xc123, .dscp = packet->dscp}, frame,
					      from_hex(packet->datagram, frame + headers.length)),
				 ETH_HLEN + length);
		assert_memory_equal(frame, ((uint8_t[]){2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 8, 0}),
				    ETH_HLEN);
		assert_memory_equal(frame + ETH_HLEN, expected, length);
	}
}

static void the_worked_packets_decode_however_they_are_split(void **state)
{
	(void)state;
	for (const struct worked *packet = worked; packet < worked + ARRAY_SIZE(worked); packet++) {
		uint8_t ip[256] = {};
		size_t length = ip_packet_of(packet, ip);
		struct frame_view view;

		assert_int_equal(frame_decode(&FRAME_DEFAULT_FORMAT, ip, length, &view), 0);
		assert_int_equal(view.length, length);
		assert_int_equal(view.header_length, strlen(packet->headers) / 2);
		assert_int_equal(view.marks.entropy, 0xc123);
		assert_int_equal(view.marks.dscp, packet->dscp);
		assert_int_equal(view.source.s6_addr[15], packet->from);
		/* The last piece has Ethernet's padding too. */
		for (size_t cut = view.header_length; cut <= length; cut++)
			assert_true(frame_crc_is_good(
				&view, (struct iovec[]){{ip, cut}, {ip + cut, length + 6 - cut}},
				2));
		assert_false(frame_crc_is_good(&view, &(struct iovec){ip, length - 1}, 1));
	}
}

static void the_crc_covers_all_from_the_source_but_the_udp_checksum(void **state)
{
	uint8_t ip[256];
	size_t length = ip_packet_of(&worked[2], ip);

	(void)state;
	for (size_t at = 10; at < length; at++) {
		ip[at] ^= 0x10;
		assert_int_equal(crc_is_good(ip, length), at < 12 || at == 26 || at == 27);
		ip[at] ^= 0x10;
	}
}

static void ipv6_keeps_its_marks(void **state)
{
	const struct marks marks = {0xbeef, 0x2b, .ecn = ECN_MARKED};
	struct frame_ends ends = {.source.s6_addr = {0x20, 1}, .destination.s6_addr = {0x20, 2}};
	struct frame_template headers;
	struct frame_view view;
	uint8_t frame[256] = {};

	(void)state;
	frame_template_init(&headers, &FRAME_DEFAULT_FORMAT, &ends);
	assert_int_equal(frame_encode(&headers, marks, frame, 12), 62 + 12 + 4);
	assert_memory_equal(frame + 12, ((uint8_t[]){0x86, 0xdd, 0x6a, 0xf0, 0, 0, 0, 24, 17, 64}),
			    10);
	assert_int_equal(frame_decode(&FRAME_DEFAULT_FORMAT, frame + ETH_HLEN, 64, &view), 0);
	assert_memory_equal(&view.marks, &marks, sizeof(marks));
	assert_memory_equal(&view.destination, &ends.destination, sizeof(view.destination));
	assert_true(crc_is_good(frame + ETH_HLEN, 64));
}

static int decode_changed(size_t at, uint8_t value)
{
	struct frame_view view;
	uint8_t ip[256];
	size_t length = ip_packet_of(&worked[2], ip);

	ip[at] = value;
	return frame_decode(&FRAME_DEFAULT_FORMAT, ip, length, &view);
}

static void other_packets_are_told_from_broken_ones(void **state)
{
	struct frame_view view;
	uint8_t ip[256];

	(void)state;
	assert_int_equal(decode_changed(0, 0x46), -ENOMSG);
	assert_int_equal(decode_changed(6, 0x20), -ENOMSG);
	assert_int_equal(decode_changed(9, IPPROTO_TCP), -ENOMSG);
	assert_int_equal(decode_changed(23, 0), -ENOMSG);
	assert_int_equal(decode_changed(3, 27), -EBADMSG);
	ip_packet_of(&worked[0], ip);
	assert_int_equal(frame_decode(&FRAME_DEFAULT_FORMAT, ip, 19, &view), -ENOMSG);
	assert_int_equal(frame_decode(&FRAME_DEFAULT_FORMAT, ip, 23, &view), -EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_crc_has_its_check_value),
		cmocka_unit_test(the_worked_packets_encode),
		cmocka_unit_test(the_worked_packets_decode_however_they_are_split),
		cmocka_unit_test(the_crc_covers_all_from_the_source_but_the_udp_checksum),
		cmocka_unit_test(ipv6_keeps_its_marks),
		cmocka_unit_test(other_packets_are_told_from_broken_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
