/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Joins the tun devices of two network namespaces, as a VPN would. */
#include <err.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define IDLE_LIMIT_MS 60000

static int open_tun(const char *device, const char *namespace)
{
	struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
	int fd;

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", device);
	if (setns(open(namespace, O_RDONLY | O_CLOEXEC), CLONE_NEWNET))
		err(1, "%s", namespace);
	fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || ioctl(fd, TUNSETIFF, &request))
		err(1, "%s", device);
	return fd;
}

int main(int argc, char **argv)
{
	static char packet[1 << 16];
	struct pollfd ends[2];

	if (argc != 4)
		errx(2, "usage: tunnel DEVICE NAMESPACE NAMESPACE");
	for (int i = 0; i < 2; i++)
		ends[i] = (struct pollfd){open_tun(argv[1], argv[2 + i]), .events = POLLIN};
	puts("ready");
	fflush(stdout);
	while (poll(ends, 2, IDLE_LIMIT_MS) > 0) {
		for (int i = 0; i < 2; i++) {
			ssize_t length = read(ends[i].fd, packet, sizeof(packet));

			if (length > 0 && write(ends[!i].fd, packet, length) < 0)
				warn("write");
		}
	}
	return 0;
}
