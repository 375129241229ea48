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
	{"length", "N", FLAG_SIZE, &length, 0, INT64_MAX,
	 "how many bytes to read (all from --offset on)"},
	{0},
};

/* Data goes to a temporary file in the same folder, which replaces FILE once it is complete. */
static char destination[PATH_MAX], temp_path[PATH_MAX];

static void discard_temp_file(void)
{
	if (*temp_path)
		unlink(temp_path);
}

static int folder_length(void)
{
	const char *slash = strrchr(destination, '/');

	return slash ? (int)(slash + 1 - destination) : 0;
}

static int create_named_temp_file(void)
{
	snprintf(temp_path, sizeof(temp_path), "%.*s.suet-get-XXXXXX", folder_length(),
		 destination);
	return mkostemp(temp_path, O_CLOEXEC);
}

/* An O_TMPFILE vanishes however the process ends, but not every file system supports it. */
static int create_temp_file(void)
{
	char folder[PATH_MAX];
	int fd;

	snprintf(folder, sizeof(folder), "%.*s.", folder_length(), destination);
	fd = access(OWN_FILES, X_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	return fd < 0 ? create_named_temp_file() : fd;
}

/* linkat() cannot replace a file, so the temporary file first gets an unused name. */
static bool name_temp_file(int fd)
{
	char nameless[sizeof(OWN_FILES) + 16];
	int placeholder = create_named_temp_file();

	snprintf(nameless, sizeof(nameless), OWN_FILES "/%d", fd);
	return placeholder >= 0 && !close(placeholder) && !unlink(temp_path) &&
	       !linkat(AT_FDCWD, nameless, AT_FDCWD, temp_path, AT_SYMLINK_FOLLOW);
}

/* @existing describes the file that is to be replaced, or is NULL. */
static FILE *open_temp_file(const char *path, const struct stat *existing)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	if (!realpath(path, destination))
		snprintf(destination, sizeof(destination), "%s", path);
	fd = create_temp_file();
	if (fd < 0)
		return NULL;
	atexit(discard_temp_file);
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
		return errno == ENOENT && *path ? open_temp_file(path, NULL) : NULL;
	if (!S_ISREG(status.st_mode))
		return fopen(path, "we");
	return access(path, W_OK) ? NULL : open_temp_file(path, &status);
}

static bool commit_output(FILE *file)
{
	if (file == stdout)
		return !fflush(file);
	if (!*destination)
		return !fclose(file);
	if (fflush(file) || fdatasync(fileno(file)) ||
	    !(*temp_path || name_temp_file(fileno(file))) || fclose(file) ||
	    rename(temp_path, destination))
		return false;
	*temp_path = '\0';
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
	catch_stop_signals();
	file = open_output(path);
	if (!file)
		die("cannot write to %s: %s", path, strerror(errno));
	transfer_open(&transfer, FROM_PEER, operands[1], length);
	if (length == UNSET)
		length = transfer.total = transfer_measure(&transfer);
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
	.synopsis = "FILE PEER --qpn Q --rkey K [--length N] [--offset N]",
	.summary = "Read a peer's region into a file by RDMA",
	.details = "A failure leaves an existing FILE as it was. A FILE of - is standard output.\n",
	.flags = {flags, transfer_flags, job_flags, transport_flags},
	.min_operands = 2,
	.max_operands = 2,
	.run = get,
};
