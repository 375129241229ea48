/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Memory that processes share: sealed, close-on-exec memfds. Failures are negative errnos. */
#ifndef LINK_SHARED_MEMORY_H
#define LINK_SHARED_MEMORY_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns the descriptor of @size zero bytes. */
int shared_memory_create(const char *name, size_t size);
/* Maps memory for reading and writing, with mmap()'s @flags. A forked child gets no mapping. */
int map_unforked(int fd, size_t size, int flags, void **memory);
/* Likewise for a peer's file: -EPROTO unless @fd has @size bytes that nobody can take away. */
int shared_memory_map(int fd, size_t size, void **memory);
/* Likewise for a trusted file, such as the kernel's, and populated. Returns NULL with errno set. */
void *map_shared(int fd, size_t length, bool writable, off_t offset);
/* Does nothing with NULL. */
void unmap(void *base, size_t length);

#endif
