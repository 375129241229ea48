/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A server lends one field of its memory, through a derived key, and then takes it back. */
#include "endpoint.h"

struct ledger {
	char secret[64];
	char guest_book[64];
};

static void lend(struct endpoint *self)
{
	static struct ledger ledger = {.secret = "not for guests"};
	const int access = SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE;
	struct suet_mr_init_attr attr = {
		.comp_mask =
			SUET_REG_MR_MASK_ADDR | SUET_REG_MR_MASK_CUR_MR | SUET_REG_MR_MASK_JKEY,
		.addr = ledger.guest_book,
		.length = sizeof(ledger.guest_book),
		.access = access,
		.cur_mr = need(suet_reg_mr(self->pd, &ledger, sizeof(ledger), access)),
		.job_key = self->job_key,
	};
	struct suet_mr *window = need(suet_reg_mr_ex(self->pd, &attr));

	tell(self, window->rkey64);
	hear(self);
	check(suet_dereg_mr(window));
	printf("the guest wrote: %.*s\n", (int)sizeof(ledger.guest_book), ledger.guest_book);
	tell(self, 0);
	hear(self);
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

static void borrow(struct endpoint *self)
{
	static char greeting[] = "hello";
	struct suet_mr *text = need(suet_reg_mr(self->pd, greeting, sizeof(greeting), 0));
	uint64_t key = hear(self);

	write_at(self, text, key, 60); /* runs past the end, and leaves the QP usable */
	write_at(self, text, key, 0);
	tell(self, 0);
	hear(self);
	write_at(self, text, key, 8); /* the key is gone */
	tell(self, 0);
}

int main(int argc, char **argv)
{
	struct endpoint self = open_endpoint(argc, argv);

	meet(&self);
	if (self.arguments.is_client)
		borrow(&self);
	else
		lend(&self);
	return suet_close_device(self.context);
}
