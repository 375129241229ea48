/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Queries: capabilities, settings, the port and its GIDs. */
#include <unistd.h>

#include "verbs/device/links.h"
#include "verbs/objects/address.h"

#define RU_CAPS                                                                           \
	(SUET_DEVICE_RU | SUET_DEVICE_IMM64 | SUET_DEVICE_KEY64 | SUET_DEVICE_USER_RKEY | \
	 SUET_DEVICE_MR_UNRESTRICTED | SUET_DEVICE_MR_JOB_RESTRICTED |                    \
	 SUET_DEVICE_MR_QP_RESTRICTED | SUET_DEVICE_MR_QP_JOB_RESTRICTED)
#define ODP_DATAGRAM_CAPS \
	(SUET_ODP_SUPPORT_SEND | SUET_ODP_SUPPORT_RECV | SUET_ODP_SUPPORT_SRQ_RECV)
#define ODP_RDMA_CAPS (SUET_ODP_SUPPORT_WRITE | SUET_ODP_SUPPORT_READ | SUET_ODP_SUPPORT_ATOMIC)

/* InfiniBand's codes for a physical port's state. */
#define PHYSICAL_DISABLED 3
#define PHYSICAL_LINK_UP 5

int suet_query_device(struct suet_context *public_context, struct suet_device_attr *attr)
{
	AUTO_UNLOCK struct context *context = context_lock(public_context);
	const struct device_caps *caps = context->caps;

	*attr = (struct suet_device_attr){
		.fw_ver = SUET_VERSION,
		.node_guid = context->device.guid,
		.sys_image_guid = context->device.guid,
		.max_mr_size = SIZE_MAX,
		.page_size_cap = sysconf(_SC_PAGESIZE),
		.device_cap_flags = SUET_DEVICE_PORT_ACTIVE_EVENT,
		.max_qp = caps->max_qp,
		.max_qp_wr = caps->max_wr,
		.max_sge = caps->max_sge,
		.max_sge_rd = caps->max_sge,
		.max_cq = caps->max_cq,
		.max_cqe = caps->max_cqe,
		.max_mr = links_max_regions(context),
		.max_pd = caps->max_pd,
		.max_ah = caps->max_ah,
		.max_pkeys = 1,
		.phys_port_cnt = 1,
	};
	if (caps->beyond_ru) {
		attr->device_cap_flags |=
			SUET_DEVICE_CURR_QP_STATE_MOD | SUET_DEVICE_RC_RNR_NAK_GEN;
		attr->atomic_cap = SUET_ATOMIC_GLOB;
		attr->max_qp_rd_atom = attr->max_qp_init_rd_atom = MAX_RD_ATOMIC;
		attr->max_res_rd_atom = MAX_RD_ATOMIC * attr->max_qp;
		attr->max_srq = caps->max_srq;
		attr->max_srq_wr = caps->max_wr;
		attr->max_srq_sge = caps->max_sge;
	}
	return 0;
}

int suet_query_device_sized(struct suet_context *public_context,
			    const struct suet_query_device_ex_input *input,
			    struct suet_device_attr_ex *attr, size_t attr_size)
{
	const struct device_caps *caps = to_context(public_context)->caps;
	struct suet_device_attr_ex all = {
		.completion_timestamp_mask = UINT64_MAX,
		.hca_core_clock = MILLISECOND,
		.phys_port_cnt_ex = 1,
		.max_job_ids = MAX_JOBS,
		.max_job_keys = MAX_JOB_KEYS,
		.max_addr_entries = caps->max_addr_entries,
		.max_inline_data = caps->max_inline_data,
	};

	if (input && input->comp_mask)
		return fail(EINVAL, "the input's comp_mask must be 0");
	suet_query_device(public_context, &all.orig_attr);
	all.device_cap_flags_ex = all.orig_attr.device_cap_flags | RU_CAPS;
	if (caps->beyond_ru) {
		all.device_cap_flags_ex |=
			SUET_DEVICE_TAGGED | SUET_DEVICE_CHAIN |
			(public_context->device->ifindex &&
					 !to_context(public_context)->port.sockets
				 ? SUET_DEVICE_OFFLOAD
				 : 0);
		all.max_pieces = SUET_MAX_PIECES;
		all.odp_caps.general_caps = SUET_ODP_SUPPORT | SUET_ODP_SUPPORT_IMPLICIT;
		all.odp_caps.per_transport_caps.rc_odp_caps = ODP_DATAGRAM_CAPS | ODP_RDMA_CAPS;
		all.odp_caps.per_transport_caps.ud_odp_caps = ODP_DATAGRAM_CAPS;
	}
	copy_out(attr, attr_size, &all, sizeof(all));
	return 0;
}

static int query_check_port(uint32_t port_num)
{
	return port_num == 1 ? 0 : fail(EINVAL, "there is no port %u; the only one is 1", port_num);
}

int suet_query_port(struct suet_context *public_context, uint8_t port_num,
		    struct suet_port_attr *attr)
{
	AUTO_UNLOCK struct context *context = context_lock(public_context);
	bool up;

	if (query_check_port(port_num))
		return EINVAL;
	up = context->port.state == LINK_UP;
	*attr = (struct suet_port_attr){
		.state = up ? SUET_PORT_ACTIVE : SUET_PORT_DOWN,
		.max_mtu = mtu_code(context->port.interface.payload_mtu),
		.active_mtu = mtu_code(links_payload_mtu(context)),
		.gid_tbl_len = 2 * (int)context->port.interface.address_count,
		.port_cap_flags = SUET_PORT_IP_BASED_GIDS,
		.max_msg_sz = MESSAGE_MAX_LENGTH,
		.qkey_viol_cntr = context->qkey_violations,
		.pkey_tbl_len = 1,
		.max_vl_num = 1,
		.phys_state = up ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED,
		.link_layer = SUET_LINK_LAYER_ETHERNET,
		.flags = SUET_QPF_GRH_REQUIRED,
	};
	return 0;
}

int suet_query_pkey(struct suet_context *context, uint8_t port_num, int index, __be16 *pkey)
{
	(void)context;
	if (port_num != 1 || index) {
		record_failure(EINVAL, "the only P_Key is at port 1, index 0");
		return -1;
	}
	*pkey = 0xffff;
	return 0;
}

static int query_check_gid(uint32_t port_num, uint32_t flags)
{
	return flags ? fail(EINVAL, "the flags of a GID query must be 0")
		     : query_check_port(port_num);
}

int suet_query_gid_ex(struct suet_context *context, uint32_t port_num, uint32_t gid_index,
		      struct suet_gid_entry *entry, uint32_t flags)
{
	const struct port *port = &to_context(context)->port;
	int error = query_check_gid(port_num, flags) ?: port_check(port, port_num, gid_index);

	if (error && gid_index < 2 * port->interface.address_count && !flags && port_num == 1)
		return errno = ENODATA;
	if (error)
		return error;
	*entry = (struct suet_gid_entry){
		.gid_index = gid_index,
		.port_num = port_num,
		.gid_type = GID_IS_NATIVE(gid_index) ? SUET_GID_TYPE_UET_IP : SUET_GID_TYPE_UET_UDP,
		.ndev_ifindex = context->device->ifindex,
	};
	memcpy(&entry->gid, &port->interface.addresses[GID_ADDRESS(gid_index)], sizeof(entry->gid));
	return 0;
}

int suet_query_gid(struct suet_context *context, uint8_t port_num, int index, union suet_gid *gid)
{
	struct suet_gid_entry entry = {0};
	int error = suet_query_gid_ex(context, port_num, index, &entry, 0);

	if (error && error != ENODATA)
		return -1;
	*gid = entry.gid;
	return 0;
}

ssize_t suet_query_gid_table(struct suet_context *context, struct suet_gid_entry *entries,
			     size_t max_entries, uint32_t flags)
{
	const struct port *port = &to_context(context)->port;
	uint32_t step = port->sockets ? 2 : 1, count = 2 * port->interface.address_count / step;

	if (query_check_gid(1, flags))
		return -EINVAL;
	if (count > max_entries)
		return -fail(EINVAL, "the GID table needs room for %u entries", count);
	for (uint32_t i = 0; i < count; i++)
		suet_query_gid_ex(context, 1, i * step, &entries[i], 0);
	return count;
}

/* The peer itself if it is this host, else the source that the routes name, else any that fits. */
static int port_select_source(const struct context *context, const struct in6_addr *peer)
{
	const struct port *port = &context->port;
	int index = port_find_present_address(port, peer);
	struct in6_addr source;
	unsigned int ifindex;

	if (index < 0 && context->device.public.ifindex && !link_route_to(peer, &ifindex, &source))
		index = port_find_address(port, &source);
	for (int exact = 1; exact >= 0; exact--) {
		for (uint32_t i = 0; i < port->interface.address_count && index < 0; i++) {
			const struct in6_addr *own = &port->interface.addresses[i];

			if (IN6_IS_ADDR_V4MAPPED(own) == IN6_IS_ADDR_V4MAPPED(peer) &&
			    (!exact || (!port->interface.gone[i] &&
					IN6_IS_ADDR_LINKLOCAL(own) == IN6_IS_ADDR_LINKLOCAL(peer))))
				index = (int)i;
		}
	}
	return index;
}

int suet_select_gid(struct suet_context *public_context, enum suet_gid_type type,
		    const union suet_gid *peer, uint8_t *gid_index)
{
	const struct context *context = to_context(public_context);
	int index = context->port.interface.address_count ? 0 : -1;
	const char *family = "IP";

	if (type != SUET_GID_TYPE_UET_UDP && type != SUET_GID_TYPE_UET_IP)
		return fail(EINVAL, "the GID type must be UET over UDP, or UET over IP");
	if (type == SUET_GID_TYPE_UET_IP && context->port.sockets)
		return fail(EOPNOTSUPP, NO_NATIVE_IP);
	if (peer) {
		struct in6_addr address = address_from_gid(peer);

		family = IN6_IS_ADDR_V4MAPPED(&address) ? "IPv4" : "IPv6";
		index = port_select_source(context, &address);
	}
	if (index < 0)
		return fail(EADDRNOTAVAIL, "%s has no %s address; add one with `ip address add`",
			    public_context->device->name, family);
	*gid_index = GID_INDEX(index, type == SUET_GID_TYPE_UET_IP);
	return 0;
}

int suet_query_route(const union suet_gid *peer, uint32_t *ifindex)
{
	struct in6_addr address = address_from_gid(peer), source;
	int error = -link_route_to(&address, ifindex, &source);

	return error ? fail(error, "no interface leads to that address: %s", strerror(error)) : 0;
}

int suet_query_context(struct suet_context *public_context, struct suet_context_attr *attr,
		       size_t attr_size)
{
	AUTO_UNLOCK struct context *context = context_lock(public_context);
	struct suet_context_attr got = {.settings = context->settings};
	struct suet_open_attr *settings = &got.settings;
	struct transport_config config;

	settings_to_config(context, &config);
	settings->attach = SUET_ATTACH_NONE;
	settings->flags &= ~SUET_OPEN_ZERO_COPY;
	settings->payload_mtu = links_payload_mtu(context);
	settings->max_window = config.max_window;
	settings->entropies = config.entropies;
	settings->dscp[SUET_DSCP_DATA] = config.dscp_data;
	settings->dscp[SUET_DSCP_RETRANSMIT] = config.dscp_retransmit;
	settings->dscp[SUET_DSCP_CONTROL] = config.dscp_control;
	settings->dscp_mask = (1 << DSCP_CLASSES) - 1;
	got.flags = (links_are_privileged(context) ? SUET_CONTEXT_PRIVILEGED : 0) |
		    (settings->local != SUET_LOCAL_SHM ? SUET_CONTEXT_SINGLE_COPY : 0);
	if (context->engine.link_count) {
		got.first_pid_on_fep = links_main(context)->first_process;
		got.pid_on_fep_count = links_main(context)->process_count;
		link_call_or_skip(links_main(context), query, &got);
	}
	copy_out(attr, attr_size, &got, sizeof(got));
	return 0;
}
