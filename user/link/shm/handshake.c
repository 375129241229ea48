/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/shm/handshake.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "link/shm/state.h"

#define NOTES_AT_ONCE 16
#define MAX_ERRNO 4095

/* A peer that has gone may have left notes and packets, so that is for the reading side to find. */
static int send_note(const struct channel *channel, struct note note, const struct parcel *parcel)
{
	int error;

	note.version = HANDSHAKE_VERSION;
	error = parcel_send(channel->socket, &note, sizeof(note), parcel);
	return error == -EPIPE || error == -ECONNRESET ? 0 : error;
}

OUT_OF_LINE void handshake_wake(struct channel *channel)
{
	/* If the socket is full, the peer is as good as woken. */
	send_note(channel, (struct note){.kind = NOTE_WAKE}, NULL);
	channel->link->report.wakeups++;
}

static int introduce(struct channel *channel)
{
	const struct local_link *link = channel->link;
	struct parcel parcel = {.count = 1, .fds = {link->bell_fd}};
	int badge = trust_own_badge(link, channel->job), error;
	const struct note note = {
		.kind = NOTE_INTRODUCTION,
		.backend = link->backend,
		.bit = channel->bit,
		.job = channel->job,
		.salt = channel->out.salt,
		.vault_address = (uintptr_t)&channel->vault,
		.address = channel->route.remote,
	};

	if (channel_is_caller(channel))
		parcel.fds[parcel.count++] = channel->memory_fd;
	if (badge >= 0)
		parcel.fds[parcel.count++] = badge;
	error = send_note(channel, note, &parcel);
	close_fd(&channel->memory_fd);
	return error;
}

/* Both ends give the same account of a failure. @error is a positive errno. */
static void give_up(struct channel *channel, int error)
{
	const char *cause = strerrordesc_np(error);

	if (error == EACCES)
		cause = "no proof of membership in the job; import the job in each process that uses it";
	else if (error == EPERM)
		cause = "cma needs one user, one pid namespace and leave to ptrace "
			"(kernel.yama.ptrace_scope); use the back end auto or shm";
	else if (error == EOPNOTSUPP)
		cause = "one end asks for shm and the other for cma; make them agree, or use auto";
	else if (error == EPROTO)
		cause = "it does not speak this version's protocol; run one version on the host";
	else if (error == EMFILE || error == ETOOMANYREFS)
		cause = "too many open files; raise `ulimit -n`";
	else if (error == EUSERS)
		cause = "it has as many same-host peers as it may";
	channel_fail(channel, error, cause ? cause : "unknown error");
}

void handshake_refuse(struct channel *channel, int error)
{
	send_note(channel, (struct note){.kind = NOTE_REFUSAL, .error = error}, NULL);
	channel->link->report.peers_refused++;
	give_up(channel, error);
}

static int create_rings(struct channel *channel)
{
	channel->memory_fd = shared_create("suet-rings", sizeof(*channel->memory));
	if (channel->memory_fd < 0)
		return channel->memory_fd;
	return channel_attach_memory(channel, channel->memory_fd,
				     random_next(&channel->link->random));
}

int handshake_call(struct channel *channel)
{
	char name[NAME_SIZE];
	int socket, error;

	process_name(name, channel->job, channel->process);
	socket = venue_call(&channel->link->venue, name);
	if (socket == -ECONNREFUSED)
		return 0;
	if (socket == -EAGAIN)
		return -EAGAIN;
	error = socket < 0 ? socket : channel_attach_socket(channel, socket);
	if (!error)
		error = create_rings(channel);
	if (!error && trust_user(channel->link, channel->peer.uid)) {
		channel->proven_job = channel->job;
		error = introduce(channel);
	}
	if (error)
		give_up(channel, -error);
	return 0;
}

void handshake_answer(struct local_link *link, int socket, uint32_t job, uint32_t process)
{
	const struct route route = {.via = ROUTE_LOCAL | VIA_CALLER | link->serial};
	struct channel *channel = channel_create(link, &route);
	int error;

	if (!channel) {
		close(socket);
		return;
	}
	if (link->stranger_count == MAX_STRANGERS)
		handshake_refuse(container_of(link->strangers.next, struct channel, waiting),
				 EUSERS);
	list_append(&link->strangers, &channel->waiting);
	link->stranger_count++;
	channel->job = job;
	channel->process = process;
	error = channel_attach_socket(channel, socket);
	if (!error)
		error = link->channel_count > MAX_CHANNELS ? -EUSERS : introduce(channel);
	if (error)
		handshake_refuse(channel, -error);
}

/* The owner of an absolute name may be in any job, and then speaks for that one only. */
static int check_proof(struct channel *channel, int badge)
{
	bool any_job = channel_is_caller(channel) && channel->process & UET_QPN_ABSOLUTE;
	uint32_t job = channel->job;

	if (!trust_user(channel->link, channel->peer.uid) &&
	    !trust_badge(channel->link, badge, &channel->peer, &job))
		return -EACCES;
	if (job != channel->job && !any_job)
		return -EACCES;
	channel->proven_job = job;
	return 0;
}

static int meet_caller(struct channel *channel, const struct note *note,
		       const struct parcel *parcel)
{
	struct local_link *link = channel->link;
	int error;

	if (parcel->count < 2 || note->job > UET_JOB_MASK)
		return -EPROTO;
	if (!(channel->process & UET_QPN_ABSOLUTE) && note->job != channel->job)
		return -EACCES;
	if (!local_link_reaches(&link->base, &note->address))
		return -EADDRNOTAVAIL;
	channel->job = note->job;
	channel->route.remote = note->address;
	error = check_proof(channel, parcel->count > 2 ? parcel->fds[2] : -1);
	if (error)
		return error;
	list_remove(&channel->waiting);
	link->stranger_count--;
	return channel_attach_memory(channel, parcel->fds[1], note->salt);
}

static int meet_owner(struct channel *channel, const struct parcel *parcel)
{
	int error = check_proof(channel, parcel->count > 1 ? parcel->fds[1] : -1);

	return error || channel->memory_fd < 0 ? error : introduce(channel);
}

/*
 * Never read on behalf of another user: a privileged process could be led to copy from a program
 * that the peer has started but may not read itself.
 */
static bool can_fetch(const struct channel *channel)
{
	return channel->backend != LOCAL_SHM && channel->peer.uid == channel->link->uid &&
	       !loan_probe(channel->peer.pid, channel->peer_vault_address);
}

static int agree_on_backend(struct channel *channel, const struct note *note)
{
	if (channel->backend == LOCAL_AUTO)
		channel->backend = note->backend;
	else if (note->backend != LOCAL_AUTO && note->backend != channel->backend)
		return -EOPNOTSUPP;
	channel->peer_vault_address = note->vault_address;
	channel->may_fetch = can_fetch(channel);
	if (channel->backend == LOCAL_CMA && !channel->may_fetch)
		return -EPERM;
	loan_configure(channel, false);
	return send_note(
		channel,
		(struct note){.kind = NOTE_VERDICT, .error = channel->may_fetch ? 0 : EPERM}, NULL);
}

static int hear_introduction(struct channel *channel, const struct note *note,
			     const struct parcel *parcel)
{
	int error;

	if (!parcel->count || note->backend > LOCAL_CMA || note->bit >= BELL_BITS)
		return -EPROTO;
	error = channel_is_caller(channel) ? meet_owner(channel, parcel)
					   : meet_caller(channel, note, parcel);
	if (!error)
		error = shared_map(parcel->fds[0], sizeof(*channel->peer_bell),
				   (void **)&channel->peer_bell);
	if (error)
		return error;
	channel->stage = STAGE_INTRODUCED;
	channel->peer_bit = note->bit;
	/* The peer may have dozed off over packets that were sent while we had no bell. */
	atomic_fetch_or(channel->peer_bell, UINT64_C(1) << note->bit);
	return agree_on_backend(channel, note);
}

static int hear_verdict(struct channel *channel, const struct note *note)
{
	channel->stage = STAGE_AGREED;
	loan_configure(channel, !note->error);
	/* From here on the socket brings only wake-ups, which are no work for service. */
	return link_watch(channel->link->base.control_fd, EPOLL_CTL_MOD, channel->socket,
			  EPOLLRDHUP, &channel->watcher);
}

static int hear(struct channel *channel, const struct note *note, const struct parcel *parcel)
{
	if (note->version != HANDSHAKE_VERSION)
		return -EPROTO;
	if (note->kind == NOTE_INTRODUCTION && channel->stage == STAGE_CONNECTED)
		return hear_introduction(channel, note, parcel);
	if (note->kind == NOTE_VERDICT && channel->stage == STAGE_INTRODUCED)
		return hear_verdict(channel, note);
	if (note->kind == NOTE_REFUSAL && note->error && note->error <= MAX_ERRNO) {
		give_up(channel, (int)note->error);
		return 0;
	}
	return note->kind == NOTE_WAKE && channel->stage != STAGE_CONNECTED ? 0 : -EPROTO;
}

void handshake_listen(struct local_link *link, struct watcher *watcher)
{
	struct channel *channel = container_of(watcher, struct channel, watcher);

	for (unsigned int i = 0; i < NOTES_AT_ONCE && channel->socket >= 0; i++) {
		struct parcel parcel;
		struct note note;
		int result = parcel_receive(channel->socket, &note, sizeof(note), &parcel, 0);

		if (result == -EAGAIN)
			break;
		if (!result)
			channel_hang_up(channel);
		else if (result > 0)
			result = result == sizeof(note) ? hear(channel, &note, &parcel) : -EPROTO;
		parcel_close(&parcel);
		/* A reset is reported ahead of the notes that are still queued. */
		if (result < 0 && result != -ECONNRESET)
			handshake_refuse(channel, -result);
	}
	/* This may have swallowed the note that was to wake a sleeper. */
	link_kick(link);
}
