/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A hash table that clients search with RDMA reads. Where the device can, XDP answers them, and no
 * thread of the server runs. The table is filled before it is shared; one that changes would need a
 * checksum in each slot, since a read may see half an update.
 */
#include "endpoint.h"

#define SLOTS 64

struct slot {
	char key[16], value[48];
};

static const struct slot capitals[] = {
	{"Chile", "Santiago"}, {"Ghana", "Accra"}, {"Nepal", "Kathmandu"}, {"Norway", "Oslo"}};

static unsigned int first_slot(const char *key)
{
	unsigned int hash = 0;

	while (*key)
		hash = hash * 31 + *key++;
	return hash % SLOTS;
}

static void serve(struct endpoint *self)
{
	static struct slot ordinary[SLOTS];
	struct suet_mr_init_attr attr = {
		.length = sizeof(ordinary),
		.access = SUET_ACCESS_REMOTE_READ,
	};
	struct suet_mr *mr = suet_alloc_offload_mr(self->pd, &attr);
	struct slot *table;

	printf("served by %s\n", mr ? "XDP" : "the engine");
	if (!mr)
		mr = need(suet_reg_mr(self->pd, ordinary, attr.length, attr.access));
	table = mr->addr;
	for (size_t i = 0; i < sizeof(capitals) / sizeof(*capitals); i++) {
		unsigned int at = first_slot(capitals[i].key);

		while (table[at].key[0])
			at = (at + 1) % SLOTS;
		table[at] = capitals[i];
	}
	send_word(self, mr->rkey64);
	receive_word(self);
}

static void look_up(struct endpoint *self, struct suet_mr *mr, uint64_t table_key, const char *key)
{
	const struct slot *slot = mr->addr;

	for (unsigned int probe = 0; probe < SLOTS; probe++) {
		suet_wr_start(self->builder);
		suet_wr_rdma_read64(self->builder, table_key,
				    (first_slot(key) + probe) % SLOTS * sizeof(*slot));
		suet_wr_set_sge(self->builder, mr->lkey, (uintptr_t)slot, sizeof(*slot));
		finish_request(self);
		if (!slot->key[0])
			break;
		if (!strncmp(slot->key, key, sizeof(slot->key))) {
			printf("%s: %.*s\n", key, (int)sizeof(slot->value), slot->value);
			return;
		}
	}
	printf("%s: not found\n", key);
}

static void ask(struct endpoint *self)
{
	static struct slot slot;
	struct suet_mr *mr =
		need(suet_reg_mr(self->pd, &slot, sizeof(slot), SUET_ACCESS_LOCAL_WRITE));
	uint64_t table_key = receive_word(self);

	look_up(self, mr, table_key, "Nepal");
	look_up(self, mr, table_key, "Norway");
	look_up(self, mr, table_key, "Atlantis");
	send_word(self, 0);
}

int main(int argc, char **argv)
{
	struct endpoint self = open_endpoint(argc, argv);

	find_peer(&self);
	if (self.arguments.is_client)
		ask(&self);
	else
		serve(&self);
	return suet_close_device(self.context);
}
