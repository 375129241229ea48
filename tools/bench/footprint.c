/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a context costs: to open, to leave waiting, and with thousands of QPs and regions in use. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <suet/verbs.h>

#include "base/clock.h"

#define JOB 1000
#define PID_ON_FEP 0x800
#define MOST_QPS 4096
#define REGIONS_PER_QP 16
#define IDLE_MS 500
#define SPAN (200 * MILLISECOND)
#define TARGET_LIFETIME (20 * SECOND)

struct side {
	struct suet_context *context;
	struct suet_pd *pd;
	struct suet_job_key *job_key;
	struct suet_cq *cq;
	struct suet_qp *qps[MOST_QPS];
	uint32_t qp_count, region_count;
};

static void *need(void *object)
{
	if (!object)
		errx(1, "%s", suet_last_error());
	return object;
}

static uint32_t qpn_of(uint32_t index)
{
	return index << SUET_QPN_UET_RI_SHIFT | PID_ON_FEP;
}

static void add_qp(struct side *side)
{
	struct suet_qp_init_attr_ex attr = {
		.send_cq = side->cq,
		.recv_cq = side->cq,
		.cap = {.max_send_wr = 4,
			.max_recv_wr = 1,
			.max_send_sge = 1,
			.max_inline_data = 8},
		.qp_type = SUET_QPT_RU,
		.sq_sig_all = 1,
		.comp_mask = SUET_QP_INIT_ATTR_PD | SUET_QP_INIT_ATTR_JKEY |
			     SUET_QP_INIT_ATTR_CREATE_FLAGS,
		.pd = side->pd,
		.create_flags = SUET_QP_CREATE_SOURCE_QPN,
		.source_qpn = qpn_of(side->qp_count),
		.job_key = side->job_key,
	};

	side->qps[side->qp_count++] = need(suet_create_qp_ex(side->context, &attr));
}

static void side_open(struct side *side, const char *device, enum suet_attach attach, uint32_t qps)
{
	struct suet_open_attr attr = {.attach = attach};
	struct suet_job_attr job = {
		.comp_mask = SUET_JOB_ATTR_ID | SUET_JOB_ATTR_MAX_ADDR_ENTRIES,
		.id = JOB,
		.max_addr_entries = 1,
	};

	side->context = need(suet_open_device_ex(device, &attr, sizeof(attr)));
	side->pd = need(suet_alloc_pd(side->context));
	side->job_key =
		need(suet_create_jkey(side->pd, need(suet_join_job(side->context, &job, NULL))));
	side->cq = need(suet_create_cq(side->context, 16, NULL, NULL, 0));
	side->region_count = qps > 1 ? qps * REGIONS_PER_QP : 1;
	while (side->qp_count < qps)
		add_qp(side);
}

static double resident_mib(void)
{
	FILE *statm = fopen("/proc/self/statm", "re");
	char line[128];

	if (!statm || !fgets(line, sizeof(line), statm))
		err(1, "/proc/self/statm");
	fclose(statm);
	return strtod(line + strcspn(line, " "), NULL) * getpagesize() / (1 << 20);
}

static void measure_opening(struct side *side, const char *device, enum suet_attach attach)
{
	double before = resident_mib();
	instant_t start = clock_now();
	duration_t opening;

	side_open(side, device, attach, 1);
	opening = clock_now() - start;
	start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	if (suet_wait_cq(side->cq, IDLE_MS) != ETIMEDOUT)
		errx(1, "the wait ended early");
	printf("{\"ms\":%f,\"mib\":%f,\"idle_percent\":%f}\n", (double)opening / MILLISECOND,
	       resident_mib() - before,
	       100.0 * (double)(clock_read(CLOCK_PROCESS_CPUTIME_ID) - start) / MILLISECOND /
		       IDLE_MS);
}

/* Every region is the same word, so that only the lookups differ. It polls until it is killed. */
static void be_target(struct side *side)
{
	static uint64_t word;
	struct suet_wc completion;

	for (uint32_t i = 0; i < side->region_count; i++)
		need(suet_reg_mr_ex(
			side->pd,
			&(struct suet_mr_init_attr){
				.comp_mask = SUET_REG_MR_MASK_ADDR | SUET_REG_MR_MASK_RKEY,
				.addr = &word,
				.length = sizeof(word),
				.access = SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE,
				.rkey = 1 + i,
			}));
	puts("ready");
	fflush(stdout);
	for (instant_t end = clock_now() + TARGET_LIFETIME; clock_now() < end;)
		suet_poll_cq(side->cq, 1, &completion);
}

static void write_and_wait(struct side *side, struct suet_qp *qp, struct suet_ah *ah, uint64_t key)
{
	struct suet_qp_ex *builder = suet_qp_to_qp_ex(qp);
	struct suet_wc completion;
	int count;

	suet_wr_start(builder);
	suet_wr_rdma_write64(builder, key, 0);
	suet_wr_set_ru_addr(builder, suet_ah_to_ah_ex(ah), 0);
	suet_wr_set_inline_data(builder, &key, sizeof(key));
	if (suet_wr_complete(builder))
		errx(1, "%s", suet_last_error());
	while (!(count = suet_poll_cq(side->cq, 1, &completion)))
		;
	if (count < 0 || completion.status)
		errx(1, "%s",
		     count < 0 ? suet_last_error() : suet_wc_status_str(completion.status));
}

/* Writes one word at a time, through the first @used of the regions and of the QPs at each end. */
static double write_round_trip_us(struct side *side, struct suet_ah **handles, uint32_t used)
{
	uint32_t qps = min_u32(used, side->qp_count);
	instant_t start = clock_now();
	uint32_t count;

	for (count = 0; count % 256 || clock_now() - start < SPAN; count++)
		write_and_wait(side, side->qps[count % qps], handles[count % qps],
			       1 + count % used);
	return (double)(clock_now() - start) / MICROSECOND / count;
}

static void be_initiator(struct side *side, const char *peer)
{
	static struct suet_ah *handles[MOST_QPS];
	struct suet_ah_attr_ex attr = {.ah_attr = {.is_global = 1, .port_num = 1}};
	struct suet_global_route *route = &attr.ah_attr.grh;
	double one;

	route->dgid.raw[10] = route->dgid.raw[11] = 0xff;
	if (inet_pton(AF_INET, peer, &route->dgid.raw[12]) != 1 ||
	    suet_select_gid(side->context, SUET_GID_TYPE_UET_UDP, &route->dgid, &route->sgid_index))
		errx(1, "no way to the IPv4 address %s", peer);
	for (uint32_t i = 0; i < side->qp_count; i++) {
		attr.remote_qpn = qpn_of(i);
		handles[i] = need(suet_create_ah_ex(side->pd, &attr));
	}
	write_and_wait(side, side->qps[0], handles[0], 1);
	one = write_round_trip_us(side, handles, 1);
	printf("{\"using_one_us\":%f,\"using_all_us\":%f}\n", one,
	       write_round_trip_us(side, handles, side->region_count));
}

static enum suet_attach attach_by_name(const char *name)
{
	if (!strcmp(name, "socket"))
		return SUET_ATTACH_SOCKET;
	return strcmp(name, "function") ? SUET_ATTACH_DIRECT : SUET_ATTACH_FUNCTION;
}

int main(int argc, char **argv)
{
	static struct side side;
	bool initiator = argc == 5 && !strcmp(argv[1], "initiator");

	if (argc == 4 && !strcmp(argv[1], "open")) {
		measure_opening(&side, argv[2], attach_by_name(argv[3]));
	} else if (initiator || (argc == 4 && !strcmp(argv[1], "target"))) {
		side_open(&side, argv[2], SUET_ATTACH_DIRECT,
			  strcmp(argv[3], "many") ? 1 : MOST_QPS);
		if (initiator)
			be_initiator(&side, argv[4]);
		else
			be_target(&side);
	} else {
		errx(2,
		     "usage: footprint open DEVICE direct|function|socket, target DEVICE one|many, "
		     "or initiator DEVICE one|many PEER");
	}
	return suet_close_device(side.context);
}
