/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "link/badge.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BADGE_MAGIC UINT64_C(0x5355455442414431)
#define BADGE_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)
/* Only its owner can give a file this mode, so a memfd that root merely shared is no badge. */
#define BADGE_MODE (S_ISVTX | S_IRUSR)

struct badge_text {
	uint64_t magic;
	uint64_t pid_namespace;
	uint32_t ifindex, job, uid, pid;
};

static uint64_t pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

int badge_issue(unsigned int ifindex, uint32_t job, const struct ucred *holder)
{
	const struct badge_text text = {
		.magic = BADGE_MAGIC,
		.pid_namespace = pid_namespace(),
		.ifindex = ifindex,
		.job = job,
		.uid = holder->uid,
		.pid = holder->pid,
	};
	int fd = memfd_create("suet-badge", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int error;

	if (fd < 0)
		return -errno;
	if (write(fd, &text, sizeof(text)) == sizeof(text) && !fchmod(fd, BADGE_MODE) &&
	    !fcntl(fd, F_ADD_SEALS, BADGE_SEALS))
		return fd;
	error = -errno;
	close(fd);
	return error;
}

int badge_read(int fd, struct badge *badge)
{
	/* The seals come first: any other question could block on a stranger's file system. */
	int seals = fcntl(fd, F_GET_SEALS);
	struct badge_text text;
	struct stat status;

	if (seals < 0 || (seals & BADGE_SEALS) != BADGE_SEALS || fstat(fd, &status) ||
	    (status.st_mode & ALLPERMS) != BADGE_MODE ||
	    pread(fd, &text, sizeof(text), 0) != sizeof(text) || text.magic != BADGE_MAGIC)
		return -EINVAL;
	*badge = (struct badge){
		.ifindex = text.ifindex,
		.job = text.job,
		.issuer = status.st_uid,
		.uid = text.uid,
		.pid = text.pid_namespace == pid_namespace() ? (pid_t)text.pid : 0,
	};
	return 0;
}
