/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Counters, reports and packet capture, from inside a process and from outside. */
#ifndef SUET_MONITOR_H
#define SUET_MONITOR_H

#include <suet/query.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A counter, or a present value such as rtt_ns. A name keeps its meaning across releases. */
struct suet_counter {
	char name[40];
	uint64_t value;
};

/* What an entry of a report is about, and what its detail says. */
enum suet_report_kind {
	SUET_REPORT_DEVICE,  /* XDP's counters; "native" or "generic" */
	SUET_REPORT_CONTEXT, /* link and engine; "direct", "function", "socket" or "none" */
	SUET_REPORT_JOB,     /* one context's traffic under job_id */
	SUET_REPORT_QP,	     /* "ru", "rc" or "ud" */
	SUET_REPORT_REGION,  /* length, and never a key; remote rights, as letters of "rwa" */
	SUET_REPORT_PEER,    /* rtt_ns, window and more; "udp", "ip", "shm", "cma" or "shm+cma" */
};

struct suet_report_entry {
	enum suet_report_kind kind;
	uint32_t pid;	 /* of the process; 0 for the device */
	uint32_t job_id; /* SUET_ANY_JOB where none applies */
	uint32_t qp_num;
	union suet_gid peer;
	char detail[16];
	uint32_t counter_count;
	const struct suet_counter *counters;
};

/* A snapshot. The entries of a context follow its own. */
struct suet_report {
	size_t count;
	const struct suet_report_entry *const *entries;
	uint32_t silent; /* contexts that did not answer: stopped, or another user's */
};

enum suet_report_flags {
	SUET_REPORT_WITH_REGIONS = 1 << 0,
};

/* Describes @context: itself, its jobs, QPs and peers. */
struct suet_report *suet_report_context(struct suet_context *context, uint32_t flags);
/*
 * Describes the device called @name, and each context in this network namespace that has it open
 * and is the caller's user's, or anyone's for root. The device's own entry comes first; it is left
 * out if our XDP program is not attached, or reading it is not permitted. It attaches nothing.
 * ENODEV: no such device.
 */
struct suet_report *suet_report_device(const char *name, uint32_t flags);
/* Frees a report, with its entries. */
void suet_free_report(struct suet_report *report);

/*
 * Reads one counter of the context's own entry, such as retransmits, ecn_marks, trims or rx_nacks.
 * ENOENT: there is none of that name.
 */
int suet_query_counter(struct suet_context *context, const char *name, uint64_t *value);

struct suet_capture;

struct suet_captured_frame {
	uint64_t time_ns;    /* CLOCK_REALTIME */
	const uint8_t *data; /* from the Ethernet header on; valid until the next call */
	uint32_t captured, length;
	uint32_t slot; /* tells the interface's contexts apart */
	uint32_t outbound;
	uint64_t missed; /* frames that this context had no room for since its last */
};

/*
 * Records up to @snap_length bytes, or with 0 all, of each frame that contexts send or receive on
 * the interface @name, those that open it later included. Contexts never wait for the reader. EPERM
 * without CAP_SYS_ADMIN. ENODEV: no such interface. EBUSY: it is being captured already.
 * EOPNOTSUPP: the local device, which has no frames.
 */
struct suet_capture *suet_start_capture(const char *name, uint32_t snap_length);
/* Takes the next frame. ETIMEDOUT after @timeout_ms, which may be 0 or SUET_FOREVER. EINTR. */
int suet_read_capture(struct suet_capture *capture, struct suet_captured_frame *frame,
		      size_t frame_size, uint32_t timeout_ms);
/* Ends the capture and frees it. The reader's exit ends it too. */
void suet_stop_capture(struct suet_capture *capture);

#ifdef __cplusplus
}
#endif

#endif
