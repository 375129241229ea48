/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/xdp/server.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "link/credential.h"

/* How soon the tables of an importer that has gone are freed, if nobody opens the interface. */
#define TIDY_PERIOD_MS 1000

/* Fails if the job has ended, even if its JobID has gone to another. */
static int hold_job(struct server *server, struct job_hold *hold, char *why)
{
	int error = registry_open_job(server->registry, server->job, hold, why);

	if (error == -ENOENT || (!error && hold->entry.token != server->token_id))
		return explain(why, -EIO, "job %u has ended; start it again", server->job);
	return error;
}

/* Gives the table, which it takes from @hold, and a badge. */
static int show_job(struct server *server, struct job_hold *hold, const struct ucred *importer,
		    struct answer *answer, union channel_files *files)
{
	answer->job = hold->entry;
	files->answer.object = take_fd(&hold->table);
	files->answer.badge = credential_issue(server->registry->ifindex, server->job, importer);
	if (files->answer.badge < 0)
		return explain_step(answer->why, files->answer.badge, "issue a badge");
	return 0;
}

/* Needs the lock. */
static int serve_tenant(struct server *server, const struct petition *petition, int board,
			struct answer *answer, union channel_files *files)
{
	struct registry *registry = server->registry;
	struct tenant tenant;

	if (!registry_identify(registry, board, &tenant))
		return explain(answer->why, -EACCES, "the link has lost its slot; open another");
	if (petition->kind == PETITION_IMPORT)
		return registry_admit(registry, &tenant, server->job, NULL, answer->why);
	if (!endpoint_is_in_job(registry_endpoint(registry, &tenant), server->job))
		return explain(answer->why, -EACCES, "the link is not in job %u; import it first",
			       server->job);

	switch (petition->kind) {
	case PETITION_CLAIM:
		return registry_claim_confined(registry, &tenant, server->job, petition->value);
	case PETITION_RELEASE:
		registry_release(registry, &tenant, server->job, petition->value);
		return 0;
	case PETITION_ADD_ARENA:
		files->answer.object = registry_add_arena(registry, &tenant, petition->value,
							  &answer->arena, answer->why);
		return files->answer.object < 0 ? files->answer.object : 0;
	case PETITION_REMOVE_ARENA:
		registry_remove_arena(registry, &tenant, petition->value);
		return 0;
	default:
		return explain(answer->why, -EINVAL,
			       "the exporter knows no such request; upgrade it");
	}
}

static int decide(struct server *server, struct job_hold *hold, const struct petition *petition,
		  const union channel_files *shown, struct answer *answer,
		  union channel_files *files)
{
	int board = shown->all[PETITION_FILE_BOARD];
	struct ucred importer;
	int error = socket_peer(shown->all[PETITION_FILE_ANSWER], &importer);

	if (!error && (petition->kind == PETITION_LOOK || petition->kind == PETITION_IMPORT))
		error = show_job(server, hold, &importer, answer, files);
	if (error || petition->kind == PETITION_LOOK)
		return error;
	if (petition->kind == PETITION_IMPORT && board < 0)
		return grant_create(server->registry, server->job, importer.pid, &answer->grant,
				    &files->answer.grant, answer->why);
	error = registry_lock(server->registry, answer->why);
	if (error)
		return error;
	error = serve_tenant(server, petition, board, answer, files);
	registry_unlock(server->registry);
	return error;
}

static void serve_petition(struct server *server)
{
	union channel_files shown, files = NO_CHANNEL_FILES;
	struct petition petition;
	struct job_hold hold;
	struct answer answer;

	if (channel_receive(server->petitions, &petition, sizeof(petition), &shown))
		return;
	if (is_packet_socket(shown.all[PETITION_FILE_ANSWER])) {
		/* The padding too goes to another process. */
		memset(&answer, 0, sizeof(answer));
		/* Were the job to end meanwhile, the importer would keep a right to its JobID. */
		answer.error = hold_job(server, &hold, answer.why)
				       ?: decide(server, &hold, &petition, &shown, &answer, &files);
		job_hold_close(&hold);
		if (answer.error)
			channel_files_close(&files);
		channel_send(shown.all[PETITION_FILE_ANSWER], &answer, sizeof(answer), &files);
		channel_files_close(&files);
	}
	channel_files_close(&shown);
}

static void serve_caller(struct server *server)
{
	int caller = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
	union channel_files files = NO_CHANNEL_FILES;
	struct ucred peer;

	if (caller < 0) {
		/* Out of descriptors, most likely. The caller stays in the queue. */
		pause_for(10 * MILLISECOND);
		return;
	}
	files.all[0] = server->descriptor;
	if (!socket_peer(caller, &peer) && peer.uid == server->user)
		channel_send(caller, &server->job, sizeof(server->job), &files);
	close(caller);
}

static void *run(void *argument)
{
	struct server *server = argument;
	struct pollfd watched[] = {
		{server->stop, POLLIN, 0},
		{server->petitions, POLLIN | POLLRDHUP, 0},
		{server->listener, POLLIN, 0},
	};

	for (;;) {
		if (!poll(watched, ARRAY_SIZE(watched), TIDY_PERIOD_MS))
			registry_tidy(server->registry);
		if (watched[0].revents || (watched[1].revents & ~POLLIN))
			break;
		if (watched[1].revents)
			serve_petition(server);
		if (watched[2].revents)
			serve_caller(server);
	}
	/* Those who still hold the descriptor learn at once that nobody will answer. */
	shutdown(server->petitions, SHUT_RDWR);
	__atomic_store_n(&server->finished, true, __ATOMIC_RELEASE);
	return NULL;
}

void server_abandon(struct server *server)
{
	close_fd(&server->listener);
	close_fd(&server->descriptor);
	close_fd(&server->petitions);
	close_fd(&server->stop);
}

static void destroy(struct server *server)
{
	server_abandon(server);
	list_remove(&server->node);
	free(server);
}

void server_stop(struct server *server)
{
	eventfd_write(server->stop, 1);
	pthread_join(server->thread, NULL);
	destroy(server);
}

static int make_descriptor(struct server *server, uint64_t namespace, char *why)
{
	const struct banner banner = {BANNER_MAGIC, namespace, server->registry->ifindex,
				      server->job};
	union channel_files files = NO_CHANNEL_FILES;
	struct job_hold hold;
	int ends[2], error = registry_open_job(server->registry, server->job, &hold, why);

	if (error)
		return error;
	files.all[0] = hold.token;
	files.all[1] = hold.table;
	server->token_id = hold.entry.token;
	error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? last_error() : 0;
	if (!error) {
		server->petitions = ends[0];
		server->descriptor = ends[1];
		error = channel_send(server->petitions, &banner, sizeof(banner), &files);
	}
	channel_files_close(&files);
	return error ? explain_step(why, error, "create the job's descriptor") : 0;
}

/* The name ends in a random number, so that nobody can take it first. */
static int start_listening(void *argument)
{
	struct server *server = argument;
	struct sockaddr_un address;
	uint64_t salt = 0;
	socklen_t size;

	if (getrandom(&salt, sizeof(salt), 0) < 0)
		return last_error();
	size = abstract_address(&address, OFFER_PREFIX "%u/%u/%u/%" PRIx64, server->user,
				server->registry->ifindex, server->job, salt);
	server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->listener < 0 || bind(server->listener, (void *)&address, size) ||
	    listen(server->listener, SOMAXCONN))
		return last_error();
	return 0;
}

static int launch(struct server *server, bool offer, char *why)
{
	int error =
		offer ? run_in_namespace(server->registry->namespace, start_listening, server) : 0;

	if (error)
		return explain_step(why, error, "listen for the job's processes");
	server->stop = eventfd(0, EFD_CLOEXEC);
	error = server->stop < 0 ? last_error() : start_thread(&server->thread, run, server);
	return error ? explain_step(why, error, "start a thread to serve the job") : 0;
}

static int start(struct xdp_link *link, uint32_t job, const uid_t *user, struct server **started,
		 char *why)
{
	struct server *server;
	int error = require_admin(why, "share a job with other processes");

	if (error)
		return error;
	list_for_each (old, &link->servers, struct server, node)
		if (old->listener < 0 && __atomic_load_n(&old->finished, __ATOMIC_ACQUIRE))
			server_stop(old);
	server = malloc(sizeof(*server));
	if (!server)
		return explain_step(why, -ENOMEM, "share the job");
	*server = (struct server){
		.registry = &link->registry,
		.job = job,
		.petitions = -1,
		.stop = -1,
		.listener = -1,
		.descriptor = -1,
		.user = user ? *user : 0,
	};
	list_append(&link->servers, &server->node);
	error = make_descriptor(server, link->namespace, why) ?: launch(server, user, why);
	if (error) {
		destroy(server);
		return error;
	}
	__atomic_store_n(&link->registry.program.state->shared, true, __ATOMIC_RELAXED);
	*started = server;
	return 0;
}

int server_export(struct xdp_link *link, uint32_t job, char *why)
{
	struct server *server;

	return start(link, job, NULL, &server, why) ?: take_fd(&server->descriptor);
}

int server_offer(struct xdp_link *link, uint32_t job, uid_t user, struct server **server, char *why)
{
	return start(link, job, &user, server, why);
}
