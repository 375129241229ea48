/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet serve: a file as a memory region, and a sink for sends. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "endpoint.h"
#include "runtime.h"

#define SINK_DEPTH 1024
#define SINK_SIZE (64 << 20) /* only the pages that sends reach are ever backed */
#define POLL_BATCH 64

static uint64_t qpn = UNSET, rkey;
static bool read_only, offload;

static const struct flag flags[] = {
	{"qpn", "Q", FLAG_NUMBER, &qpn, 0, UINT32_MAX, "the QP number (picked and printed)"},
	{"rkey", "K", FLAG_NUMBER, &rkey, 1, UINT64_MAX, "the remote key (random, and printed)"},
	{"read-only", NULL, FLAG_SWITCH, &read_only, .help = "refuse writes and atomics"},
	{"offload", NULL, FLAG_SWITCH, &offload,
	 .help = "let XDP serve a copy, which is written back on exit"},
	{0},
};

struct server {
	struct endpoint endpoint;
	void *file;
	size_t length;
	struct suet_mr *region;
	struct suet_qp *qp;
	struct suet_sge sink;
};

static void report_bus_error(int signal_number)
{
	static const char line[] =
		"suet serve: the file has shrunk, or its disk is full; restore it and serve it again\n";

	(void)signal_number;
	(void)!write(STDERR_FILENO, line, sizeof(line) - 1);
	_exit(EXIT_FAILURE);
}

static void map_file(struct server *server, const char *path)
{
	int fd = open(path, (read_only ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		die("%s does not exist; make it first, as in: truncate -s 64M %s", path, path);
	if (fd < 0 && !read_only && (errno == EACCES || errno == EROFS || errno == ETXTBSY))
		die("cannot write to %s: %s; serve it with --read-only", path, strerror(errno));
	if (fd < 0 || fstat(fd, &status))
		die("cannot open %s: %s", path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		die("%s is not a regular file, and only those can be served", path);
	if (!status.st_size)
		die("%s is empty, and a region cannot grow; size it first, as in: truncate -s 64M %s",
		    path, path);
	server->length = status.st_size;
	server->file = mmap(NULL, server->length, read_only ? PROT_READ : PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);
	if (server->file == MAP_FAILED)
		die("cannot map %s: %s", path, strerror(errno));
	close(fd);
	signal(SIGBUS, report_bus_error);
}

static uint64_t random_key(void)
{
	uint64_t key;

	if (getrandom(&key, sizeof(key), 0) != sizeof(key))
		die("cannot pick a key: %s; give one with --rkey", strerror(errno));
	return (key & SUET_KEY_USER_MASK) ?: 1;
}

static struct suet_mr *register_file(const struct server *server)
{
	struct suet_mr_init_attr attr = {
		.length = server->length,
		.access = SUET_ACCESS_REMOTE_READ,
		.rkey = rkey,
	};
	struct suet_mr *region;

	if (!read_only)
		attr.access |= SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE |
			       SUET_ACCESS_REMOTE_ATOMIC;
	if (settings.delivery == SUET_DELIVERY_RUDI && !offload) {
		attr.access |= SUET_ACCESS_IDEMPOTENT_SAFE;
		attr.rkey = rkey ?: random_key();
	}
	if (attr.rkey)
		attr.comp_mask |= SUET_REG_MR_MASK_RKEY;
	if (offload) {
		region = must_have(suet_alloc_offload_mr(server->endpoint.pd, &attr));
		memcpy(region->addr, server->file, server->length);
		return region;
	}
	attr.comp_mask |= SUET_REG_MR_MASK_ADDR;
	attr.addr = server->file;
	/* A file may be far larger than memory, and sparse. */
	attr.access |= SUET_ACCESS_ON_DEMAND;
	return must_have(suet_reg_mr_ex(server->endpoint.pd, &attr));
}

static void post_sinks(struct server *server, int count)
{
	struct suet_recv_wr receives[POLL_BATCH], *bad;

	for (int i = 0; i < count; i++)
		receives[i] = (struct suet_recv_wr){
			.next = i + 1 < count ? &receives[i + 1] : NULL,
			.sg_list = &server->sink,
			.num_sge = 1,
		};
	if (count)
		must_succeed(suet_post_recv(server->qp, receives, &bad));
}

static void open_sink(struct server *server)
{
	void *memory = mmap(NULL, SINK_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct suet_mr *region;

	if (memory == MAP_FAILED)
		die("out of memory");
	region = must_have(suet_reg_mr(server->endpoint.pd, memory, SINK_SIZE,
				       SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_ON_DEMAND));
	server->sink = (struct suet_sge){(uintptr_t)memory, SINK_SIZE, region->lkey};
	for (int posted = 0; posted < SINK_DEPTH; posted += POLL_BATCH)
		post_sinks(server, POLL_BATCH);
}

/* Returns false if the interface went before a signal came. */
static bool sink_until_stopped(struct server *server)
{
	struct suet_wc completions[POLL_BATCH];

	while (!stop_requested()) {
		int count = suet_poll_cq(server->endpoint.cq, POLL_BATCH, completions), used = 0;

		for (int i = 0; i < count; i++)
			used += !(completions[i].wc_flags & SUET_WC_NO_RECEIVE);
		post_sinks(server, used);
		if (count <= 0 && suet_wait_cq(server->endpoint.cq, NAP_MS) &&
		    device_is_gone(server->endpoint.context, 0))
			return false;
	}
	return true;
}

static int serve(char **operands)
{
	struct server server;
	bool stopped;

	check_qpn_flag(qpn);
	map_file(&server, operands[0]);
	catch_stop_signals();
	endpoint_open(&server.endpoint, NULL);
	/* Peers get in through the QP, so the copy for XDP is whole before there is one. */
	server.region = register_file(&server);
	server.qp = endpoint_create_qp(&server.endpoint, SUET_QPT_RU, qpn, 1, SINK_DEPTH);
	open_sink(&server);
	endpoint_warn_if_down(&server.endpoint);
	print_warnings();
	printf("ready qpn=0x%x rkey=0x%" PRIx64 " length=%zu", server.qp->qp_num,
	       server.region->rkey64 ?: server.region->rkey, server.length);
	endpoint_describe(&server.endpoint);
	putchar('\n');

	stopped = sink_until_stopped(&server);

	/* Without the QP, no write can be acknowledged that the file would miss. */
	must_succeed(suet_destroy_qp(server.qp));
	if (offload && !read_only)
		memcpy(server.file, server.region->addr, server.length);
	endpoint_close(&server.endpoint);
	if (!read_only && msync(server.file, server.length, MS_SYNC))
		die("cannot write %s back: %s", operands[0], strerror(errno));
	if (!stopped)
		die("%s is gone; serve the file again on another interface", settings.device);
	return EXIT_SUCCESS;
}

const struct command serve_command = {
	.name = "serve",
	.synopsis = "FILE [--qpn Q] [--rkey K] [--read-only]",
	.summary = "Expose a file as a memory region, until SIGINT or SIGTERM",
	.details =
		"It prints a line that starts with 'ready' once it is listening, and discards sends.\n",
	.flags = {flags, job_flags, transport_flags},
	.min_operands = 1,
	.max_operands = 1,
	.run = serve,
};
