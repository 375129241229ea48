/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Finds a hop that drops long packets, and lowers the payload size to suit it. */
#include "transport/pds/pds.h"

/* Losses of one packet that show it to be too long: more if as long a one has arrived before. */
#define LOSSES_UNPROVEN 4
#define LOSSES_PROVEN 10
#define MAX_RETRY_SHIFT 6

static void path_mtu_set(struct flow *flow, uint32_t limit)
{
	flow->peer->payload_limit = limit;
	flow_note_packet_size(flow);
}

/* Packets with @body bytes after their headers do not arrive: use the next size down. */
static void path_mtu_lower(struct flow *flow, uint32_t body)
{
	struct delivery *delivery = flow->delivery;
	struct peer *peer = flow->peer;
	uint32_t limit = UET_MAX_PAYLOAD_MTU;

	while (limit >= body && limit > UET_MIN_PAYLOAD_MTU)
		limit /= 2;
	path_mtu_set(flow, min_u32(limit, peer_payload_mtu(peer)));
	peer->payload_proven = min_u32(peer->payload_proven, limit);
	peer->payload_retry = delivery->now + (SECOND << peer->payload_retries);
	delivery->counters.mtu_reductions++;
}

void path_mtu_note_loss(struct pdc *pdc, const struct packet *oldest)
{
	struct flow *flow = &pdc->flow;
	bool proven = oldest->longest_body <= flow->peer->payload_proven;

	pdc->oldest_losses += pdc->oldest_losses < UINT8_MAX;
	if (pdc->oldest_losses > 1)
		flow->delivery->upcalls->send_hello(flow);
	if (pdc->oldest_losses < (proven ? LOSSES_PROVEN : LOSSES_UNPROVEN) ||
	    oldest->longest_body <= UET_MIN_PAYLOAD_MTU ||
	    !(flow->features & UET_FEATURE_FRAGMENT_V1))
		return;
	path_mtu_lower(flow, oldest->longest_body);
	pdc->oldest_losses = 0;
	flow->tx.backoff = 0;
}

void path_mtu_review(struct flow *flow)
{
	struct peer *peer = flow->peer;

	if (!peer->payload_limit || flow->delivery->now < peer->payload_retry)
		return;
	path_mtu_set(flow, 0);
	peer->payload_retries = min_u32(peer->payload_retries + 1, MAX_RETRY_SHIFT);
}

bool path_mtu_is_suspect(const struct flow *flow, instant_t awaiting_since)
{
	const struct packet *oldest = flow_oldest(flow);
	duration_t silence = flow->delivery->now - flow->heard;
	/* Lowering the MTU starts the count again, but does not clear the suspicion. */
	bool still_trying =
		flow->peer->payload_limit && oldest && oldest->transmissions >= LOSSES_UNPROVEN;

	/* The peer answers keepalives, yet its long packets do not come. */
	if (silence <= 2 * MAX_KEEPALIVE && !flow->tx.silent && flow->heard > awaiting_since)
		return true;
	return (to_pdc(flow)->oldest_losses >= LOSSES_UNPROVEN || still_trying) && silence < SECOND;
}
