/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Creates, identifies and prunes BPF maps. */
#include "link/xdp/attach/bpf_map.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct bpf_map_info map_info(int fd)
{
	struct bpf_map_info info = {};

	bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)});
	return info;
}

uint32_t map_id(int fd)
{
	char path[64], target[32] = "";

	/* Programs and links have ids too, and theirs could pass for a map's. */
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	if (readlink(path, target, sizeof(target) - 1) < 0 ||
	    strcmp(target, "anon_inode:bpf-map") != 0)
		return 0;
	return map_info(fd).id;
}

bool map_lives(uint32_t id)
{
	int fd = bpf_map_get_fd_by_id(id);

	if (fd >= 0)
		close(fd);
	return fd != -ENOENT;
}

int map_open_inner(int outer, uint32_t index)
{
	uint32_t id;

	return bpf_map_lookup_elem(outer, &index, &id) ?: bpf_map_get_fd_by_id(id);
}

int map_create_token(void)
{
	return bpf_map_create(BPF_MAP_TYPE_ARRAY, "suet_token", sizeof(uint32_t), 1, 1, NULL);
}

int map_create_shared(const char *name, uint32_t size, uint32_t count, uint32_t flags)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | flags);

	return bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(uint32_t), size, count, &options);
}

void map_delete_where(int map, bool (*matches)(const void *key, const void *value, void *context),
		      void *context)
{
	uint64_t key[4], next[4], value[4];
	bool more = !bpf_map_get_next_key(map, NULL, next);

	while (more) {
		memcpy(key, next, sizeof(key));
		more = !bpf_map_get_next_key(map, key, next);
		if (!bpf_map_lookup_elem(map, key, value) && matches(key, value, context))
			bpf_map_delete_elem(map, key);
	}
}
