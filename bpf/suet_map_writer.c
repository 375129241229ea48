/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Writes a job's table. Importers must be able to map the table but not change it, and the kernel
 * allows that only of a frozen map, which nothing but a program can write.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "layout.h"

char program_license[] SEC("license") = "Dual BSD/GPL";

/* Replaced by the job's own before loading. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, ARENA_PAGE_SIZE);
} suet_job SEC(".maps");

#define PAGE_WORDS (ARENA_PAGE_SIZE / sizeof(__u64))

static __always_inline __u64 *word_at(__u32 index)
{
	__u32 page = index / PAGE_WORDS;
	__u64 *words = bpf_map_lookup_elem(&suet_job, &page);

	return words ? &words[index % PAGE_WORDS] : NULL;
}

/* Every store is an exchange, which is a full barrier. */
SEC("syscall")
int suet_map_writer(const struct table_record *record)
{
	__u64 *sequence = word_at(record->first_word);
	__u64 odd;

	if (!sequence)
		return 0;
	odd = *sequence | 1;
	__sync_lock_test_and_set(sequence, odd);
#pragma unroll
	for (__u32 i = 0; i < TABLE_RECORD_MAX_WORDS; i++) {
		__u64 *word = i < record->count ? word_at(record->first_word + 1 + i) : NULL;

		if (word)
			__sync_lock_test_and_set(word, record->words[i]);
	}
	__sync_lock_test_and_set(sequence, odd + 1);
	return 0;
}
