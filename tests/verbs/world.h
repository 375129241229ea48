/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The world that a case runs in: two sides, each with a QP and a buffer, joined over some medium.
 * Contexts last from case to case, and all else is made anew. After a case, each buffer must be as
 * it began, but for the ranges that the case accounted for.
 */
#ifndef VERBS_WORLD_H
#define VERBS_WORLD_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <suet/verbs.h>

#include "support/net.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define BUFFER_SIZE MIB
#define QUEUE_DEPTH 256
#define MAX_SGES 8
#define INLINE_SIZE 256
#define TABLE_SIZE 16
#define QKEY 0x1234
#define NEAR_ID 11
#define FAR_ID 22
#define ALL_ACCESS                                                                      \
	(SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE | SUET_ACCESS_REMOTE_READ | \
	 SUET_ACCESS_REMOTE_ATOMIC)

enum layout {
	PAIR,	      /* two hosts on a veth pair */
	PATH,	      /* two hosts and a forwarder */
	ONE_HOST,     /* two contexts on one interface */
	ONE_CONTEXT,  /* two PDs of a context on an interface */
	LOCAL_DEVICE, /* two contexts */
	ONE_QP,	      /* on the local device */
};

struct medium {
	const char *name;
	enum layout layout;
	struct net_shape shape;
	bool ipv6, native;
	bool unprivileged; /* for the rest of the process */
	bool crowded;	   /* another context on each host has UET's own port */
	bool lossy;	   /* so UD cannot be checked */
	struct suet_open_attr near, far;
	struct impairment impairment;
};

extern const struct medium over_veth, over_functions, over_other_settings, over_bad_path, over_shm,
	over_cma, within_context, over_local, to_itself, without_extensions, under_chaos, as_nobody,
	over_sockets, over_further_ports, over_bad_path_by_sockets, from_socket_to_xdp,
	from_xdp_to_socket;

struct side {
	struct suet_context *context;
	struct suet_job *job;
	union suet_gid gid;
	uint8_t gid_index;
	struct suet_cq *idle_cq; /* polled only to run the engine */

	struct suet_pd *pd;
	struct suet_job_key *job_key;
	struct suet_cq *send_cq, *recv_cq;
	struct suet_qp *qp;
	struct suet_ah *ah; /* of the other side's QP */
	uint8_t *buffer, *expected;
	struct suet_mr *mr;
	bool asleep; /* makes no call while the other side waits */
};

extern struct side near, far;
extern struct net net;
extern const struct medium *medium;
extern enum suet_qp_type qp_type;
extern uint32_t job_id;

enum {
	RU = 1 << SUET_QPT_RU,
	RC = 1 << SUET_QPT_RC,
	UD = 1 << SUET_QPT_UD,
	TWO_QPS = 1 << 16, /* leaves the case out where one QP plays both sides */
	FRESH = 1 << 17,   /* the case breaks the contexts or the network */
	BARE = 1 << 18,	   /* the case opens contexts itself; it implies FRESH */
};

struct verbs_case {
	const char *name;
	void (*body)(void);
	unsigned int traits;
};

#define CASE(function, case_traits)                                            \
	{                                                                      \
		.name = #function, .body = (function), .traits = (case_traits) \
	}

/*
 * Runs each case of each suite, once for each of its QP types, and returns 1 if any failed.
 * A suite ends with an empty case, and @suites with NULL. TAP_ONLY picks cases by name.
 */
int run_suites(const struct medium *chosen, const struct verbs_case *const *suites);
#define RUN(chosen, ...) run_suites(chosen, (const struct verbs_case *const[]){__VA_ARGS__, NULL})

/* Opens the context of near or far, joins the job, and makes all its objects but the QP. */
void open_side(struct side *side, const struct suet_open_attr *attr);
void close_side(struct side *side);
/* A further context on the device of @side, which the case closes. NULL if it cannot be opened. */
struct suet_context *open_beside(const struct side *side, const struct suet_open_attr *attr);

#define assert_ok(call) check_result(call, 0, #call, __FILE__, __LINE__)
#define assert_error(call, error) check_result(call, error, #call, __FILE__, __LINE__)
/* For calls that return an object. */
#define assert_refused(call, error) assert_error((call) ? 0 : errno, error)
void check_result(int result, int expected, const char *call, const char *file, int line);
void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* In an order in which they can always be destroyed. */
enum object_kind {
	QP,
	MR,
	AH,
	SRQ,
	JOB_KEY,
	JOB,
	CQ,
	CHANNEL,
	PD,
	OBJECT_KINDS
};

/* Fails the case if @object is NULL, and else destroys it when the case ends. Returns @object. */
void *own(enum object_kind kind, void *object);
/* Destroys an owned object now, and returns the call's result. */
int destroy(void *object);
void destroy_all(void);
/* Leaves the owned objects to go with their contexts. */
void forget_all(void);

struct suet_job_attr job_attr(const struct side *side, uint32_t id);
struct suet_job_key *make_job_key(struct side *side, uint32_t id);
struct suet_mr_init_attr region_attr(const struct side *side, size_t offset, size_t length);
struct suet_mr *make_region(struct side *side, size_t offset, size_t length, int access);
struct suet_cq *make_cq(struct side *side, struct suet_comp_channel *channel);
struct suet_ah_attr_ex address_of(const struct side *from, const struct side *to, uint32_t qp_num);
/* A handle with which near reaches @qp_num on the far side. */
struct suet_ah *make_far_ah(uint32_t qp_num);

struct qp_options {
	uint32_t order, usage, create_flags;
	uint32_t depth;
	bool absolute, signal_all;
	struct suet_srq *far_srq;
};

struct suet_qp_init_attr_ex qp_attr(const struct side *side, enum suet_qp_type type);
struct suet_qp *make_qp(struct side *side, struct qp_options options);
/* Walks an RC or UD QP of @side from its present state to @state. */
void advance_qp(struct side *side, struct suet_qp *qp, enum suet_qp_state state,
		const struct side *peer, uint32_t peer_qp_num);
/* Replaces the RC QPs with a pair whose near end has these attributes. */
void join_with_retries(uint8_t timeout, uint8_t retry_cnt, uint8_t rnr_retry);
/* Readies the QP of @side for traffic with another. */
void connect_to(struct side *side, const struct side *peer, uint32_t peer_qp_num);
/* Gives both sides a new QP, and joins them. */
void join_sides(struct qp_options options);
int move_qp(struct suet_qp *qp, enum suet_qp_state state);
enum suet_qp_state state_of(struct suet_qp *qp);
void limit_qp(struct suet_qp *qp, uint32_t timeout_ms, uint32_t hold_timeout_ms);
struct suet_device_attr_ex device_attr(const struct side *side);
size_t payload_mtu(void);
uint64_t counter(const struct side *side, const char *name);

/* Accounts for a range of a buffer, whatever it holds. */
void accept_bytes(struct side *side, size_t offset, size_t length);
/* Accounts for a range of a buffer, which must equal @bytes. */
void expect_bytes(struct side *side, size_t offset, const void *bytes, size_t length);
/* Checks now what is checked after every case. */
void expect_nothing_else(const struct side *side);

#endif
