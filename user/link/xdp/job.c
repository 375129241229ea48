/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Job handles: allocated, joined or imported. */
#include "link/xdp/server.h"

#include <stdlib.h>
#include <string.h>

#define MAX_OFFERS 16

struct handle {
	struct xdp_job job;
	struct xdp_link *link;
	struct list node;
	struct job_hold hold; /* an importer has no token but the one in its descriptor */
	int scribe;	      /* loaded for the first write */
	int descriptor;	      /* that it was imported from, if the link is unprivileged */
	unsigned int offer_count;
	struct server *offers[MAX_OFFERS];
};

static struct handle *to_handle(struct xdp_job *job)
{
	return container_of(job, struct handle, job);
}

static void close_files(struct handle *handle)
{
	close_fd(&handle->descriptor);
	close_fd(&handle->scribe);
	job_hold_close(&handle->hold);
	close_fd(&handle->job.badge);
}

static void release_hold(struct xdp_link *link, uint32_t id, struct job_hold *hold)
{
	if (link->mode.privileged)
		registry_close_job(&link->registry, id, hold);
	else
		job_hold_close(hold);
}

void xdp_job_close(struct xdp_job *job)
{
	struct handle *handle = to_handle(job);

	for (unsigned int i = 0; i < handle->offer_count; i++)
		server_stop(handle->offers[i]);
	unmap(job->table, job->table_size);
	release_hold(handle->link, job->id, &handle->hold);
	close_files(handle);
	list_remove(&handle->node);
	free(handle);
}

void jobs_abandon(struct xdp_link *link)
{
	list_for_each (handle, &link->jobs, struct handle, node)
		close_files(handle);
}

/* Takes over @hold, even on failure. */
static int make_handle(struct xdp_link *link, uint32_t id, struct job_hold *hold,
		       struct xdp_job **job, char *why)
{
	struct handle *handle = malloc(sizeof(*handle));

	if (!handle) {
		release_hold(link, id, hold);
		return explain_step(why, -ENOMEM, "open the job");
	}
	*handle = (struct handle){
		.job = {.id = id, .table_size = hold->entry.table_size, .badge = -1},
		.link = link,
		.hold = *hold,
		.scribe = -1,
		.descriptor = -1,
	};
	list_append(&link->jobs, &handle->node);
	handle->job.table = map_shared(hold->table, handle->job.table_size, false, 0);
	if (!handle->job.table) {
		int error = explain_step(why, last_error(), "map the job's table");

		xdp_job_close(&handle->job);
		return error;
	}
	*job = &handle->job;
	return 0;
}

/* Privilege may have been dropped since the link was opened. */
static int check_privilege(const struct xdp_link *link, char *why)
{
	if (!link->mode.privileged)
		return explain(why, -EPERM, "%s", link->missing_privilege);
	return require_privilege(why);
}

int xdp_job_allocate(struct link *link, uint32_t id, const struct xdp_job_options *options,
		     struct xdp_job **job, char *why)
{
	struct xdp_link *self = to_xdp(link);
	struct job_hold hold;
	int error = check_privilege(self, why);

	if (!error)
		error = registry_add_job(&self->registry, id, options, &hold, why);
	return error ?: make_handle(self, id, &hold, job, why);
}

int xdp_job_join(struct link *link, uint32_t id, struct xdp_job **job, char *why)
{
	struct xdp_link *self = to_xdp(link);
	struct job_hold hold;
	int error = check_privilege(self, why);

	if (!error)
		error = registry_open_job(&self->registry, id, &hold, why);
	return error ?: make_handle(self, id, &hold, job, why);
}

int xdp_job_write(struct xdp_job *job, size_t offset, const uint64_t *words, unsigned int count,
		  char *why)
{
	struct table_record record = {.first_word = offset / sizeof(*words), .count = count};
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &record, .ctx_size_in = sizeof(record));
	struct handle *handle = to_handle(job);
	int error = check_privilege(handle->link, why);

	if (error)
		return error;
	if (count > TABLE_RECORD_MAX_WORDS || offset % sizeof(*words) || offset > job->table_size ||
	    (1 + count) * sizeof(*words) > job->table_size - offset)
		return explain(why, -EINVAL,
			       "the record does not fit the job's table; keep within it");
	memcpy(record.words, words, count * sizeof(*words));
	if (handle->scribe < 0)
		handle->scribe = scribe_load(handle->hold.table);
	if (handle->scribe < 0)
		return explain_step(why, handle->scribe,
				    "load the program that writes a job's table");
	error = registry_lock(&handle->link->registry, why);
	if (error)
		return error;
	error = bpf_prog_test_run_opts(handle->scribe, &run);
	registry_unlock(&handle->link->registry);
	return error ? explain_step(why, error, "write the job's table") : 0;
}

int xdp_job_allow(struct xdp_job *job, const struct xdp_prefix *prefix, char *why)
{
	struct xdp_link *link = to_handle(job)->link;

	return check_privilege(link, why) ?: registry_allow(&link->registry, job->id, prefix, why);
}

int xdp_job_export(struct xdp_job *job, char *why)
{
	struct handle *handle = to_handle(job);
	int copy;

	if (handle->descriptor < 0)
		return server_export(handle->link, job->id, why);
	copy = copy_fd(handle->descriptor);
	return copy < 0 ? explain_step(why, copy, "copy the job's descriptor") : copy;
}

int xdp_job_offer(struct xdp_job *job, uid_t user, char *why)
{
	struct handle *handle = to_handle(job);
	int error = check_privilege(handle->link, why);

	if (error)
		return error;
	if (handle->offer_count == MAX_OFFERS)
		return explain(why, -ENOSPC,
			       "a handle can be offered to %u users; join the job again",
			       MAX_OFFERS);
	error = server_offer(handle->link, job->id, user, &handle->offers[handle->offer_count],
			     why);
	handle->offer_count += !error;
	return error;
}

/* Takes what it needs of @files. */
static int settle_in(struct xdp_link *link, int fd, const struct answer *answer,
		     union channel_files *files, struct xdp_job *job, char *why)
{
	struct handle *handle = to_handle(job);
	struct grant_files granted = files->answer.grant;

	job->badge = take_fd(&files->answer.badge);
	handle->descriptor = copy_fd(fd);
	if (handle->descriptor < 0)
		return explain_step(why, handle->descriptor, "copy the job's descriptor");
	if (granted.socket.frames < 0 || is_attached(link))
		return 0;
	files->answer.grant = NO_CHANNEL_FILES.answer.grant;
	link->granted_token = answer->job.token;
	return endpoint_accept(link, &answer->grant, &granted, why);
}

static int import_unprivileged(struct xdp_link *link, int fd, uint32_t id, struct xdp_job **job,
			       char *why)
{
	struct petition petition = {
		.kind = link->options.attach == XDP_ATTACH_NONE ? PETITION_LOOK : PETITION_IMPORT,
	};
	union channel_files files;
	struct answer answer = {};
	struct xdp_job *opened;
	struct job_hold hold;
	int error = petition_make(fd, petition, link->files.board, &answer, &files, why);

	if (error)
		return error;
	hold = (struct job_hold){answer.job, .token = -1, .table = take_fd(&files.answer.object)};
	error = make_handle(link, id, &hold, &opened, why);
	if (!error) {
		error = settle_in(link, fd, &answer, &files, opened, why);
		if (error)
			xdp_job_close(opened);
		else
			*job = opened;
	}
	channel_files_close(&files);
	return error;
}

int xdp_job_import(struct link *link, int fd, struct xdp_job **job, char *why)
{
	struct xdp_link *self = to_xdp(link);
	union channel_files files;
	struct banner banner;
	struct answer answer;
	int error = banner_read(fd, &banner, why);

	if (error)
		return error;
	if (banner.ifindex != self->interface.index || banner.namespace != self->namespace)
		return explain(why, -EINVAL,
			       "job %u belongs to another interface than %s; open the job's own",
			       banner.job, self->interface.name);
	if (!self->mode.privileged)
		return import_unprivileged(self, fd, banner.job, job, why);
	/* While the descriptor is open, the JobID cannot change hands. */
	error = petition_make(fd, (struct petition){.kind = PETITION_LOOK}, -1, &answer, &files,
			      why)
			?: xdp_job_join(link, banner.job, job, why);
	channel_files_close(&files);
	return error;
}

uint32_t job_token_of(struct xdp_link *link, uint32_t job)
{
	list_for_each (handle, &link->jobs, struct handle, node)
		if (handle->job.id == job)
			return handle->hold.entry.token;
	return 0;
}

/* Asks the exporter of @job, or the first that is still there if that is XDP_ANY_JOB. */
static int ask_exporter(struct xdp_link *link, uint32_t job, struct petition petition,
			struct answer *answer, union channel_files *files, char *why)
{
	*files = NO_CHANNEL_FILES;
	list_for_each (handle, &link->jobs, struct handle, node) {
		int error;

		if (job != XDP_ANY_JOB && handle->job.id != job)
			continue;
		error = petition_make(handle->descriptor, petition, link->files.board, answer,
				      files, why);
		if (error != -EIO)
			return error;
	}
	explain_no_exporter(why);
	return -EACCES;
}

int job_petition(struct xdp_link *link, uint32_t job, enum petition_kind kind, uint32_t value)
{
	union channel_files files;
	struct answer answer;
	int error = ask_exporter(link, job, (struct petition){kind, value}, &answer, &files, NULL);

	channel_files_close(&files);
	return error;
}

int job_petition_arena(struct xdp_link *link, uint32_t pages, uint32_t *id, char *why)
{
	const struct petition petition = {PETITION_ADD_ARENA, pages};
	union channel_files files;
	struct answer answer;
	int fd, error = ask_exporter(link, XDP_ANY_JOB, petition, &answer, &files, why);

	if (error)
		return error;
	*id = answer.arena;
	fd = take_fd(&files.answer.object);
	channel_files_close(&files);
	return fd;
}
