/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Paths that drop, delay and so reorder what is sent, to expose code that assumes order. */
#ifndef ENGINE_CHAOS_H
#define ENGINE_CHAOS_H

#include "wire/datagram.h"

struct chaos;

/* Returns NULL when out of memory. */
struct chaos *chaos_create(uint64_t seed);
/* Close its paths first. @chaos may be NULL. */
void chaos_destroy(struct chaos *chaos);
/* Returns a path that owns @inner. Out of memory, it closes @inner and returns NULL. */
struct path *chaos_wrap(struct chaos *chaos, struct path *inner);
/* Submits the packets whose delay is over, and returns when the next one's will be. */
instant_t chaos_release(struct chaos *chaos, instant_t now);

#endif
