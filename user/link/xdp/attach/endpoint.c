/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Attaches a context's link to its interface, as an endpoint with a slot, and detaches it. */
#include "link/xdp/attach/endpoint.h"

#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>

#define DIRECT_RX_BYTES (16 << 20) /* for a few queues together */
/* The kernel goes through a queue's chunks in turn, so more of them only means colder ones. */
#define QUEUE_RX_BYTES (4 << 20)
/* A peer that does not spray sends its whole window to one queue. */
#define MIN_QUEUE_RX_BYTES (2 << 20)
#define DIRECT_TX_BYTES (3 << 20)
#define CARRIER_TIMEOUT (20 * SECOND)
/* With no carrier beforehand, the last program may just have gone, or else the cable has. */
#define DOUBTFUL_CARRIER_TIMEOUT (5 * SECOND)

static int endpoint_add_socket(struct xdp_link *link, struct socket_files *files,
			       const struct umem_geometry *geometry, unsigned int ifindex,
			       bool zero_copy, char *why)
{
	unsigned int queue = link->mode.queues;
	struct xdp_socket *socket = &link->sockets[queue];
	int error = xdp_socket_map(socket, files, geometry, why);

	if (error)
		return error;
	link->mode.queues++;
	link->mode.memory += geometry_total_bytes(geometry);
	error = xdp_socket_bind(socket, ifindex, queue, zero_copy);
	if (error == -EBUSY)
		return explain(
			why, error,
			"queue %u of %s has another AF_XDP socket; stop its owner, or attach as a function",
			queue, link->interface.name);
	if (error)
		return explain_step(why, error, "bind an AF_XDP socket");
	if (zero_copy && !socket->zero_copy && link->options.xdp_mode == SUET_XDP_NATIVE)
		return explain(why, -EOPNOTSUPP,
			       "the driver of %s has no zero-copy at MTU %u; use copy mode",
			       link->interface.name, link->interface.mtu);
	return 0;
}

/* A driver may spread a longer frame over several buffers, and it then needs multi-buffer. */
#define DRIVER_BUFFER 3072

/* Sets the size of packets to what the interface's @mtu and the sockets allow. */
static int endpoint_set_mtu(struct xdp_link *link, uint32_t mtu, char *why)
{
	const struct umem_geometry *geometry = &link->sockets[0].geometry;
	uint32_t chunk_bytes = geometry->chunk_size - CHUNK_HEADROOM;
	uint32_t wanted = link->options.payload_mtu, most, chunks, frames;

	link->mtu = min_u32(mtu, geometry->tx_frame_size - ETH_HLEN);
	if (!link->mode.multi_buffer)
		link->mtu = min_u32(link->mtu, min_u32(chunk_bytes, DRIVER_BUFFER) - ETH_HLEN);
	most = link_payload_mtu(&link->options, link->mtu);
	if (wanted > most || !most)
		return explain(
			why, -EMSGSIZE,
			"AF_XDP on %s carries a payload MTU of %u at most; choose that, or use Linux 6.6 or later",
			link->interface.name, most);
	if (wanted)
		link->mtu = wanted + link_header_allowance(&link->options);
	link->link.payload_mtu = wanted ?: most;
	chunks = (ETH_HLEN + link->link.payload_mtu + UET_HEADER_ALLOWANCE + chunk_bytes - 1) /
		 chunk_bytes;
	frames = geometry->rx_chunks / chunks;
	if (link->tenant.slot != SLOT_DIRECT)
		frames = min_u32(frames, FUNCTION_VETH_FRAMES);
	/* Our peers fill their frames. */
	link->link.ring_bytes = frames * (link->mtu - UET_HEADER_ALLOWANCE);
	return 0;
}

/* The last step, once the link has its sockets, files and slot. */
static int endpoint_start(struct xdp_link *link, uint32_t mtu, char *why)
{
	struct xdp_stats *stats;
	int error;

	link->mode.zero_copy = link->sockets[0].zero_copy;
	link->mode.multi_buffer = true;
	for (unsigned int i = 0; i < link->mode.queues; i++)
		link->mode.multi_buffer &= link->sockets[i].multi_buffer;
	error = endpoint_set_mtu(link, mtu, why);
	if (error)
		return error;
	stats = map_shared(link->files.stats, sizeof(*stats), true, 0);
	if (!stats)
		return explain_step(why, last_error(), "map the link's counters");
	link->stats = stats;
	/* A tap that is open already has not seen this link. The first frame looks for one. */
	stats->tapped = true;
	error = xdp_tx_init(link) ?: guard_enter_pending(link);
	if (error)
		return explain_step(why, error, "set up the link");
	link->link.slot = link->tenant.slot;
	link->link.attachment = link->tenant.slot == SLOT_DIRECT ? "direct" : "function";
	link->link.own_port = link->format.udp_port;
	/* Generic XDP is handed a train whole, and cannot tell where its packets end. */
	link->link.takes_trains = link->mode.native;
	link->link.max_region_keys = SLOT_REGION_KEYS(link->tenant.slot);
	/* If a thread sleeps on data_fd now, the new sockets must wake it. */
	xdp_rx_sleep(&link->link, link->asleep);
	return 0;
}

/*
 * virtio-net adds queues for XDP, which go with the program. If one had zero-copy, the driver would
 * keep its freed frames, and crash the host when a program is next attached.
 */
static unsigned int count_zero_copy_queues(const struct xdp_link *link, const char *driver)
{
	int own = link->registry.program.state->own_queues;

	if (!(link->options.flags & SUET_OPEN_ZERO_COPY))
		return 0;
	if (own || strcmp(driver, "virtio_net") != 0)
		return own ?: MAX_QUEUES;
	/* `ip link` attached the program, so assume the worst: one more for each processor. */
	own = (int)interface_count_queues(link->router.queries, &link->interface) -
	      libbpf_num_possible_cpus();
	return own > 0 ? own : 1;
}

static int endpoint_add_queue(struct xdp_link *link, const struct umem_geometry *geometry,
			      char *why)
{
	uint32_t queue = link->mode.queues;
	struct socket_files files;
	int error;

	if (queue == MAX_QUEUES)
		return explain(
			why, -E2BIG,
			"%s has over %u receive queues; reduce them with `ethtool -L`, or attach as a function",
			link->interface.name, MAX_QUEUES);
	error = xdp_socket_create(&files, geometry, why)
			?: endpoint_add_socket(link, &files, geometry, link->interface.index,
					       queue < link->mode.zero_copy_queues, why);
	if (!error && bpf_map_update_elem(link->registry.program.maps[MAP_sockets], &queue,
					  &link->sockets[queue].fd, BPF_ANY))
		error = explain_step(why, last_error(), "give XDP a socket");
	if (error && link->mode.queues > queue) {
		xdp_socket_close(&link->sockets[--link->mode.queues]);
		link->mode.memory -= geometry_total_bytes(geometry);
	}
	return error;
}

/* Gives a socket to each queue after the first that has none. */
static int endpoint_cover_queues(struct xdp_link *link, unsigned int queues, char *why)
{
	struct umem_geometry geometry = link->sockets[0].geometry;
	int error = 0;

	geometry.tx_frames = 0;
	while (!error && link->mode.queues < queues)
		error = endpoint_add_queue(link, &geometry, why);
	return error;
}

static int endpoint_attach_direct(struct xdp_link *link, char *why)
{
	/* Some drivers add queues for XDP, so they are counted only now. */
	unsigned int queues = interface_count_queues(link->router.queries, &link->interface);
	size_t rx_bytes =
		max_u64(min_u64(QUEUE_RX_BYTES, DIRECT_RX_BYTES / queues), MIN_QUEUE_RX_BYTES);
	struct umem_geometry first = geometry_for(link->interface.mtu, rx_bytes, DIRECT_TX_BYTES,
						  link->options.flags & SUET_OPEN_ZERO_COPY);
	bool any_zero_copy = false;
	int error;

	link->sockets = calloc(MAX_QUEUES, sizeof(*link->sockets));
	if (!link->sockets)
		return explain_step(why, -ENOMEM, "set up the link");
	error = endpoint_add_queue(link, &first, why) ?: endpoint_cover_queues(link, queues, why);
	if (error)
		return error;
	for (unsigned int i = 0; i < queues; i++)
		any_zero_copy |= link->sockets[i].zero_copy;
	/* Zero-copy that fell back to copying on every queue shuts nobody out. */
	registry_endpoint(&link->registry, &link->tenant)->zero_copy = any_zero_copy;
	if (!any_zero_copy)
		xdp_trains_open(link);
	return endpoint_start(link, link->interface.mtu, why);
}

void endpoint_follow_driver(struct xdp_link *link)
{
	struct suet_driver_info driver;
	char why[LINK_WHY_SIZE], line[2 * LINK_WHY_SIZE];
	unsigned int queues;

	if (!link_describe_driver(&link->interface, &driver))
		relay_review(&link->registry.program, link->interface.index, driver.flags);
	if (link->link.slot != SLOT_DIRECT)
		return;
	pthread_mutex_lock(&link->router.mutex);
	queues = interface_count_queues(link->router.queries, &link->interface);
	pthread_mutex_unlock(&link->router.mutex);
	if (endpoint_cover_queues(link, queues, why) && link->warn) {
		snprintf(line, sizeof(line), "%s has a new queue, whose packets are lost: %s",
			 link->interface.name, why);
		link->warn(line);
	}
	xdp_rx_sleep(&link->link, link->asleep);
}

static int endpoint_bind_function(struct xdp_link *link, const struct function_plan *plan,
				  struct socket_files *files, char *why)
{
	link->sockets = calloc(1, sizeof(*link->sockets));
	if (!link->sockets) {
		socket_files_close(files);
		return explain_step(why, -ENOMEM, "set up the link");
	}
	return endpoint_add_socket(link, files, &plan->geometry, plan->inner_ifindex, false, why)
		       ?: endpoint_start(link, plan->mtu, why);
}

static int endpoint_take_slot(struct xdp_link *link, const struct fabric_settings *settings,
			      bool stacked, char *why)
{
	const struct slot_request request = {
		.attach = stacked ? SUET_ATTACH_FUNCTION : link->options.attach,
		.job = LINK_ANY_JOB,
		.owner = getpid(),
		.settings = settings,
		.zero_copy = !stacked && link->options.flags & SUET_OPEN_ZERO_COPY,
	};
	int error = registry_take_slot(&link->registry, &request, &link->tenant, &link->files, why);
	struct function_plan plan;
	struct socket_files files;

	if (!error && link->format.tss)
		error = registry_locked(
			&link->registry, why,
			registry_join_domain(&link->registry, &link->tenant, LINK_ANY_JOB,
					     tss_keys(link->format.tss)->domain, why));
	if (error)
		return error;
	if (link->tenant.slot == SLOT_DIRECT)
		return endpoint_attach_direct(link, why);
	return function_create(&link->registry, &link->tenant, &plan, &files, why)
		       ?: endpoint_bind_function(link, &plan, &files, why);
}

/* Many drivers reset the link to attach a program, or to bind a socket for zero-copy. */
static void endpoint_await_carrier(struct xdp_link *link, const struct suet_driver_info *driver)
{
	struct link_interface now = {.index = link->interface.index};
	instant_t start = clock_now();

	if (!link->interface.up && (!link->mode.native || !strcmp(driver->name, "veth")))
		return;
	while (!interface_refresh(link->router.queries, &now) && now.enabled && !now.up &&
	       back_off(start, link->interface.up ? CARRIER_TIMEOUT : DOUBTFUL_CARRIER_TIMEOUT))
		;
	if (now.up)
		link->link.state = LINK_UP;
}

/* It listens first, so that no change falls between asking and listening. */
static int endpoint_ask_driver(struct xdp_link *link, struct suet_driver_info *driver, char *why)
{
	const struct suet_open_attr *options = &link->options;
	int error = driver_listen(&link->driver_events, link->link.control_fd)
			    ?: link_describe_driver(&link->interface, driver);

	if (error)
		return explain_step(why, error, "ask the driver");
	if (driver->flags & SUET_DRIVER_STACKED &&
	    (options->attach == SUET_ATTACH_DIRECT ||
	     (options->flags & SUET_OPEN_ZERO_COPY && options->xdp_mode == SUET_XDP_NATIVE)))
		return explain(
			why, -EOPNOTSUPP,
			"XDP runs on the devices below %s, which cannot feed its sockets; attach as a function, or by sockets",
			link->interface.name);
	return 0;
}

int endpoint_attach(struct xdp_link *link, char *why)
{
	const struct suet_open_attr *options = &link->options;
	const struct fabric_settings settings = {
		link->format.udp_port,
		link->format.ip_protocol,
		link->format.crc,
		options->dscp[SUET_DSCP_TRIMMED],
		options->dscp[SUET_DSCP_TRIMMED_LAST_HOP],
	};
	struct registry *registry = &link->registry;
	struct suet_driver_info driver = {0};
	int error = endpoint_ask_driver(link, &driver, why)
			    ?: registry_open(registry, &link->interface, options->xdp_mode,
					     driver.flags, why);

	if (error)
		return error;
	link->mode.privileged = true;
	link->mode.native = registry->program.native;
	link->link.blocks_rendezvous = !(registry->program.features & XDP_FEATURE_RENDEZVOUS);
	link->mode.adopted = registry->program.link < 0;
	link->mode.program_id = registry->program.id;
	link->mode.zero_copy_queues = count_zero_copy_queues(link, driver.name);
	link->link.process_count = UET_PID_MASK + 1;
	if (options->attach == SUET_ATTACH_NONE)
		error = registry_configure(registry, &settings, why);
	else
		error = endpoint_take_slot(link, &settings, driver.flags & SUET_DRIVER_STACKED,
					   why);
	if (error)
		return error;
	relay_review(&registry->program, link->interface.index, driver.flags);
	registry_describe(registry, &link->interface, &link->addresses);
	endpoint_await_carrier(link, &driver);
	return 0;
}

static int grant_share_pin(struct registry *registry, int *pin, char *why)
{
	if (registry->program.link < 0)
		return 0;
	pthread_mutex_lock(&registry->mutex);
	if (registry->pin < 0)
		registry->pin = program_pin(&registry->program);
	*pin = registry->pin < 0 ? registry->pin : copy_fd(registry->pin);
	pthread_mutex_unlock(&registry->mutex);
	return *pin < 0 ? explain_step(why, *pin, "pin the XDP program") : 0;
}

/* Needs the lock. */
static int grant_admit(struct registry *registry, uint32_t job, struct xdp_grant *grant, char *why)
{
	grant->settings = registry->program.state->settings;
	return registry_admit(registry, &grant->tenant, job, &grant->first_process, why);
}

int grant_create(struct registry *registry, uint32_t job, pid_t owner, struct xdp_grant *grant,
		 struct grant_files *files, char *why)
{
	const struct slot_request request = {
		.attach = SUET_ATTACH_FUNCTION, .job = job, .owner = owner};
	int error;

	*files = (struct grant_files){NO_TENANT_FILES, {-1, -1}, -1};
	grant->features = registry->program.features;
	grant->native = registry->program.native;
	grant->adopted = registry->program.link < 0;
	error = registry_take_slot(registry, &request, &grant->tenant, &files->tenant, why)
			?: function_create(registry, &grant->tenant, &grant->plan, &files->socket, why)
			?: grant_share_pin(registry, &files->pin, why);
	if (!error)
		error = registry_locked(registry, why, grant_admit(registry, job, grant, why));
	if (error) {
		socket_files_close(&files->socket);
		tenant_files_close(&files->tenant);
		close_fd(&files->pin);
	}
	return error;
}

int endpoint_accept(struct xdp_link *link, const struct xdp_grant *grant, struct grant_files *files,
		    char *why)
{
	int64_t program_id;
	int error;

	link->tenant = grant->tenant;
	link->files = files->tenant;
	link->pin = files->pin;
	link->mode.native = grant->native;
	link->link.blocks_rendezvous = !(grant->features & XDP_FEATURE_RENDEZVOUS);
	link->mode.adopted = grant->adopted;
	link->format = (struct frame_format){grant->settings.udp_port, grant->settings.ip_protocol,
					     grant->settings.crc, link->format.tss};
	error = endpoint_bind_function(link, &grant->plan, &files->socket, why);
	if (error) {
		endpoint_detach(link);
		return error;
	}
	pthread_mutex_lock(&link->router.mutex);
	program_id = interface_xdp_program(link->router.queries, link->interface.index);
	pthread_mutex_unlock(&link->router.mutex);
	link->mode.program_id = program_id > 0 ? program_id : 0;
	link->link.first_process = grant->first_process;
	link->link.process_count = GRANTED_PROCESSES;
	return 0;
}

static void endpoint_close_files(struct xdp_link *link)
{
	for (int i = 0; i < ENDPOINT_MAX_ARENAS; i++)
		close_fd(&link->arenas[i]);
	xdp_trains_close(link);
	tenant_files_close(&link->files);
	close_fd(&link->pin);
	link->stats = &link->private_stats;
	link->link.attachment = NULL;
	link->mode.queues = 0;
	link->mode.memory = 0;
}

void endpoint_detach(struct xdp_link *link)
{
	for (unsigned int i = 0; i < link->mode.queues; i++)
		xdp_socket_close(&link->sockets[i]);
	free(link->sockets);
	link->sockets = NULL;
	xdp_tx_destroy(&link->tx);
	if (link->stats != &link->private_stats)
		unmap(link->stats, sizeof(*link->stats));
	endpoint_close_files(link);
}

void endpoint_abandon(struct xdp_link *link)
{
	for (unsigned int i = 0; i < link->mode.queues; i++)
		close_fd(&link->sockets[i].fd);
	endpoint_close_files(link);
	/* A forked child does not have the mapping. */
	link->registry.program.state = NULL;
	if (link->mode.privileged)
		registry_close(&link->registry);
}
