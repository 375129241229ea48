/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Memory that processes share: sealed, close-on-exec memfds. Failures are negative errnos. */
#ifndef LINK_SHM_MEMORY_H
#define LINK_SHM_MEMORY_H

#include <stddef.h>

/* Returns the descriptor of @size zero bytes. */
int shm_memory_create(const char *name, size_t size);
/* -EPROTO unless @fd has @size bytes that nobody can take away. A forked child gets no mapping. */
int shm_memory_map(int fd, size_t size, void **memory);

#endif
