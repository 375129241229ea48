/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Addresses as people write them. In memory IPv4 is ::ffff:a.b.c.d, as in a GID. */
#ifndef TOOLS_ADDRESS_H
#define TOOLS_ADDRESS_H

#include <net/if.h>
#include <netinet/in.h>
#include <suet/query.h>

#include "base/base.h"

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

/*
 * Reads an IPv4 or IPv6 address or a host name. Of a name's addresses, one of @family is preferred.
 * Returns NULL, or why it failed in words that follow the quoted @text.
 */
const char *address_resolve(const char *text, int family, struct in6_addr *address);
struct address_text address_format(const struct in6_addr *address);

static inline int address_family(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address) ? AF_INET : AF_INET6;
}

union suet_gid address_to_gid(const struct in6_addr *address);
struct address_text gid_format(const union suet_gid *gid);

bool address_is_own(const struct in6_addr *address);
/* Names the interface that the kernel would reach @address from, or returns an errno. */
int address_route(const struct in6_addr *address, char device[IF_NAMESIZE]);

/* Returns NULL for a valid QPN, or else what is wrong in words that follow the number. */
const char *qpn_fault(uint64_t qpn);

#endif
