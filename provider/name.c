/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "name.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>
#include <unistd.h>

#define SCHEME "fi_addr_suet://"
#define MAX_QPN (SUET_QPN_UET_RI_MASK | SUET_QPN_UET_PID_ON_FEP_MASK)

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static const uint8_t ipv4_prefix[12] = {[10] = 0xff, [11] = 0xff};

struct name name_make(const union suet_gid *gid, uint32_t qpn)
{
	struct name name;

	memcpy(name.address, gid, sizeof(name.address));
	memcpy(name.qpn, &(uint32_t){htobe32(qpn)}, sizeof(name.qpn));
	return name;
}

union suet_gid name_gid(const struct name *name)
{
	union suet_gid gid;

	memcpy(&gid, name->address, sizeof(gid));
	return gid;
}

uint32_t name_qpn(const struct name *name)
{
	uint32_t qpn;

	memcpy(&qpn, name->qpn, sizeof(qpn));
	return be32toh(qpn);
}

static bool is_ipv4(const struct name *name)
{
	return !memcmp(name->address, ipv4_prefix, sizeof(ipv4_prefix));
}

bool name_has_address(const struct name *name)
{
	if (is_ipv4(name))
		return memcmp(name->address + 12, &in6addr_any, 4) != 0;
	return memcmp(name->address, &in6addr_any, 16) != 0;
}

bool name_is_loopback(const struct name *name)
{
	if (is_ipv4(name))
		return name->address[12] == IN_LOOPBACKNET;
	return !memcmp(name->address, &in6addr_loopback, 16);
}

static void set_address(struct name *name, const union socket_address *address)
{
	if (address->any.sa_family == AF_INET6) {
		memcpy(name->address, &address->v6.sin6_addr, 16);
	} else {
		memcpy(name->address, ipv4_prefix, sizeof(ipv4_prefix));
		memcpy(name->address + 12, &address->v4.sin_addr, 4);
	}
}

static int resolve_node(const char *node, uint64_t flags, struct name *name)
{
	struct addrinfo wanted = {.ai_socktype = SOCK_DGRAM}, *found, *best;
	union socket_address address = {0};
	int error;

	wanted.ai_flags = flags & FI_NUMERICHOST ? AI_NUMERICHOST : 0;
	error = getaddrinfo(node, NULL, &wanted, &found);
	if (error) {
		warn(FI_LOG_CORE, "cannot resolve '%s': %s", node, gai_strerror(error));
		return -FI_ENODATA;
	}
	best = found;
	while (best->ai_next && best->ai_family != (settings.ipv6 ? AF_INET6 : AF_INET))
		best = best->ai_next;
	memcpy(&address, best->ai_addr, min_u64(best->ai_addrlen, sizeof(address)));
	set_address(name, &address);
	freeaddrinfo(found);
	return 0;
}

static int resolve_service(const char *service, uint32_t *qpn)
{
	struct servent entry, *found = NULL;
	char scratch[1024], *end;
	unsigned long number = strtoul(service, &end, strncmp(service, "0x", 2) ? 10 : 16);

	if (isdigit((unsigned char)*service) && !*end && number <= MAX_QPN) {
		*qpn = (uint32_t)number;
		return 0;
	}
	getservbyname_r(service, NULL, &entry, scratch, sizeof(scratch), &found);
	if (!found) {
		warn(FI_LOG_CORE, "'%s' is neither a service nor a QPN up to %#x", service,
		     MAX_QPN);
		return -FI_ENODATA;
	}
	*qpn = ntohs((uint16_t)found->s_port);
	return 0;
}

int name_resolve(const char *node, const char *service, uint64_t flags, struct name *name)
{
	char address[INET6_ADDRSTRLEN], number[16];
	bool formatted = node && !service &&
			 (sscanf(node, SCHEME "[%45[^]]]:%15s", address, number) == 2 ||
			  sscanf(node, SCHEME "%45[^:]:%15s", address, number) == 2);
	uint32_t qpn = 0;
	int error = 0;

	if (formatted || service)
		error = resolve_service(formatted ? number : service, &qpn);
	*name = name_make(&(union suet_gid){0}, qpn || formatted ? qpn : ANY_QPN);
	return error || !node ? error : resolve_node(formatted ? address : node, flags, name);
}

size_t name_format(const struct name *name, char *buffer, size_t size)
{
	char address[INET6_ADDRSTRLEN];
	bool v4 = is_ipv4(name);

	inet_ntop(v4 ? AF_INET : AF_INET6, name->address + (v4 ? 12 : 0), address, sizeof(address));
	return (size_t)snprintf(buffer, size, v4 ? SCHEME "%s:%u" : SCHEME "[%s]:%u", address,
				name_qpn(name));
}

void name_route(const struct name *peer, struct name *source)
{
	union socket_address address = {.any.sa_family = is_ipv4(peer) ? AF_INET : AF_INET6};
	int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t length = sizeof(address);

	if (fd < 0)
		return;
	if (is_ipv4(peer))
		memcpy(&address.v4.sin_addr, peer->address + 12, 4);
	else
		memcpy(&address.v6.sin6_addr, peer->address, 16);
	if (!connect(fd, &address.any, length) && !getsockname(fd, &address.any, &length))
		set_address(source, &address);
	close(fd);
}

bool name_copy(const struct name *name, void *buffer, size_t *length)
{
	size_t room = *length;

	if (room)
		memcpy(buffer, name, min_u64(room, sizeof(*name)));
	*length = sizeof(*name);
	return room >= sizeof(*name);
}
