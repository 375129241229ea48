/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * The network link: XDP in front, AF_XDP behind. Functions return 0 or a negative errno. One that
 * takes @why and fails writes a line there with the cause and the remedy; @why may be NULL.
 *
 * A link and its jobs stay bound to the network namespace in which the link was opened. Calls on
 * them must not overlap, unless said otherwise. A link does not reach its own interface's
 * addresses: that is the same-host link's work.
 */
#ifndef LINK_XDP_XDP_H
#define LINK_XDP_XDP_H

#include <net/if.h>
#include <sys/types.h>

#include "link/link.h"

#define XDP_WHY_SIZE 256
#define XDP_MAX_ADDRESSES 32
/* What an endpoint's tables hold. A region with two keys takes two entries. */
#define XDP_MAX_QPS 8192
#define XDP_MAX_REGION_KEYS 131072
/* The direct endpoint, of which there is only one, can afford a larger table. */
#define XDP_MAX_DIRECT_REGION_KEYS (2 * XDP_MAX_REGION_KEYS)

/* Interfaces */

/* The GID table: index 2n is address n over UDP, and 2n + 1 the same over native IP. */
#define XDP_GID_INDEX(address, native) (2 * (address) + (native))
#define XDP_GID_ADDRESS(gid_index) ((gid_index) / 2)
#define XDP_GID_IS_NATIVE(gid_index) ((gid_index) % 2 != 0)

struct xdp_interface {
	char name[IF_NAMESIZE];
	unsigned int index;
	uint8_t mac[6];
	bool up; /* and has a carrier */
	uint32_t mtu;
	uint32_t payload_mtu; /* the largest that the MTU holds, or 0 */
	unsigned int address_count;
	/* IPv4 first, as ::ffff:a.b.c.d, and link-local last. */
	struct in6_addr addresses[XDP_MAX_ADDRESSES];
};

/* These three change nothing and need no privilege. Free the list with free(). */
int xdp_list_interfaces(struct xdp_interface **list, size_t *count);
int xdp_find_interface(const char *name, struct xdp_interface *interface, char *why);
/* Asks the routes which interface and source address lead to @remote. */
int xdp_route_to(const struct in6_addr *remote, unsigned int *ifindex, struct in6_addr *source,
		 char *why);

/* Links */

/* Returns 0 if the process may attach to an interface by itself, or -EPERM. */
int require_privilege(char *why);

enum xdp_attach {
	XDP_ATTACH_AUTO, /* direct if that is free, else a function */
	XDP_ATTACH_DIRECT,
	XDP_ATTACH_FUNCTION,
	XDP_ATTACH_NONE, /* moves no data and takes no slot: for a process that only serves jobs */
};

enum xdp_hook {
	XDP_HOOK_AUTO,
	XDP_HOOK_NATIVE, /* fail rather than fall back */
	XDP_HOOK_GENERIC,
};

/* All zeros is the default. The port, protocol and CRC must agree among an interface's users. */
struct xdp_link_options {
	enum xdp_attach attach;
	enum xdp_hook hook;
	bool zero_copy; /* falls back to copying, unless the hook is XDP_HOOK_NATIVE */
	bool no_crc;
	uint32_t payload_mtu;
	uint16_t udp_port;
	uint8_t ip_protocol;
	uint8_t dscp_trimmed, dscp_trimmed_last_hop; /* 0: no packet is taken for trimmed */
};

struct xdp_mode {
	enum xdp_attach attach; /* XDP_ATTACH_NONE until the link has a slot */
	bool privileged;	/* may allocate and join jobs; otherwise it can only import them */
	bool native;
	bool adopted; /* the program was attached with `ip link` */
	bool zero_copy;
	bool multi_buffer;
	bool crc;
	uint8_t ip_protocol;
	uint16_t udp_port;
	unsigned int queues;
	size_t memory; /* bytes of frames and rings */
};

/*
 * Without privilege, and unless XDP_ATTACH_DIRECT is asked for, this gives a link that waits for
 * its first xdp_job_import(). Until then slot is 0 and claim_process fails with -EPERM; regions may
 * be set already. The import fills in slot, the process range, payload_mtu and ring_bytes. data_fd
 * and control_fd never change.
 */
int xdp_link_open(const char *interface, const struct xdp_link_options *options,
		  struct link **opened, char *why);
/* The interface as it was at open; its GID table stays so. mac, mtu and up follow the device. */
const struct xdp_interface *xdp_link_interface(const struct link *link);
const struct xdp_mode *xdp_link_mode(const struct link *link);
/* The line that names the missing capabilities, or NULL if the link is privileged. */
const char *xdp_link_missing_privilege(const struct link *link);

/*
 * Waits up to @timeout for the next hop towards @remote. -ENETUNREACH: no route. -EAFNOSUPPORT: the
 * GID is of the other family. -EHOSTUNREACH: no answer yet; a path would keep asking. May overlap
 * other calls on the link.
 */
int xdp_link_resolve(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
		     duration_t timeout, char *why);

/* Memory that XDP can reach */

struct xdp_memory {
	void *base; /* zeroed, page-aligned */
	size_t length;
	uint32_t id; /* for guard_region.served; arena_offset then counts from base */
};

/*
 * An endpoint has up to 63 of these. Replacing or removing a served region with set_region waits
 * out the accesses in flight. Remove the regions before freeing their memory.
 */
int xdp_memory_allocate(struct link *link, size_t length, struct xdp_memory *memory, char *why);
void xdp_memory_free(struct link *link, struct xdp_memory *memory);

/* Jobs */

#define XDP_ANY_JOB UINT32_MAX

/* A handle. The JobID is taken on its interface while any handle or descriptor of it is open. */
struct xdp_job {
	uint32_t id;
	void *table; /* shared by all handles, and laid out by the caller */
	size_t table_size;
	int badge; /* proves the job to same-host peers, or -1 if the link is privileged */
};

struct xdp_prefix {
	struct in6_addr address;
	uint8_t length; /* of 128 bits: add 96 to an IPv4 length */
};

struct xdp_job_options {
	size_t table_size;
	/* The table starts with these bytes before anyone can see it, and goes on with zeros. */
	const void *head;
	size_t head_size;
	uint32_t max_functions; /* that importers may hold at once; 0 for the default, 80 */
};

/* -EPERM without privilege, -EEXIST if the JobID is live on the interface. */
int xdp_job_allocate(struct link *link, uint32_t id, const struct xdp_job_options *options,
		     struct xdp_job **job, char *why);
/* -EPERM without privilege, -ENOENT if the JobID is not live. */
int xdp_job_join(struct link *link, uint32_t id, struct xdp_job **job, char *why);
/* Close every job before its link. link_ops.abandon takes care of the link's jobs too. */
void xdp_job_close(struct xdp_job *job);

/*
 * Writes a record of the table, which is mapped read-only: a 64-bit sequence at @offset, then up to
 * 8 words. The sequence is odd while they change, and then the next even number.
 */
int xdp_job_write(struct xdp_job *job, size_t offset, const uint64_t *words, unsigned int count,
		  char *why);

/* From the first prefix on, the job exchanges packets only with peers inside one of them. */
int xdp_job_allow(struct xdp_job *job, const struct xdp_prefix *prefix, char *why);

/*
 * Returns a close-on-exec descriptor for the caller to close. A thread of the link's serves
 * importers until the link closes.
 */
int xdp_job_export(struct xdp_job *job, char *why);
/*
 * Leaves @fd open. -EBADF; -EINVAL for another kind of file or another interface's job; -EIO once
 * the exporter has gone; -EDQUOT when the job has all the functions that it may.
 *
 * An unprivileged link is granted a few PIDonFEP values, relative and absolute. claim_process asks
 * the exporter for any other, and fails with -EACCES if it has gone.
 */
int xdp_job_import(struct link *link, int fd, struct xdp_job **job, char *why);
/* Tells what a descriptor stands for, with no link. Fails as xdp_job_import() does. */
int xdp_job_identify(int fd, unsigned int *ifindex, uint32_t *id, char *why);

/* Offers the job to @user's processes in this network namespace, until the handle closes. */
int xdp_job_offer(struct xdp_job *job, uid_t user, char *why);
/*
 * Returns a descriptor of a job that is offered to the caller's user, or -ENOENT. @ifindex may be 0
 * and @id XDP_ANY_JOB; if that leaves several, -ENOTUNIQ. -ESRCH: only another id is offered.
 */
int xdp_job_find(unsigned int ifindex, uint32_t id, char *why);

/* Looking in */

#define XDP_MAX_COUNTERS 64

struct xdp_counter {
	const char *name; /* those of losses start with "drop_" */
	uint64_t value;
};

struct xdp_counters {
	unsigned int count;
	struct xdp_counter entries[XDP_MAX_COUNTERS];
};

/* The link's own counters. Those of XDP and the filter are left out without privilege. */
void xdp_link_counters(struct link *link, struct xdp_counters *counters);

struct xdp_report {
	bool native;
	/* XDP's and the filter's since the program was attached; the rest over live endpoints. */
	struct xdp_counters counters;
	size_t job_count, endpoint_count;
};

/*
 * Describes an interface from outside, changing nothing. Needs CAP_SYS_ADMIN. -ENOENT if it has no
 * XDP program, -EBUSY if it has a foreign one.
 */
int xdp_inspect(const char *name, struct xdp_report **report, char *why);
void xdp_report_free(struct xdp_report *report);

/* A tap gets a copy of the frames that the interface's links send and receive. One at a time. */
struct xdp_tap;

struct xdp_tapped {
	struct timespec time; /* CLOCK_REALTIME */
	bool outgoing;
	uint8_t slot;
	uint32_t length;      /* at bytes, from the Ethernet header on */
	uint32_t wire_length; /* more than length if XDP cut the payload off */
	uint32_t missed; /* frames of this link that the tap was too slow for, since its last */
	const uint8_t *bytes; /* valid until the next call */
};

/* Needs CAP_SYS_ADMIN. The interface need not be in use yet: links are tapped as they come. */
int xdp_tap_open(const char *name, struct xdp_tap **tap, char *why);
/* Returns 1 with a frame, 0 after @timeout without one, or an error such as -EINTR. */
int xdp_tap_next(struct xdp_tap *tap, duration_t timeout, struct xdp_tapped *frame);
void xdp_tap_close(struct xdp_tap *tap);

#endif
