/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The same-host link: datagrams through shared rings, and payloads straight between address spaces.
 * Functions return 0 or a negative errno. One that takes @why and fails writes a line there with
 * the cause and the remedy; @why may be NULL.
 *
 * A link stays bound to the network namespace in which it was opened. Calls on it and its jobs must
 * not overlap, unless said otherwise. Of its link_ops:
 * - set_qp and set_region are NULL: the engine checks every access.
 * - New peers are let in by service, so watch control_fd even while polling.
 * - release_process hangs up on that process's callers. Send the ACKs that are owed first.
 */
#ifndef LINK_SHM_LOCAL_H
#define LINK_SHM_LOCAL_H

#include <sys/types.h>

#include "link/link.h"

#define LOCAL_WHY_SIZE 256
#define LOCAL_MAX_ADDRESSES 32

enum local_backend {
	LOCAL_AUTO, /* rings for small messages, one copy for large ones where the kernel permits */
	LOCAL_SHM,
	LOCAL_CMA,
};

struct local_options {
	enum local_backend backend;
	/* The interface whose users meet. 0 is the `local` device, where one user's processes do.
	 */
	unsigned int ifindex;
	/* The context may join any job of the interface, and so may its user's other processes. */
	bool privileged;
	/* The addresses that mean this host. They are copied. */
	const struct in6_addr *addresses;
	unsigned int address_count;
};

/* Needs no privilege. -EPERM or -ENOSYS if LOCAL_CMA is asked for and the kernel forbids it. */
int local_link_open(const struct local_options *options, struct link **link, char *why);

/*
 * Lets an unprivileged context on an interface prove that it is in a job. Call it after each
 * import, with the credential that came with the job (link/credential.h). @credential stays the
 * caller's.
 */
int local_link_add_badge(struct link *link, int credential);

struct local_report {
	uint32_t channels;     /* open now: one for each process called, and each caller */
	uint32_t cma_channels; /* those of them that use CMA */
	size_t memory;	       /* bytes of shared rings */
	uint64_t shm_packets, shm_bytes; /* sent through rings */
	uint64_t cma_packets, cma_bytes; /* CMA */
	uint64_t cma_pushed_bytes;	 /* of those, copied by this end */
	uint64_t wakeups;		 /* sent to sleeping peers */
	uint64_t drop_no_owner;		 /* packets for a process that nobody has claimed */
	uint64_t drop_peer_gone;	 /* packets for a peer that has hung up */
	uint64_t drop_fetch_failed;	 /* transfers that were revoked or could not be read */
	uint64_t peers_refused;		 /* for want of proof, or over a limit */
	uint64_t rings_corrupt;
	/* Why a peer was last given up, with the remedy; empty if none was, or it merely left. */
	char trouble[LOCAL_WHY_SIZE];
};

void local_link_report(const struct link *link, struct local_report *report);

struct local_peer {
	enum local_backend backend; /* in use now: LOCAL_AUTO is both, by the payload's size */
	pid_t pid;		    /* 0 if it is unknown, or in another pid namespace */
	bool inbound;		    /* it has called us */
};

struct local_peer local_link_peer(const struct link *link, const struct route *route);

/* Jobs of the `local` device. They are the user's own, and none of this needs privilege. */

/* A handle. The JobID is taken while any handle or descriptor of it is open. */
struct local_job {
	uint32_t id;
	void *table; /* shared by all handles, writable, and laid out by the caller */
	size_t table_size;
};

/* The table starts as @head, then zeros. -EEXIST if the JobID is live. */
int local_job_allocate(struct link *link, uint32_t id, size_t table_size, const void *head,
		       size_t head_size, struct local_job **job, char *why);
/* Close every job before its link. link_ops.abandon takes care of the link's jobs too. */
void local_job_close(struct local_job *job);
/* Returns a close-on-exec descriptor for the caller to close. */
int local_job_export(struct local_job *job, char *why);
/* Leaves @fd open. -EBADF; -EINVAL for another kind of file; -EIO once the exporter has gone. */
int local_job_import(struct link *link, int fd, struct local_job **job, char *why);
/* Tells which job a descriptor stands for, with no link. Fails as local_job_import() does. */
int local_job_identify(int fd, uint32_t *id, char *why);
/*
 * Returns a descriptor of a live job, to import and close: -ENOENT if there is none, -ETIMEDOUT if
 * no holder answers. It waits for a holder's service, maybe this link's, so it may overlap other
 * calls and must not keep them out.
 */
int local_job_find(const struct link *link, uint32_t id, char *why);

#endif
