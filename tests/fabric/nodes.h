/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Three libfabric users in one process, each with a domain of its own. They use the `local` device,
 * unless TEST_HOSTS names two network namespaces: then B is in the second, and A and C in the
 * first.
 */
#ifndef FABRIC_NODES_H
#define FABRIC_NODES_H

#include "support/test.h"

#include <stdlib.h>
#include <string.h>

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define API_VERSION FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION)
#define ALL_CAPS                                                                                  \
	(FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC | FI_DIRECTED_RECV | FI_MULTI_RECV | FI_SOURCE | \
	 FI_FENCE)

#define LARGE (1 << 20)

#define assert_ok(call) assert_int_equal(call, 0)

/* Also each node's fi_addr_t in every address vector. */
enum {
	A,
	B,
	C,
	NODES
};

struct node {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_av *av;
	struct fid_cq *tx, *rx;
	struct fid_cntr *sent, *received, *accessed; /* with .counters */
	struct fid_ep *ep;
	char name[FI_NAME_MAX];
};

struct shape {
	enum fi_cq_format format; /* tagged if not set */
	enum fi_av_type av_type;
	uint64_t caps; /* 0 or FI_SOURCE_ERR */
	uint64_t bind_flags;
	uint64_t order; /* on top of send after send */
	bool counters;
};

extern struct node nodes[NODES];
static struct node *const a = &nodes[A], *const b = &nodes[B], *const c = &nodes[C];

/* Points libfabric at the provider under test. */
void select_provider(void);
struct fi_info *make_hints(uint64_t caps);

/* The other arguments are fi_getinfo()'s. */
void node_open_domain_for(struct node *node, const char *host, const char *service, uint64_t flags);
void node_open_domain(struct node *node);
void node_open_endpoint(struct node *node, const struct shape *shape);
void node_close_endpoint(struct node *node);
void node_close_domain(struct node *node);

/* cmocka fixtures: the first two for a group, the others for a test, whose state is a shape. */
int open_domains(void **state);
int close_domains(void **state);
int open_endpoints(void **state);
int close_endpoints(void **state);

#define SHAPED_TEST(test, ...)                                                          \
	cmocka_unit_test_prestate_setup_teardown(test, open_endpoints, close_endpoints, \
						 (&(struct shape){__VA_ARGS__}))
#define NODE_TEST(test) SHAPED_TEST(test, .order = 0)

size_t name_length(void);

/* These wait for the next entry, which must be a success, or the error @error. */
struct fi_cq_tagged_entry next_entry(struct fid_cq *cq);
struct fi_cq_err_entry next_error(struct fid_cq *cq, int error);
void assert_empty(struct fid_cq *cq);

/* Returns @length bytes that depend on @seed, to be freed. */
char *make_pattern(size_t length, uint64_t seed);
void assert_pattern(const void *buffer, size_t length, uint64_t seed);

#endif
