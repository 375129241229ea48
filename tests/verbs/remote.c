/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/remote.h"

struct card {
	union suet_gid gid;
	uint32_t qp_num;
	struct suet_mr region;
};

static struct card target_card;

/* Tells the other process about @side, and connects its QP to the other's. */
static struct card exchange(struct peer *peer, struct side *side)
{
	struct card card;

	memset(&card, 0, sizeof(card));
	card.gid = side->gid;
	card.qp_num = side->qp->qp_num;
	card.region = *side->mr;
	peer_tell(peer, &card, sizeof(card));
	peer_hear(peer, &card, sizeof(card));
	connect_to(side, &(struct side){.gid = card.gid}, card.qp_num);
	peer_meet(peer);
	return card;
}

static void serve(struct peer *parent, void *argument)
{
	struct suet_mr *(**make)(void) = argument;
	struct suet_qp_init_attr_ex attr;
	size_t length;

	forget_all();
	open_side(&far, &medium->far);
	attr = qp_attr(&far, qp_type);
	if (qp_type == SUET_QPT_RU) {
		attr.comp_mask |= SUET_QP_INIT_ATTR_CREATE_FLAGS;
		attr.create_flags = SUET_QP_CREATE_SOURCE_QPN;
		attr.source_qpn = 7;
	}
	far.qp = own(QP, suet_create_qp_ex(far.context, &attr));
	if (*make)
		far.mr = (*make)();
	exchange(parent, &far);
	peer_hear(parent, &length, sizeof(length));
	assert_int_equal(pattern_match(far.mr->addr, length, NEAR_ID), length);
	near = (struct side){0};
	close_side(&far);
}

void start_target(struct peer *target, struct suet_mr *(*make)(void))
{
	peer_start(target, serve, &make);
	if (!near.context)
		open_side(&near, &medium->near);
	if (!near.qp || qp_type != SUET_QPT_RU)
		near.qp = make_qp(&near, (struct qp_options){0});
	target_card = exchange(target, &near);
	far.gid = target_card.gid;
	far.mr = &target_card.region;
}

void finish_target(struct peer *target, size_t length)
{
	peer_tell(target, &length, sizeof(length));
	peer_finish(target);
}
