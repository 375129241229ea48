/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Polling the channels, and sleeping on them. */
#include <errno.h>

#include "link/shm/state.h"

#define POLLS_PER_SWEEP 1024
#define SWEEPS_BEFORE_DOZING 2

void channel_activate(struct channel *channel)
{
	atomic_store_explicit(&channel->in.memory->dozing, 0, memory_order_relaxed);
	channel->idle_sweeps = 0;
	list_move_to_end(&channel->link->active, &channel->polled);
}

/* Returns whether the channel has news for the engine. */
static bool audit(struct channel *channel)
{
	enum ring_status status = ring_audit(&channel->in);

	if (status == RING_READY)
		channel_activate(channel);
	else if (status == RING_CORRUPT)
		channel_fail_corrupt(channel);
	return status != RING_WAIT;
}

static void doze(struct channel *channel)
{
	list_move_to_end(&channel->link->dozing[channel->bit], &channel->polled);
	atomic_store(&channel->in.memory->dozing, 1);
	audit(channel);
}

static void rouse(struct local_link *link, uint64_t bits)
{
	for (; bits; bits &= bits - 1) {
		list_for_each (channel, &link->dozing[__builtin_ctzll(bits)], struct channel,
			       polled)
			audit(channel);
	}
}

static void describe(struct datagram *datagram, const struct route *route, uint32_t job,
		     void *bytes, uint32_t length)
{
	datagram->route = *route;
	datagram->marks = (struct marks){0};
	datagram->denied = 0;
	datagram->trimming = TRIM_NONE;
	datagram->piece_count = 1;
	datagram->proven_job = job;
	datagram->length = length;
	datagram->pieces[0] = (struct iovec){.iov_base = bytes, .iov_len = length};
	datagram->cma_length = 0;
	datagram->fetch = NULL;
}

static enum ring_status take(struct channel *channel, struct datagram *datagram)
{
	struct local_link *link = channel->link;
	struct record_view record;
	enum ring_status status = ring_take(&channel->in, &record);

	if (status != RING_READY)
		return status;
	if (unlikely(record.length > CHANNEL_ROOM))
		return RING_CORRUPT;
	if (unlikely(record.kind == RECORD_PLEA)) {
		if (record.length != sizeof(struct plea))
			return RING_CORRUPT;
		plea_answer(channel, record.body);
		return RING_WAIT;
	}
	describe(datagram, &channel->route, channel->proven_job, record.body, record.length);
	if (unlikely(record.kind) &&
	    !loan_read(channel, record.kind, &link->loans[link->loan_count++], datagram))
		return RING_CORRUPT;
	return RING_READY;
}

static void note_taken(struct local_link *link, struct channel *channel)
{
	channel->idle_sweeps = 0;
	if (!list_linked(&channel->taken))
		list_append(&link->taken, &channel->taken);
	link->handed_out = true;
}

static unsigned int drain(struct channel *channel, struct datagram *datagrams, unsigned int max)
{
	struct local_link *link = channel->link;
	enum ring_status status = RING_READY;
	unsigned int count = 0, bytes = 0;

	/* Short batches hand room back early, so that the writer copies while we do. */
	while (count < max && link->loan_count < MAX_LOANS && bytes < RING_BYTES / 4) {
		status = take(channel, &datagrams[count]);
		if (status != RING_READY)
			break;
		bytes += datagrams[count++].length;
	}
	note_taken(link, channel);
	if (unlikely(status == RING_CORRUPT))
		channel_fail_corrupt(channel);
	return count;
}

static unsigned int take_refusals(struct local_link *link, struct datagram *datagrams,
				  unsigned int max)
{
	unsigned int count = 0;

	for (; count < max && link->refusals_taken < link->refusal_count; count++) {
		struct refusal *refusal = &link->refusals[link->refusals_taken++];

		describe(&datagrams[count], &refusal->route, VIA_JOB(refusal->route.via),
			 refusal->bytes, refusal->length);
	}
	return count;
}

/* Drains the active channels, of which none before @first has anything. */
static FLAT OUT_OF_LINE unsigned int gather(struct local_link *link, struct list *first,
					    struct datagram *datagrams, unsigned int max)
{
	unsigned int count = 0;

	for (struct list *node = first, *next; node != &link->active; node = next) {
		struct channel *channel = container_of(node, struct channel, polled);

		next = node->next;
		if (!ring_has_record(&channel->in))
			continue;
		if (unlikely(count == max || link->loan_count == MAX_LOANS)) {
			/* The next poll starts with the channel that missed its turn. */
			list_move_to_end(node, &link->active);
			break;
		}
		count += drain(channel, &datagrams[count], max - count);
	}
	/* A caller that was given nothing need not release. */
	if (unlikely(!count) && !link->refusals_taken)
		channels_release(&link->base);
	return count;
}

static void sweep(struct local_link *link)
{
	list_for_each (channel, &link->active, struct channel, polled)
		if (++channel->idle_sweeps > SWEEPS_BEFORE_DOZING && !channel->hung_up)
			doze(channel);
	rouse(link, UINT64_C(1) << link->polls / POLLS_PER_SWEEP % BELL_BITS);
}

static OUT_OF_LINE unsigned int receive_with_chores(struct local_link *link,
						    struct datagram *datagrams, unsigned int max)
{
	unsigned int count = take_refusals(link, datagrams, max);

	if (atomic_load_explicit(link->bell, memory_order_relaxed))
		rouse(link, atomic_exchange(link->bell, 0));
	if (link->polls % POLLS_PER_SWEEP == 0)
		sweep(link);
	link->has_chores = link->refusals_taken < link->refusal_count;
	list_for_each (channel, &link->active, struct channel, polled) {
		if (channel->hung_up && ring_has_record(&channel->in))
			link->has_chores = true;
		else if (channel->hung_up)
			channel_end(channel, ECONNRESET);
	}
	return count + gather(link, link->active.next, &datagrams[count], max - count);
}

static struct list *first_with_record(const struct local_link *link, struct list *node)
{
	while (node != &link->active &&
	       !ring_has_record(&container_of(node, struct channel, polled)->in))
		node = node->next;
	return node;
}

FLAT unsigned int channels_receive(struct link *base, struct datagram *datagrams, unsigned int max)
{
	struct local_link *link = local_link(base);
	struct record_view record;
	struct channel *channel;
	struct list *first;

	if (unlikely(++link->polls % POLLS_PER_SWEEP == 0 || link->has_chores ||
		     atomic_load_explicit(link->bell, memory_order_relaxed)))
		return receive_with_chores(link, datagrams, max);
	first = first_with_record(link, link->active.next);
	if (first == &link->active)
		return 0;
	channel = container_of(first, struct channel, polled);
	if (first_with_record(link, first->next) != &link->active || !max ||
	    !ring_take_lone(&channel->in, &record))
		return gather(link, first, datagrams, max);
	describe(datagrams, &channel->route, channel->proven_job, record.body, record.length);
	note_taken(link, channel);
	return 1;
}

OUT_OF_LINE void channels_release(struct link *base)
{
	struct local_link *link = local_link(base);

	list_for_each (channel, &link->taken, struct channel, taken) {
		ring_release(&channel->in);
		list_remove(&channel->taken);
	}
	link->loan_count = 0;
	link->handed_out = false;
	if (unlikely(link->refusals_taken) && link->refusals_taken == link->refusal_count)
		link->refusals_taken = link->refusal_count = 0;
	if (unlikely(!list_empty(&link->ended)))
		channels_reap(link);
}

bool channels_sleep(struct link *base, bool asleep)
{
	struct local_link *link = local_link(base);
	bool news = link->refusals_taken < link->refusal_count;

	link->asleep = asleep;
	if (!asleep)
		link_dispatch(link, base->data_fd);
	list_for_each (channel, &link->channels, struct channel, of_link) {
		if (!channel->memory || channel->path.error)
			continue;
		atomic_store(&channel->in.memory->asleep, asleep);
		news |= audit(channel) || channel->hung_up;
	}
	return !news;
}
