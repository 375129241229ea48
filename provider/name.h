/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An endpoint's name, as fi_getname() gives it and fi_av_insert() takes it. */
#ifndef PROVIDER_NAME_H
#define PROVIDER_NAME_H

#include "provider.h"

#define ANY_QPN UINT32_MAX

/* Made of bytes, so that it can lie anywhere and pass between any two machines. */
struct name {
	uint8_t address[16]; /* a GID; zero for any */
	uint8_t qpn[4];	     /* big-endian; also the src_id that the endpoint sends with */
};

struct name name_make(const union suet_gid *gid, uint32_t qpn);
union suet_gid name_gid(const struct name *name);
uint32_t name_qpn(const struct name *name);
bool name_has_address(const struct name *name);
bool name_is_loopback(const struct name *name);

/* Either may be NULL. A service is a QPN, or 0 for any. @node may be what name_format() makes. */
int name_resolve(const char *node, const char *service, uint64_t flags, struct name *name);
/* Copies what fits in *@length bytes, and sets that to the whole. Returns whether all did. */
bool name_copy(const struct name *name, void *buffer, size_t *length);
/* Like snprintf(). */
size_t name_format(const struct name *name, char *buffer, size_t size);
/* Sets the address of @source to the one that the kernel would reach @peer from. Sends nothing. */
void name_route(const struct name *peer, struct name *source);

#endif
