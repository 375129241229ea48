/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Single-copy transfers, and the choice of back end. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "local/ends.h"

#define SIZE 100000
#define RACES 50

static uint8_t source[SIZE], target[SIZE], long_source[CMA_MTU];

static void send_cma(struct link *link, struct path *path, const struct iovec *pieces,
		     unsigned int count)
{
	assert_true(path->ops->submit_cma(path, "head", 4, pieces, count));
	link->ops->flush(link);
}

static bool fetch_all(const struct datagram *datagram)
{
	memset(target, 0, SIZE);
	return datagram->fetch(datagram, 0, &(struct iovec){target, SIZE}, 1);
}

static void receive_cma(struct ends *ends, void *bytes, struct datagram *datagram)
{
	ends_open(ends, SUET_LOCAL_CMA, SUET_LOCAL_AUTO);
	pattern_fill(source, SIZE, 1);
	send_cma(ends->caller, ends->path, &(struct iovec){bytes, SIZE}, 1);
	end_receive(ends->owner, datagram);
}

static void a_transfer_is_gathered_and_scattered_in_one_copy(void **state)
{
	const struct iovec from[] = {
		{source, 1}, {source + 1, 0}, {source + 1, 4999}, {source + 5000, SIZE - 5000}};
	const struct iovec to[] = {{target + 3000, 4000}, {target + 7000, SIZE - 7000}};
	struct datagram datagram;
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_CMA, SUET_LOCAL_CMA);
	pattern_fill(source, SIZE, 1);
	send_cma(ends.caller, ends.path, from, ARRAY_SIZE(from));
	end_receive(ends.owner, &datagram);
	assert_int_equal(datagram.length, 4);
	assert_memory_equal(datagram.pieces[0].iov_base, "head", 4);
	assert_int_equal(datagram.cma_length, SIZE);
	assert_true(datagram.fetch(&datagram, 3000, to, ARRAY_SIZE(to)));
	assert_true(datagram.fetch(&datagram, 0, &(struct iovec){target, 3000}, 1));
	assert_memory_equal(target, source, SIZE);
	assert_false(datagram.fetch(&datagram, 1, &(struct iovec){target, SIZE}, 1));
	assert_int_equal(end_report(ends.caller).cma_bytes, SIZE);
	assert_int_equal(end_report(ends.caller).shm_bytes, 0);
	ends_close(&ends);
}

static void a_revoked_transfer_moves_nothing_and_a_later_one_works(void **state)
{
	struct datagram datagram;
	struct ends ends;

	(void)state;
	receive_cma(&ends, source, &datagram);
	ends.path->ops->revoke(ends.path);
	assert_false(fetch_all(&datagram));
	for (size_t i = 0; i < SIZE; i++)
		assert_int_equal(target[i], 0);
	assert_int_equal(end_report(ends.owner).drop_fetch_failed, 1);
	ends.owner->ops->release(ends.owner);
	send_cma(ends.caller, ends.path, &(struct iovec){source, SIZE}, 1);
	end_receive(ends.owner, &datagram);
	assert_true(fetch_all(&datagram));
	ends_close(&ends);
}

/* A revoke in mid-copy looks like this, and so does another process under the sender's pid. */
static void a_fetch_fails_if_the_sender_no_longer_has_the_token(void **state)
{
	struct datagram datagram;
	struct ends ends;

	(void)state;
	receive_cma(&ends, source, &datagram);
	assert_true(fetch_all(&datagram));
	channel_of(ends.path)->secret.token++;
	assert_false(fetch_all(&datagram));
	ends_close(&ends);
}

static void a_transfer_of_unreadable_memory_fails(void **state)
{
	uint8_t *pages = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t page = getpagesize();
	struct datagram datagram;
	struct ends ends;

	(void)state;
	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	receive_cma(&ends, pages, &datagram);
	assert_false(fetch_all(&datagram));
	munmap(pages, SIZE);
	ends_close(&ends);
}

static void send_for_ever(struct peer *parent, void *argument)
{
	struct link *link = end_open(SUET_LOCAL_CMA);

	(void)argument;
	pattern_fill(source, SIZE, 2);
	send_cma(link, end_call(link, JOB, PROCESS), &(struct iovec){source, SIZE}, 1);
	peer_meet(parent);
	pause();
}

static void a_stopped_sender_is_read_and_a_dead_one_is_not(void **state)
{
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);
	struct datagram datagram;
	struct peer peer;

	(void)state;
	peer_start(&peer, send_for_ever, NULL);
	peer_meet(&peer);
	peer_pause(&peer);
	end_receive(link, &datagram);
	assert_true(fetch_all(&datagram));
	assert_int_equal(pattern_match(target, SIZE, 2), SIZE);
	peer_kill(&peer);
	assert_false(fetch_all(&datagram));
	end_serve(link);
	assert_false(fetch_all(&datagram));
	assert_string_equal(end_report(link).last_error, "");
	link->ops->close(link);
}

/* Overwrites its bytes the moment that it has revoked them. */
static void send_and_revoke(struct peer *parent, void *argument)
{
	struct link *link = end_open(SUET_LOCAL_CMA);
	struct path *path = end_call(link, JOB, PROCESS);
	const struct shm_channel *channel = channel_of(path);

	(void)argument;
	for (int round = 0; round < RACES; round++) {
		instant_t end;

		memset(long_source, 1, CMA_MTU);
		send_cma(link, path, &(struct iovec){long_source, CMA_MTU}, 1);
		peer_meet(parent);
		for (end = test_now() + 10 * MILLISECOND;
		     !channel->out.memory->fetching && test_now() < end;)
			;
		path->ops->revoke(path);
		for (size_t at = CMA_MTU; at; at -= 4096)
			long_source[at - 1] = 2;
		peer_meet(parent);
	}
}

static void nothing_is_read_once_a_revoke_has_returned(void **state)
{
	static uint8_t long_target[CMA_MTU];
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);
	struct datagram datagram;
	struct peer peer;

	(void)state;
	peer_start(&peer, send_and_revoke, NULL);
	for (int round = 0; round < RACES; round++) {
		peer_meet(&peer);
		end_receive(link, &datagram);
		datagram.fetch(&datagram, 0, &(struct iovec){long_target, CMA_MTU}, 1);
		assert_null(memchr(long_target, 2, CMA_MTU));
		link->ops->release(link);
		peer_meet(&peer);
	}
	peer_finish(&peer);
	link->ops->close(link);
}

static void *keep_sending(void *argument)
{
	struct path *path = argument;

	for (;;) {
		send_cma(&channel_of(path)->link->base, path, &(struct iovec){source, SIZE}, 1);
		test_sleep(10 * MILLISECOND);
	}
	return NULL;
}

static void send_without_main_thread(struct peer *parent, void *argument)
{
	struct link *link = end_open(SUET_LOCAL_AUTO);
	struct path *path = end_call(link, JOB, PROCESS);
	pthread_t thread;

	(void)parent, (void)argument;
	assert_true(send_pattern(link, path, 8, 1));
	eventually(!end_error(link, path) && path->cma_threshold);
	assert_int_equal(pthread_create(&thread, NULL, keep_sending, path), 0);
	syscall(SYS_exit, 0);
}

static bool has_given_up_cma(struct link *link)
{
	struct datagram datagram;

	end_receive(link, &datagram);
	if (datagram.cma_length)
		fetch_all(&datagram);
	link->ops->release(link);
	return strstr(end_report(link).last_error, "cma needs");
}

static void a_sender_whose_main_thread_has_ended_is_given_up(void **state)
{
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);
	struct peer peer;

	(void)state;
	peer_start(&peer, send_without_main_thread, NULL);
	eventually(has_given_up_cma(link));
	peer_kill(&peer);
	link->ops->close(link);
}

static uint32_t cma_threshold_of(enum suet_local caller, enum suet_local owner)
{
	static const char *const carriers[] = {
		[SUET_LOCAL_AUTO] = "shm+cma", [SUET_LOCAL_SHM] = "shm", [SUET_LOCAL_CMA] = "cma"};
	enum suet_local named = caller == SUET_LOCAL_AUTO ? owner : caller;
	struct ends ends;
	uint32_t from;

	ends_open(&ends, caller, owner);
	ends_shake(&ends);
	from = ends.path->cma_threshold;
	assert_string_equal(
		ends.caller->ops->describe_peer(ends.caller, &channel_of(ends.path)->route).carrier,
		carriers[from ? named : SUET_LOCAL_SHM]);
	ends_close(&ends);
	return from;
}

static void a_back_end_named_at_either_end_holds(void **state)
{
	(void)state;
	assert_in_range(cma_threshold_of(SUET_LOCAL_AUTO, SUET_LOCAL_AUTO), 1024, 1024 * 1024);
	assert_int_equal(cma_threshold_of(SUET_LOCAL_SHM, SUET_LOCAL_AUTO), 0);
	assert_int_equal(cma_threshold_of(SUET_LOCAL_AUTO, SUET_LOCAL_SHM), 0);
	assert_int_equal(cma_threshold_of(SUET_LOCAL_CMA, SUET_LOCAL_AUTO), 1);
	assert_int_equal(cma_threshold_of(SUET_LOCAL_AUTO, SUET_LOCAL_CMA), 1);
}

static void expect_failure(struct ends *ends, int error, const char *remedy)
{
	assert_true(send_pattern(ends->caller, ends->path, 8, 1));
	eventually(end_error(ends->owner, ends->path) || end_error(ends->caller, ends->path));
	assert_int_equal(ends->path->error, error);
	assert_non_null(strstr(end_report(ends->caller).last_error, remedy));
	ends_close(ends);
}

static void two_different_names_fail(void **state)
{
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_CMA, SUET_LOCAL_SHM);
	expect_failure(&ends, EOPNOTSUPP, "make them agree");
}

/* As container runtimes do. */
static void forbid_single_copies(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = {.len = ARRAY_SIZE(code), .filter = code};

	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

static void run_forbidden(struct peer *parent, void *argument)
{
	char why[LINK_WHY_SIZE];
	struct datagram datagram;
	struct link *link;
	struct ends ends;

	(void)parent;
	(void)argument;
	receive_cma(&ends, source, &datagram);
	forbid_single_copies();
	assert_false(fetch_all(&datagram));
	assert_int_equal(end_error(ends.caller, ends.path), EPERM);
	ends.owner->ops->release(ends.owner);
	ends.path = end_call(ends.caller, JOB, PROCESS);
	expect_failure(&ends, EPERM, "auto or shm");
	assert_int_equal(end_try_open(0, SUET_LOCAL_CMA, false, &link, why), -EPERM);
	assert_non_null(strstr(why, "process_vm_readv"));
	assert_int_equal(cma_threshold_of(SUET_LOCAL_AUTO, SUET_LOCAL_AUTO), 0);
}

static void where_the_kernel_forbids_cma_fails_and_auto_uses_rings(void **state)
{
	struct peer peer;

	(void)state;
	peer_start(&peer, run_forbidden, NULL);
	peer_finish(&peer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_transfer_is_gathered_and_scattered_in_one_copy),
		cmocka_unit_test(a_revoked_transfer_moves_nothing_and_a_later_one_works),
		cmocka_unit_test(a_fetch_fails_if_the_sender_no_longer_has_the_token),
		cmocka_unit_test(a_transfer_of_unreadable_memory_fails),
		cmocka_unit_test(a_stopped_sender_is_read_and_a_dead_one_is_not),
		cmocka_unit_test(nothing_is_read_once_a_revoke_has_returned),
		cmocka_unit_test(a_sender_whose_main_thread_has_ended_is_given_up),
		cmocka_unit_test(a_back_end_named_at_either_end_holds),
		cmocka_unit_test(two_different_names_fail),
		cmocka_unit_test(where_the_kernel_forbids_cma_fails_and_auto_uses_rings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
