/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/shm/plea.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "link/shm/state.h"

#define SPIN (100 * MICROSECOND)
#define PATIENCE (10 * MILLISECOND)
/* For a push that has begun. Only a page fault that is never served takes this long. */
#define LAST_PATIENCE (10 * SECOND)

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

static uint64_t check_of(const struct plea *plea, uint64_t key)
{
	const uint64_t words[] = {plea->ticket, plea->seal,   plea->from,
				  plea->to,	plea->length, plea->marks};
	uint64_t check = key;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		check = mix_u64(check ^ words[i]) + key;
	return check;
}

static bool map_marks(struct pleader *pleader)
{
	void *pages = mmap(NULL, 2 * page_size(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return false;
	/* A late push must find nothing here in a child that has come by our pid. */
	if (madvise(pages, 2 * page_size(), MADV_DONTFORK)) {
		munmap(pages, 2 * page_size());
		return false;
	}
	pleader->marks = pages;
	return true;
}

/* Returns whether the gate is now as asked. */
static bool set_gate(struct pleader *pleader, bool barred)
{
	if (mprotect((char *)pleader->marks + page_size(), page_size(),
		     barred ? PROT_NONE : PROT_READ | PROT_WRITE))
		return false;
	pleader->barred = barred;
	return true;
}

static bool has_ended(const struct channel *channel)
{
	return atomic_load(&channel->out.memory->ticket) == channel->pleader.ticket + PLEA_ENDED;
}

static bool may_plead(struct channel *channel)
{
	struct pleader *pleader = &channel->pleader;

	if (!channel->peer_key || channel->socket < 0 || atomic_load(&channel->out.memory->asleep))
		return false;
	if (pleader->barred)
		return has_ended(channel) && set_gate(pleader, false);
	return pleader->marks || map_marks(pleader);
}

bool plea_make(struct channel *channel, uint64_t seal, uint64_t from, void *to, size_t length)
{
	struct pleader *pleader = &channel->pleader;
	struct plea plea;

	if (!may_plead(channel) || ring_reserve(&channel->out, sizeof(plea)) != RING_READY)
		return false;
	pleader->ticket = random_next(&channel->link->random);
	plea = (struct plea){
		.ticket = pleader->ticket,
		.seal = seal,
		.from = from,
		.to = (uintptr_t)to,
		.length = length,
		.marks = (uintptr_t)pleader->marks,
	};
	plea.check = check_of(&plea, channel->peer_key);
	atomic_store(&channel->out.memory->ticket, plea.ticket + PLEA_OPEN);
	memcpy(ring_record(&channel->out)->body, &plea, sizeof(plea));
	channel_publish(channel, sizeof(plea), RECORD_PLEA);
	channels_flush(&channel->link->base);
	return true;
}

/* Returns once the claimed push is over, or can no longer begin. */
static void await_push(struct channel *channel)
{
	struct pleader *pleader = &channel->pleader;
	instant_t start = clock_now();

	while (atomic_load(&pleader->marks->done) != pleader->ticket && !has_ended(channel)) {
		duration_t waited = clock_now() - start;

		if (waited < SPIN)
			continue;
		if (waited >= PATIENCE && (pleader->barred || set_gate(pleader, true)) &&
		    atomic_load(&pleader->marks->begun) != pleader->ticket)
			return;
		/* A lender hangs up only between pushes, or by dying. */
		if (waited >= LAST_PATIENCE || channel_has_hung_up(channel, waited >= PATIENCE))
			return;
		sched_yield();
	}
}

bool plea_settle(struct channel *channel)
{
	struct pleader *pleader = &channel->pleader;
	uint64_t open = pleader->ticket + PLEA_OPEN;

	if (atomic_compare_exchange_strong(&channel->out.memory->ticket, &open,
					   pleader->ticket + PLEA_ENDED))
		return false;
	await_push(channel);
	return atomic_load(&pleader->marks->done) == pleader->ticket;
}

static void push(struct channel *channel, struct plea *plea)
{
	const struct iovec ticket = {&plea->ticket, sizeof(plea->ticket)};
	const struct iovec local[] = {ticket, ticket, bytes_at(plea->from, plea->length), ticket};
	const struct iovec remote[] = {
		bytes_at(plea->marks + offsetof(struct push_marks, begun), ticket.iov_len),
		bytes_at(plea->marks + page_size(), ticket.iov_len),
		bytes_at(plea->to, plea->length),
		bytes_at(plea->marks + offsetof(struct push_marks, done), ticket.iov_len),
	};
	ssize_t pushed = process_vm_writev(channel->peer.pid, local, ARRAY_SIZE(local), remote,
					   ARRAY_SIZE(remote), 0);

	if (pushed == (ssize_t)(plea->length + 3 * ticket.iov_len))
		channel->link->report.cma_pushed_bytes += plea->length;
	else if (pushed < 0 && errno != EFAULT)
		channel->cannot_push = true;
}

OUT_OF_LINE void plea_answer(struct channel *channel, const void *record)
{
	_Atomic uint64_t *shared = &channel->in.memory->ticket;
	struct plea plea;
	uint64_t stage;

	memcpy(&plea, record, sizeof(plea));
	/* Checks must read our copy, which the peer cannot change. */
	atomic_signal_fence(memory_order_seq_cst);
	if (!channel->may_fetch || channel->cannot_push ||
	    plea.check != check_of(&plea, channel->vault.key) || plea.length > LEND_MTU ||
	    plea.seal != atomic_load(&channel->vault.seal))
		return;
	/* The pid of a borrower that has gone may name another program. */
	if (channel_has_hung_up(channel, 0))
		return;
	stage = plea.ticket + PLEA_OPEN;
	if (!atomic_compare_exchange_strong(shared, &stage, plea.ticket + PLEA_CLAIMED))
		return;
	push(channel, &plea);
	/* The borrower may have seen the mark, and made its next plea. */
	stage = plea.ticket + PLEA_CLAIMED;
	atomic_compare_exchange_strong(shared, &stage, plea.ticket + PLEA_ENDED);
}

/* A barred gate stays mapped for good, since its lender may yet wake. */
void pleader_destroy(struct pleader *pleader)
{
	if (pleader->marks && !pleader->barred)
		munmap(pleader->marks, 2 * page_size());
	pleader->marks = NULL;
}
