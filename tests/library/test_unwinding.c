/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Fails each allocation and each system call of set-up in turn, and looks for what is left. */
#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <suet/cm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/endpoint.h"
#include "support/net.h"
#include "support/peer.h"

enum victim {
	ALLOCATIONS,
	SYSTEM_CALLS,
};

enum company {
	ALONE,
	NEIGHBOUR, /* another context keeps the interface's program and the job */
	EXPORTER,  /* and offers the job to the one under test, which has no privilege */
};

struct trial {
	enum victim victim;
	const char *device;
	enum suet_attach attach;
	enum company company;
};

/* Most of a step is spent waiting for the kernel, so several hosts share the steps out. */
#define LANES 6

struct lane {
	const struct trial *trial;
	int first, stride;
	struct net net;
	struct endpoint neighbour;
	struct peer peer;
};

static enum victim victim;
/* Counts the victims down to the one that fails. Below 0, none does. */
static atomic_int countdown = -1;

static bool must_fail(enum victim kind)
{
	return kind == victim && atomic_load(&countdown) >= 0 && !atomic_fetch_sub(&countdown, 1);
}

/* The linker sends the library's allocations here. */
#define WRAP(name, parameters, ...)                                         \
	void *__real_##name parameters;                                     \
	void *__wrap_##name parameters;                                     \
	void *__wrap_##name parameters                                      \
	{                                                                   \
		return must_fail(ALLOCATIONS) ? (errno = ENOMEM, NULL)      \
					      : __real_##name(__VA_ARGS__); \
	}
WRAP(malloc, (size_t size), size)
WRAP(calloc, (size_t count, size_t size), count, size)
WRAP(realloc, (void *old, size_t size), old, size)
WRAP(aligned_alloc, (size_t alignment, size_t size), alignment, size)

/* Those that get something from the kernel. So does mmap, but sanitizers need its private kind. */
static const int fallible_calls[] = {
	SYS_socket,    SYS_socketpair,	  SYS_bind,	      SYS_listen,    SYS_setsockopt,
	SYS_eventfd2,  SYS_epoll_create1, SYS_timerfd_create, SYS_epoll_ctl, SYS_memfd_create,
	SYS_ftruncate, SYS_bpf,		  SYS_clone3,	      SYS_unshare,   SYS_fsopen,
	SYS_fsmount,   SYS_getrandom,
};

static atomic_int listener = -1;

static void *supervise(void *unused)
{
	while (atomic_load(&listener) < 0)
		test_sleep(MILLISECOND);
	for (;;) {
		struct seccomp_notif call = {0};
		struct seccomp_notif_resp verdict = {0};

		if (ioctl(atomic_load(&listener), SECCOMP_IOCTL_NOTIF_RECV, &call))
			continue;
		verdict.id = call.id;
		if (must_fail(SYSTEM_CALLS))
			verdict.error = -ENOMEM;
		else
			verdict.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(atomic_load(&listener), SECCOMP_IOCTL_NOTIF_SEND, &verdict);
	}
	return unused;
}

/* From now on, the fallible calls of this thread and of those that it starts ask supervise(). */
static void intercept_system_calls(void)
{
	enum {
		LISTED = ARRAY_SIZE(fallible_calls),
		MMAP = 1 + LISTED,
		ALLOW = MMAP + 3,
		ASK,
	};
	struct sock_filter code[] = {
		[0] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		[MMAP] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, ALLOW - MMAP - 1),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_SHARED, 1, 0),
		[ALLOW] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		[ASK] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};
	struct sock_fprog program = {ARRAY_SIZE(code), code};
	pthread_t supervisor;

	for (int i = 1; i <= LISTED; i++)
		code[i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
						       fallible_calls[i - 1], ASK - i - 1, 0);
	assert_int_equal(pthread_create(&supervisor, NULL, supervise, NULL), 0);
	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	atomic_store(&listener, (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
					     SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
	assert_true(atomic_load(&listener) >= 0);
}

/* The endpoints that XDP knows of, or -1 if it is not attached. */
static int count_endpoints(const char *device)
{
	struct suet_report *report = suet_report_device(device, 0);
	int count = -1;

	assert_non_null(report);
	if (report->count && report->entries[0]->kind == SUET_REPORT_DEVICE)
		count = (int)report_value(report->entries[0], "endpoints");
	suet_free_report(report);
	return count;
}

/* The rest of what can be set up on an interface. Returns 0 or an errno. */
static int use_the_interface(struct endpoint *endpoint)
{
	struct suet_mr_init_attr offload = {.length = 1, .access = SUET_ACCESS_REMOTE_READ};
	int error = suet_allow_peers(endpoint->job, &(struct suet_prefix){0}, 1)
			    ?: suet_offer_job(endpoint->job, NOBODY);
	struct suet_capture *capture;
	struct suet_cm *cm;

	if (error)
		return error;
	if (!suet_alloc_offload_mr(endpoint->pd, &offload))
		return errno;
	capture = suet_start_capture(NET_DEVICE, 0);
	if (!capture)
		return errno;
	suet_stop_capture(capture);
	cm = suet_cm_open(endpoint->context, NULL, 0);
	return cm ? suet_cm_close(cm) : errno;
}

/* Returns whether set-up reached the victim. One that it did without must not be missed. */
static bool fail_step(const struct trial *trial, int step, unsigned int *refusals)
{
	static struct endpoint endpoint;
	int error;
	bool reached;

	atomic_store(&countdown, step);
	error = endpoint_open(&endpoint, trial->device, trial->attach);
	if (!error && trial->company == NEIGHBOUR)
		error = use_the_interface(&endpoint);
	reached = atomic_exchange(&countdown, -1) < 0;
	if (error) {
		if (!reached)
			fail_msg("step %d failed by itself: %s", step, suet_last_error());
		assert_true(*suet_last_error());
		++*refusals;
	} else {
		assert_int_equal(endpoint_write(&endpoint, endpoint.derived->rkey64),
				 SUET_CAUSE_NONE);
	}
	endpoint_close(&endpoint);
	return reached;
}

static void *fail_steps(void *argument)
{
	const struct lane *lane = argument;
	const struct trial *trial = lane->trial;
	int endpoints = count_endpoints(trial->device), step = lane->first;
	unsigned int descriptors, threads, mappings, refusals = 0;

	/* libbpf probes the kernel once in a process, and would believe a failure for ever. */
	assert_false(fail_step(trial, INT_MAX, &refusals));
	victim = trial->victim;
	if (victim == SYSTEM_CALLS)
		intercept_system_calls();
	descriptors = test_count_descriptors();
	threads = test_count_threads();
	mappings = test_count_shared_mappings();
	while (fail_step(trial, step, &refusals)) {
		if (test_count_descriptors() != descriptors ||
		    test_count_shared_mappings() != mappings)
			fail_msg("step %d left something behind: %s", step, suet_last_error());
		eventually(test_count_threads() == threads);
		eventually(count_endpoints(trial->device) == endpoints);
		step += lane->stride;
	}
	/* The endpoint alone has more objects than this. */
	assert_true(refusals * lane->stride > 10);
	return NULL;
}

/* The steps get a thread, so that the leak checker's own system calls are not intercepted. */
static void run_lane(struct peer *parent, void *argument)
{
	struct lane *lane = argument;
	pthread_t thread;

	peer_meet(parent);
	if (lane->trial->company == EXPORTER)
		drop_privilege();
	assert_int_equal(pthread_create(&thread, NULL, fail_steps, lane), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
#ifdef __SANITIZE_ADDRESS__
	__lsan_do_leak_check();
#endif
}

static struct lane lanes[LANES];

static void start_lane(struct lane *lane)
{
	const struct trial *trial = lane->trial;

	if (strcmp(trial->device, SUET_LOCAL_DEVICE)) {
		net_pair(&lane->net, (struct net_shape){0});
		net_enter(&lane->net.hosts[0]);
	}
	peer_start(&lane->peer, run_lane, lane);
}

/* After every fork, since the leak checker would miss a neighbour's thread in the child. */
static void release_lane(struct lane *lane)
{
	if (lane->trial->company != ALONE) {
		net_enter(&lane->net.hosts[0]);
		assert_int_equal(
			endpoint_open(&lane->neighbour, lane->trial->device, SUET_ATTACH_FUNCTION),
			0);
	}
	if (lane->trial->company == EXPORTER)
		assert_int_equal(suet_offer_job(lane->neighbour.job, NOBODY), 0);
	peer_meet(&lane->peer);
}

static void try_each_step(void **state)
{
	const struct trial *trial = *state;
	int count = strcmp(trial->device, SUET_LOCAL_DEVICE) ? LANES : 1;

	endpoint_job_id();
	for (int i = 0; i < count; i++) {
		lanes[i] = (struct lane){.trial = trial, .first = i, .stride = count};
		start_lane(&lanes[i]);
	}
	for (int i = 0; i < count; i++)
		release_lane(&lanes[i]);
	for (struct lane *lane = lanes; lane < lanes + count; lane++) {
		peer_finish(&lane->peer);
		if (trial->company == ALONE)
			continue;
		assert_int_equal(endpoint_write(&lane->neighbour, lane->neighbour.mr->rkey64),
				 SUET_CAUSE_NONE);
		net_enter(&lane->net.hosts[0]);
		eventually(count_endpoints(trial->device) == 1);
	}
}

static bool holds_a_job(struct suet_context *context)
{
	struct suet_report *report = suet_report_context(context, 0);
	bool found = false;

	assert_non_null(report);
	for (size_t i = 0; i < report->count; i++)
		found |= report->entries[i]->kind == SUET_REPORT_JOB;
	suet_free_report(report);
	return found;
}

/* A first QP imports the job that was prepared. Returns whether that reached the victim. */
static bool fail_import(int step)
{
	struct suet_context *context = suet_open_device_ex(NET_DEVICE, NULL, 0);
	struct suet_qp_init_attr attr = {.cap = {1, 1, 1, 1, 0}, .qp_type = SUET_QPT_RC};
	struct suet_pd *pd;
	struct suet_qp *qp;
	bool reached;

	assert_non_null(context);
	pd = suet_alloc_pd(context);
	attr.send_cq = attr.recv_cq = suet_create_cq(context, 1, NULL, NULL, 0);
	atomic_store(&countdown, step);
	qp = suet_create_qp(pd, &attr);
	reached = atomic_exchange(&countdown, -1) < 0;
	if (!qp && errno != ENOMEM)
		fail_msg("step %d was blamed on something else: %s", step, suet_last_error());
	assert_non_null(qp ?: suet_create_qp(pd, &attr));
	assert_true(holds_a_job(context));
	suet_close_device(context);
	return reached;
}

static void fail_imports(struct peer *parent, void *argument)
{
	(void)argument;
	drop_privilege();
	peer_meet(parent);
	intercept_system_calls();
	for (victim = ALLOCATIONS; victim <= SYSTEM_CALLS; victim++) {
		int step = 0;

		while (fail_import(step))
			step++;
		assert_true(step > 2);
	}
}

static void an_import_that_failed_halfway_is_made_again(void **state)
{
	struct lane *lane = lanes;

	(void)state;
	*lane = (struct lane){0};
	net_pair(&lane->net, (struct net_shape){0});
	net_enter(&lane->net.hosts[0]);
	peer_start(&lane->peer, fail_imports, NULL);
	assert_int_equal(endpoint_open(&lane->neighbour, NET_DEVICE, SUET_ATTACH_DIRECT), 0);
	assert_int_equal(suet_offer_job(lane->neighbour.job, NOBODY), 0);
	peer_meet(&lane->peer);
	peer_finish(&lane->peer);
}

static int clean_up(void **state)
{
	(void)state;
	for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
		peer_kill(&lane->peer);
		endpoint_close(&lane->neighbour);
		net_close(&lane->net);
	}
	return 0;
}

#define TRIAL(title, ...)                                                               \
	{                                                                               \
		.name = (title), .test_func = try_each_step, .teardown_func = clean_up, \
		.initial_state = &(struct trial){__VA_ARGS__},                          \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRIAL("allocations on the local device", ALLOCATIONS, SUET_LOCAL_DEVICE, 0, ALONE),
		TRIAL("system calls on the local device", SYSTEM_CALLS, SUET_LOCAL_DEVICE, 0,
		      ALONE),
		TRIAL("allocations of a first, direct user", ALLOCATIONS, NET_DEVICE,
		      SUET_ATTACH_DIRECT, ALONE),
		TRIAL("system calls of a first, direct user", SYSTEM_CALLS, NET_DEVICE,
		      SUET_ATTACH_DIRECT, ALONE),
		TRIAL("allocations of a function", ALLOCATIONS, NET_DEVICE, SUET_ATTACH_FUNCTION,
		      NEIGHBOUR),
		TRIAL("system calls of a function", SYSTEM_CALLS, NET_DEVICE, SUET_ATTACH_FUNCTION,
		      NEIGHBOUR),
		TRIAL("allocations of an importer", ALLOCATIONS, NET_DEVICE, 0, EXPORTER),
		TRIAL("system calls of an importer", SYSTEM_CALLS, NET_DEVICE, 0, EXPORTER),
		cmocka_unit_test_teardown(an_import_that_failed_halfway_is_made_again, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
