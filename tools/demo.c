/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet demo: runs demo.sh, which is built in so that an installed command needs no other file. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/capability.h"
#include "commands.h"

__asm__(".pushsection .rodata\n"
	"demo_script:\n"
	".incbin \"tests/rig/process.sh\"\n"
	".incbin \"tests/rig/network.sh\"\n"
	".incbin \"tools/demo.sh\"\n"
	".byte 0\n"
	".popsection");
extern const char demo_script[] __attribute__((visibility("hidden")));

static const char in_user_namespace[] =
	"apart=(unshare --user --map-root-user --mount --net)\n"
	"\"${apart[@]}\" true || { echo \"$0: this system allows no user namespaces; run it with sudo\" >&2; exit 1; }\n"
	"exec \"${apart[@]}\" bash -c \"mount -t tmpfs run /run || exit; $1\" \"$0\" \"$2\" socket\n";

static int demo(char **operands)
{
	char self[PATH_MAX] = {0};

	(void)operands;
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		die("cannot find this program through /proc: %s", strerror(errno));
	if (is_capable(CAP_SYS_ADMIN)) {
		execlp("bash", "bash", "-c", demo_script, "suet demo", self, "xdp", NULL);
		die("cannot run bash: %s", strerror(errno));
	}
	/* A user may make network namespaces inside a user namespace, but not load XDP. */
	execlp("bash", "bash", "-c", in_user_namespace, "suet demo", demo_script, self, NULL);
	die("cannot run bash: %s", strerror(errno));
}

const struct command demo_command = {
	.name = "demo",
	.synopsis = "",
	.summary = "Show RDMA between two network namespaces, then remove them",
	.run = demo,
};
