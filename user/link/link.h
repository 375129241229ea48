/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * A link moves datagrams for one context, and tells whatever guards the way in (XDP, or the
 * same-host socket names) what the context owns. This is all that the layers above know of links.
 *
 * Functions return 0 or a negative errno. One that takes @why, which may be NULL, writes the cause
 * and the remedy of a failure there. A link stays in the network namespace in which it was opened.
 * Calls on a link and its jobs must not overlap, unless said otherwise.
 */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <suet/device.h>
#include <suet/monitor.h>
#include <sys/types.h>

#include "guard.h"
#include "wire/tss.h"

#define LINK_WHY_SIZE 256
#define LINK_MAX_ADDRESSES 128
#define LINK_MAX_COUNTERS 128
#define LINK_ANY_JOB UINT32_MAX
/* What every link's tables hold, and the most keys that any does. A region may have two keys. */
#define LINK_QPS 8192
#define LINK_REGION_KEYS 131072
#define LINK_MAX_REGION_KEYS (2 * LINK_REGION_KEYS)

/* The GID table: index 2n is address n over UDP, and 2n + 1 the same over native IP. */
#define GID_INDEX(address, native) (2 * (address) + (native))
#define GID_ADDRESS(gid_index) ((gid_index) / 2)
#define GID_IS_NATIVE(gid_index) ((gid_index) % 2 != 0)

/* Operations marked optional may be NULL. Call them by these, which then give 0 or -EOPNOTSUPP. */
#define link_call_or_skip(on, op, ...) ((on)->ops->op ? (on)->ops->op(on, __VA_ARGS__) : 0)
#define link_call_or_fail(on, op, ...) \
	((on)->ops->op ? (on)->ops->op(on, __VA_ARGS__) : -EOPNOTSUPP)

struct link_interface {
	char name[IF_NAMESIZE];
	unsigned int index; /* 0 for the `local` device */
	uint8_t mac[6];
	bool ethernet, loopback, dummy;
	bool enabled;
	bool up; /* enabled, and with a carrier */
	uint32_t mtu;
	uint32_t payload_mtu;  /* the largest that the MTU holds, or 0 */
	bool has_host_address; /* on the loopback or a dummy interface, and reached by any other */
	bool warned_of_ingress;
	char same_subnet[IF_NAMESIZE], other_uplink[IF_NAMESIZE]; /* as in suet_driver_info */
	unsigned int address_count;
	/* IPv4 first, as ::ffff:a.b.c.d, then IPv6, the host's, link-local, and later ones. */
	struct in6_addr addresses[LINK_MAX_ADDRESSES];
	bool gone[LINK_MAX_ADDRESSES]; /* and may be another host's, but keeps its index */
};

/* Returns the index of @address among the interface's own, or -1. */
static inline int interface_find_address(const struct link_interface *interface,
					 const struct in6_addr *address)
{
	for (unsigned int i = 0; i < interface->address_count; i++)
		if (!memcmp(&interface->addresses[i], address, sizeof(*address)))
			return (int)i;
	return -1;
}

/* Another interface by which packets for this one may come in, or NULL. */
static inline const char *interface_other_ingress(const struct link_interface *interface)
{
	const char *name =
		*interface->same_subnet ? interface->same_subnet : interface->other_uplink;

	return *name ? name : NULL;
}

/* The link copies what it needs. */
struct link_config {
	const struct link_interface *interface; /* a network link goes on from its addresses */
	const struct suet_open_attr *settings;	/* each within its range */
	bool same_host;	 /* for the interface's own addresses, which no network link reaches */
	bool privileged; /* same-host: the context, and so its user, may act for any job */
	struct tss *tss; /* the context's keys, which outlive the link; or NULL */
	void (*warn)(const char *line); /* of a failure that no call reports; may be NULL */
};

struct link_job_options {
	size_t table_size;
	/* The table has these bytes before anyone can see it, and otherwise zeros. */
	const void *head;
	size_t head_size;
	uint32_t max_functions; /* that importers may hold at once; 0 for all there are */
	bool allows_sockets;	/* to importers that get no function */
	bool no_egress_filter;	/* while it is prepared */
	size_t head_offset;	/* of the same-host link alone */
};

struct link_prefix {
	struct in6_addr address;
	uint8_t length; /* of 128 bits: add 96 to an IPv4 length */
};

/* A handle. The JobID is taken on its device while any handle or descriptor of it is open. */
struct link_job {
	const struct link_job_ops *ops;
	uint32_t id;
	void *table; /* shared by all handles, laid out by the caller, and written only by write */
	size_t table_size;
	int credential; /* for add_credential of the same-host link, or -1 if it needs none */
};

struct link_job_ops {
	/*
	 * Writes a record of the table: a 64-bit sequence at @offset, then up to 8 words. The
	 * sequence is odd while they change, and then the next even number.
	 */
	int (*write)(struct link_job *job, size_t offset, const uint64_t *words, unsigned int count,
		     char *why);
	/* Returns a close-on-exec descriptor, which can be imported until the link closes. */
	int (*export)(struct link_job *job, char *why);
	/* Optional. Lets @user's processes find the job by link_job_find(), until this closes. */
	int (*offer)(struct link_job *job, uid_t user, char *why);
	/* Optional. From the first prefix on, the job reaches only peers inside one of them. */
	int (*allow)(struct link_job *job, const struct link_prefix *prefix, char *why);
	/* Close every job before its link. link_ops.abandon takes care of the link's jobs too. */
	void (*close)(struct link_job *job);
};

/* Memory that the link serves to peers with no help from the process. */
struct link_memory {
	void *base; /* zeroed, page-aligned */
	size_t length;
	uint32_t id; /* for guard_region.served; arena_offset then counts from base */
};

struct link_counters {
	unsigned int count;
	struct link_counter {
		const char *name; /* those of losses start with "drop_" */
		uint64_t value;
	} entries[LINK_MAX_COUNTERS];
};

struct link_peer {
	const char *carrier;  /* as reports name it: "udp", "shm+cma" */
	const char *pid_name; /* "to_pid", or "from_pid" if it called us; NULL on another host */
	pid_t pid;	      /* 0 if it is unknown, or in another pid namespace */
};

struct link;

struct link_ops {
	/*
	 * Fills up to @max datagrams, whose CRCs or tags are good, and returns how many. They stay
	 * valid until release.
	 */
	unsigned int (*receive)(struct link *link, struct datagram *datagrams, unsigned int max);
	void (*release)(struct link *link);
	/* Rings the doorbell if paths have queued anything. Returns true if some must wait. */
	bool (*flush)(struct link *link);

	/* Names the way from GID @gid_index to the process that owns @qpn at @remote. No I/O. */
	struct route (*route)(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
			      uint32_t job, uint32_t qpn);
	/* Never waits for the network or the peer. Returns NULL with *@error a positive errno. */
	struct path *(*open_path)(struct link *link, const struct route *route, int *error);

	/*
	 * Slow work: neighbours, link state, new same-host peers. Call it when control_fd is
	 * readable, and by the time that it returns, which may be NEVER.
	 */
	instant_t (*service)(struct link *link, instant_t now);
	/*
	 * Call before sleeping on data_fd, with @asleep true, and after, with false. Returns false
	 * if something has arrived already.
	 */
	bool (*sleep)(struct link *link, bool asleep);

	/*
	 * Takes a PIDonFEP: within @job, or for every job if @process has UET_QPN_ABSOLUTE.
	 * -EADDRINUSE if another context has it, -EACCES if this one cannot be granted it.
	 */
	int (*claim_process)(struct link *link, uint32_t job, uint32_t process);
	/* May hang up on that process's peers, so send the ACKs that are owed first. */
	void (*release_process)(struct link *link, uint32_t job, uint32_t process);
	/*
	 * Optional, for a link that checks accesses ahead of the engine. A NULL entry removes.
	 * Replacing or removing an offloaded region waits out the accesses in flight.
	 */
	int (*set_qp)(struct link *link, const struct guard_qp_name *name,
		      const struct guard_qp *qp);
	int (*set_region)(struct link *link, const struct guard_region_name *name,
			  const struct guard_region *region);
	/* Optional, together. Remove the regions before freeing their memory. */
	int (*offload_allocate)(struct link *link, size_t length, struct link_memory *memory,
				char *why);
	void (*offload_free)(struct link *link, struct link_memory *memory);
	/*
	 * Optional, and may overlap other calls. Waits for the next hop. -ENETUNREACH: no route.
	 * -EAFNOSUPPORT: the GID is of the other family. -EHOSTUNREACH: no answer within @timeout.
	 */
	int (*resolve)(struct link *link, uint8_t gid_index, const struct in6_addr *remote,
		       duration_t timeout, char *why);

	/* -EPERM without privilege, -EEXIST if the JobID is live. */
	int (*job_allocate)(struct link *link, uint32_t id, const struct link_job_options *options,
			    struct link_job **job, char *why);
	/*
	 * Leaves @fd open. -EBADF; -EINVAL if it is no job of this device; -EPROTO if it is another
	 * version's; -EIO once the exporter has gone; -EDQUOT if the job is full.
	 */
	int (*job_import)(struct link *link, int fd, struct link_job **job, char *why);
	/*
	 * Optional: a link has one of the two. Both give -ENOENT if the JobID is not live. The
	 * second gets a descriptor to import from a holder's service, maybe this link's, so it may
	 * overlap other calls and must not keep them out.
	 */
	int (*job_join)(struct link *link, uint32_t id, struct link_job **job, char *why);
	int (*job_fetch)(struct link *link, uint32_t id, int *fd, char *why);
	/* Optional. Proves a job of the network link to same-host peers. @fd stays the caller's. */
	int (*add_credential)(struct link *link, int fd);
	/* Optional. Whether user @uid at @address of this host may use @job without proof. */
	bool (*is_open_to)(const struct link *link, uid_t uid, uint32_t job,
			   const struct in6_addr *address);

	/* Optional. Overwrites the settings and flags that the link has decided. */
	void (*query)(const struct link *link, struct suet_context_attr *attr);
	/* Appends the link's counters. */
	void (*counters)(struct link *link, struct link_counters *counters);
	struct link_peer (*describe_peer)(const struct link *link, const struct route *route);

	/* In a forked child: closes every descriptor, and touches nothing that the parent uses. */
	void (*abandon)(struct link *link);
	void (*close)(struct link *link);
};

enum link_state {
	LINK_UP,
	LINK_DOWN,
	LINK_GONE,
};

struct link {
	const struct link_ops *ops;
	int data_fd;	/* readable when datagrams wait, between the two calls of sleep */
	int control_fd; /* readable when service has work; may be polled from another thread */
	const void *next_room; /* for prefetch_to_write(): where the next request may well go */
	enum link_state state;
	bool has_failed_paths;	/* set when a path gets its error; the caller clears it */
	bool has_new_addresses; /* likewise, when its interface may have */

	/* An unprivileged link may open unattached. Its first job_import then fills these in. */
	uint8_t slot;
	uint16_t first_process, process_count; /* the PIDonFEP values that may be claimed */
	uint32_t payload_mtu;
	uint32_t ring_bytes; /* of full packets that the receive side can queue */
	uint32_t max_region_keys;
	const char *attachment; /* as reports name it; NULL while claims and paths give EPERM */
	uint16_t own_port;	/* the UDP port that its data comes to */
	uint16_t source_ports;	/* the most that it can spray over, or 0 for any number */
	bool takes_trains;
	bool blocks_rendezvous;	      /* as the XDP program of an earlier release does */
	bool stayed_quiet;	      /* data_fd was not readable as the last sleep ended */
	struct tss_counters refusals; /* of a network link, with a key or without */

	struct link *local,
		*network; /* the context's other link, which the caller sets before any job */

	const struct link_interface *interface; /* an address keeps its index while it lasts */
	const char *missing_privilege;		/* why jobs can only be imported, or NULL */
	const char *last_error; /* why a peer was last given up, with the remedy; NULL or empty */
};

/* Copies of the frames that the links of an interface send and receive. */
struct link_capture {
	/* Returns 1 with a frame, 0 after @timeout without one, or an error such as -EINTR. */
	int (*next)(struct link_capture *capture, duration_t timeout,
		    struct suet_captured_frame *frame);
	void (*close)(struct link_capture *capture);
};

/* Discovery changes nothing and needs no privilege. The list, to free(), leaves out loopback. */
int link_list_interfaces(struct link_interface **list, size_t *count);
int link_find_interface(const char *name, struct link_interface *interface, char *why);
int link_describe_driver(const struct link_interface *interface, struct suet_driver_info *info);
/* Asks the routes which interface and source address lead to @remote. */
int link_route_to(const struct in6_addr *remote, unsigned int *ifindex, struct in6_addr *source);
/* Whether a network link that this process opens may allocate jobs. */
bool link_is_privileged(void);

/*
 * What keeps XDP from @interface, and would not keep sockets from it. @error is that of an open
 * that has failed, or 0 to foresee one.
 */
enum suet_attach_reason link_obstacle(const struct link_interface *interface, int error);

/* Opens a link of the first driver that suits @config and succeeds. */
int link_open(const struct link_config *config, struct link **link, char *why);

struct link_job_info {
	unsigned int ifindex;
	uint32_t id;
	bool prepared; /* by a privileged process, for XDP to enforce */
};

/* Tells which device and job a descriptor stands for. Fails as job_import does. */
int link_job_identify(int fd, struct link_job_info *info, char *why);
/*
 * Fills in all but the ops of @job, for a link that is not the prepared job's own. Its table is for
 * the caller to unmap. -EINVAL unless the job allows sockets; with no @job, it only asks that.
 */
int link_job_borrow(int fd, struct link_job *job, char *why);
/*
 * Returns a descriptor of a job that is offered to the caller's user, or -ENOENT. @ifindex may be 0
 * and @id LINK_ANY_JOB; if that leaves several, -ENOTUNIQ. -ESRCH: only another id is offered.
 */
int link_job_find(unsigned int ifindex, uint32_t id, char *why);

/* Appends the counters of a whole interface, and returns its mode; NULL if they cannot be read. */
const char *link_inspect(const struct link_interface *interface, struct link_counters *counters);
/* One at a time. The interface need not be in use yet: links are captured as they come. */
int link_capture_open(const struct link_interface *interface, struct link_capture **capture,
		      char *why);

#endif
