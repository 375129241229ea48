/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Grows hash tables, and inserts and removes their nodes. */
#include "base/table.h"

#include <errno.h>
#include <stdlib.h>

#define INITIAL_BITS 6

static struct table_node **table_alloc_buckets(uint8_t bits)
{
	return calloc((size_t)1 << bits, sizeof(struct table_node *));
}

int table_init(struct table *table, uint64_t seed)
{
	/* Near the golden ratio, which spreads consecutive keys best. */
	*table = (struct table){
		.buckets = table_alloc_buckets(INITIAL_BITS),
		.multiplier = (0x9e3779b97f4a7c15ULL ^ mix_u64(seed) >> 32) | 1,
		.bits = INITIAL_BITS,
	};
	return table->buckets ? 0 : -ENOMEM;
}

void table_destroy(struct table *table)
{
	free(table->buckets);
	table->buckets = NULL;
}

static void table_link(struct table *table, struct table_node *node)
{
	struct table_node **bucket = table_bucket(table, node->key);

	node->next = *bucket;
	*bucket = node;
}

static OUT_OF_LINE void table_grow(struct table *table)
{
	struct table_node **old = table->buckets;
	struct table_node **buckets = table_alloc_buckets(table->bits + 1);
	size_t old_size = (size_t)1 << table->bits;

	if (!buckets)
		return;
	table->buckets = buckets;
	table->bits++;
	for (size_t i = 0; i < old_size; i++) {
		for (struct table_node *node = old[i], *next; node; node = next) {
			next = node->next;
			table_link(table, node);
		}
	}
	free(old);
}

void table_insert(struct table *table, struct table_node *node, uint64_t key)
{
	if (unlikely(++table->count >> table->bits))
		table_grow(table);
	node->key = key;
	table_link(table, node);
}

void table_remove(struct table *table, struct table_node *node)
{
	struct table_node **link = table_bucket(table, node->key);

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	table->count--;
}
