/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Helpers for BPF maps. Those that give a descriptor fail with a negative errno. */
#ifndef LINK_XDP_ATTACH_BPF_MAP_H
#define LINK_XDP_ATTACH_BPF_MAP_H

#include <bpf/bpf.h>

#include "base/base.h"

/* All zeros on failure. */
struct bpf_map_info map_info(int fd);
/* The id of the map behind @fd, or 0. */
uint32_t map_id(int fd);
/* Whether anyone still holds the map. Without the privilege to look, the answer is yes. */
bool map_lives(uint32_t id);
/* Returns a descriptor of the map at @index in a map of maps, or -ENOENT. */
int map_open_inner(int outer, uint32_t index);
/* Creates a map that is there only to be held. */
int map_create_token(void);
/* Creates an array of @count entries of @size bytes that can be mapped into memory. */
int map_create_shared(const char *name, uint32_t size, uint32_t count, uint32_t flags);
/* Deletes the entries that @matches picks. Keys may take up to 32 bytes, and values too. */
void map_delete_where(int map, bool (*matches)(const void *key, const void *value, void *context),
		      void *context);

#endif
