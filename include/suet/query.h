/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Capabilities, limits, the port and its GIDs. */
#ifndef SUET_QUERY_H
#define SUET_QUERY_H

#include <suet/device.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum suet_device_cap_flags {
	SUET_DEVICE_RESIZE_MAX_WR = 1 << 0,
	SUET_DEVICE_AUTO_PATH_MIG = 1 << 4,
	SUET_DEVICE_CURR_QP_STATE_MOD = 1 << 7,
	SUET_DEVICE_PORT_ACTIVE_EVENT = 1 << 10,
	SUET_DEVICE_SYS_IMAGE_GUID = 1 << 11,
	SUET_DEVICE_RC_RNR_NAK_GEN = 1 << 12,
	SUET_DEVICE_SRQ_RESIZE = 1 << 13,
	SUET_DEVICE_MEM_WINDOW = 1 << 17,
	SUET_DEVICE_XRC = 1 << 20,
	SUET_DEVICE_MEM_MGT_EXTENSIONS = 1 << 21,
};

/* Further bits of device_cap_flags_ex. */
#define SUET_DEVICE_RU (1ULL << 42)
#define SUET_DEVICE_IMM64 (1ULL << 43)
#define SUET_DEVICE_KEY64 (1ULL << 44)
#define SUET_DEVICE_USER_RKEY (1ULL << 45)
#define SUET_DEVICE_MR_UNRESTRICTED (1ULL << 46)
#define SUET_DEVICE_MR_JOB_RESTRICTED (1ULL << 47)
#define SUET_DEVICE_MR_QP_RESTRICTED (1ULL << 48)
#define SUET_DEVICE_MR_QP_JOB_RESTRICTED (1ULL << 49)
/* SoftUET's own. */
#define SUET_DEVICE_TAGGED (1ULL << 60)
#define SUET_DEVICE_CHAIN (1ULL << 61)
#define SUET_DEVICE_OFFLOAD (1ULL << 62)

enum suet_atomic_cap {
	SUET_ATOMIC_NONE,
	SUET_ATOMIC_HCA,
	SUET_ATOMIC_GLOB, /* atomic against the target's own CPU too */
};

/* Limits are per context. Those of absent features are 0. */
struct suet_device_attr {
	char fw_ver[64]; /* the library's release */
	__be64 node_guid, sys_image_guid;
	uint64_t max_mr_size, page_size_cap;
	uint32_t vendor_id, vendor_part_id, hw_ver;
	int max_qp, max_qp_wr;
	unsigned int device_cap_flags;
	int max_sge, max_sge_rd;
	int max_cq, max_cqe;
	int max_mr, max_pd;
	int max_qp_rd_atom, max_ee_rd_atom, max_res_rd_atom;
	int max_qp_init_rd_atom, max_ee_init_rd_atom;
	enum suet_atomic_cap atomic_cap;
	int max_ee, max_rdd, max_mw;
	int max_raw_ipv6_qp, max_raw_ethy_qp;
	int max_mcast_grp, max_mcast_qp_attach, max_total_mcast_qp_attach;
	int max_ah, max_fmr, max_map_per_fmr;
	int max_srq, max_srq_wr, max_srq_sge;
	uint16_t max_pkeys;
	uint8_t local_ca_ack_delay, phys_port_cnt;
};

enum suet_odp_general_caps {
	SUET_ODP_SUPPORT = 1 << 0,
	SUET_ODP_SUPPORT_IMPLICIT = 1 << 1,
};

enum suet_odp_transport_cap_bits {
	SUET_ODP_SUPPORT_SEND = 1 << 0,
	SUET_ODP_SUPPORT_RECV = 1 << 1,
	SUET_ODP_SUPPORT_WRITE = 1 << 2,
	SUET_ODP_SUPPORT_READ = 1 << 3,
	SUET_ODP_SUPPORT_ATOMIC = 1 << 4,
	SUET_ODP_SUPPORT_SRQ_RECV = 1 << 5,
};

struct suet_odp_caps {
	uint64_t general_caps;
	struct {
		uint32_t rc_odp_caps, uc_odp_caps, ud_odp_caps;
	} per_transport_caps;
};

struct suet_device_attr_ex {
	struct suet_device_attr orig_attr;
	uint32_t comp_mask;
	struct suet_odp_caps odp_caps;
	uint64_t completion_timestamp_mask;
	uint64_t hca_core_clock; /* kHz */
	uint64_t device_cap_flags_ex;
	uint64_t max_dm_size;
	uint32_t phys_port_cnt_ex;
	uint32_t max_job_ids, max_job_keys, max_addr_entries;
	uint32_t max_inline_data;
	uint32_t max_pieces; /* of a chain */
};

struct suet_query_device_ex_input {
	uint32_t comp_mask; /* 0 */
};

/* The limits that libibverbs has always had. */
int suet_query_device(struct suet_context *context, struct suet_device_attr *attr);
/* suet_query_device_ex(), for callers that cannot use an inline function. */
int suet_query_device_sized(struct suet_context *context,
			    const struct suet_query_device_ex_input *input,
			    struct suet_device_attr_ex *attr, size_t attr_size);

/* All capabilities and limits. @input may be NULL. */
static inline int suet_query_device_ex(struct suet_context *context,
				       const struct suet_query_device_ex_input *input,
				       struct suet_device_attr_ex *attr)
{
	return suet_query_device_sized(context, input, attr, sizeof(*attr));
}

/* A packet's payload is 128 << value bytes. */
enum suet_mtu {
	SUET_MTU_256 = 1,
	SUET_MTU_512,
	SUET_MTU_1024,
	SUET_MTU_2048,
	SUET_MTU_4096,
	SUET_MTU_8192,
};

enum suet_port_state {
	SUET_PORT_NOP,
	SUET_PORT_DOWN,
	SUET_PORT_INIT,
	SUET_PORT_ARMED,
	SUET_PORT_ACTIVE,
	SUET_PORT_ACTIVE_DEFER,
};

enum {
	SUET_LINK_LAYER_UNSPECIFIED,
	SUET_LINK_LAYER_INFINIBAND,
	SUET_LINK_LAYER_ETHERNET,
};

enum suet_port_cap_flags {
	SUET_PORT_CM_SUP = 1 << 16,
	SUET_PORT_IP_BASED_GIDS = 1 << 26,
};

/* In suet_port_attr.flags: every address needs is_global. */
#define SUET_QPF_GRH_REQUIRED 1

struct suet_port_attr {
	enum suet_port_state state;
	enum suet_mtu max_mtu, active_mtu;
	int gid_tbl_len;
	uint32_t port_cap_flags;
	uint32_t max_msg_sz;
	uint32_t bad_pkey_cntr, qkey_viol_cntr;
	uint16_t pkey_tbl_len;
	uint16_t lid, sm_lid;
	uint8_t lmc, max_vl_num, sm_sl, subnet_timeout, init_type_reply;
	uint8_t active_width, active_speed, phys_state;
	uint8_t link_layer;
	uint8_t flags;
	uint16_t port_cap_flags2;
	uint32_t reserved[3];
};

/* A device has one port, number 1. Any other gives EINVAL, here and below. */
int suet_query_port(struct suet_context *context, uint8_t port_num, struct suet_port_attr *attr);
/* The one partition key, 0xffff at index 0. Returns 0, or -1 with errno set. */
int suet_query_pkey(struct suet_context *context, uint8_t port_num, int index, __be16 *pkey);
/* A name such as "active". */
const char *suet_port_state_str(enum suet_port_state state);

/* An IP address. IPv4 is reported as ::ffff:a.b.c.d, and accepted as ::a.b.c.d too. */
union suet_gid {
	uint8_t raw[16];
	struct {
		__be64 subnet_prefix, interface_id;
	} global;
};

enum suet_gid_type {
	SUET_GID_TYPE_IB,
	SUET_GID_TYPE_ROCE_V1,
	SUET_GID_TYPE_ROCE_V2,
	SUET_GID_TYPE_UET_UDP,
	SUET_GID_TYPE_UET_IP,
};

/* Each address has an entry for each UET type. Over sockets the second is empty. */
struct suet_gid_entry {
	union suet_gid gid;
	uint32_t gid_index, port_num;
	uint32_t gid_type; /* enum suet_gid_type, which selects the encapsulation */
	uint32_t ndev_ifindex;
};

/* Returns 0, or -1 with errno set. An empty entry gives zeros. */
int suet_query_gid(struct suet_context *context, uint8_t port_num, int index, union suet_gid *gid);
/*
 * @flags must be 0. EINVAL: @gid_index is past the table, which is fixed at open. ENODATA: the
 * entry is empty.
 */
int suet_query_gid_ex(struct suet_context *context, uint32_t port_num, uint32_t gid_index,
		      struct suet_gid_entry *entry, uint32_t flags);
/* Returns how many entries there are, or a negative errno: -EINVAL if they do not fit. */
ssize_t suet_query_gid_table(struct suet_context *context, struct suet_gid_entry *entries,
			     size_t max_entries, uint32_t flags);
/*
 * Picks the GID of @type to reach @peer from, or with a NULL @peer the one that others are most
 * likely to reach. EADDRNOTAVAIL: the interface has no address of the peer's family.
 * EOPNOTSUPP: sockets have no UET over IP.
 */
int suet_select_gid(struct suet_context *context, enum suet_gid_type type,
		    const union suet_gid *peer, uint8_t *gid_index);
/*
 * Says which interface the kernel's routes send to @peer through: loopback for the host itself. On
 * a routed host the source address does not tell, since every device has it. ENETUNREACH if none.
 */
int suet_query_route(const union suet_gid *peer, uint32_t *ifindex);

#ifdef __cplusplus
}
#endif

#endif
