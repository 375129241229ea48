/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Devices, and opening them. */
#ifndef SUET_DEVICE_H
#define SUET_DEVICE_H

#include <linux/types.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The device that joins one user's processes on one host, with no privilege or interface. */
#define SUET_LOCAL_DEVICE "local"
#define SUET_SYSFS_NAME_MAX 64
/* For any time in milliseconds: wait for ever. */
#define SUET_FOREVER 0xffffffffU

enum suet_node_type {
	SUET_NODE_UNKNOWN = -1,
	SUET_NODE_CA = 1,
};

enum suet_transport_type {
	SUET_TRANSPORT_UNKNOWN = -1,
	SUET_TRANSPORT_IB = 0, /* as RoCE reports, for verbs with InfiniBand's rules */
	SUET_TRANSPORT_IWARP,
};

struct suet_device {
	enum suet_node_type node_type;
	enum suet_transport_type transport_type;
	char name[SUET_SYSFS_NAME_MAX]; /* the interface's, or SUET_LOCAL_DEVICE */
	uint32_t ifindex;		/* 0 for the local device */
};

struct suet_context {
	struct suet_device *device;
	int async_fd; /* readable while an event waits; see suet_get_async_event() */
	int num_comp_vectors;
};

/*
 * Lists the interfaces of this network namespace: those of Ethernet, and any other that has an IP
 * address. Those that are up and have an address come first, with Ethernet ahead, and the local
 * device last. Loopback is left out, but can be opened. The list ends with NULL. @num_devices may
 * be NULL.
 */
struct suet_device **suet_get_device_list(int *num_devices);
/* Frees the list and its devices. An open context has a copy of its own. */
void suet_free_device_list(struct suet_device **list);
/* The interface's name, or SUET_LOCAL_DEVICE. */
const char *suet_get_device_name(struct suet_device *device);
/* The EUI-64 of the interface's MAC address; 0 for a device that has none. */
__be64 suet_get_device_guid(struct suet_device *device);
/* The interface's index; 0 for the local device. */
int suet_get_device_index(struct suet_device *device);

/* SUET_ATTACH=direct, function or socket in the environment takes the place of auto. */
enum suet_attach {
	SUET_ATTACH_AUTO,   /* direct if it is free and permitted, else a function, else sockets */
	SUET_ATTACH_DIRECT, /* on the interface's own queues: one privileged context at a time */
	SUET_ATTACH_FUNCTION, /* on a private veth, isolated from other contexts by the kernel */
	SUET_ATTACH_NONE,     /* moves no data: a context that only serves jobs, or awaits one */
	SUET_ATTACH_SOCKET,   /* on UDP sockets: no privilege, and nothing guards a JobID */
};

enum suet_local {
	SUET_LOCAL_AUTO, /* rings for small messages, and one copy for large ones if permitted */
	SUET_LOCAL_SHM,
	SUET_LOCAL_CMA, /* never falls back: where the kernel forbids it, requests fail */
};

enum suet_xdp_mode {
	SUET_XDP_AUTO, /* native, else generic */
	SUET_XDP_NATIVE,
	SUET_XDP_GENERIC,
};

enum suet_congestion {
	SUET_CC_NSCC,
	SUET_CC_RCCC,
	SUET_CC_NSCC_RCCC,
	SUET_CC_NONE, /* a fixed window of max_window */
};

/* How RU QPs deliver. */
enum suet_delivery {
	SUET_DELIVERY_AUTO, /* ROD for order that was asked for, RUDI for keys that allow it, RUD */
	SUET_DELIVERY_RUD,  /* never RUDI; order that was asked for still gets ROD */
	SUET_DELIVERY_ROD,
	SUET_DELIVERY_RUDI, /* for every read and plain write, whatever the key */
};

/* Indexes suet_open_attr.dscp. */
enum suet_dscp_class {
	SUET_DSCP_DATA,
	SUET_DSCP_RETRANSMIT,
	SUET_DSCP_CONTROL,
	SUET_DSCP_TRIMMED,	    /* what switches mark a trimmed packet with */
	SUET_DSCP_TRIMMED_LAST_HOP, /* likewise, at the last switch */
};

enum suet_open_flags {
	SUET_OPEN_ZERO_COPY = 1 << 0, /* copies if it must, unless SUET_XDP_NATIVE is asked */
	SUET_OPEN_NO_CRC = 1 << 1,    /* both ends must agree */
	SUET_OPEN_NO_EXTENSIONS = 1 << 2,
	SUET_OPEN_NO_PACK = 1 << 3,
	/*
	 * Allows only what both existing RU drivers have: RU QPs with one SGE and 64-bit remote
	 * keys, and no order, atomics, inline data, SRQs, RC or UD. Also set by SUET_STRICT=1.
	 */
	SUET_OPEN_STRICT = 1 << 4,
	/* Reorders, delays and drops what it sends, by chaos_seed. Also set by SUET_CHAOS=SEED. */
	SUET_OPEN_CHAOS = 1 << 5,
	/* Attaches nothing and starts nothing. The context serves queries, and makes no objects. */
	SUET_OPEN_QUERY_ONLY = 1 << 6,
	/*
	 * With a key, allows RUDI and UD, whose packets anyone on the path can have executed again.
	 * Also set by SUET_ALLOW_REPLAY=1, and by SUET_DELIVERY_RUDI.
	 */
	SUET_OPEN_ALLOW_REPLAY = 1 << 7,
};

/* Zero gives every member's default. */
struct suet_open_attr {
	uint32_t flags; /* enum suet_open_flags */
	enum suet_attach attach;
	enum suet_local local;
	enum suet_xdp_mode xdp_mode;
	enum suet_congestion congestion;
	enum suet_delivery delivery;
	uint32_t payload_mtu; /* 1024, 2048, 4096 or 8192; by default the largest that fits */
	uint32_t max_window; /* bytes in flight to one peer, up to 1 GiB; 1 to 16 MiB by the path */
	uint32_t timeout_ms; /* a request fails after this long without progress; 10 s */
	uint16_t udp_port;   /* 4793; one value for the whole interface, as is ip_protocol */
	uint16_t entropies;  /* how many values to spray over; 1 keeps to a single path */
	uint8_t ip_protocol; /* of UET directly in IP */
	uint8_t dscp_mask;   /* 1 << class, for each member of dscp that is given */
	uint8_t dscp[6];
	uint64_t link_rate;	   /* bits per second, for congestion control */
	uint64_t unexpected_bytes; /* for messages that wait for a receive; 4 MiB */
	uint64_t chaos_seed;
	uint64_t socket_buffer; /* bytes to ask of the kernel; SUET_SOCKET_BUFFER, or 4 MiB */
	/*
	 * A request fails sooner than timeout_ms, after this, if its host says that no peer runs.
	 */
	uint32_t start_timeout_ms;
	uint32_t reserved;
	/*
	 * A file from `suet keygen`; by default that of SUET_KEY_FILE, if any. The context then
	 * encrypts all that it sends, and hears only peers with the same key. It reads the file
	 * again each second, so that the key can be replaced.
	 */
	const char *key_file;
};

/* Opens @device with the defaults. See suet_open_device_ex(). */
struct suet_context *suet_open_device(struct suet_device *device);
/*
 * Opens the device called @name. @attr may be NULL.
 *
 * SUET_ATTACH_AUTO takes sockets where XDP cannot be had, unless an XDP mode or zero-copy is asked
 * for. A process without privilege decides when it imports or makes a job, or first needs the
 * network: it becomes a function if it is given a prepared job or suet_find_job() finds one, and
 * takes sockets if not. A way that is named never falls back, and gives EPERM instead.
 *
 * ENODEV: no such device. EINVAL: a value out of range. EBUSY: direct attachment is taken, or a
 * foreign XDP program is attached. EADDRNOTAVAIL: the interface has no IP address. EMSGSIZE: its
 * MTU does not hold the payload. EOPNOTSUPP: it lacks a mode that was asked for, or @attr has a
 * non-zero member that this library does not know. EACCES: the key file is open to other users.
 * EBADMSG: it is damaged.
 */
struct suet_context *suet_open_device_ex(const char *name, const struct suet_open_attr *attr,
					 size_t attr_size);
/*
 * Sends any pending acknowledgements, lingers for a bounded time, and frees the context
 * with every object that is left in it. Returns 0.
 */
int suet_close_device(struct suet_context *context);

enum suet_context_flags {
	SUET_CONTEXT_MULTI_BUFFER = 1 << 0, /* frames may span AF_XDP buffers */
	SUET_CONTEXT_ADOPTED = 1 << 1,	    /* the XDP program was attached with `ip link` */
	SUET_CONTEXT_SINGLE_COPY = 1 << 2,  /* same-host peers may use cma */
	SUET_CONTEXT_PRIVILEGED = 1 << 3,   /* may allocate jobs and write their tables */
};

struct suet_context_attr {
	uint32_t flags;	 /* enum suet_context_flags */
	uint32_t queues; /* receive queues that have a socket */
	/* The PIDonFEP values that this context may put in a QPN. */
	uint32_t first_pid_on_fep, pid_on_fep_count;
	struct suet_open_attr settings; /* those in force, with defaults and "auto" resolved */
};

/* Says what the context got. */
int suet_query_context(struct suet_context *context, struct suet_context_attr *attr,
		       size_t attr_size);

enum suet_attach_reason {
	SUET_REASON_NONE, /* the local device, or SUET_ATTACH_NONE */
	SUET_REASON_ASKED,
	SUET_REASON_PRIVILEGED,
	SUET_REASON_PREPARED_JOB,
	/* Why auto has taken sockets. */
	SUET_REASON_UNPRIVILEGED,
	SUET_REASON_FOREIGN_XDP,
	SUET_REASON_NOT_ETHERNET,
	SUET_REASON_XDP_FAILED, /* as on an old kernel; the log says at which step */
	SUET_REASON_NO_SLOT,	/* the interface, or the job, has all the functions that it can */
	SUET_REASON_SHARED_SUBNET, /* see same_subnet in struct suet_driver_info */
	SUET_REASON_OTHER_UPLINK,  /* see other_uplink there */
};

struct suet_attach_info {
	enum suet_attach attach;
	enum suet_attach_reason reason;
	/* That its data comes to, or 0. Only at UET's own can other implementations reach it. */
	uint32_t udp_port;
};

/*
 * Says how the context is attached, and why. One that has yet to attach, or is for queries only,
 * gives what it would do now, with SUET_ATTACH_AUTO for "direct, or else a function". Returns 0.
 */
int suet_query_attach(struct suet_context *context, struct suet_attach_info *info,
		      size_t info_size);
/* A word, such as "unprivileged". */
const char *suet_attach_reason_name(enum suet_attach_reason reason);
/* A clause that can follow "because". */
const char *suet_attach_reason_str(enum suet_attach_reason reason);

enum suet_driver_flags {
	SUET_DRIVER_UNKNOWN = 1 << 0, /* before Linux 6.3, only the driver's name tells anything */
	SUET_DRIVER_NATIVE_XDP = 1 << 1,
	SUET_DRIVER_ZERO_COPY = 1 << 2,
	SUET_DRIVER_NO_REDIRECT = 1 << 3, /* its XDP cannot feed AF_XDP, so generic XDP is used */
	SUET_DRIVER_STACKED = 1 << 4,	/* XDP runs on devices below it, and feeds only functions */
	SUET_DRIVER_NO_XDP_TX = 1 << 5, /* XDP's own replies have to leave through tc */
	SUET_DRIVER_HAS_PROGRAM = 1 << 6, /* an XDP program is attached, ours or another */
};

struct suet_driver_info {
	uint32_t flags; /* enum suet_driver_flags */
	char name[32];
	/* Another interface that answers ARP for this one's addresses, and so gets its packets. */
	char same_subnet[16];
	/* Another by which packets may come in for the host's addresses, those on `lo`. */
	char other_uplink[16];
};

/*
 * Says what the interface can do, with no privilege and without attaching to it. ENODEV for the
 * local device.
 */
int suet_query_driver(struct suet_context *context, struct suet_driver_info *info,
		      size_t info_size);

enum suet_fork_status {
	SUET_FORK_DISABLED,
	SUET_FORK_ENABLED,
	SUET_FORK_UNNEEDED,
};

/* Fork is always safe, so this only returns 0. */
int suet_fork_init(void);
/* Returns SUET_FORK_UNNEEDED. */
enum suet_fork_status suet_is_fork_initialized(void);

#ifdef __cplusplus
}
#endif

#endif
