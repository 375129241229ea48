/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The thread behind a job's descriptor. It does for importers what needs privilege, and believes
 * nothing that they send. Each descriptor has its own, so one job cannot hold up another.
 */
#ifndef LINK_XDP_JOBS_CONTROL_SERVER_H
#define LINK_XDP_JOBS_CONTROL_SERVER_H

#include "link/xdp/jobs/control_message.h"

struct control_server {
	struct list node;
	struct registry *registry;
	uint32_t job, token_id;
	int requests;  /* our end of the descriptor */
	int stop;      /* an eventfd */
	bool finished; /* every copy of the descriptor has been closed */
	pthread_t thread;

	/* Of an offer: it gives the descriptor to whoever connects as user. */
	int listener, descriptor;
	uid_t user;
};

/* Puts it on link->servers. With @user it is an offer; without, take its descriptor. */
int server_start(struct xdp_link *link, uint32_t job, const uid_t *user,
		 struct control_server **started, char *why);
/* Takes it off the list, and frees it. */
void server_stop(struct control_server *server);
/* In a forked child. */
void server_abandon(struct control_server *server);

#endif
