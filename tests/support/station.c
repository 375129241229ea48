/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/station.h"

#include <string.h>

int station_try_open(const struct net_host *host, struct suet_open_attr options, struct link **link,
		     char *why)
{
	struct link_interface interface;
	int error;

	if (host)
		net_enter(host);
	error = link_find_interface(NET_DEVICE, &interface, why)
			?: link_open(&(struct link_config){.interface = &interface,
							   .settings = &options},
				     link, why);
	if (host)
		net_leave();
	return error;
}

struct link *station_open(const struct net_host *host, struct suet_open_attr options)
{
	struct link *link = NULL;
	char why[LINK_WHY_SIZE];

	if (station_try_open(host, options, &link, why))
		fail_msg("%s", why);
	return link;
}

void station_close(struct link **link)
{
	if (*link)
		(*link)->ops->close(*link);
	*link = NULL;
}

struct link_job *station_allocate_job(struct link *link, uint32_t id)
{
	struct link_job *job = NULL;
	char why[LINK_WHY_SIZE];

	if (link->ops->job_allocate(link, id, &(struct link_job_options){.table_size = 4096}, &job,
				    why))
		fail_msg("%s", why);
	return job;
}

void station_close_job(struct link_job *job)
{
	job->ops->close(job);
}

enum suet_attach station_attach(const struct link *link)
{
	struct suet_context_attr attr = {.settings.attach = SUET_ATTACH_NONE};

	link->ops->query(link, &attr);
	return attr.settings.attach;
}

void station_add_qp(struct link *link, uint32_t job, uint32_t qpn)
{
	struct guard_qp_name name = {qpn & UET_QPN_ABSOLUTE ? GUARD_ANY_JOB : job, qpn};
	struct guard_qp qp = {.pd = STATION_PD, .handle = qpn, .rights = STATION_ALL_RIGHTS};

	assert_int_equal(link->ops->claim_process(link, job, qpn & UET_QPN_PROCESS_MASK), 0);
	assert_int_equal(link->ops->set_qp(link, &name, &qp), 0);
}

struct guard_region station_region(uint64_t length)
{
	return (struct guard_region){
		.length = length,
		.job = GUARD_ANY_JOB,
		.qp = GUARD_ANY_QP,
		.rights = STATION_ALL_RIGHTS,
	};
}

void station_set_region(struct link *link, uint64_t key, struct guard_region region)
{
	struct guard_region_name name = {.key = key, .pd = STATION_PD};

	assert_int_equal(link->ops->set_region(link, &name, &region), 0);
}

struct path *station_path(struct link *link, enum station_gid gid, const struct net_host *to)
{
	struct route route =
		link->ops->route(link, gid, gid < GID_IPV6_UDP ? &to->ipv4 : &to->ipv6, 0, 0);
	int error = 0;
	struct path *path = link->ops->open_path(link, &route, &error);

	assert_int_equal(error, 0);
	return path;
}

void station_queue(struct path *path, const struct craft *craft)
{
	uint8_t *room = NULL;

	eventually((room = path->ops->reserve(path, path_room(path))));
	path->ops->submit(path, craft->marks, craft_datagram(craft, room));
}

void station_send(struct link *link, const struct net_host *to, const struct craft *craft)
{
	struct path *path;

	assert_int_equal(link->ops->resolve(link, GID_IPV4_UDP, &to->ipv4, PATIENCE, NULL), 0);
	path = station_path(link, GID_IPV4_UDP, to);
	station_queue(path, craft);
	eventually(!link->ops->flush(link));
	path->ops->close(path);
}

bool station_poll(struct link *link, struct arrival *arrival)
{
	struct datagram *datagram = &arrival->datagram;
	size_t length = 0;

	link->ops->service(link, test_now());
	if (!link->ops->receive(link, datagram, 1))
		return false;
	for (unsigned int i = 0; i < datagram->piece_count; i++) {
		memcpy(arrival->bytes + length, datagram->pieces[i].iov_base,
		       datagram->pieces[i].iov_len);
		length += datagram->pieces[i].iov_len;
	}
	link->ops->release(link);
	assert_int_equal(length, datagram->length);
	datagram->pieces[0] = (struct iovec){arrival->bytes, length};
	datagram->piece_count = 1;
	assert_true(packet_decode(datagram, &arrival->packet));
	arrival->payload = arrival->bytes + length - arrival->packet.payload.length;
	return true;
}

void station_receive(struct link *link, struct arrival *arrival)
{
	eventually(station_poll(link, arrival));
}

uint64_t counter_in(const struct link_counters *counters, const char *name)
{
	for (unsigned int i = 0; i < counters->count; i++)
		if (!strcmp(counters->entries[i].name, name))
			return counters->entries[i].value;
	fail_msg("there is no counter %s", name);
	return 0;
}

uint64_t station_counter(struct link *link, const char *name)
{
	struct link_counters counters = {0};

	link->ops->counters(link, &counters);
	return counter_in(&counters, name);
}

struct link_counters host_counters(const struct net_host *host)
{
	struct link_counters counters = {0};
	struct link_interface interface;
	bool read;

	net_enter(host);
	read = !link_find_interface(NET_DEVICE, &interface, NULL) &&
	       link_inspect(&interface, &counters);
	net_leave();
	assert_true(read);
	return counters;
}

uint64_t host_counter(const struct net_host *host, const char *name)
{
	struct link_counters counters = host_counters(host);

	return counter_in(&counters, name);
}
