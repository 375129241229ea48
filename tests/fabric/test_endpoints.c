/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Opening, naming and tuning endpoints. */
#include "nodes.h"

#include <stdio.h>

#define SERVICE "9228"

static void an_endpoint_needs_its_parts_and_keeps_them(void **state)
{
	struct fid_ep *ep;

	assert_ok(fi_endpoint(a->domain, a->info, &ep, NULL));
	assert_int_equal(fi_inject(ep, NULL, 0, B), -FI_EOPBADSTATE);
	assert_int_equal(fi_enable(ep), -FI_ENOAV);
	assert_int_equal(fi_ep_bind(ep, &b->av->fid, 0), -FI_EDOMAIN);
	assert_ok(fi_ep_bind(ep, &a->av->fid, 0));
	assert_int_equal(fi_enable(ep), -FI_ENOCQ);
	assert_int_equal(fi_setname(&ep->fid, a->name, name_length()), -FI_EADDRINUSE);
	assert_ok(fi_ep_bind(ep, &a->tx->fid, FI_TRANSMIT | FI_RECV));
	assert_ok(fi_enable(ep));
	assert_ok(fi_send(ep, NULL, 0, NULL, B, ep));
	assert_ptr_equal(next_entry(a->tx).op_context, ep);
	assert_ok(fi_close(&ep->fid));
	assert_int_equal(fi_close(&a->tx->fid), -FI_EBUSY);
	assert_int_equal(fi_close(&a->av->fid), -FI_EBUSY);
	assert_int_equal(fi_close(&a->domain->fid), -FI_EBUSY);
	assert_int_equal(fi_close(&a->fabric->fid), -FI_EBUSY);
}

/* Gives @node another endpoint, with the queues and addresses of its first. */
static struct fid_ep *open_sibling(struct node *node)
{
	struct fid_ep *ep;

	assert_ok(fi_endpoint(node->domain, node->info, &ep, NULL));
	assert_ok(fi_ep_bind(ep, &node->av->fid, 0));
	assert_ok(fi_ep_bind(ep, &node->tx->fid, FI_TRANSMIT));
	assert_ok(fi_ep_bind(ep, &node->rx->fid, FI_RECV));
	assert_ok(fi_enable(ep));
	return ep;
}

static fi_addr_t insert_address(struct fid_ep *ep, struct node *to)
{
	char name[FI_NAME_MAX];
	size_t length = 0;
	fi_addr_t address;

	assert_int_equal(fi_getname(&ep->fid, NULL, &length), -FI_ETOOSMALL);
	assert_int_equal(length, name_length());
	assert_ok(fi_getname(&ep->fid, name, &length));
	assert_int_equal(fi_av_insert(to->av, name, 1, &address, 0, NULL), 1);
	return address;
}

static void endpoints_share_queues_and_keep_their_messages_apart(void **state)
{
	struct fid_ep *eps[3];
	fi_addr_t addresses[3];

	for (size_t i = 0; i < ARRAY_SIZE(eps); i++) {
		eps[i] = open_sibling(b);
		addresses[i] = insert_address(eps[i], a);
		assert_ok(fi_recv(eps[i], NULL, 0, NULL, A, eps[i]));
	}
	for (size_t i = ARRAY_SIZE(eps); i--;) {
		assert_ok(fi_inject(a->ep, NULL, 0, addresses[i]));
		assert_ptr_equal(next_entry(b->rx).op_context, eps[i]);
		assert_ok(fi_recv(eps[i], NULL, 0, NULL, A, NULL));
		assert_ok(fi_close(&eps[i]->fid));
	}
	assert_empty(b->rx);
}

static void an_endpoint_without_its_parts_survives_a_write(void **state)
{
	struct fid_mr *mr;
	struct fid_ep *ep;
	char target = 0;

	assert_ok(fi_mr_reg(b->domain, &target, 1, FI_REMOTE_WRITE, 0, 1, 0, &mr, NULL));
	assert_ok(fi_endpoint(b->domain, b->info, &ep, NULL));
	assert_ok(fi_writedata(a->ep, "x", 1, NULL, 5, insert_address(ep, a), 0, 1, NULL));
	next_entry(a->tx);
	assert_empty(b->rx);
	assert_ok(fi_close(&ep->fid));
	assert_ok(fi_close(&mr->fid));
}

static void close_node(struct node *node)
{
	node_close_endpoint(node);
	node_close_domain(node);
}

/* Writes the name that @node's endpoint would have at @service. */
static void spell_name(struct node *node, const char *service, char *text, size_t size)
{
	char *colon = strrchr(fi_av_straddr(node->av, node->name, text, &(size_t){size}), ':');

	snprintf(colon + 1, size - (size_t)(colon + 1 - text), "%s", service);
}

static void the_first_endpoint_of_a_domain_can_take_any_name(void **state)
{
	char text[80], name[FI_NAME_MAX], taken[FI_NAME_MAX];
	size_t length = sizeof(name);
	fi_addr_t address;
	struct fid_ep *ep;

	spell_name(c, "9229", text, sizeof(text));
	assert_int_equal(fi_av_insertsvc(a->av, text, NULL, &address, 0, NULL), 1);
	assert_ok(fi_av_lookup(a->av, address, name, &length));
	close_node(c);
	node_open_domain(c);
	assert_ok(fi_endpoint(c->domain, c->info, &ep, NULL));
	assert_int_equal(fi_setname(&ep->fid, name, length - 1), -FI_EINVAL);
	assert_ok(fi_setname(&ep->fid, name, length));
	assert_ok(fi_getname(&ep->fid, taken, &length));
	assert_memory_equal(taken, name, length);
	assert_ok(fi_send(a->ep, NULL, 0, NULL, address, NULL));
	next_entry(a->tx);
	assert_ok(fi_close(&ep->fid));
}

/* The client knows where the server is, and sends its own name as its first message. */
static void serve_one_client(const char *server, const void *client_name, uint64_t number)
{
	char name[FI_NAME_MAX];
	fi_addr_t address;

	node_open_domain_for(a, server, NULL, 0);
	if (client_name)
		memcpy(a->info->src_addr, client_name, name_length());
	node_open_endpoint(a, &(struct shape){0});
	assert_int_equal(fi_av_insert(a->av, a->info->dest_addr, 1, &address, 0, NULL), 1);
	assert_ok(fi_recv(a->ep, NULL, 0, NULL, address, NULL));
	assert_ok(fi_send(a->ep, a->name, name_length(), NULL, address, NULL));
	next_entry(a->tx);

	assert_ok(fi_recv(b->ep, name, sizeof(name), NULL, FI_ADDR_UNSPEC, NULL));
	next_entry(b->rx);
	assert_int_equal(fi_av_insert(b->av, name, 1, &address, 0, NULL), 1);
	assert_ok(fi_senddata(b->ep, NULL, 0, NULL, number, address, NULL));
	assert_int_equal(next_entry(a->rx).data, number);
	close_node(a);
	next_entry(b->tx);
}

static void a_service_serves_clients_in_turn_and_can_restart(void **state)
{
	char server[80];

	spell_name(b, SERVICE, server, sizeof(server));
	close_node(a);
	for (int restarts = 0; restarts < 2; restarts++) {
		close_node(b);
		node_open_domain_for(b, NULL, SERVICE, FI_SOURCE);
		node_open_endpoint(b, *state);
		serve_one_client(server, NULL, 1);
		serve_one_client(server, a->name, 2);
	}
	close_node(b);
	node_open_domain(a);
	node_open_domain(b);
}

static uint64_t flags_of(struct fid_ep *ep, uint64_t side)
{
	assert_ok(fi_control(&ep->fid, FI_GETOPSFLAG, &side));
	return side;
}

static void an_alias_differs_in_its_flags_alone(void **state)
{
	struct fid_ep *alias = NULL, *refused;

	assert_ok(fi_control(&a->ep->fid, FI_SETOPSFLAG, &(uint64_t){FI_RECV | FI_COMPLETION}));
	assert_int_equal(fi_ep_alias(a->ep, &refused, FI_TRANSMIT | FI_RECV), -FI_EINVAL);
	assert_int_equal(fi_ep_alias(a->ep, &refused, FI_RECV | FI_INJECT), -FI_EBADFLAGS);
	assert_ok(fi_ep_alias(a->ep, &alias, FI_TRANSMIT | FI_COMPLETION));
	assert_int_equal(flags_of(alias, FI_TRANSMIT), FI_COMPLETION);
	assert_int_equal(flags_of(a->ep, FI_TRANSMIT), 0);

	assert_ok(fi_send(a->ep, NULL, 0, NULL, A, a->ep));
	assert_ok(fi_send(alias, NULL, 0, NULL, A, alias));
	assert_ptr_equal(next_entry(a->tx).op_context, alias);
	assert_ok(fi_recv(alias, NULL, 0, NULL, A, alias));
	assert_ptr_equal(next_entry(a->rx).op_context, alias);
	assert_empty(a->tx);
	assert_int_equal(fi_close(&a->ep->fid), -FI_EBUSY);
	assert_ok(fi_close(&alias->fid));
}

static void default_flags_can_make_every_send_copy(void **state)
{
	char out[] = "early", in[sizeof(out)];

	assert_ok(fi_control(&a->ep->fid, FI_SETOPSFLAG,
			     &(uint64_t){FI_TRANSMIT | FI_INJECT | FI_DELIVERY_COMPLETE}));
	assert_int_equal(fi_send(a->ep, out, a->info->tx_attr->inject_size + 1, NULL, B, NULL),
			 -FI_EMSGSIZE);
	assert_ok(fi_send(a->ep, out, sizeof(out), NULL, B, out));
	memcpy(out, "later", sizeof(out));
	assert_ptr_equal(next_entry(a->tx).op_context, out);
	assert_ok(fi_recvmsg(
		b->ep, &(struct fi_msg){&(struct iovec){in, sizeof(in)}, .iov_count = 1}, FI_MORE));
	next_entry(b->rx);
	assert_string_equal(in, "early");
}

static size_t option_value(int option)
{
	size_t value, length = sizeof(value);

	assert_ok(fi_getopt(&a->ep->fid, FI_OPT_ENDPOINT, option, &value, &length));
	return value;
}

static int set_option(int option, size_t value)
{
	return fi_setopt(&a->ep->fid, FI_OPT_ENDPOINT, option, &value, sizeof(value));
}

static void options_tell_the_limits(void **state)
{
	/* FI_OPT_MAX_MSG_SIZE and FI_OPT_INJECT_RMA_SIZE, which libfabric 1.17 lacks. */
	const int max_message = 12, inject_rma = 18;

	assert_int_equal(option_value(max_message), a->info->ep_attr->max_msg_size);
	assert_int_equal(option_value(inject_rma), a->info->tx_attr->inject_size);
	assert_ok(set_option(max_message, 1000));
	assert_int_equal(set_option(inject_rma, option_value(inject_rma) + 1), -FI_EINVAL);
	assert_ok(set_option(FI_OPT_MIN_MULTI_RECV, 777));
	assert_int_equal(option_value(FI_OPT_MIN_MULTI_RECV), 777);
	assert_int_equal(set_option(FI_OPT_BUFFERED_MIN, 1), -FI_ENOPROTOOPT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		NODE_TEST(an_endpoint_needs_its_parts_and_keeps_them),
		NODE_TEST(endpoints_share_queues_and_keep_their_messages_apart),
		NODE_TEST(an_endpoint_without_its_parts_survives_a_write),
		NODE_TEST(the_first_endpoint_of_a_domain_can_take_any_name),
		NODE_TEST(a_service_serves_clients_in_turn_and_can_restart),
		SHAPED_TEST(an_alias_differs_in_its_flags_alone,
			    .bind_flags = FI_SELECTIVE_COMPLETION),
		NODE_TEST(default_flags_can_make_every_send_copy),
		NODE_TEST(options_tell_the_limits),
	};

	return cmocka_run_group_tests(tests, open_domains, close_domains);
}
