/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sender-assisted copy: the sender writes half of a long CMA transfer as the receiver reads. */
#include "link/shm/cma_assist.h"

#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "link/shared_memory.h"
#include "link/shm/send.h"
#include "link/shm/shm_link.h"

#define SPIN_TIME (100 * MICROSECOND)
#define CLAIM_TIMEOUT (10 * MILLISECOND)
/* For a push that has begun. Only a page fault that is never served takes this long. */
#define PUSH_TIMEOUT (10 * SECOND)

static uint64_t assist_check_of(const struct assist_request *request, uint64_t key)
{
	const uint64_t words[] = {request->ticket, request->token,  request->from,
				  request->to,	   request->length, request->marks};
	uint64_t check = key;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		check = mix_u64(check ^ words[i]) + key;
	return check;
}

/* Returns whether the guard page is now as asked. */
static bool assist_set_guard(struct assist_state *assist, bool guarded)
{
	if (mprotect((char *)assist->marks + getpagesize(), getpagesize(),
		     guarded ? PROT_NONE : PROT_READ | PROT_WRITE))
		return false;
	assist->guarded = guarded;
	return true;
}

static bool assist_has_ended(const struct shm_channel *channel)
{
	return atomic_load(&channel->out.memory->ticket) == channel->assist.ticket + ASSIST_ENDED;
}

static bool assist_is_possible(struct shm_channel *channel)
{
	struct assist_state *assist = &channel->assist;

	if (!channel->peer_key || channel->socket < 0 || atomic_load(&channel->out.memory->asleep))
		return false;
	if (assist->guarded)
		return assist_has_ended(channel) && assist_set_guard(assist, false);
	/* A late push must find nothing here in a child that has come by our pid. */
	return assist->marks || !map_unforked(-1, ASSIST_MARKS_SIZE, MAP_PRIVATE | MAP_ANONYMOUS,
					      (void **)&assist->marks);
}

bool assist_start(struct shm_channel *channel, uint64_t token, uint64_t from, void *to,
		  size_t length)
{
	struct assist_state *assist = &channel->assist;
	struct assist_request request;

	if (!assist_is_possible(channel) ||
	    shm_ring_reserve(&channel->out, sizeof(request)) != RING_READY)
		return false;
	assist->ticket = random_next(&channel->link->random);
	request = (struct assist_request){
		.ticket = assist->ticket,
		.token = token,
		.from = from,
		.to = (uintptr_t)to,
		.length = length,
		.marks = (uintptr_t)assist->marks,
	};
	request.check = assist_check_of(&request, channel->peer_key);
	atomic_store(&channel->out.memory->ticket, request.ticket + ASSIST_OPEN);
	memcpy(shm_ring_record(&channel->out)->body, &request, sizeof(request));
	shm_channel_publish(channel, sizeof(request), RECORD_ASSIST);
	shm_flush(&channel->link->base);
	return true;
}

/* Returns once the claimed push is over, or can no longer begin. */
static void assist_await_push(struct shm_channel *channel)
{
	struct assist_state *assist = &channel->assist;
	instant_t start = clock_now();

	while (atomic_load(&assist->marks->done) != assist->ticket && !assist_has_ended(channel)) {
		duration_t waited = clock_now() - start;

		if (waited < SPIN_TIME)
			continue;
		if (waited >= CLAIM_TIMEOUT &&
		    (assist->guarded || assist_set_guard(assist, true)) &&
		    atomic_load(&assist->marks->begun) != assist->ticket)
			return;
		/* A sender hangs up only between pushes, or by dying. */
		if (waited >= PUSH_TIMEOUT ||
		    socket_has_hung_up(channel->socket, waited >= CLAIM_TIMEOUT))
			return;
		sched_yield();
	}
}

bool assist_finish(struct shm_channel *channel)
{
	struct assist_state *assist = &channel->assist;
	uint64_t open = assist->ticket + ASSIST_OPEN;

	if (atomic_compare_exchange_strong(&channel->out.memory->ticket, &open,
					   assist->ticket + ASSIST_ENDED))
		return false;
	assist_await_push(channel);
	return atomic_load(&assist->marks->done) == assist->ticket;
}

static void assist_push(struct shm_channel *channel, struct assist_request *request)
{
	const struct iovec ticket = {&request->ticket, sizeof(request->ticket)};
	const struct iovec local[] = {ticket, ticket, iovec_at(request->from, request->length),
				      ticket};
	const struct iovec remote[] = {
		iovec_at(request->marks + offsetof(struct assist_marks, begun), ticket.iov_len),
		iovec_at(request->marks + getpagesize(), ticket.iov_len),
		iovec_at(request->to, request->length),
		iovec_at(request->marks + offsetof(struct assist_marks, done), ticket.iov_len),
	};
	ssize_t pushed = process_vm_writev(channel->peer.pid, local, ARRAY_SIZE(local), remote,
					   ARRAY_SIZE(remote), 0);

	if (pushed == (ssize_t)(request->length + 3 * ticket.iov_len))
		channel->link->report.cma_pushed_bytes += request->length;
	else if (pushed < 0 && errno != EFAULT)
		channel->cannot_push = true;
}

OUT_OF_LINE void assist_serve(struct shm_channel *channel, const void *record)
{
	_Atomic uint64_t *shared = &channel->in.memory->ticket;
	struct assist_request request;
	uint64_t stage;

	memcpy(&request, record, sizeof(request));
	/* Checks must read our copy, which the peer cannot change. */
	atomic_signal_fence(memory_order_seq_cst);
	if (!channel->may_fetch || channel->cannot_push ||
	    request.check != assist_check_of(&request, channel->secret.key) ||
	    request.length > CMA_MTU || request.token != atomic_load(&channel->secret.token))
		return;
	/* The pid of a receiver that has gone may name another program. */
	if (socket_has_hung_up(channel->socket, 0))
		return;
	stage = request.ticket + ASSIST_OPEN;
	if (!atomic_compare_exchange_strong(shared, &stage, request.ticket + ASSIST_CLAIMED))
		return;
	assist_push(channel, &request);
	/* The receiver may have seen the mark, and made its next request. */
	stage = request.ticket + ASSIST_CLAIMED;
	atomic_compare_exchange_strong(shared, &stage, request.ticket + ASSIST_ENDED);
}
