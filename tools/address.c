/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "wire/frame.h"

#define IPV4_OFFSET 12
#define QPN_VALID_BITS UINT64_C(0x80ffffff)

/* @socket_address is of either IP family. */
static struct in6_addr address_from_socket(const struct sockaddr *socket_address)
{
	if (socket_address->sa_family == AF_INET)
		return frame_map_ipv4(&((const struct sockaddr_in *)socket_address)->sin_addr);
	return ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
}

static const char *look_up(const char *name, int family, struct in6_addr *address)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_DGRAM};
	struct addrinfo *results, *best;

	if (getaddrinfo(name, NULL, &hints, &results) || !results)
		return "is neither an IP address nor a known host name";
	for (best = results; best && best->ai_family != family; best = best->ai_next)
		;
	*address = address_from_socket((best ?: results)->ai_addr);
	freeaddrinfo(results);
	return NULL;
}

const char *address_resolve(const char *text, int family, struct in6_addr *address)
{
	size_t length = strlen(text);
	char bare[NI_MAXHOST];
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) == 1) {
		*address = frame_map_ipv4(&ipv4);
		return NULL;
	}
	if (strchr(text, '/'))
		return "is a prefix; give a single address";
	if (strchr(text, ':')) {
		int bracket = text[0] == '[' && text[length - 1] == ']';

		/* A zone is the caller's to read. */
		snprintf(bare, sizeof(bare), "%.*s", (int)length - 2 * bracket, text + bracket);
		bare[strcspn(bare, "%")] = '\0';
		if (inet_pton(AF_INET6, bare, address) == 1)
			return NULL;
		return "is not an IPv6 address, and an address takes no port";
	}
	/* The resolver would take 10.1 for 10.0.0.1, and 010 for 8. */
	if (inet_aton(text, &ipv4) || strspn(text, "0123456789.") == length)
		return "is not an IPv4 address: four numbers up to 255, without leading zeros";
	return look_up(text, family, address);
}

struct address_text address_format(const struct in6_addr *address)
{
	int family = address_family(address);
	struct address_text result;

	inet_ntop(family, &address->s6_addr[family == AF_INET ? IPV4_OFFSET : 0], result.text,
		  sizeof(result.text));
	return result;
}

union suet_gid address_to_gid(const struct in6_addr *address)
{
	union suet_gid gid;

	memcpy(&gid, address, sizeof(gid));
	return gid;
}

struct address_text gid_format(const union suet_gid *gid)
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	return address_format(&address);
}

/* Connecting a datagram socket makes the kernel choose a source, and no more. */
static int choose_source(const struct in6_addr *destination, struct in6_addr *source)
{
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} end = {.ipv6 = {.sin6_family = address_family(destination), .sin6_port = 1}};
	socklen_t length = sizeof(end);
	int fd = socket(end.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), error = 0;

	if (fd < 0)
		return errno;
	if (end.any.sa_family == AF_INET)
		memcpy(&end.ipv4.sin_addr, &destination->s6_addr[IPV4_OFFSET],
		       sizeof(struct in_addr));
	else
		end.ipv6.sin6_addr = *destination;
	if (connect(fd, &end.any, length) || getsockname(fd, &end.any, &length))
		error = errno;
	*source = address_from_socket(&end.any);
	close(fd);
	return error;
}

bool address_is_own(const struct in6_addr *address)
{
	struct in6_addr source = in6addr_any;

	return !choose_source(address, &source) && IN6_ARE_ADDR_EQUAL(&source, address);
}

static int find_holder(const struct in6_addr *address, char device[IF_NAMESIZE])
{
	int error = EADDRNOTAVAIL;
	struct ifaddrs *list;
	struct in6_addr own;

	if (getifaddrs(&list))
		return errno;
	for (const struct ifaddrs *entry = list; entry && error; entry = entry->ifa_next) {
		int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;

		if (family != AF_INET && family != AF_INET6)
			continue;
		own = address_from_socket(entry->ifa_addr);
		if (!IN6_ARE_ADDR_EQUAL(&own, address))
			continue;
		/* An IPv4 address may carry a label, as in eth0:1. */
		snprintf(device, IF_NAMESIZE, "%.*s", (int)strcspn(entry->ifa_name, ":"),
			 entry->ifa_name);
		error = 0;
	}
	freeifaddrs(list);
	return error;
}

int address_route(const struct in6_addr *address, char device[IF_NAMESIZE])
{
	union suet_gid gid = address_to_gid(address);
	uint32_t ifindex;
	int error;

	if (address_is_own(address))
		return find_holder(address, device);
	/* Every interface has such a route. */
	if (IN6_IS_ADDR_LINKLOCAL(address))
		return EINVAL;
	error = suet_query_route(&gid, &ifindex);
	if (!error && !if_indextoname(ifindex, device))
		error = errno;
	return error;
}

const char *qpn_fault(uint64_t qpn)
{
	if (qpn & ~QPN_VALID_BITS)
		return "is not a QPN: use 0 to 0xffffff, plus 0x80000000 for an absolute one";
	return NULL;
}
