/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An intrusive hash table of 64-bit keys. Keys may repeat. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/base.h"

struct table_node {
	struct table_node *next;
	uint64_t key;
};

struct table {
	struct table_node **buckets;
	uint64_t multiplier;
	uint32_t count;
	uint8_t bits;
};

/* @seed keeps a peer from choosing keys that collide. Returns 0 or -ENOMEM. */
int table_init(struct table *table, uint64_t seed);
void table_destroy(struct table *table);

/* Cannot fail: a table that cannot grow gets slower. */
void table_insert(struct table *table, struct table_node *node, uint64_t key);
/* @node must be in the table. */
void table_remove(struct table *table, struct table_node *node);

static inline struct table_node **table_bucket(const struct table *table, uint64_t key)
{
	return &table->buckets[key * table->multiplier >> (64 - table->bits)];
}

static inline struct table_node *table_scan(struct table_node *node, uint64_t key)
{
	while (node && node->key != key)
		node = node->next;
	return node;
}

static inline struct table_node *table_find(const struct table *table, uint64_t key)
{
	return table_scan(*table_bucket(table, key), key);
}

/* The same for the object whose @member the node is. */
#define table_find_entry(table, key, type, member)                  \
	({                                                          \
		struct table_node *found_ = table_find(table, key); \
		found_ ? container_of(found_, type, member) : NULL; \
	})

/* The next node with the same key as @node, or NULL. */
static inline struct table_node *table_find_next(const struct table_node *node)
{
	return table_scan(node->next, node->key);
}

#endif
