/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A server grants access to one field of its memory with a derived key, and then revokes it. */
#include "endpoint.h"

struct record {
	char secret[64];
	char guest_book[64];
};

static void grant_and_revoke(struct endpoint *self)
{
	static struct record record = {.secret = "not for guests"};
	const int access = SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE;
	struct suet_mr_init_attr attr = {
		.comp_mask =
			SUET_REG_MR_MASK_ADDR | SUET_REG_MR_MASK_CUR_MR | SUET_REG_MR_MASK_JKEY,
		.addr = record.guest_book,
		.length = sizeof(record.guest_book),
		.access = access,
		.cur_mr = need(suet_reg_mr(self->pd, &record, sizeof(record), access)),
		.job_key = self->job_key,
	};
	struct suet_mr *window = need(suet_reg_mr_ex(self->pd, &attr));

	send_word(self, window->rkey64);
	receive_word(self);
	check(suet_dereg_mr(window));
	printf("the guest wrote: %.*s\n", (int)sizeof(record.guest_book), record.guest_book);
	send_word(self, 0);
	receive_word(self);
}

/* On RU a remote address is an offset into the region. */
static void write_at(struct endpoint *self, struct suet_mr *text, uint64_t key, uint64_t offset)
{
	struct suet_wc wc;

	suet_wr_start(self->builder);
	suet_wr_rdma_write64(self->builder, key, offset);
	suet_wr_set_sge(self->builder, text->lkey, (uintptr_t)text->addr, text->length);
	wc = try_request(self);
	printf("write at %u: %s\n", (unsigned int)offset,
	       wc.status ? suet_wc_cause_str(wc.vendor_err) : "done");
}

static void use_granted_key(struct endpoint *self)
{
	static char greeting[] = "hello";
	struct suet_mr *text = need(suet_reg_mr(self->pd, greeting, sizeof(greeting), 0));
	uint64_t key = receive_word(self);

	write_at(self, text, key, 60); /* runs past the end, and leaves the QP usable */
	write_at(self, text, key, 0);
	send_word(self, 0);
	receive_word(self);
	write_at(self, text, key, 8); /* the key is gone */
	send_word(self, 0);
}

int main(int argc, char **argv)
{
	struct endpoint self = open_endpoint(argc, argv);

	find_peer(&self);
	if (self.arguments.is_client)
		use_granted_key(&self);
	else
		grant_and_revoke(&self);
	return suet_close_device(self.context);
}
