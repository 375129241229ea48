/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The builders' setters. Each does nothing once the batch has failed. */
#include "base/copy.h"
#include "verbs/objects/qp.h"

#define QKEY_OWN 0x80000000U

_Static_assert(sizeof(struct suet_piece) == sizeof(struct piece) &&
		       offsetof(struct suet_piece, remote_addr) == offsetof(struct piece, remote) &&
		       offsetof(struct suet_piece, length) == offsetof(struct piece, length),
	       "the transport reads the application's table in place");

static struct wqe *batch_current(struct qp *qp, bool suits, const char *setter)
{
	struct send_queue *queue = &qp->send;

	if (likely(queue->current && suits))
		return queue->current;
	if (!queue->batch_error)
		batch_fail(queue, EINVAL,
			   "%s does not suit this QP or operation, or comes before one", setter);
	return NULL;
}

static bool batch_is_chain(const struct qp *qp)
{
	return qp->send.current && qp->send.current->flags & WQE_CHAIN;
}

static struct suet_sge *wqe_set_sges(struct qp *qp, size_t count)
{
	struct wqe *wqe = batch_current(qp, !batch_is_chain(qp), "an SGE");

	if (!wqe)
		return NULL;
	if (unlikely(count > qp->cap.max_send_sge)) {
		batch_fail(&qp->send, EINVAL,
			   "the request has %zd SGEs, and the QP's max_send_sge is %u",
			   (ssize_t)count, qp->cap.max_send_sge);
		return NULL;
	}
	wqe->flags &= ~WQE_INLINE;
	wqe->count = count;
	return (struct suet_sge *)wqe->data;
}

static struct wqe *wqe_start_inline(struct qp *qp)
{
	const struct wqe *current = qp->send.current;
	struct wqe *wqe = batch_current(qp,
					current && !batch_is_chain(qp) &&
						current->operation != OPERATION_READ &&
						current->operation != OPERATION_ATOMIC,
					"inline data");

	if (wqe) {
		wqe->flags |= WQE_INLINE;
		wqe->count = 0;
	}
	return wqe;
}

static void wqe_append_inline(struct qp *qp, const void *from, size_t length)
{
	struct wqe *wqe = qp->send.current;

	if (!wqe || !length)
		return;
	if (unlikely(length > qp->cap.max_inline_data - wqe->count)) {
		batch_fail(&qp->send, EINVAL,
			   "the inline data exceeds the QP's max_inline_data of %u",
			   qp->cap.max_inline_data);
		return;
	}
	copy_bytes((char *)wqe->data + wqe->count, from, length);
	wqe->count += length;
}

static void wqe_set_chain(struct qp *qp, uint64_t lkey, size_t count, const struct chain *chain)
{
	struct wqe *wqe = batch_current(qp, batch_is_chain(qp), "a table of pieces");

	if (!wqe)
		return;
	if (count > SUET_MAX_PIECES) {
		batch_fail(&qp->send, EINVAL, "a chain has at most %d pieces, not %zu; split it",
			   SUET_MAX_PIECES, count);
		return;
	}
	wqe->count = lkey_from_64(lkey);
	memcpy(wqe->data, chain, sizeof(*chain));
}

static bool wqe_set_destination(struct qp *qp, struct wqe *wqe, struct suet_ah *ah)
{
	if (unlikely(!ah || ah->pd != qp->public.qp_base.pd ||
		     (qp->type == SUET_QPT_RU && !to_ah(ah)->extended))) {
		batch_fail(
			&qp->send, EINVAL,
			"the address handle must be of the QP's PD, and for RU from suet_create_ah_ex()");
		return false;
	}
	wqe->destination = to_ah(ah)->destination;
	wqe->flags = (wqe->flags & ~WQE_INDEXED) | WQE_ADDRESSED;
	return true;
}

FLAT void suet_wr_set_ru_addr(struct suet_qp_ex *qp_ex, struct suet_ah_ex *ah,
			      unsigned int addr_idx)
{
	struct qp *qp = from_qp_ex(qp_ex);
	struct wqe *wqe = batch_current(qp, qp->type == SUET_QPT_RU, "an RU address");

	if (wqe && ah) {
		wqe_set_destination(qp, wqe, &ah->ah_base);
	} else if (wqe) {
		wqe->destination.qpn = addr_idx;
		wqe->flags |= WQE_ADDRESSED | WQE_INDEXED;
	}
}

void suet_wr_set_job_key(struct suet_qp_ex *qp_ex, uint32_t jkey)
{
	struct qp *qp = from_qp_ex(qp_ex);
	struct wqe *wqe = batch_current(qp, qp->type == SUET_QPT_RU, "a job key");

	if (wqe)
		wqe->jkey = jkey;
}

void suet_wr_set_ud_addr(struct suet_qp_ex *qp_ex, struct suet_ah *ah, uint32_t remote_qpn,
			 uint32_t remote_qkey)
{
	struct qp *qp = from_qp_ex(qp_ex);
	struct wqe *wqe = batch_current(qp, qp->type == SUET_QPT_UD, "a UD address");

	if (!wqe || !wqe_set_destination(qp, wqe, ah))
		return;
	wqe->destination.qpn = (remote_qpn & RC_QPN_MASK) | UET_QPN_ABSOLUTE;
	wqe->key = remote_qkey & QKEY_OWN ? qp->attr.qkey : remote_qkey;
}

FLAT void suet_wr_set_sge(struct suet_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length)
{
	struct suet_sge *sge = wqe_set_sges(from_qp_ex(qp), 1);

	if (sge)
		*sge = (struct suet_sge){addr, length, lkey};
}

void suet_wr_set_sge64(struct suet_qp_ex *qp, uint64_t lkey, uint64_t addr, uint32_t length)
{
	suet_wr_set_sge(qp, lkey_from_64(lkey), addr, length);
}

void suet_wr_set_sge_list(struct suet_qp_ex *qp, size_t num_sge, const struct suet_sge *sg_list)
{
	struct suet_sge *sges = wqe_set_sges(from_qp_ex(qp), num_sge);

	for (size_t i = 0; sges && i < num_sge; i++)
		sges[i] = sg_list[i];
}

void suet_wr_set_sge64_list(struct suet_qp_ex *qp, size_t num_sge, const struct suet_sge64 *sg_list)
{
	struct suet_sge *sges = wqe_set_sges(from_qp_ex(qp), num_sge);

	for (size_t i = 0; sges && i < num_sge; i++)
		sges[i] = sge_from_64(&sg_list[i]);
}

FLAT void suet_wr_set_inline_data(struct suet_qp_ex *qp, const void *addr, size_t length)
{
	if (wqe_start_inline(from_qp_ex(qp)))
		wqe_append_inline(from_qp_ex(qp), addr, length);
}

void suet_wr_set_inline_data_list(struct suet_qp_ex *qp, size_t num_buf,
				  const struct suet_data_buf *buf_list)
{
	if (!wqe_start_inline(from_qp_ex(qp)))
		return;
	for (size_t i = 0; i < num_buf; i++)
		wqe_append_inline(from_qp_ex(qp), buf_list[i].addr, buf_list[i].length);
}

void suet_wr_set_pieces(struct suet_qp_ex *qp, uint64_t lkey, size_t count,
			const struct suet_piece *pieces)
{
	struct chain chain = {.table = (const struct piece *)pieces, .count = count};

	wqe_set_chain(from_qp_ex(qp), lkey, count, &chain);
}

void suet_wr_set_stride(struct suet_qp_ex *qp, uint64_t lkey, const struct suet_stride *stride)
{
	struct chain chain = {
		.first = {stride->first.addr, stride->first.remote_addr, stride->first.length, 0},
		.local_stride = stride->local_stride,
		.remote_stride = stride->remote_stride,
		.count = stride->count,
	};

	wqe_set_chain(from_qp_ex(qp), lkey, stride->count, &chain);
}

void wr_list_data(struct qp *qp, const struct suet_send_wr *wr)
{
	bool wide = wr->send_flags & SUET_SEND_SGE64;

	if (!(wr->send_flags & SUET_SEND_INLINE) || wr->num_sge < 0) {
		if (wide)
			suet_wr_set_sge64_list(&qp->public, wr->num_sge, wr->sg64_list);
		else
			suet_wr_set_sge_list(&qp->public, wr->num_sge, wr->sg_list);
	} else if (wqe_start_inline(qp)) {
		for (int i = 0; i < wr->num_sge; i++) {
			struct suet_sge sge =
				wide ? sge_from_64(&wr->sg64_list[i]) : wr->sg_list[i];

			wqe_append_inline(qp, (const void *)(uintptr_t)sge.addr, sge.length);
		}
	}
}
