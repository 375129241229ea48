/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/engine.h"

#include "engine/chaos.h"
#include "verbs/device/links.h"
#include "verbs/objects/qp.h"

#define RECEIVE_BATCH 32
/* A link that is backed up gives no sign when it clears. */
#define RETRY_DELAY (20 * MICROSECOND)

enum arrivals {
	ARRIVED_NOTHING,
	ARRIVED_QUIETLY = 1 << 0, /* packets that left nothing to do */
	ARRIVED_WORK = 1 << 1,
};

/* Returns enum arrivals bits. */
static unsigned int receive(struct context *context, struct link *link)
{
	struct datagram datagrams[RECEIVE_BATCH];
	unsigned int count = link->ops->receive(link, datagrams, RECEIVE_BATCH), arrived = 0;

	if (!count)
		return ARRIVED_NOTHING;
	for (unsigned int i = 0; i < count; i++)
		arrived |= transport_receive(context->transport, &datagrams[i], context->now)
				   ? ARRIVED_WORK
				   : ARRIVED_QUIETLY;
	link->ops->release(link);
	return arrived;
}

/* Turns what the transport has finished into completions, and starts what waited for those. */
static OUT_OF_LINE void settle_all(struct context *context)
{
	for (;;) {
		struct qp *qp;

		send_queue_reap(context);
		if (unlikely(!list_empty(&context->failing_qps))) {
			qp_flush(context,
				 container_of(context->failing_qps.next, struct qp, failing));
			continue;
		}
		qp = list_first(&context->stalled_qps, struct qp, send.stalled);
		if (likely(!qp))
			return;
		list_remove(&qp->send.stalled);
		send_queue_run(context, qp);
	}
}

static inline void settle(struct context *context)
{
	if (transport_has_news(context->transport) || !list_empty(&context->failing_qps) ||
	    !list_empty(&context->stalled_qps))
		settle_all(context);
}

/* Returns when it must be called again. */
static instant_t flush(struct context *context)
{
	instant_t again = NEVER;

	if (unlikely(context->chaos))
		again = chaos_release(context->chaos, context->now);
	for (unsigned int i = 0; i < context->link_count; i++)
		if (context->links[i]->ops->flush(context->links[i]))
			again = min_u64(again, context->now + RETRY_DELAY);
	return again;
}

/* The engine must next run at @again, or sooner if the transport says so. */
static void schedule(struct context *context, instant_t again)
{
	context->deadline = min_u64(again, transport_deadline(context->transport));
	if (unlikely(context->deadline < context->handover.asleep_until))
		thread_wake(context);
}

static void conclude(struct context *context)
{
	instant_t again = min_u64(flush(context), context->early_retry);

	if (transport_backed_up(context->transport))
		again = min_u64(again, context->now + RETRY_DELAY);
	schedule(context, again);
}

static OUT_OF_LINE void follow_up(struct context *context)
{
	struct transport *transport = context->transport;
	instant_t now = context->now;

	transport_expire(transport, now);
	if (unlikely(context->early_retry <= now))
		send_queue_retry_early(context);
	settle(context);
	transport_transmit(transport, now);
	settle(context);
	/* An answer from the application goes first, and keeps the ACK out of the round trip. */
	if (!context->delivered)
		transport_acknowledge(transport, now);
	conclude(context);
}

bool engine_run(struct context *context)
{
	bool due = context->deadline <= context->now;
	unsigned int arrived = ARRIVED_NOTHING;

	context->delivered = false;
	if (due)
		transport_acknowledge(context->transport, context->now);
	for (unsigned int i = 0; i < context->link_count; i++) {
		struct link *link = context->links[i];

		arrived |= receive(context, link);
		if (unlikely(link->has_failed_paths)) {
			link->has_failed_paths = false;
			transport_review_paths(context->transport);
			due = true;
		}
	}
	if (due || arrived & ARRIVED_WORK)
		follow_up(context);
	else if (arrived)
		schedule(context, context->deadline);
	return arrived;
}

void engine_poll(struct context *context)
{
	struct handover *handover = &context->handover;
	unsigned int polls = atomic_load_explicit(&handover->polls, memory_order_relaxed);

	atomic_store_explicit(&handover->polls, polls + 1, memory_order_relaxed);
	context_tick(context);
	/* A thread that sleeps on the links costs every sender a wake-up, so rouse it to doze. */
	if (engine_run(context) && unlikely(handover->asleep_until) && !handover->awaited)
		thread_wake(context);
}

FLAT OUT_OF_LINE void engine_send(struct context *context)
{
	settle(context);
	transport_transmit(context->transport, context->now);
	flush(context);
	transport_acknowledge(context->transport, context->now);
	settle(context);
	conclude(context);
}

static void announce(struct context *context, enum link_state state)
{
	static const char *const news[] = {
		[LINK_UP] = "is up",
		[LINK_DOWN] = "is down",
		[LINK_GONE] = "is gone",
	};

	context->port.state = state;
	log_line(state == LINK_UP ? SUET_LOG_INFO : SUET_LOG_WARNING, "%s %s",
		 context->device.public.name, news[state]);
	event_raise(context, &context->events, &context->port_events[state]);
}

instant_t engine_service(struct context *context)
{
	instant_t again = NEVER;

	context_tick(context);
	for (unsigned int i = 0; i < context->link_count; i++)
		again = min_u64(again,
				context->links[i]->ops->service(context->links[i], context->now));
	if (links_main(context)->state != context->port.state)
		announce(context, links_main(context)->state);
	/* A path may have opened or failed. */
	context->deadline = 0;
	engine_run(context);
	return again;
}

bool engine_rest(struct context *context, struct pollfd *fds)
{
	bool quiet = true;

	for (unsigned int i = 0; i < context->link_count; i++) {
		fds[i] = (struct pollfd){.fd = context->links[i]->data_fd, .events = POLLIN};
		quiet &= context->links[i]->ops->sleep(context->links[i], true);
	}
	return quiet;
}

void engine_rise(struct context *context)
{
	for (unsigned int i = 0; i < context->link_count; i++)
		context->links[i]->ops->sleep(context->links[i], false);
}

void engine_linger(struct context *context, duration_t patience)
{
	instant_t end = clock_now() + patience;
	struct pollfd fds[LINK_COUNT];
	struct timespec span;

	context_tick(context);
	transport_shutdown(context->transport, context->now);
	for (;;) {
		engine_service(context);
		engine_send(context);
		if (transport_is_quiet(context->transport) || context->now >= end)
			return;
		if (engine_rest(context, fds))
			ppoll(fds, context->link_count,
			      time_until(min_u64(context->deadline, context->now + MILLISECOND),
					 &span),
			      NULL);
		engine_rise(context);
	}
}
