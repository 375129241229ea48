/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "nodes.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

struct node nodes[NODES];

void select_provider(void)
{
	const char *build = getenv("BUILD");

	setenv("FI_PROVIDER_PATH", build ? build : "build", 0);
	setenv("FI_PROVIDER", "suet", 1);
}

struct fi_info *make_hints(uint64_t caps)
{
	struct fi_info *hints = fi_allocinfo();

	assert_non_null(hints);
	hints->caps = caps;
	hints->ep_attr->type = FI_EP_RDM;
	if (!getenv("TEST_HOSTS"))
		hints->domain_attr->name = strdup("local");
	return hints;
}

static void enter_host(const struct node *node)
{
	const char *hosts = getenv("TEST_HOSTS");
	char names[2][64], path[160];
	int fd;

	if (!hosts)
		return;
	assert_int_equal(sscanf(hosts, "%63s %63s", names[0], names[1]), 2);
	snprintf(path, sizeof(path), "/run/netns/%s", names[node == b]);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_ok(setns(fd, CLONE_NEWNET));
	close(fd);
}

void node_open_domain_for(struct node *node, const char *host, const char *service, uint64_t flags)
{
	struct fi_info *hints;

	select_provider();
	enter_host(node);
	hints = make_hints(ALL_CAPS);
	hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
	assert_ok(fi_getinfo(API_VERSION, host, service, flags, hints, &node->info));
	fi_freeinfo(hints);
	assert_ok(fi_fabric(node->info->fabric_attr, &node->fabric, NULL));
	assert_ok(fi_domain(node->fabric, node->info, &node->domain, NULL));
}

void node_open_domain(struct node *node)
{
	node_open_domain_for(node, NULL, NULL, 0);
}

void node_close_domain(struct node *node)
{
	assert_ok(fi_close(&node->domain->fid));
	assert_ok(fi_close(&node->fabric->fid));
	fi_freeinfo(node->info);
}

static struct fid_cntr *bind_counter(struct node *node, uint64_t flags)
{
	struct fi_cntr_attr attr = {.wait_obj = FI_WAIT_UNSPEC};
	struct fid_cntr *counter;

	assert_ok(fi_cntr_open(node->domain, &attr, &counter, NULL));
	assert_ok(fi_ep_bind(node->ep, &counter->fid, flags));
	return counter;
}

void node_open_endpoint(struct node *node, const struct shape *shape)
{
	struct fi_av_attr av_attr = {.type = shape->av_type};
	struct fi_cq_attr cq_attr = {
		.size = 4,
		.format = shape->format ? shape->format : FI_CQ_FORMAT_TAGGED,
		.wait_obj = FI_WAIT_FD,
	};
	size_t length = sizeof(node->name);

	enter_host(node);
	node->info->caps = (node->info->caps & ~FI_SOURCE_ERR) | shape->caps;
	node->info->tx_attr->msg_order = FI_ORDER_SAS | shape->order;
	assert_ok(fi_av_open(node->domain, &av_attr, &node->av, NULL));
	assert_ok(fi_cq_open(node->domain, &cq_attr, &node->tx, NULL));
	assert_ok(fi_cq_open(node->domain, &cq_attr, &node->rx, NULL));
	assert_ok(fi_endpoint(node->domain, node->info, &node->ep, NULL));
	assert_ok(fi_ep_bind(node->ep, &node->av->fid, 0));
	assert_ok(fi_ep_bind(node->ep, &node->tx->fid, FI_TRANSMIT | shape->bind_flags));
	assert_ok(fi_ep_bind(node->ep, &node->rx->fid, FI_RECV | shape->bind_flags));
	node->sent = shape->counters ? bind_counter(node, FI_SEND) : NULL;
	node->received = shape->counters ? bind_counter(node, FI_RECV) : NULL;
	node->accessed = shape->counters ? bind_counter(node, FI_READ | FI_WRITE) : NULL;
	assert_ok(fi_enable(node->ep));
	assert_ok(fi_getname(&node->ep->fid, node->name, &length));
}

void node_close_endpoint(struct node *node)
{
	if (!node->ep)
		return;
	assert_ok(fi_close(&node->ep->fid));
	node->ep = NULL;
	if (node->sent) {
		assert_ok(fi_close(&node->sent->fid));
		assert_ok(fi_close(&node->received->fid));
		assert_ok(fi_close(&node->accessed->fid));
	}
	assert_ok(fi_close(&node->tx->fid));
	assert_ok(fi_close(&node->rx->fid));
	assert_ok(fi_close(&node->av->fid));
}

int open_domains(void **state)
{
	for (int i = 0; i < NODES; i++)
		node_open_domain(&nodes[i]);
	return 0;
}

int close_domains(void **state)
{
	for (int i = 0; i < NODES; i++)
		node_close_domain(&nodes[i]);
	return 0;
}

int open_endpoints(void **state)
{
	for (int i = 0; i < NODES; i++)
		node_open_endpoint(&nodes[i], *state);
	for (int i = 0; i < NODES * NODES; i++) {
		fi_addr_t address;

		assert_int_equal(fi_av_insert(nodes[i / NODES].av, nodes[i % NODES].name, 1,
					      &address, 0, NULL),
				 1);
		assert_int_equal(address, i % NODES);
	}
	return 0;
}

int close_endpoints(void **state)
{
	for (int i = 0; i < NODES; i++)
		node_close_endpoint(&nodes[i]);
	return 0;
}

size_t name_length(void)
{
	return a->info->src_addrlen;
}

struct fi_cq_tagged_entry next_entry(struct fid_cq *cq)
{
	struct fi_cq_tagged_entry entry = {0};
	ssize_t result = fi_cq_sread(cq, &entry, 1, NULL, PATIENCE_MS);
	struct fi_cq_err_entry error = {0};

	if (result == -FI_EAVAIL && fi_cq_readerr(cq, &error, 0) == 1)
		fail_msg("%s: %s", fi_strerror(error.err),
			 fi_cq_strerror(cq, error.prov_errno, error.err_data, NULL, 0));
	assert_int_equal(result, 1);
	return entry;
}

struct fi_cq_err_entry next_error(struct fid_cq *cq, int error)
{
	struct fi_cq_err_entry entry = {0};

	assert_int_equal(fi_cq_sread(cq, &entry, 1, NULL, PATIENCE_MS), -FI_EAVAIL);
	assert_int_equal(fi_cq_readerr(cq, &entry, 0), 1);
	assert_int_equal(entry.err, error);
	return entry;
}

void assert_empty(struct fid_cq *cq)
{
	struct fi_cq_tagged_entry entry;

	assert_int_equal(fi_cq_read(cq, &entry, 1), -FI_EAGAIN);
}

char *make_pattern(size_t length, uint64_t seed)
{
	char *buffer = malloc(length + 1);

	assert_non_null(buffer);
	pattern_fill(buffer, length, seed);
	return buffer;
}

void assert_pattern(const void *buffer, size_t length, uint64_t seed)
{
	assert_int_equal(pattern_match(buffer, length, seed), length);
}
