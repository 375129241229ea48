/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The inside of a same-host link. */
#ifndef LINK_SHM_STATE_H
#define LINK_SHM_STATE_H

#include "link/badge.h"
#include "link/shm/loan.h"
#include "link/shm/meeting.h"
#include "link/shm/refusal.h"

#define MAX_CHANNELS 4096
#define MAX_STRANGERS 256
#define MAX_LOANS 16
#define BELL_BITS 64
#define NAME_SIZE 48

/* A name that others may call: a PIDonFEP, or a job of the `local` device. */
struct door {
	struct watcher watcher;
	struct list of_link;
	int socket;
	/* Takes the accepted @socket. */
	void (*enter)(struct local_link *link, struct door *door, int socket);
};

struct own_badge {
	struct list of_link;
	struct badge badge;
	int fd;
};

struct local_link {
	struct link base;

	/*
	 * Only channels that have been busy lately are polled. The peers of the others set a bit
	 * in the bell. They all share it, so it is a hint: sweeping and sleeping look for
	 * themselves.
	 */
	struct list active;
	_Atomic uint64_t *bell;
	uint32_t polls;
	struct list unflushed, taken;
	bool asleep;
	bool has_chores; /* refusals to hand out, or channels to end or to reap */
	bool handed_out; /* datagrams, until release */
	unsigned int loan_count;
	unsigned int refusal_count, refusals_taken;
	struct list ended;
	struct local_report report;

	struct list dozing[BELL_BITS];
	struct list channels, strangers;
	struct table by_via;
	unsigned int channel_count, stranger_count;
	uint64_t serial, random;
	uint64_t key; /* secret, unlike what comes of random */

	enum local_backend backend;
	unsigned int ifindex;
	bool privileged;
	uid_t uid;
	struct venue venue;
	int bell_fd;
	int kick_fd; /* makes data_fd readable */
	struct list doors, badges, jobs, exports;
	bool doors_stuck; /* callers wait that could not be accepted */
	unsigned int address_count;
	struct in6_addr addresses[LOCAL_MAX_ADDRESSES];

	struct loan loans[MAX_LOANS];
	struct refusal refusals[MAX_REFUSALS];
	alignas(RING_ALIGN) uint8_t nowhere[CHANNEL_ROOM]; /* room for packets that are lost */
};

static inline struct local_link *local_link(const struct link *base)
{
	return container_of(base, struct local_link, base);
}

/* local.c */

/* @operation and @events are epoll's. */
int link_watch(int epoll_fd, int operation, int fd, uint32_t events, struct watcher *watcher);
/* Runs the watchers of the descriptors that are ready. */
void link_dispatch(struct local_link *link, int epoll_fd);
/* Wakes whoever sleeps on data_fd. */
void link_kick(struct local_link *link);
/* Writes the line into @why, unless that is NULL, and returns @error. */
__attribute__((format(printf, 3, 4))) int link_explain(char *why, int error, const char *format,
						       ...);

/* door.c */

/* Starts to accept callers on door.socket, which stays the caller's to close. */
int door_open(struct local_link *link, struct door *door);
void door_close(struct local_link *link, struct door *door);
void doors_retry(struct local_link *link);
void process_name(char name[NAME_SIZE], uint32_t job, uint32_t process);
int process_claim(struct link *base, uint32_t job, uint32_t process);
void process_release(struct link *base, uint32_t job, uint32_t process);
/* Closes descriptors and frees memory, with no word to epoll or to peers. Jobs must go first. */
void processes_forget(struct local_link *link);

/* trust.c */

/* Whether processes of @uid may act for any job. */
bool trust_user(const struct local_link *link, uid_t uid);
/* Returns true with the job in *@job if @fd is a badge of @peer's that we believe. */
bool trust_badge(const struct local_link *link, int fd, const struct ucred *peer, uint32_t *job);
/* Returns our badge for @job, which may be DATAGRAM_ANY_JOB, or -1. */
int trust_own_badge(const struct local_link *link, uint32_t job);
void trust_forget(struct local_link *link);

/* job.c */

/* As processes_forget(). With @forked, the tables are not mapped. */
void jobs_forget(struct local_link *link, bool forked);

#endif
