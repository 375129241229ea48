/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet put: writes a file into a remote region. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "runtime.h"
#include "transfer.h"

#define SPOOL_CHECK_BYTES (16 * CHUNK_SIZE)

static bool streams;

static const struct flag flags[] = {
	{"stream", NULL, FLAG_SWITCH, &streams,
	 .help = "write a pipe's data as it comes, whether or not all of it will fit"},
	{0},
};

/* Returns how many bytes are left in @file, or 0 if there is no telling. */
static uint64_t length_of(FILE *file, const char *path)
{
	struct stat status;

	if (fstat(fileno(file), &status))
		die("cannot read %s: %s", path, strerror(errno));
	if (S_ISDIR(status.st_mode))
		die("%s is a directory; archive it first, or pipe tar into 'suet put -'", path);
	if (!S_ISREG(status.st_mode) || ftello(file) > status.st_size)
		return 0;
	return status.st_size - ftello(file);
}

/* Copies all of a stream to a temporary file, since only then is it known whether it fits. */
static FILE *spool(struct transfer *transfer, FILE *stream, const char *path)
{
	const char *named = getenv("TMPDIR"), *folder = named && *named ? named : "/var/tmp";
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
	size_t length;

	while (file && (length = fread(transfer_buffer(transfer), 1, CHUNK_SIZE, stream)) &&
	       fwrite(transfer_buffer(transfer), 1, length, file) == length) {
		transfer->total += length;
		/* An empty write beyond the region fails, so an endless stream ends too. */
		if (transfer->total % SPOOL_CHECK_BYTES == 0) {
			transfer_post(transfer, transfer->total, 0);
			transfer_retire(transfer);
		}
	}
	if (ferror(stream))
		die("cannot read %s: %s", path, strerror(errno));
	if (!file || ferror(file) || fseeko(file, 0, SEEK_SET))
		die("cannot keep a copy of %s in %s: %s; name another folder in TMPDIR", path,
		    folder, strerror(errno));
	fclose(stream);
	transfer->started = clock_now();
	return file;
}

/* The last byte goes first, so that a file too long for the region changes none of it. */
static void try_last_byte(struct transfer *transfer, FILE *file)
{
	uint64_t last = transfer->total - 1;

	if (pread(fileno(file), transfer_buffer(transfer), 1, ftello(file) + (off_t)last) != 1)
		return;
	transfer_post(transfer, last, 1);
	transfer_retire(transfer);
	transfer->moved = 0;
}

static int put(char **operands)
{
	const char *path = operands[0];
	struct transfer transfer;
	uint64_t position = 0;
	FILE *file;

	transfer_check_flags();
	file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	if (!file)
		die("cannot open %s: %s", path, strerror(errno));
	transfer_open(&transfer, TO_PEER, operands[1], length_of(file, path));
	if (!transfer.total && !streams)
		file = spool(&transfer, file, path);
	if (transfer.total)
		try_last_byte(&transfer, file);
	while (!feof(file)) {
		size_t length;

		if (!transfer_buffer(&transfer))
			transfer_retire(&transfer);
		length = fread(transfer_buffer(&transfer), 1, CHUNK_SIZE, file);
		if (ferror(file))
			die("cannot read %s: %s", path, strerror(errno));
		/* Even an empty file makes a request, which finds out whether anyone is there. */
		if (length || !position)
			transfer_post(&transfer, position, length);
		position += length;
	}
	while (transfer_retire(&transfer))
		;
	transfer_close(&transfer, false);
	fclose(file);
	return EXIT_SUCCESS;
}

const struct command put_command = {
	.name = "put",
	.synopsis = "FILE PEER --qpn Q --rkey K [--offset N]",
	.summary = "Write a file into a peer's region by RDMA",
	.details = "A FILE of - is standard input. A pipe is first read to its end, into TMPDIR.\n",
	.flags = {flags, transfer_flags, job_flags, transport_flags},
	.min_operands = 2,
	.max_operands = 2,
	.run = put,
};
