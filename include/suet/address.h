/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Address handles, and how a QPN names its owner. */
#ifndef SUET_ADDRESS_H
#define SUET_ADDRESS_H

#include <suet/query.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fields of an RU QPN. Those of RC and UD QPs are 24 opaque bits. */
#define SUET_QPN_UET_PID_ON_FEP_MASK 0x00000fffU
#define SUET_QPN_UET_PID_ON_FEP_SHIFT 0
#define SUET_QPN_UET_RI_MASK 0x00fff000U
#define SUET_QPN_UET_RI_SHIFT 12
#define SUET_QPN_UET_RESERVED_MASK 0x7f000000U
/* The QP admits any job. Without this it admits its own alone, and is known only within it. */
#define SUET_QPN_UET_ABSOLUTE_ADDR_BIT 0x80000000U

struct suet_pd;
struct suet_wc;

struct suet_global_route {
	union suet_gid dgid;
	uint32_t flow_label;
	uint8_t sgid_index; /* selects the source address and the encapsulation */
	uint8_t hop_limit, traffic_class;
};

/* Of these, dgid and sgid_index steer packets. is_global must be 1, and port_num 1. */
struct suet_ah_attr {
	struct suet_global_route grh;
	uint16_t dlid;
	uint8_t sl, src_path_bits, static_rate;
	uint8_t is_global;
	uint8_t port_num;
};

struct suet_ah_attr_ex {
	struct suet_ah_attr ah_attr;
	uint32_t remote_qpn;
};

struct suet_ah {
	struct suet_context *context;
	struct suet_pd *pd;
	uint32_t handle;
};

struct suet_ah_ex {
	struct suet_ah ah_base;
	uint32_t remote_qpn;
};

/* The first 40 bytes of every UD receive. For IPv4 too, it has this form. */
struct suet_grh {
	__be32 version_tclass_flow;
	__be16 paylen;
	uint8_t next_hdr, hop_limit;
	union suet_gid sgid, dgid;
};

/*
 * Names a host, for UD. Sends nothing and never waits. EINVAL: a bad port or sgid_index, no
 * is_global, or a destination that is not unicast or is of another family than the source.
 */
struct suet_ah *suet_create_ah(struct suet_pd *pd, struct suet_ah_attr *attr);
/* Names an RU QP. Fails like suet_create_ah(), and with EINVAL for reserved bits in the QPN. */
struct suet_ah *suet_create_ah_ex(struct suet_pd *pd, struct suet_ah_attr_ex *attr);
/* For a handle from suet_create_ah_ex(). */
struct suet_ah_ex *suet_ah_to_ah_ex(struct suet_ah *ah);
/*
 * Waits up to @timeout_ms for the next hop towards @attr. Requests do this by themselves; it is for
 * finding faults. ENETUNREACH: no route. EHOSTUNREACH: the next hop does not answer.
 */
int suet_resolve_addr(struct suet_context *context, const struct suet_ah_attr *attr,
		      uint32_t timeout_ms);
/* Requests that were posted with the handle go on. */
int suet_destroy_ah(struct suet_ah *ah);

/* Fills @attr to answer the UD receive @wc, which began with @grh. Returns 0, or -1 with errno. */
int suet_init_ah_from_wc(struct suet_context *context, uint8_t port_num, struct suet_wc *wc,
			 struct suet_grh *grh, struct suet_ah_attr *attr);
/* suet_init_ah_from_wc(), then suet_create_ah(). */
struct suet_ah *suet_create_ah_from_wc(struct suet_pd *pd, struct suet_wc *wc, struct suet_grh *grh,
				       uint8_t port_num);

#ifdef __cplusplus
}
#endif

#endif
