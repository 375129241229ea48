/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Proof of jobs, and peers that break the rules. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "link/shared_memory.h"
#include "link/shm/handshake.h"
#include "link/shm/trust.h"
#include "local/ends.h"

enum flaw {
	FLAW_NONE,
	FLAW_NO_CREDENTIAL,
	FLAW_OTHER_JOB,
	FLAW_OTHER_HOLDER,
	FLAW_SELF_ISSUED,
	FLAW_COUNT,
};

/* Becomes an unprivileged member of JOB, as far as @flaw allows. */
static struct link *open_member(enum flaw flaw)
{
	const struct ucred holder = {.pid = flaw == FLAW_OTHER_HOLDER ? getppid() : getpid(),
				     .uid = NOBODY};
	struct link *link;
	int credential;

	if (flaw == FLAW_SELF_ISSUED)
		drop_privilege();
	credential =
		credential_issue(test_ifindex(), flaw == FLAW_OTHER_JOB ? JOB + 1 : JOB, &holder);
	drop_privilege();
	assert_int_equal(end_try_open(test_ifindex(), SUET_LOCAL_AUTO, false, &link, NULL), 0);
	if (flaw != FLAW_NO_CREDENTIAL)
		assert_int_equal(link->ops->add_credential(link, credential), 0);
	/* Makes the library show this credential where an honest process would not. */
	if (flaw == FLAW_OTHER_JOB)
		container_of(to_shm(link)->credentials.next, struct own_credential, of_link)
			->credential.job = JOB;
	return link;
}

static void serve_until_told(struct peer *parent, struct link *link)
{
	while (!is_readable(parent->socket)) {
		end_serve(link);
		test_sleep(MILLISECOND);
	}
	peer_meet(parent);
}

static void call_as_member(struct peer *parent, void *argument)
{
	enum flaw flaw = *(enum flaw *)argument;
	struct link *link = open_member(flaw);
	struct path *path = end_call(link, JOB, PROCESS);

	assert_true(send_pattern(link, path, 8, 1));
	if (flaw == FLAW_NONE)
		serve_until_told(parent, link);
	else
		eventually(end_error(link, path) == EACCES);
	link->ops->close(link);
}

static void a_caller_needs_a_good_credential(void **state)
{
	struct link *owner;
	struct peer peer;

	(void)state;
	skip_without_root();
	owner = end_open_owner(SUET_LOCAL_AUTO);
	for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
		peer_start(&peer, call_as_member, &flaw);
		if (flaw == FLAW_NONE) {
			assert_int_equal(expect_pattern(owner, 8, 1).proven_job, JOB);
			peer_meet(&peer);
		}
		eventually(!end_error(owner, &(struct path){0}) &&
			   end_report(owner).local_peers_refused == flaw);
		peer_finish(&peer);
	}
	owner->ops->close(owner);
}

static void own_as_member(struct peer *parent, void *argument)
{
	enum flaw flaw = *(enum flaw *)argument;
	struct link *link = open_member(flaw);

	assert_int_equal(link->ops->claim_process(link, JOB, PROCESS), 0);
	assert_int_equal(link->ops->claim_process(link, JOB, UET_QPN_ABSOLUTE), 0);
	peer_meet(parent);
	serve_until_told(parent, link);
	/* The rings of a channel that failed were never handed over. */
	assert_int_equal(link->ops->receive(link, &(struct datagram){0}, 1),
			 flaw == FLAW_NONE || flaw == FLAW_OTHER_JOB);
	link->ops->close(link);
}

static struct shm_channel *call_and_shake(struct link *link, uint32_t process, size_t length)
{
	struct path *path = end_call(link, JOB, process);

	assert_true(send_pattern(link, path, length, 1));
	eventually(end_error(link, path) || channel_of(path)->stage == STAGE_AGREED);
	return channel_of(path);
}

static void an_owner_needs_a_good_credential(void **state)
{
	(void)state;
	skip_without_root();
	test_ifindex();
	for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
		struct link *caller;
		struct peer peer;

		peer_start(&peer, own_as_member, &flaw);
		caller = end_open(SUET_LOCAL_AUTO);
		peer_meet(&peer);
		assert_int_equal(call_and_shake(caller, PROCESS, 8)->path.error,
				 flaw == FLAW_NONE ? 0 : EACCES);
		/* Root could read this peer, and must not. */
		assert_int_equal(end_report(caller).cma_channels, 0);
		/* Any job may own an absolute name, but that is no leave to speak for ours. */
		if (flaw == FLAW_OTHER_JOB)
			assert_int_equal(call_and_shake(caller, UET_QPN_ABSOLUTE, 8)->proven_job,
					 JOB + 1);
		peer_meet(&peer);
		peer_finish(&peer);
		caller->ops->close(caller);
	}
}

static void expect_corruption(struct link *link)
{
	link->ops->sleep(link, true);
	link->ops->sleep(link, false);
	assert_int_equal(link->ops->receive(link, &(struct datagram){0}, 1), 0);
	assert_int_equal(end_report(link).local_rings_corrupt, 1);
	assert_non_null(strstr(end_report(link).last_error, "overwritten"));
}

static void a_scribbled_record_ends_the_channel_and_the_next_works(void **state)
{
	static const struct {
		uint32_t length, kind;
		uint64_t stamp_error;
	} records[] = {
		{UINT32_MAX, 0, 0}, {CHANNEL_ROOM + 1, 0, 0},		{8, 1, 0},
		{1000, 1, 0},	    {1000, PATH_MAX_CMA_PIECES + 1, 0}, {8, 0, 1},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		struct shm_record *record;
		struct ends ends;

		ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
		ends_shake(&ends);
		record = shm_ring_record(&channel_of(ends.path)->out);
		assert_true(send_pattern(ends.caller, ends.path, 1000, 1));
		record->length = records[i].length;
		record->kind = records[i].kind;
		record->stamp += records[i].stamp_error;
		expect_corruption(ends.owner);
		assert_int_equal(end_error(ends.caller, ends.path), ECONNRESET);
		ends.path = end_call(ends.caller, JOB, PROCESS);
		ends_shake(&ends);
		ends_close(&ends);
	}
}

static void a_reader_that_claims_too_much_ends_the_channel(void **state)
{
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	ends_shake(&ends);
	channel_of(ends.path)->out.memory->consumed = UINT64_C(1) << 40;
	while (!ends.path->error)
		assert_true(send_pattern(ends.caller, ends.path, 1000, 1));
	assert_int_equal(ends.path->error, EPROTO);
	expect_corruption(ends.caller);
	ends_close(&ends);
}

static int call_by_hand(struct link *owner)
{
	char name[SHM_NAME_SIZE];
	int socket;

	shm_process_name(name, JOB, PROCESS);
	socket = socket_namespace_connect(&to_shm(owner)->names, name);
	assert_true(socket >= 0);
	return socket;
}

/* Takes @rings. */
static bool is_let_in(struct handshake_message message, size_t size, int rings)
{
	struct link *owner = end_open_owner(SUET_LOCAL_AUTO);
	struct fd_list fds = {2, {shared_memory_create("doorbell", sizeof(uint64_t)), rings}};
	int socket = call_by_hand(owner);
	struct shm_report report;

	assert_int_equal(fd_message_send(socket, &message, size, &fds), 0);
	fd_list_close(&fds);
	end_serve(owner);
	end_serve(owner);
	report = end_report(owner);
	assert_int_equal(report.local_channels + report.local_peers_refused, 1);
	close(socket);
	owner->ops->close(owner);
	return report.local_channels;
}

static void a_malformed_hello_is_refused(void **state)
{
	const struct handshake_message good = {
		.version = HANDSHAKE_VERSION, .job = JOB, .address = own_address};
	const size_t size = sizeof(struct shm_channel_memory);
	struct handshake_message bad[] = {good, good, good, good, good, good};
	int shrinkable = memfd_create("rings", MFD_CLOEXEC);
	unsigned int descriptors = test_count_descriptors() - 1;

	(void)state;
	assert_true(is_let_in(good, sizeof(good), shared_memory_create("rings", size)));
	assert_false(is_let_in(good, sizeof(good) - 1, shared_memory_create("rings", size)));
	assert_false(is_let_in(good, sizeof(good), shared_memory_create("rings", size / 2)));
	assert_false(is_let_in(good, sizeof(good), open("/dev/null", O_RDWR | O_CLOEXEC)));
	assert_int_equal(ftruncate(shrinkable, size), 0);
	assert_false(is_let_in(good, sizeof(good), shrinkable));
	bad[0].version++;
	bad[1].kind = HANDSHAKE_CMA_RESULT;
	bad[2].backend = SUET_LOCAL_CMA + 1;
	bad[3].bit = DOORBELL_BITS;
	bad[4].job++;
	bad[5].address.s6_addr[0]++;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(is_let_in(bad[i], sizeof(good), shared_memory_create("rings", size)));
	assert_int_equal(test_count_descriptors(), descriptors);
}

/* Another version's hello may also have another size. */
static void another_version_is_named_whichever_side_calls(void **state)
{
	const struct handshake_message hello = {.version = HANDSHAKE_VERSION - 1};

	(void)state;
	for (size_t size = sizeof(hello) - 1; size <= sizeof(hello); size++) {
		struct link *link = end_open_owner(SUET_LOCAL_AUTO);
		int socket = call_by_hand(link), listener;
		char name[SHM_NAME_SIZE];
		struct path *path;

		assert_int_equal(fd_message_send(socket, &hello, size, NULL), 0);
		close(socket);
		warning_count = 0;
		eventually((end_serve(link), link->has_failed_paths));
		assert_int_equal(warning_count, 1);
		assert_non_null(strstr(end_report(link).last_error, "another version"));
		link->ops->close(link);

		link = end_open(SUET_LOCAL_AUTO);
		shm_process_name(name, JOB, PROCESS);
		listener = socket_namespace_listen(&to_shm(link)->names, name);
		path = end_call(link, JOB, PROCESS);
		assert_true(send_pattern(link, path, 8, 1));
		socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		assert_int_equal(fd_message_send(socket, &hello, size, NULL), 0);
		close(socket);
		close(listener);
		eventually(end_error(link, path) == EPROTO);
		assert_non_null(strstr(end_report(link).last_error, "another version"));
		link->ops->close(link);
	}
}

static void silent_callers_are_bounded_and_keep_nobody_out(void **state)
{
	int sockets[MAX_UNIDENTIFIED + 10];
	struct ends ends;

	(void)state;
	ends_open(&ends, SUET_LOCAL_AUTO, SUET_LOCAL_AUTO);
	for (size_t i = 0; i < ARRAY_SIZE(sockets); i++) {
		sockets[i] = call_by_hand(ends.owner);
		end_serve(ends.owner);
	}
	assert_int_equal(to_shm(ends.owner)->channel_count, MAX_UNIDENTIFIED);
	ends_shake(&ends);
	for (size_t i = 0; i < ARRAY_SIZE(sockets); i++)
		close(sockets[i]);
	ends_close(&ends);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_caller_needs_a_good_credential),
		cmocka_unit_test(an_owner_needs_a_good_credential),
		cmocka_unit_test(a_scribbled_record_ends_the_channel_and_the_next_works),
		cmocka_unit_test(a_reader_that_claims_too_much_ends_the_channel),
		cmocka_unit_test(a_malformed_hello_is_refused),
		cmocka_unit_test(another_version_is_named_whichever_side_calls),
		cmocka_unit_test(silent_callers_are_bounded_and_keep_nobody_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
