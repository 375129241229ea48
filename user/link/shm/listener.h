/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The names under which a link accepts connections, and its claims of PIDonFEP values. */
#ifndef LINK_SHM_LISTENER_H
#define LINK_SHM_LISTENER_H

#include "link/shm/shm_link.h"

/* A name that others may call: a PIDonFEP, or a job of the `local` device. */
struct shm_listener {
	struct shm_handler handler;
	struct list of_link;
	int socket;
	/* Takes the accepted @socket. */
	void (*on_accept)(struct shm_link *link, struct shm_listener *listener, int socket);
};

/* Starts to accept callers on listener.socket, which stays the caller's to close. */
int listener_start(struct shm_link *link, struct shm_listener *listener);
void listener_stop(struct shm_link *link, struct shm_listener *listener);
void listeners_retry(struct shm_link *link);
int shm_claim_process(struct link *base, uint32_t job, uint32_t process);
void shm_release_process(struct link *base, uint32_t job, uint32_t process);
/* Closes descriptors and frees memory, with no word to epoll or to peers. Jobs must go first. */
void shm_claims_free(struct shm_link *link);

#endif
