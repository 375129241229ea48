/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sends and receives control messages, with their files. */
#include "link/xdp/jobs/control_message.h"

void control_files_close(union control_files *files)
{
	for (int i = 0; i < CONTROL_MAX_FILES; i++)
		close_fd(&files->all[i]);
}

int control_write(int socket, const void *message, size_t size, const union control_files *files)
{
	struct fd_list fds = {};

	for (; fds.count < CONTROL_MAX_FILES && files->all[fds.count] >= 0; fds.count++)
		fds.fds[fds.count] = files->all[fds.count];
	return fd_message_send(socket, message, size, &fds);
}

int control_read(int socket, void *message, size_t size, union control_files *files)
{
	struct fd_list fds;
	int length = fd_message_receive(socket, message, size, &fds, 0);

	*files = NO_CONTROL_FILES;
	if (length == (int)size) {
		memcpy(files->all, fds.fds, fds.count * sizeof(*fds.fds));
		return 0;
	}
	fd_list_close(&fds);
	if (length < 0)
		return length;
	return length ? -EBADMSG : -EPIPE;
}
