/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Sender-assisted copies, and the ways in which they must not go wrong. */
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "local/ends.h"

#define SIZE 300001

static uint8_t source[SIZE], target[SIZE];
static struct ends ends;
static struct shm_channel *receiver;

static void send_cma(struct link *link, struct path *path, uint64_t seed)
{
	pattern_fill(source, SIZE, seed);
	assert_true(path->ops->submit_cma(path, "head", 4, &(struct iovec){source, SIZE}, 1));
	link->ops->flush(link);
}

/* Returns the channel that the transfer came by. */
static struct shm_channel *expect_transfer(struct link *link, uint64_t seed)
{
	struct datagram datagram;

	end_receive(link, &datagram);
	assert_true(datagram.fetch(&datagram, 0, &(struct iovec){target, SIZE}, 1));
	assert_int_equal(pattern_match(target, SIZE, seed), SIZE);
	link->ops->release(link);
	memset(target, 0, SIZE);
	return ((const struct cma_transfer *)datagram.cma_source)->channel;
}

/* The first fetch teaches the receiver the sender's key. */
static int set_up(void **state)
{
	(void)state;
	ends_open(&ends, SUET_LOCAL_CMA, SUET_LOCAL_CMA);
	ends_shake(&ends);
	send_cma(ends.caller, ends.path, 1);
	receiver = expect_transfer(ends.owner, 1);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	ends_close(&ends);
	return 0;
}

static bool ask_for_assist(const void *from)
{
	return assist_start(receiver, receiver->in.memory->token, (uintptr_t)from, target, SIZE);
}

static void let_the_sender_poll(void)
{
	assert_int_equal(end_error(ends.caller, ends.path), 0);
}

static void set_stage(enum assist_stage stage)
{
	receiver->out.memory->ticket = receiver->assist.ticket + stage;
}

static void expect_nothing_pushed(void)
{
	for (size_t i = 0; i < SIZE; i++)
		assert_int_equal(target[i], 0);
	assert_int_equal(end_report(ends.caller).cma_pushed_bytes, 0);
}

static void expect_a_push_to_work(void)
{
	assert_true(ask_for_assist(source));
	let_the_sender_poll();
	assert_true(assist_finish(receiver));
	assert_int_equal(pattern_match(target, SIZE, 1), SIZE);
	assert_int_equal(end_report(ends.caller).cma_pushed_bytes, SIZE);
}

static void a_sender_that_polls_pushes(void **state)
{
	(void)state;
	expect_a_push_to_work();
}

static void a_sender_that_comes_late_pushes_nothing(void **state)
{
	(void)state;
	send_cma(ends.caller, ends.path, 1);
	expect_transfer(ends.owner, 1);
	assert_int_not_equal(receiver->assist.ticket, 0);
	let_the_sender_poll();
	expect_nothing_pushed();
	expect_a_push_to_work();
}

static void a_sleeping_sender_is_left_asleep(void **state)
{
	(void)state;
	assert_true(ends.caller->ops->sleep(ends.caller, true));
	assert_false(ask_for_assist(source));
	assert_int_equal(end_report(ends.owner).local_wakeups, 0);
}

static void a_sender_stopped_after_its_claim_cannot_write_later(void **state)
{
	(void)state;
	assert_true(ask_for_assist(source));
	set_stage(ASSIST_CLAIMED);
	assert_false(assist_finish(receiver));
	assert_false(ask_for_assist(source));

	/* It goes on from where it stopped. */
	set_stage(ASSIST_OPEN);
	let_the_sender_poll();
	assert_int_equal(receiver->assist.marks->begun, receiver->assist.ticket);
	expect_nothing_pushed();
	expect_a_push_to_work();
}

static void a_revoked_transfer_is_not_pushed(void **state)
{
	(void)state;
	assert_true(ask_for_assist(source));
	ends.path->ops->revoke(ends.path);
	let_the_sender_poll();
	assert_false(assist_finish(receiver));
	expect_nothing_pushed();
}

/* Its pid may name another program by now. */
static void a_receiver_that_has_gone_is_not_written(void **state)
{
	struct datagram datagram;

	(void)state;
	assert_true(ask_for_assist(source));
	assert_int_equal(shutdown(receiver->socket, SHUT_RDWR), 0);
	assert_int_equal(ends.caller->ops->receive(ends.caller, &datagram, 1), 0);
	expect_nothing_pushed();
}

static void a_request_with_any_word_changed_is_ignored(void **state)
{
	(void)state;
	for (size_t word = 0; word < sizeof(struct assist_request) / sizeof(uint64_t); word++) {
		uint8_t *body = shm_ring_record(&receiver->out)->body;

		assert_true(ask_for_assist(source));
		body[word * sizeof(uint64_t)] ^= 8;
		let_the_sender_poll();
		assert_false(assist_finish(receiver));
		expect_nothing_pushed();
	}
}

static void a_peer_that_cannot_read_the_sender_is_given_nothing(void **state)
{
	(void)state;
	receiver->peer_key++;
	assert_true(ask_for_assist(source));
	let_the_sender_poll();
	assert_false(assist_finish(receiver));
	expect_nothing_pushed();
}

static void a_push_from_unreadable_memory_fails_alone(void **state)
{
	void *pages = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)state;
	assert_true(ask_for_assist(pages));
	let_the_sender_poll();
	assert_false(assist_finish(receiver));
	munmap(pages, SIZE);
	expect_a_push_to_work();
}

static void send_once(struct peer *parent, void *argument)
{
	struct link *link = end_open(SUET_LOCAL_CMA);

	(void)argument;
	send_cma(link, end_call(link, JOB, PROCESS), 2);
	peer_meet(parent);
	pause();
}

static void a_sender_that_dies_in_mid_push_is_not_waited_for(void **state)
{
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);
	struct peer peer;
	instant_t start;

	(void)state;
	peer_start(&peer, send_once, NULL);
	peer_meet(&peer);
	receiver = expect_transfer(link, 2);
	assert_true(ask_for_assist(source));
	set_stage(ASSIST_CLAIMED);
	receiver->assist.marks->begun = receiver->assist.ticket;
	peer_kill(&peer);
	start = test_now();
	assert_false(assist_finish(receiver));
	/* A live one is given ten seconds. */
	assert_true(test_now() - start < 10 * SECOND);
	link->ops->close(link);
}

/* Sends again whenever the receiver answers, and polls meanwhile. */
static void send_repeatedly(struct peer *parent, void *argument)
{
	struct link *link = end_open(SUET_LOCAL_CMA);
	struct path *path = end_call(link, JOB, PROCESS);
	struct datagram answer;

	(void)parent;
	(void)argument;
	for (uint64_t seed = 0;; seed++) {
		send_cma(link, path, seed);
		while (!link->ops->receive(link, &answer, 1))
			end_serve(link);
		link->ops->release(link);
	}
}

static void every_byte_arrives_whoever_wins_the_race(void **state)
{
	struct link *link = end_open_owner(SUET_LOCAL_AUTO);
	struct peer peer;

	(void)state;
	peer_start(&peer, send_repeatedly, NULL);
	for (uint64_t seed = 0; seed < 50; seed++) {
		struct shm_channel *channel = expect_transfer(link, seed);

		assert_true(send_pattern(
			link, link->ops->open_path(link, &channel->route, &(int){0}), 8, 0));
	}
	peer_kill(&peer);
	link->ops->close(link);
}

#define PAIRED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIRED(a_sender_that_polls_pushes),
		PAIRED(a_sender_that_comes_late_pushes_nothing),
		PAIRED(a_sleeping_sender_is_left_asleep),
		PAIRED(a_sender_stopped_after_its_claim_cannot_write_later),
		PAIRED(a_revoked_transfer_is_not_pushed),
		PAIRED(a_receiver_that_has_gone_is_not_written),
		PAIRED(a_request_with_any_word_changed_is_ignored),
		PAIRED(a_peer_that_cannot_read_the_sender_is_given_nothing),
		PAIRED(a_push_from_unreadable_memory_fails_alone),
		cmocka_unit_test(a_sender_that_dies_in_mid_push_is_not_waited_for),
		cmocka_unit_test(every_byte_arrives_whoever_wins_the_race),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
