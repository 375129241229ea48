/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet demo: runs demo.sh, which is built in so that an installed command needs no other file. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"

__asm__(".pushsection .rodata\n"
	"demo_script:\n"
	".incbin \"tests/rig/process.sh\"\n"
	".incbin \"tests/rig/network.sh\"\n"
	".incbin \"tools/demo.sh\"\n"
	".byte 0\n"
	".popsection");
extern const char demo_script[] __attribute__((visibility("hidden")));

static int demo(char **operands)
{
	char self[PATH_MAX] = {0};

	(void)operands;
	if (geteuid())
		die("the demo makes network namespaces, which takes root; run it with sudo");
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		die("cannot find this program through /proc: %s", strerror(errno));
	execlp("bash", "bash", "-c", demo_script, "suet demo", self, NULL);
	die("cannot run bash: %s", strerror(errno));
}

const struct command demo_command = {
	.name = "demo",
	.synopsis = "",
	.summary = "Show RDMA between two network namespaces, then remove them",
	.run = demo,
};
