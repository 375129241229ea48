/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Issues and reads credentials, which prove to same-host peers that a process is in a job. */
#include "link/credential.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/user_namespace.h"
#include "link/error.h"

#define CREDENTIAL_MAGIC UINT64_C(0x5355455442414431)
#define CREDENTIAL_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)
/* Only its owner can give a file this mode, so a memfd that root merely shared is no credential. */
#define CREDENTIAL_MODE (S_ISVTX | S_IRUSR)

struct credential_text {
	uint64_t magic;
	uint64_t pid_namespace;
	uint32_t ifindex, job, uid, pid;
};

static uint64_t pid_namespace(void)
{
	return namespace_id("/proc/self/ns/pid");
}

int credential_issue(unsigned int ifindex, uint32_t job, const struct ucred *holder)
{
	const struct credential_text text = {
		.magic = CREDENTIAL_MAGIC,
		.pid_namespace = pid_namespace(),
		.ifindex = ifindex,
		.job = job,
		.uid = holder->uid,
		.pid = holder->pid,
	};
	int fd = memfd_create("suet-credential", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return -errno;
	if (write(fd, &text, sizeof(text)) == sizeof(text) && !fchmod(fd, CREDENTIAL_MODE) &&
	    !fcntl(fd, F_ADD_SEALS, CREDENTIAL_SEALS))
		return fd;
	return close_with_errno(fd);
}

int credential_read(int fd, struct credential *credential)
{
	/* The seals come first: any other question could block on an untrusted file system. */
	int seals = fcntl(fd, F_GET_SEALS);
	struct credential_text text;
	struct stat status;

	if (seals < 0 || (seals & CREDENTIAL_SEALS) != CREDENTIAL_SEALS || fstat(fd, &status) ||
	    (status.st_mode & ALLPERMS) != CREDENTIAL_MODE ||
	    pread(fd, &text, sizeof(text), 0) != sizeof(text) || text.magic != CREDENTIAL_MAGIC)
		return -EINVAL;
	*credential = (struct credential){
		.ifindex = text.ifindex,
		.job = text.job,
		.issuer = status.st_uid,
		.uid = text.uid,
		.pid = text.pid_namespace == pid_namespace() ? (pid_t)text.pid : 0,
	};
	return 0;
}
