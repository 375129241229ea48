/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet get: reads a remote region into a file. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "runtime.h"
#include "transfer.h"

#define OWN_FILES "/proc/self/fd"

static uint64_t length = UNSET;

static const struct flag flags[] = {
	{"length", "N", FLAG_SIZE, &length, 0, INT64_MAX, "how many bytes to read"},
	{0},
};

/* The data gathers in a draft beside the file, which it replaces only when it is whole. */
static char destination[PATH_MAX], draft[PATH_MAX];

static void discard_draft(void)
{
	if (*draft)
		unlink(draft);
}

static int folder_length(void)
{
	const char *slash = strrchr(destination, '/');

	return slash ? (int)(slash + 1 - destination) : 0;
}

static int create_named_draft(void)
{
	snprintf(draft, sizeof(draft), "%.*s.suet-get-XXXXXX", folder_length(), destination);
	return mkostemp(draft, O_CLOEXEC);
}

/* One without a name goes with the process, however that ends. Not every file system has them. */
static int create_draft(void)
{
	char folder[PATH_MAX];
	int fd;

	snprintf(folder, sizeof(folder), "%.*s.", folder_length(), destination);
	fd = access(OWN_FILES, X_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	return fd < 0 ? create_named_draft() : fd;
}

/* A link cannot replace a file, so the draft takes a free name on its way. */
static bool name_draft(int fd)
{
	char nameless[sizeof(OWN_FILES) + 16];
	int placeholder = create_named_draft();

	snprintf(nameless, sizeof(nameless), OWN_FILES "/%d", fd);
	return placeholder >= 0 && !close(placeholder) && !unlink(draft) &&
	       !linkat(AT_FDCWD, nameless, AT_FDCWD, draft, AT_SYMLINK_FOLLOW);
}

/* @existing describes the file that is to be replaced, or is NULL. */
static FILE *open_draft(const char *path, const struct stat *existing)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	if (!realpath(path, destination))
		snprintf(destination, sizeof(destination), "%s", path);
	fd = create_draft();
	if (fd < 0)
		return NULL;
	atexit(discard_draft);
	/* Only root can keep another user's ownership. */
	if (existing)
		(void)!fchown(fd, existing->st_uid, existing->st_gid);
	fchmod(fd, existing ? existing->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	return fdopen(fd, "w");
}

static FILE *open_output(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-"))
		return stdout;
	if (stat(path, &status))
		return errno == ENOENT && *path ? open_draft(path, NULL) : NULL;
	if (!S_ISREG(status.st_mode))
		return fopen(path, "we");
	return access(path, W_OK) ? NULL : open_draft(path, &status);
}

static bool commit_output(FILE *file)
{
	if (file == stdout)
		return !fflush(file);
	if (!*destination)
		return !fclose(file);
	if (fflush(file) || fdatasync(fileno(file)) || !(*draft || name_draft(fileno(file))) ||
	    fclose(file) || rename(draft, destination))
		return false;
	*draft = '\0';
	return true;
}

static int get(char **operands)
{
	const char *path = operands[0];
	const struct chunk *chunk;
	struct transfer transfer;
	uint64_t position = 0;
	FILE *file;

	transfer_check_flags();
	if (length == UNSET)
		die_of_usage("give --length, the number of bytes to read");
	catch_stop_signals();
	file = open_output(path);
	if (!file)
		die("cannot write to %s: %s", path, strerror(errno));
	transfer_open(&transfer, FROM_PEER, operands[1], length);
	do {
		while (transfer_buffer(&transfer) && (position < length || !transfer.posted)) {
			uint32_t part = min_u64(length - position, CHUNK_SIZE);

			transfer_post(&transfer, position, part);
			position += part;
		}
		chunk = transfer_retire(&transfer);
		if (chunk && fwrite(chunk->bytes, 1, chunk->length, file) != chunk->length)
			die("cannot write to %s: %s", path, strerror(errno));
	} while (chunk);
	if (!commit_output(file))
		die("cannot write to %s: %s", path, strerror(errno));
	transfer_close(&transfer, !*destination);
	return EXIT_SUCCESS;
}

const struct command get_command = {
	.name = "get",
	.synopsis = "FILE PEER --qpn Q --rkey K --length N [--offset N]",
	.summary = "Read a peer's region into a file by RDMA",
	.details = "A failure leaves an existing FILE as it was. A FILE of - is standard output.\n",
	.flags = {flags, transfer_flags, job_flags, transport_flags},
	.min_operands = 2,
	.max_operands = 2,
	.run = get,
};
