/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* fi_getinfo(). */
#include "nodes.h"

/* Frees @hints. Returns NULL if nothing suits. */
static struct fi_info *ask(struct fi_info *hints, const char *node, const char *service,
			   uint64_t flags)
{
	struct fi_info *info = NULL;
	int result = fi_getinfo(API_VERSION, node, service, flags, hints, &info);

	assert_int_equal(result, info ? 0 : -FI_ENODATA);
	fi_freeinfo(hints);
	return info;
}

static void no_hints_show_everything_and_demand_nothing(void **state)
{
	struct fi_info *list = ask(NULL, NULL, NULL, 0), *info;

	for (info = list; info; info = info->next) {
		assert_int_equal(info->caps & ALL_CAPS, ALL_CAPS);
		assert_true(!info->mode && !info->domain_attr->mr_mode && info->src_addr);
		assert_int_equal(info->ep_attr->type, FI_EP_RDM);
		assert_int_equal(info->tx_attr->msg_order, FI_ORDER_SAS);
		/* Told of a table, some programs take every new peer to be its first entry. */
		assert_int_equal(info->domain_attr->av_type, FI_AV_UNSPEC);
		assert_false(info->caps & FI_SOURCE_ERR);
		if (!info->next)
			break;
	}
	assert_non_null(info);
	assert_string_equal(info->domain_attr->name, "local");
	assert_false(info->caps & FI_REMOTE_COMM);
	fi_freeinfo(list);
}

static void capabilities_come_only_when_asked_for(void **state)
{
	struct fi_info *info = ask(make_hints(FI_TAGGED), NULL, NULL, 0);

	assert_int_equal(info->caps, FI_TAGGED | FI_SEND | FI_RECV | FI_LOCAL_COMM);
	assert_int_equal(info->tx_attr->caps, FI_TAGGED | FI_SEND);
	fi_freeinfo(info);
	info = ask(make_hints(FI_RMA | FI_WRITE), NULL, NULL, 0);
	assert_int_equal(info->caps, FI_RMA | FI_WRITE | FI_LOCAL_COMM);
	fi_freeinfo(info);
}

static void every_set_of_capabilities_is_met_on_both_sides(void **state)
{
	const uint64_t both = FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC;
	const uint64_t all = both | FI_DIRECTED_RECV | FI_SOURCE_ERR;

	for (uint64_t caps = all; caps; caps = (caps - 1) & all) {
		struct fi_info *info = ask(make_hints(caps), NULL, NULL, 0);

		assert_non_null(info);
		assert_int_equal(info->caps & all, caps & both ? caps : caps | FI_MSG);
		assert_int_equal(info->tx_attr->caps & all, info->caps & both);
		assert_int_equal(info->rx_attr->caps & all, info->caps & all);
		assert_false((info->tx_attr->caps | info->rx_attr->caps) & ~info->caps);
		fi_freeinfo(info);
	}
}

static void choices_are_echoed(void **state)
{
	struct fi_info *hints = make_hints(FI_MSG | FI_RMA), *info;

	hints->mode = FI_CONTEXT;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_PROV_KEY;
	hints->domain_attr->threading = FI_THREAD_DOMAIN;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	hints->domain_attr->av_type = FI_AV_MAP;
	hints->tx_attr->op_flags = FI_COMPLETION | FI_DELIVERY_COMPLETE;
	hints->tx_attr->msg_order = FI_ORDER_RAW;
	hints->rx_attr->size = 10000;
	info = ask(hints, NULL, NULL, 0);
	assert_true(!info->mode && !info->domain_attr->mr_mode);
	assert_int_equal(info->domain_attr->threading, FI_THREAD_DOMAIN);
	assert_int_equal(info->domain_attr->data_progress, FI_PROGRESS_MANUAL);
	assert_int_equal(info->domain_attr->av_type, FI_AV_MAP);
	assert_int_equal(info->tx_attr->op_flags, FI_COMPLETION | FI_DELIVERY_COMPLETE);
	assert_int_equal(info->rx_attr->msg_order, FI_ORDER_SAS | FI_ORDER_RAW);
	assert_true(info->ep_attr->max_order_raw_size && info->rx_attr->size >= 10000);
	assert_int_equal(info->tx_attr->size, 200);
	/* Programs hand an answer back as their hints. */
	info = ask(info, NULL, NULL, 0);
	assert_non_null(info);
	fi_freeinfo(info);
}

#define assert_refused(member, value)                       \
	do {                                                \
		struct fi_info *hints = make_hints(FI_MSG); \
		hints->member = (value);                    \
		assert_null(ask(hints, NULL, NULL, 0));     \
	} while (0)

static void what_is_absent_is_not_advertised(void **state)
{
	assert_refused(caps, FI_MSG | FI_HMEM);
	assert_refused(caps, FI_RMA | FI_RMA_EVENT);
	assert_refused(caps, FI_MSG | FI_REMOTE_COMM);
	assert_refused(addr_format, FI_SOCKADDR_IN);
	assert_refused(ep_attr->type, FI_EP_MSG);
	assert_refused(ep_attr->max_msg_size, SIZE_MAX);
	assert_refused(ep_attr->rx_ctx_cnt, FI_SHARED_CONTEXT);
	assert_refused(tx_attr->inject_size, 1 << 20);
	assert_refused(tx_attr->op_flags, FI_MATCH_COMPLETE);
	assert_refused(tx_attr->comp_order, FI_ORDER_SAS);
	assert_refused(domain_attr->cq_data_size, 9);
	assert_refused(fabric_attr->name, strdup("another"));
}

static void node_and_service_name_an_endpoint(void **state)
{
	struct fi_info *server = ask(make_hints(FI_MSG), "127.0.0.1", "9228", FI_SOURCE);
	struct fi_info *client = ask(make_hints(FI_MSG), "127.0.0.1", "9228", 0);
	struct fi_info *spelt = ask(make_hints(FI_MSG), "fi_addr_suet://127.0.0.1:9228", NULL, 0);

	assert_null(server->dest_addr);
	assert_memory_equal(client->dest_addr, server->src_addr, server->src_addrlen);
	assert_memory_equal(spelt->dest_addr, server->src_addr, server->src_addrlen);
	assert_memory_not_equal(client->src_addr, server->src_addr, server->src_addrlen);
	assert_null(ask(make_hints(FI_MSG), "192.0.2.77", NULL, FI_SOURCE));
	assert_null(ask(make_hints(FI_MSG), "192.0.2.77", "1", 0));
	assert_null(ask(make_hints(FI_MSG), "localhost", "1", FI_NUMERICHOST));
	assert_null(ask(make_hints(FI_MSG), "127.0.0.1", "99999999", 0));
	fi_freeinfo(server);
	fi_freeinfo(client);
	fi_freeinfo(spelt);
}

static void asking_leaves_nothing_open(void **state)
{
	unsigned int before = test_count_descriptors();

	fi_freeinfo(ask(NULL, NULL, NULL, 0));
	assert_int_equal(test_count_descriptors(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_hints_show_everything_and_demand_nothing),
		cmocka_unit_test(capabilities_come_only_when_asked_for),
		cmocka_unit_test(every_set_of_capabilities_is_met_on_both_sides),
		cmocka_unit_test(choices_are_echoed),
		cmocka_unit_test(what_is_absent_is_not_advertised),
		cmocka_unit_test(node_and_service_name_an_endpoint),
		cmocka_unit_test(asking_leaves_nothing_open),
	};

	select_provider();
	setenv("FI_SUET_TX_SIZE", "200", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
