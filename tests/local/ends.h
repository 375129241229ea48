/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Same-host links with no engine on top. They meet on an interface index that no other test has. */
#ifndef LOCAL_ENDS_H
#define LOCAL_ENDS_H

#include "link/shm/shm_link.h"
#include "support/peer.h"

#define JOB 7
#define PROCESS 3

/* A caller with a path to the owner of PROCESS in JOB. */
struct ends {
	struct link *caller, *owner;
	struct path *path;
};

extern const struct in6_addr own_address;

/* How often any link has warned. */
extern unsigned int warning_count;

/* The same in a test's children, once the test has called it. */
unsigned int test_ifindex(void);
/* @ifindex 0 is the `local` device. */
int end_try_open(unsigned int ifindex, enum suet_local backend, bool privileged, struct link **link,
		 char *why);
struct link *end_open(enum suet_local backend);
struct link *end_open_owner(enum suet_local backend);
struct path *end_call(struct link *link, uint32_t job, uint32_t process);
void end_serve(struct link *link);
/* Serves and polls until a datagram comes. Release it. */
void end_receive(struct link *link, struct datagram *datagram);
/* Serves and polls once, and fails the case if a datagram comes. Returns the path's error. */
int end_error(struct link *link, const struct path *path);
struct shm_report end_report(struct link *link);

/* Returns false if the path is backed up. */
bool send_pattern(struct link *link, struct path *path, size_t length, uint64_t seed);
/* Returns the datagram's description. Its bytes are gone. */
struct datagram expect_pattern(struct link *link, size_t length, uint64_t seed);

void ends_open(struct ends *ends, enum suet_local caller, enum suet_local owner);
/* Sends a packet across, and completes the handshake. */
void ends_shake(struct ends *ends);
void ends_close(struct ends *ends);

static inline struct shm_channel *channel_of(struct path *path)
{
	return container_of(path, struct shm_channel, path);
}

bool is_readable(int fd);
/* Mappings of rings, bells and job tables. */
unsigned int count_mappings(void);

#endif
