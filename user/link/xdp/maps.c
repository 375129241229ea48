/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Chores on BPF maps. */
#include "link/xdp/program.h"

#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint32_t map_id(int fd)
{
	struct bpf_map_info info = {};
	uint32_t size = sizeof(info);
	char path[64], target[32] = "";

	/* Programs and links have ids too, and theirs could pass for a map's. */
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	if (readlink(path, target, sizeof(target) - 1) < 0 ||
	    strcmp(target, "anon_inode:bpf-map") != 0)
		return 0;
	return bpf_obj_get_info_by_fd(fd, &info, &size) ? 0 : info.id;
}

bool map_lives(uint32_t id)
{
	int fd = bpf_map_get_fd_by_id(id);

	if (fd >= 0)
		close(fd);
	return fd != -ENOENT;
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

void map_delete_where(int map, bool (*is_doomed)(const void *key, const void *value, void *context),
		      void *context)
{
	uint64_t key[4], next[4], value[4];
	bool more = !bpf_map_get_next_key(map, NULL, next);

	while (more) {
		memcpy(key, next, sizeof(key));
		more = !bpf_map_get_next_key(map, key, next);
		if (!bpf_map_lookup_elem(map, key, value) && is_doomed(key, value, context))
			bpf_map_delete_elem(map, key);
	}
}

static struct counters *allocate_per_cpu(int *cpus)
{
	*cpus = libbpf_num_possible_cpus();
	return *cpus > 0 ? calloc(*cpus, sizeof(struct counters)) : NULL;
}

int program_add_counters(const struct program *program, uint32_t slot, struct counters *sum)
{
	int cpus;
	struct counters *each = allocate_per_cpu(&cpus);
	int error = each ? bpf_map_lookup_elem(program->maps[MAP_counters], &slot, each) : -ENOMEM;

	for (int cpu = 0; !error && cpu < cpus; cpu++)
		for (int i = 0; i < COUNTER_COUNT; i++)
			sum->values[i] += each[cpu].values[i];
	free(each);
	return error;
}

void program_retire_counters(const struct program *program, uint32_t slot)
{
	const uint32_t retired = COUNTERS_RETIRED;
	struct counters sum = {};
	int cpus;
	struct counters *each = allocate_per_cpu(&cpus);

	if (each && !program_add_counters(program, slot, &sum) &&
	    !program_add_counters(program, retired, &sum)) {
		bpf_map_update_elem(program->maps[MAP_counters], &slot, each, BPF_ANY);
		each[0] = sum;
		bpf_map_update_elem(program->maps[MAP_counters], &retired, each, BPF_ANY);
	}
	free(each);
}
