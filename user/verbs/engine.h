/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Runs the transport over the links. All of these need the context's lock. */
#ifndef VERBS_ENGINE_H
#define VERBS_ENGINE_H

#include <poll.h>

#include "verbs/context.h"

/* One whole round, after context_tick(). Returns whether any packet arrived. */
bool engine_run(struct context *context);
/* A round on the application's behalf, which tells the thread that it is not needed. */
void engine_poll(struct context *context);
/* After context_tick(), sends what the application has caused, and then the ACKs that are owed. */
void engine_send(struct context *context);
/* Lets the links do their slow work. Returns when they next have some that they give no sign of. */
instant_t engine_service(struct context *context);
/* Fills one of @fds for each link, to sleep on. Returns false if a packet has arrived already. */
bool engine_rest(struct context *context, struct pollfd *fds);
/* Follows engine_rest(), whatever that returned. */
void engine_rise(struct context *context);
/* Sends the ACKs that are owed, and closes connections for at most @patience. */
void engine_linger(struct context *context, duration_t patience);

/* The thread that runs the engine while the application stays away. These two need no lock. */
int thread_start(struct context *context);
void thread_stop(struct context *context);
/* The application is about to sleep, so the thread takes over at once. */
void thread_take_over(struct context *context);
void thread_wake(struct context *context);

#endif
