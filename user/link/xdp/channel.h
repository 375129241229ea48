/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A job's descriptor is one end of a socket pair, whose other end its exporter serves. Many
 * processes share it, so each petition brings a socket of its own for the answer.
 *
 * One message, the banner, waits in the descriptor for good and is only ever peeked at. It says
 * what the descriptor is, and it carries the job's token and table, which keeps the job alive.
 */
#ifndef LINK_XDP_CHANNEL_H
#define LINK_XDP_CHANNEL_H

#include <sys/un.h>

#include "link/xdp/internal.h"

#define BANNER_MAGIC (0x737565746a6f6200ULL + LAYOUT_VERSION) /* "suetjob" */
/* How long an exporter may take, with many importers ahead in its queue. */
#define CHANNEL_PATIENCE (60 * SECOND)
/* An offer listens on this abstract name, then "UID/IFINDEX/JOB/RANDOM". */
#define OFFER_PREFIX "suet/job/"

struct banner {
	uint64_t magic;
	uint64_t namespace;
	uint32_t ifindex;
	uint32_t job;
};

struct petition {
	uint32_t kind; /* enum petition_kind */
	uint32_t value;
};

enum petition_file {
	PETITION_FILE_ANSWER,
	PETITION_FILE_BOARD, /* proves which endpoint asks */
};

struct answer {
	int32_t error;
	struct job_entry job;
	uint32_t arena;
	struct grant grant;
	char why[XDP_WHY_SIZE];
};

#define CHANNEL_MAX_FILES FD_LIST_MAX

/* Files that are absent are -1, and come last. */
union channel_files {
	int all[CHANNEL_MAX_FILES];
	struct {
		int object; /* the table, or an arena */
		int badge;
		struct grant_files grant;
	} answer;
};

_Static_assert(sizeof(union channel_files) == sizeof(int[CHANNEL_MAX_FILES]),
	       "every file of an answer is in the array");

#define NO_CHANNEL_FILES ((union channel_files){.all = {-1, -1, -1, -1, -1, -1, -1, -1}})

void channel_files_close(union channel_files *files);
/* Neither waits. Receiving gives -EPIPE at the end, and -EBADMSG for a message of another size. */
int channel_send(int socket, const void *message, size_t size, const union channel_files *files);
int channel_receive(int socket, void *message, size_t size, union channel_files *files);
/* Waits for @events, or a hang-up, until @deadline. */
int channel_wait(int socket, short events, instant_t deadline);

/* -EBADF, or -EINVAL if @fd is not a job's descriptor. */
int banner_read(int fd, struct banner *banner, char *why);
/*
 * Asks the exporter and waits for its answer. @board may be -1. On failure, the exporter's refusal
 * included, there are no @files. -EIO if the exporter or the job has gone.
 */
int petition_make(int descriptor, struct petition petition, int board, struct answer *answer,
		  union channel_files *files, char *why);
/* Gives -EIO. */
int explain_no_exporter(char *why);

bool is_packet_socket(int fd);
/* Whether the process that made the other end of @socket was root, or of our own user. */
bool channel_peer_is_trusted(int socket);
/* Fills in an abstract address, and returns its length. */
socklen_t abstract_address(struct sockaddr_un *address, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
