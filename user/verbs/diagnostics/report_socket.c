/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Reports from outside: each context answers on an abstract socket, with a memfd. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "link/socket_namespace.h"
#include "verbs/diagnostics/report.h"

#define NAME_STEM "report/"
#define NAME_SIZE 48
#define PROTOCOL_VERSION 1
#define MAX_REPORT_BYTES (64U << 20)
/* The request follows the connection at once, and the progress thread must not wait long. */
#define REQUEST_TIMEOUT_MS 100
#define ANSWER_TIMEOUT_MS 1000

struct report_request {
	uint32_t version, flags;
};

static int report_receive(int fd, int timeout_ms, void *message, size_t size, struct fd_list *fds)
{
	struct pollfd readable = {.fd = fd, .events = POLLIN};

	poll(&readable, 1, timeout_ms);
	return fd_message_receive(fd, message, size, fds, 0);
}

static int report_fail_socket(int negative_error)
{
	errno = -negative_error;
	return fail_system("a socket for reports");
}

int report_listen(struct context *context)
{
	char name[NAME_SIZE];
	struct socket_namespace space;
	int result = socket_namespace_open(&space, context->device.public.ifindex);

	snprintf(name, sizeof(name), NAME_STEM "%016" PRIx64, random_next(&context->random));
	if (!result)
		result = socket_namespace_listen(&space, name);
	close_fd(&space.namespace_fd);
	if (result < 0)
		return report_fail_socket(result);
	context->report_fd = result;
	return 0;
}

static void report_answer(struct context *context, int caller, uint32_t flags)
{
	struct fd_list fds = {.count = 1, .fds = {memfd_create("suet-report", MFD_CLOEXEC)}};
	uint32_t version = PROTOCOL_VERSION;
	struct report_builder builder = {0};

	if (fds.fds[0] < 0)
		return;
	report_describe(context, flags, &builder);
	if (!builder.failed &&
	    write(fds.fds[0], builder.bytes, builder.length) == (ssize_t)builder.length)
		fd_message_send(caller, &version, sizeof(version), &fds);
	free(builder.bytes);
	fd_list_close(&fds);
}

void report_serve(struct engine *engine)
{
	struct context *context = context_of(engine);
	int caller = accept4(context->report_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct fd_list unasked = {0};
	struct report_request request;

	if (caller < 0) {
		/* Out of descriptors, the socket stays readable. */
		poll(NULL, 0, errno == EAGAIN ? 0 : 1);
		return;
	}
	if (socket_peer_is_trusted(caller) &&
	    report_receive(caller, REQUEST_TIMEOUT_MS, &request, sizeof(request), &unasked) ==
		    sizeof(request) &&
	    request.version == PROTOCOL_VERSION)
		report_answer(context, caller, request.flags);
	fd_list_close(&unasked);
	close(caller);
}

/* Only a memfd has seals, and reading one cannot block. */
static bool report_read_records(int fd, uint32_t pid, struct report_builder *builder)
{
	size_t start = builder->length;
	struct stat file;
	void *room;

	if (fcntl(fd, F_GET_SEALS) < 0 || fstat(fd, &file) || !file.st_size ||
	    file.st_size > MAX_REPORT_BYTES)
		return false;
	room = report_extend(builder, file.st_size);
	if (room && pread(fd, room, file.st_size, 0) == file.st_size)
		return report_validate(builder, start, pid);
	builder->length = start;
	return false;
}

/* Returns false if the context is there, and has not been described. */
static bool report_query(const struct socket_namespace *space, const char *name, uint32_t flags,
			 struct report_builder *builder)
{
	struct report_request request = {PROTOCOL_VERSION, flags};
	int fd = socket_namespace_connect(space, name);
	struct fd_list fds = {0};
	struct ucred peer;
	uint32_t version;
	bool described;

	if (fd < 0)
		return fd == -ECONNREFUSED;
	described = !socket_peer(fd, &peer) &&
		    !fd_message_send(fd, &request, sizeof(request), NULL) &&
		    report_receive(fd, ANSWER_TIMEOUT_MS, &version, sizeof(version), &fds) ==
			    sizeof(version) &&
		    version == PROTOCOL_VERSION && fds.count == 1 &&
		    report_read_records(fds.fds[0], peer.pid, builder);
	fd_list_close(&fds);
	close(fd);
	return described;
}

/* A listener's flags are __SO_ACCEPTCON. The sockets that it has accepted show its name too. */
static const char *report_parse_listener(char *line, const char *prefix)
{
	char *name = strstr(line, prefix);

	line[strcspn(line, "\n")] = '\0';
	if (!name || !strstr(line, " 00010000 "))
		return NULL;
	name += strlen(prefix);
	return strstr(name, NAME_STEM) ? name : NULL;
}

static int report_query_all(const struct socket_namespace *space, uint32_t flags,
			    struct report_builder *builder, uint32_t *silent)
{
	FILE *sockets = fopen("/proc/thread-self/net/unix", "re");
	char line[256], prefix[2 * NAME_SIZE];
	struct report_builder names = {0};

	if (!sockets)
		return fail(errno, "cannot read /proc/thread-self/net/unix: %m; mount /proc");
	snprintf(prefix, sizeof(prefix), "@%s", space->prefix);
	/* Asking changes the list, so it is read to the end first. */
	while (fgets(line, sizeof(line), sockets)) {
		const char *name = report_parse_listener(line, prefix);
		char *kept = name ? report_extend(&names, NAME_SIZE) : NULL;

		if (kept)
			snprintf(kept, NAME_SIZE, "%s", name);
	}
	fclose(sockets);
	for (size_t at = 0; at < names.length; at += NAME_SIZE)
		*silent += !report_query(space, (const char *)names.bytes + at, flags, builder);
	free(names.bytes);
	builder->failed |= names.failed;
	return 0;
}

static void report_add_interface(const struct link_interface *interface,
				 struct report_builder *builder)
{
	struct suet_report_entry entry = {.kind = SUET_REPORT_DEVICE, .job_id = SUET_ANY_JOB};
	struct link_counters counters = {0};
	const char *mode = link_inspect(interface, &counters);

	if (!mode)
		return;
	report_add_entry(builder, entry, mode);
	report_add_link_counters(builder, &counters);
}

struct suet_report *suet_report_device(const char *name, uint32_t flags)
{
	struct link_interface interface;
	struct report_builder builder = {0};
	uint32_t silent = 0;
	struct socket_namespace space;
	int error;

	if (report_check_flags(flags) || device_find(name, &interface))
		return NULL;
	if (interface.index)
		report_add_interface(&interface, &builder);
	error = socket_namespace_open(&space, interface.index);
	if (!interface.index && !geteuid())
		strcpy(space.prefix, ALL_USERS_PREFIX);
	error = error ? report_fail_socket(error)
		      : report_query_all(&space, flags, &builder, &silent);
	close_fd(&space.namespace_fd);
	if (!error)
		return report_publish(&builder, silent);
	free(builder.bytes);
	return null_with_errno(error);
}
