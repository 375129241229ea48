/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A channel joins a caller to the owner of one PIDonFEP, for one job. It has a ring each way, and a
 * socket for the handshake, for waking a sleeper, and for learning that the peer has gone.
 */
#ifndef LINK_SHM_CHANNEL_H
#define LINK_SHM_CHANNEL_H

#include <sys/socket.h>

#include "base/list.h"
#include "base/table.h"
#include "link/shm/local.h"
#include "link/shm/plea.h"
#include "link/shm/ring.h"

#define CHANNEL_PAYLOAD_MTU (16 * 1024)
#define CHANNEL_ROOM (CHANNEL_PAYLOAD_MTU + 256)

/* route.via: a job and a process that we call, or the serial number of a caller. */
#define VIA_CALLER (1ULL << 62)
#define VIA_JOB_SHIFT 32
#define VIA_ADDRESS_SHIFT 16
#define VIA_ADDRESS(via) ((via) >> VIA_ADDRESS_SHIFT & 0xff)
#define VIA_JOB(via) ((uint32_t)((via) >> VIA_JOB_SHIFT) & UET_JOB_MASK)
#define VIA_PROCESS(via) ((uint32_t)(via)&UET_QPN_PROCESS_MASK)

struct local_link;

/* Something whose descriptor service watches. */
struct watcher {
	void (*ready)(struct local_link *link, struct watcher *watcher);
};

struct channel_memory {
	struct ring_memory to_owner, to_caller;
};

/* The peer's half of the handshake: what has come so far. */
enum channel_stage {
	STAGE_UNOWNED,	  /* nobody answers to the name, so there is no socket yet */
	STAGE_CONNECTED,  /* nothing */
	STAGE_INTRODUCED, /* its proof and its bell */
	STAGE_AGREED,	  /* whether it can fetch what we lend */
};

/* What the peer reads from our own memory, along with every loan. */
struct vault {
	_Atomic uint64_t seal;
	uint64_t key;
};

struct channel {
	struct path path;
	struct local_link *link;
	struct ring out, in;
	struct route route;
	uint32_t proven_job;
	uint32_t idle_sweeps;
	struct list polled; /* among the link's active channels, or those dozing on one bit */
	struct list unflushed;
	struct list taken; /* among those with records to release */
	_Atomic uint64_t *peer_bell;
	uint8_t bit, peer_bit;

	bool hung_up;
	bool may_fetch;
	enum channel_stage stage;
	enum local_backend backend; /* the one that either end has named */
	struct vault vault;
	uint64_t peer_vault_address;
	uint64_t peer_key;	       /* 0 until the first fetch */
	uint64_t produced_when_missed; /* by the peer, when a fetch last found no such process */
	struct pleader pleader;
	bool cannot_push;

	int socket;
	int memory_fd; /* until the owner has shown that it may have it */
	struct channel_memory *memory;
	struct ucred peer;
	uint32_t job, process;
	unsigned int opened; /* as a path */
	struct watcher watcher;
	struct table_node by_via;
	struct list of_link;
	struct list waiting; /* among callers that have not introduced themselves, or the ended */
};

static inline bool channel_is_caller(const struct channel *channel)
{
	return !(channel->route.via & VIA_CALLER);
}

/* channel.c */

struct channel *channel_create(struct local_link *link, const struct route *route);
struct channel *channel_find(const struct local_link *link, uint64_t via);
/* Takes @socket, even on failure. */
int channel_attach_socket(struct channel *channel, int socket);
int channel_attach_memory(struct channel *channel, int fd, uint64_t salt);
/* Asks the socket, ahead of service. */
bool channel_has_hung_up(const struct channel *channel, int wait_ms);
/* The peer has gone. The channel ends once what it left in the ring has been received. */
void channel_hang_up(struct channel *channel);
/* Gives the path its @error, a positive errno. The channel lasts until channels_reap(). */
void channel_end(struct channel *channel, int error);
/* Ends the channel, and keeps the reason for local_report.trouble. */
void channel_fail(struct channel *channel, int error, const char *cause);
void channel_fail_corrupt(struct channel *channel);
void channel_close_path(struct path *path);
/* Frees what ended channels hold, unless datagrams still point into them. */
void channels_reap(struct local_link *link);
/* Frees the channel whatever its state. With @forked, its mappings are not there. */
void channel_destroy(struct channel *channel, bool forked);

/* handshake.c */

/* Calls the owner. Returns 0 also if the channel stays unowned or fails; -EAGAIN to try later. */
int handshake_call(struct channel *channel);
/* Takes @socket, which a caller of @process in @job has opened. */
void handshake_answer(struct local_link *link, int socket, uint32_t job, uint32_t process);
/* Reads what the channel's socket has. */
void handshake_listen(struct local_link *link, struct watcher *watcher);
void handshake_wake(struct channel *channel);
/* Ends the channel with @error, a positive errno, and tells the peer why. */
void handshake_refuse(struct channel *channel, int error);

/* send.c */

extern const struct path_ops channel_path_ops;
void channel_publish(struct channel *channel, uint32_t length, uint32_t kind);
bool channels_flush(struct link *base);

/* receive.c */

void channel_activate(struct channel *channel);
unsigned int channels_receive(struct link *base, struct datagram *datagrams, unsigned int max);
void channels_release(struct link *base);
bool channels_sleep(struct link *base, bool asleep);

#endif
