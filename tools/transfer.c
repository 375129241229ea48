/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime.h"

#define BAR "=============================="
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define GALLOP_SHIFT 4
#define MAX_REGION (UINT64_C(1) << 60)
#define REDRAW_PERIOD (100 * MILLISECOND)

static uint64_t qpn = UNSET, rkey, offset;

const struct flag transfer_flags[] = {
	{"qpn", "Q", FLAG_NUMBER, &qpn, 0, UINT32_MAX, "the target's QP number"},
	{"rkey", "K", FLAG_NUMBER, &rkey, 1, UINT64_MAX, "the key of the target's region"},
	{"offset", "N", FLAG_SIZE, &offset, 0, INT64_MAX, "where in the region to start (0)"},
	{0},
};

void transfer_check_flags(void)
{
	if (qpn == UNSET || !rkey)
		die_of_usage("give --qpn and --rkey, as on the 'ready' line of suet serve");
	check_qpn_flag(qpn);
}

void transfer_open(struct transfer *transfer, enum direction direction, const char *peer,
		   uint64_t total)
{
	struct in6_addr address = resolve_peer(peer);
	struct endpoint *endpoint = &transfer->endpoint;
	uint8_t *buffers = allocate(CHUNK_COUNT, CHUNK_SIZE);

	*transfer = (struct transfer){.direction = direction, .total = total};
	endpoint_open(endpoint, &address);
	transfer->qp =
		suet_qp_to_qp_ex(endpoint_create_qp(endpoint, SUET_QPT_RU, UNSET, CHUNK_COUNT, 1));
	transfer->target = endpoint_address(endpoint, qpn);
	transfer->region = must_have(suet_reg_mr(
		endpoint->pd, buffers, CHUNK_COUNT * (size_t)CHUNK_SIZE, SUET_ACCESS_LOCAL_WRITE));
	for (size_t i = 0; i < CHUNK_COUNT; i++)
		transfer->chunks[i].bytes = buffers + i * CHUNK_SIZE;
	transfer->started = clock_now();
}

static void draw_progress(struct transfer *transfer)
{
	instant_t now = clock_now();
	double share = transfer->total ? (double)transfer->moved / (double)transfer->total : 1;

	if (now - transfer->drawn < REDRAW_PERIOD || !isatty(STDERR_FILENO))
		return;
	transfer->drawn = now;
	fputc('\r', stderr);
	if (transfer->total)
		fprintf(stderr, "[%-*.*s] %3.0f%%  ", BAR_WIDTH, (int)(share * BAR_WIDTH), BAR,
			100 * share);
	fprintf(stderr, "%.1f MiB  %.2f Gbit/s\033[K", (double)transfer->moved / (1 << 20),
		gbit_per_s(transfer->moved, now - transfer->started));
}

static void erase_progress(const struct transfer *transfer)
{
	if (transfer->drawn)
		fputs("\r\033[K", stderr);
}

void transfer_close(struct transfer *transfer, bool quiet)
{
	duration_t elapsed = clock_now() - transfer->started;

	erase_progress(transfer);
	if (!quiet)
		printf("%" PRIu64 " bytes %s %s through %s in %.3f s: %.2f Gbit/s, %" PRIu64
		       " retransmits\n",
		       transfer->moved, transfer->direction == TO_PEER ? "written to" : "read from",
		       gid_format(&transfer->endpoint.peer).text, settings.device,
		       (double)elapsed / SECOND, gbit_per_s(transfer->moved, elapsed),
		       endpoint_counter(&transfer->endpoint, "retransmits"));
	endpoint_close(&transfer->endpoint);
	free(transfer->chunks[0].bytes);
}

uint8_t *transfer_buffer(struct transfer *transfer)
{
	if (transfer->posted - transfer->retired == CHUNK_COUNT)
		return NULL;
	return transfer->chunks[transfer->posted % CHUNK_COUNT].bytes;
}

void transfer_post(struct transfer *transfer, uint64_t position, uint32_t length)
{
	struct suet_qp_ex *qp = transfer->qp;
	struct chunk *chunk = &transfer->chunks[transfer->posted % CHUNK_COUNT];

	chunk->length = length;
	chunk->done = false;
	suet_wr_start(qp);
	qp->wr_id = transfer->posted++ % CHUNK_COUNT;
	qp->wr_flags = SUET_SEND_SIGNALED;
	if (transfer->direction == TO_PEER)
		suet_wr_rdma_write64(qp, rkey, offset + position);
	else
		suet_wr_rdma_read64(qp, rkey, offset + position);
	suet_wr_set_ru_addr(qp, transfer->target, 0);
	suet_wr_set_sge(qp, transfer->region->lkey, (uintptr_t)chunk->bytes, length);
	must_succeed(suet_wr_complete(qp));
}

/* Returns false if none has come for a while. A failure other than @tolerated is fatal. */
static bool take_completion(struct transfer *transfer, struct suet_wc *wc,
			    enum suet_wc_cause tolerated)
{
	struct suet_cq *cq = transfer->endpoint.cq;
	struct suet_wc_ex completion;

	if (stop_requested()) {
		erase_progress(transfer);
		die("interrupted");
	}
	if (suet_poll_cq_ex(cq, 1, &completion, sizeof(completion)) <= 0) {
		suet_wait_cq(cq, NAP_MS);
		return false;
	}
	*wc = completion.wc;
	if (wc->status != SUET_WC_SUCCESS && wc->vendor_err != tolerated) {
		erase_progress(transfer);
		die_of_completion(transfer->direction == TO_PEER ? "writing to" : "reading from",
				  &completion);
	}
	return !(wc->opcode & SUET_WC_RECV);
}

/* Whether the region has @length bytes from --offset on. For 0, dies unless it reaches there. */
static bool region_holds(struct transfer *transfer, uint64_t length)
{
	struct suet_wc wc;

	transfer_post(transfer, length - !!length, !!length);
	transfer->retired++;
	while (!take_completion(transfer, &wc, length ? SUET_CAUSE_OUT_OF_RANGE : SUET_CAUSE_NONE))
		;
	return wc.status == SUET_WC_SUCCESS;
}

/* RDMA cannot ask for a length. But a target refuses what lies beyond it, whichever its release. */
uint64_t transfer_measure(struct transfer *transfer)
{
	uint64_t held = 0, beyond = 1;

	for (; beyond < MAX_REGION && region_holds(transfer, beyond); beyond <<= GALLOP_SHIFT)
		held = beyond;
	while (beyond - held > 1) {
		uint64_t middle = held + (beyond - held) / 2;

		*(region_holds(transfer, middle) ? &held : &beyond) = middle;
	}
	if (!held)
		region_holds(transfer, 0);
	transfer->posted = transfer->retired = 0;
	transfer->started = clock_now();
	return held;
}

const struct chunk *transfer_retire(struct transfer *transfer)
{
	const struct chunk *chunk = &transfer->chunks[transfer->retired % CHUNK_COUNT];

	if (transfer->retired == transfer->posted)
		return NULL;
	while (!chunk->done) {
		struct suet_wc wc;

		draw_progress(transfer);
		if (take_completion(transfer, &wc, SUET_CAUSE_NONE))
			transfer->chunks[wc.wr_id].done = true;
	}
	transfer->retired++;
	transfer->moved += chunk->length;
	return chunk;
}
