/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "local/ends.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const struct in6_addr own_address = IN6ADDR_LOOPBACK_INIT;

unsigned int test_ifindex(void)
{
	static unsigned int ifindex;

	if (!ifindex)
		ifindex = 1U << 31 | getpid();
	return ifindex;
}

unsigned int warning_count;

static void count_warning(const char *line)
{
	warning_count += *line != '\0';
}

int end_try_open(unsigned int ifindex, enum suet_local backend, bool privileged, struct link **link,
		 char *why)
{
	const struct link_config config = {
		.interface = &(struct link_interface){.index = ifindex,
						      .address_count = 1,
						      .addresses = {own_address}},
		.settings = &(struct suet_open_attr){.local = backend},
		.same_host = true,
		.privileged = privileged,
		.warn = count_warning,
	};

	return link_open(&config, link, why);
}

struct link *end_open(enum suet_local backend)
{
	struct link *link = NULL;

	assert_int_equal(end_try_open(test_ifindex(), backend, true, &link, NULL), 0);
	return link;
}

struct link *end_open_owner(enum suet_local backend)
{
	struct link *link = end_open(backend);

	assert_int_equal(link->ops->claim_process(link, JOB, PROCESS), 0);
	return link;
}

struct path *end_call(struct link *link, uint32_t job, uint32_t process)
{
	struct route route = link->ops->route(link, 0, &own_address, job, process);
	int error = 0;
	struct path *path = link->ops->open_path(link, &route, &error);

	assert_non_null(path);
	return path;
}

void end_serve(struct link *link)
{
	link->ops->service(link, test_now());
}

static bool poll_once(struct link *link, struct datagram *datagram)
{
	if (link->ops->receive(link, datagram, 1))
		return true;
	end_serve(link);
	return link->ops->receive(link, datagram, 1);
}

void end_receive(struct link *link, struct datagram *datagram)
{
	eventually(poll_once(link, datagram));
}

int end_error(struct link *link, const struct path *path)
{
	struct datagram datagram;

	assert_false(poll_once(link, &datagram));
	return path->error;
}

struct shm_report end_report(struct link *link)
{
	link->ops->counters(link, &(struct link_counters){0});
	return to_shm(link)->report;
}

bool send_pattern(struct link *link, struct path *path, size_t length, uint64_t seed)
{
	void *room = path->ops->reserve(path, length);

	if (!room)
		return false;
	pattern_fill(room, length, seed);
	path->ops->submit(path, (struct marks){0}, length);
	link->ops->flush(link);
	return true;
}

struct datagram expect_pattern(struct link *link, size_t length, uint64_t seed)
{
	struct datagram datagram;

	end_receive(link, &datagram);
	assert_int_equal(datagram.length, length);
	assert_int_equal(pattern_match(datagram.pieces[0].iov_base, length, seed), length);
	link->ops->release(link);
	return datagram;
}

void ends_open(struct ends *ends, enum suet_local caller, enum suet_local owner)
{
	ends->owner = end_open_owner(owner);
	ends->caller = end_open(caller);
	ends->path = end_call(ends->caller, JOB, PROCESS);
}

void ends_shake(struct ends *ends)
{
	assert_true(send_pattern(ends->caller, ends->path, 8, 0));
	expect_pattern(ends->owner, 8, 0);
	end_serve(ends->caller);
	end_serve(ends->owner);
	assert_int_equal(channel_of(ends->path)->stage, STAGE_AGREED);
}

void ends_close(struct ends *ends)
{
	ends->caller->ops->close(ends->caller);
	ends->owner->ops->close(ends->owner);
}

bool is_readable(int fd)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

unsigned int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned int count = 0;
	char line[512];

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "memfd:suet-") != NULL;
	assert_int_equal(fclose(maps), 0);
	return count;
}
