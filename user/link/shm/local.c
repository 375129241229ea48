/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/shm/local.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "link/shm/state.h"

#define EVENTS_AT_ONCE 64
#define DOOR_RETRY (10 * MILLISECOND)

int link_explain(char *why, int error, const char *format, ...)
{
	va_list arguments;

	if (!why)
		return error;
	if (error)
		errno = -error;
	va_start(arguments, format);
	(void)vsnprintf(why, LOCAL_WHY_SIZE, format, arguments);
	va_end(arguments);
	return error;
}

int link_watch(int epoll_fd, int operation, int fd, uint32_t events, struct watcher *watcher)
{
	struct epoll_event event = {.events = events, .data.ptr = watcher};

	return epoll_ctl(epoll_fd, operation, fd, &event) ? -errno : 0;
}

/* A watcher may end channels, but only reaping frees them, so no event is left dangling. */
void link_dispatch(struct local_link *link, int epoll_fd)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int count = epoll_wait(epoll_fd, events, ARRAY_SIZE(events), 0);

	for (int i = 0; i < count; i++) {
		struct watcher *watcher = events[i].data.ptr;
		eventfd_t kicks;

		if (watcher)
			watcher->ready(link, watcher);
		else
			eventfd_read(link->kick_fd, &kicks);
	}
	channels_reap(link);
}

void link_kick(struct local_link *link)
{
	if (link->asleep)
		eventfd_write(link->kick_fd, 1);
}

static instant_t service(struct link *base, instant_t now)
{
	struct local_link *link = local_link(base);

	if (link->doors_stuck)
		doors_retry(link);
	link_dispatch(link, base->control_fd);
	return link->doors_stuck ? now + DOOR_RETRY : NEVER;
}

static unsigned int address_index(const struct local_link *link, const struct in6_addr *address)
{
	unsigned int i = 0;

	while (i < link->address_count && !IN6_ARE_ADDR_EQUAL(&link->addresses[i], address))
		i++;
	return i;
}

bool local_link_reaches(const struct link *link, const struct in6_addr *address)
{
	return address_index(local_link(link), address) < local_link(link)->address_count;
}

static struct route route_to(struct link *base, uint8_t gid_index, const struct in6_addr *remote,
			     uint32_t job, uint32_t qpn)
{
	(void)gid_index;
	return (struct route){
		.remote = *remote,
		.via = ROUTE_LOCAL | (uint64_t)(job & UET_JOB_MASK) << VIA_JOB_SHIFT |
		       address_index(local_link(base), remote) << VIA_ADDRESS_SHIFT |
		       (qpn & UET_QPN_PROCESS_MASK),
	};
}

static struct channel *create_caller(struct local_link *link, const struct route *route, int *error)
{
	struct channel *channel;

	if (route->via & VIA_CALLER)
		*error = ECONNRESET;
	else if (VIA_ADDRESS(route->via) >= link->address_count)
		*error = ENETUNREACH;
	else
		*error = link->channel_count < MAX_CHANNELS ? 0 : ENOBUFS;
	if (*error)
		return NULL;
	channel = channel_create(link, route);
	if (!channel) {
		*error = ENOMEM;
		return NULL;
	}
	channel->job = VIA_JOB(route->via);
	channel->process = VIA_PROCESS(route->via);
	/* Until the owner proves more: no packet can bear this JobID. */
	channel->proven_job = UET_JOB_MASK + 1;
	return channel;
}

static struct path *open_path(struct link *base, const struct route *route, int *error)
{
	struct local_link *link = local_link(base);
	struct channel *channel = channel_find(link, route->via);

	if (!channel)
		channel = create_caller(link, route, error);
	if (!channel)
		return NULL;
	channel->opened++;
	return &channel->path;
}

static void destroy(struct local_link *link, bool forked)
{
	list_for_each (channel, &link->channels, struct channel, of_link)
		channel_destroy(channel, forked);
	jobs_forget(link, forked);
	processes_forget(link);
	trust_forget(link);
	if (link->bell && !forked)
		munmap((void *)link->bell, sizeof(*link->bell));
	close_fd(&link->bell_fd);
	close_fd(&link->kick_fd);
	close_fd(&link->base.data_fd);
	close_fd(&link->base.control_fd);
	venue_close(&link->venue);
	table_destroy(&link->by_via);
	free(link);
}

static void abandon(struct link *base)
{
	destroy(local_link(base), true);
}

static void close_link(struct link *base)
{
	destroy(local_link(base), false);
}

static const struct link_ops ops = {
	.receive = channels_receive,
	.release = channels_release,
	.flush = channels_flush,
	.route = route_to,
	.open_path = open_path,
	.service = service,
	.sleep = channels_sleep,
	.claim_process = process_claim,
	.release_process = process_release,
	.abandon = abandon,
	.close = close_link,
};

static void init(struct local_link *link, const struct local_options *options)
{
	struct list *lists[] = {&link->active,	 &link->unflushed, &link->taken, &link->ended,
				&link->channels, &link->strangers, &link->doors, &link->badges,
				&link->jobs,	 &link->exports};

	memset(link, 0, sizeof(*link));
	link->base = (struct link){
		.ops = &ops,
		.data_fd = -1,
		.control_fd = -1,
		.process_count = UET_PID_MASK + 1,
		.payload_mtu = CHANNEL_PAYLOAD_MTU,
		.ring_bytes = RING_BYTES,
	};
	link->bell_fd = link->kick_fd = link->venue.namespace_fd = -1;
	link->backend = options->backend;
	link->ifindex = options->ifindex;
	link->privileged = options->privileged;
	link->uid = geteuid();
	for (; link->address_count < options->address_count; link->address_count++)
		link->addresses[link->address_count] = options->addresses[link->address_count];
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_init(lists[i]);
	for (size_t i = 0; i < BELL_BITS; i++)
		list_init(&link->dozing[i]);
}

static int acquire(struct local_link *link)
{
	int error;

	if (getrandom(&link->random, sizeof(link->random), 0) < 0 ||
	    getrandom(&link->key, sizeof(link->key), 0) < 0)
		return -errno;
	error = table_init(&link->by_via, random_next(&link->random));
	if (!error)
		error = venue_open(&link->venue, link->ifindex);
	if (error)
		return error;
	link->base.data_fd = epoll_create1(EPOLL_CLOEXEC);
	link->base.control_fd = epoll_create1(EPOLL_CLOEXEC);
	link->kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (link->base.data_fd < 0 || link->base.control_fd < 0 || link->kick_fd < 0)
		return -errno;
	link->bell_fd = shared_create("suet-bell", sizeof(*link->bell));
	if (link->bell_fd < 0)
		return link->bell_fd;
	error = shared_map(link->bell_fd, sizeof(*link->bell), (void **)&link->bell);
	if (error)
		return error;
	return link_watch(link->base.data_fd, EPOLL_CTL_ADD, link->kick_fd, EPOLLIN, NULL);
}

int local_link_open(const struct local_options *options, struct link **link, char *why)
{
	struct local_link *local;
	int error;

	if (options->backend > LOCAL_CMA || options->address_count > LOCAL_MAX_ADDRESSES)
		return link_explain(why, -EINVAL,
				    "no such same-host back end, or too many addresses");
	error = options->backend == LOCAL_CMA ? loan_probe(getpid(), (uintptr_t)&ops) : 0;
	if (error)
		return link_explain(why, error,
				    "cma needs process_vm_readv: %m; use the back end auto or shm");
	local = aligned_alloc(alignof(struct local_link), sizeof(*local));
	if (!local)
		return link_explain(why, -ENOMEM, "out of memory");
	init(local, options);
	error = acquire(local);
	if (error) {
		destroy(local, false);
		return link_explain(why, error, "cannot open the same-host link: %m%s",
				    error == -EMFILE ? "; raise `ulimit -n`" : "");
	}
	*link = &local->base;
	return 0;
}

void local_link_report(const struct link *link, struct local_report *report)
{
	const struct local_link *local = local_link(link);

	*report = local->report;
	list_for_each (channel, &local->channels, struct channel, of_link) {
		if (!channel->memory || channel->path.error)
			continue;
		report->channels++;
		report->cma_channels += channel->path.cma_threshold != 0;
		report->memory += sizeof(*channel->memory);
	}
}

struct local_peer local_link_peer(const struct link *link, const struct route *route)
{
	const struct channel *channel = channel_find(local_link(link), route->via);
	struct local_peer peer = {.backend = LOCAL_SHM, .inbound = route->via & VIA_CALLER};

	if (!channel)
		return peer;
	peer.pid = channel->peer.pid;
	if (channel->path.cma_threshold)
		peer.backend = channel->backend;
	return peer;
}
