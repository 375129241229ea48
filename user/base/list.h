/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Intrusive circular lists. A node that is on no list points at itself. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include "base/base.h"

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

#define list_init_all(...)                                         \
	do {                                                       \
		struct list *lists_[] = {__VA_ARGS__};             \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(lists_); i_++) \
			list_init(lists_[i_]);                     \
	} while (0)

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

static inline bool list_linked(const struct list *node)
{
	return node->next != node;
}

/* Inserts @node before @list: at the end, if that is a list's head. */
static inline void list_append(struct list *list, struct list *node)
{
	node->next = list;
	node->prev = list->prev;
	list->prev->next = node;
	list->prev = node;
}

static inline void list_prepend(struct list *list, struct list *node)
{
	list_append(list->next, node);
}

/* Does nothing to a node that is on no list. */
static inline void list_remove(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

static inline void list_move_to_end(struct list *list, struct list *node)
{
	list_remove(node);
	list_append(list, node);
}

/* Empties @from onto the end of @to. */
static inline void list_splice(struct list *to, struct list *from)
{
	if (list_empty(from))
		return;
	from->next->prev = to->prev;
	to->prev->next = from->next;
	from->prev->next = to;
	to->prev = from->prev;
	list_init(from);
}

/* The entry after @node on @list, or NULL at the end. */
#define list_after(list, node, type, member) \
	((node)->next == (list) ? NULL : container_of((node)->next, type, member))
#define list_first(list, type, member) list_after(list, list, type, member)

/* The body may remove @entry, and no other. */
#define list_for_each(entry, list, type, member)                                              \
	for (__typeof__(type) *(entry) = list_first(list, type, member), *entry##_next;       \
	     (entry) && (entry##_next = list_after(list, &(entry)->member, type, member), 1); \
	     (entry) = entry##_next)

#endif
