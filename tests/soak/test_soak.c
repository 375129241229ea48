/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Several jobs exchange checked traffic while the network misbehaves and processes are stopped and
 * killed. SOAK_SECONDS sets the length of a case, and SOAK_SEED the order of the faults.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "soak/soak.h"

#define REPORT_EVERY (30 * SECOND)

enum fault {
	IMPAIR,
	KILL,
	PAUSE,
	FLAP,
	FAULTS
};

static struct net net;
static struct shared_state *shared;
static struct peer workers[JOBS][RANKS];
static unsigned int faults[FAULTS];
static uint64_t seed;
static unsigned int socket_jobs; /* how many of the jobs use sockets */

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);
	char *end = NULL;
	uint64_t value = text ? strtoull(text, &end, 0) : otherwise;

	if (end && (*end || end == text))
		fail_msg("%s must be a number", name);
	return value;
}

static unsigned int below(unsigned int limit)
{
	return random_next(&seed) % limit;
}

/* No worker and no forwarder may end before all are quiet. */
static void check_children(void)
{
	siginfo_t child = {0};

	assert_int_equal(waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT), 0);
	assert_true(!child.si_pid || shared->quiet == JOBS * RANKS);
}

static void start_worker(unsigned int job, unsigned int rank)
{
	struct worker_args worker_args = {&net,
					  shared,
					  job,
					  rank,
					  random_next(&seed),
					  job < socket_jobs ? SUET_ATTACH_SOCKET
							    : SUET_ATTACH_AUTO};

	peer_start(&workers[job][rank], work, &worker_args);
	eventually((check_children(), shared->workers[job][rank].epoch % 2));
}

static void change_impairment(void)
{
	static const double losses[] = {0, 0.1, 1, 10};

	forwarder_impair(&net.forwarder, (struct impairment){
						 .seed = random_next(&seed),
						 .loss = losses[below(ARRAY_SIZE(losses))],
						 .duplicate = below(3),
						 .corrupt = below(2),
						 .mark = below(5),
						 .reorder = below(10),
						 .reorder_by = (1 + below(3)) * MILLISECOND,
					 });
}

static void inject(enum fault fault)
{
	unsigned int job = below(JOBS), rank = below(RANKS), port = below(2);
	duration_t length = below(500) * MILLISECOND;

	faults[fault]++;
	if (fault == IMPAIR) {
		change_impairment();
	} else if (fault == KILL) {
		shared->workers[job][rank].epoch++;
		peer_kill(&workers[job][rank]);
		test_sleep(below(2) ? length : 0);
		start_worker(job, rank);
	} else if (fault == PAUSE) {
		peer_pause(&workers[job][rank]);
		test_sleep(length);
		peer_resume(&workers[job][rank]);
	} else {
		net_run(&net.middle, "ip link set " FORWARDER_PORT_NAME " down", port);
		test_sleep(length);
		net_run(&net.middle, "ip link set " FORWARDER_PORT_NAME " up", port);
	}
}

static void report(duration_t elapsed)
{
	unsigned long long operations = 0, bytes = 0, excused = 0;

	for (unsigned int i = 0; i < JOBS * RANKS; i++) {
		struct worker_record *record = &shared->workers[i / RANKS][i % RANKS];

		operations += record->checked_operations;
		bytes += record->checked_bytes;
		excused += record->excused_failures;
	}
	printf("# %4u s: %llu operations and %llu MiB checked; %u kills, which failed %llu "
	       "requests; %u pauses; %u flaps\n",
	       (unsigned int)(elapsed / SECOND), operations, bytes >> 20, faults[KILL], excused,
	       faults[PAUSE], faults[FLAP]);
	fflush(stdout);
}

static void soak(unsigned int on_sockets)
{
	duration_t length = setting("SOAK_SECONDS", 3) * SECOND, elapsed, reported = 0;
	instant_t start;

	socket_jobs = on_sockets;
	memset(faults, 0, sizeof(faults));
	seed = setting("SOAK_SEED", 1);
	net_path(&net, (struct net_shape){0});
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	assert_true(shared != MAP_FAILED);
	for (unsigned int i = 0; i < JOBS * RANKS; i++)
		start_worker(i / RANKS, i % RANKS);

	start = test_now();
	for (unsigned int round = 0; (elapsed = test_now() - start) < length || round < FAULTS;
	     round++) {
		inject(round < FAULTS ? round : below(FAULTS));
		test_sleep(below(length > REPORT_EVERY ? 2000 : 500) * MILLISECOND);
		check_children();
		if (elapsed - reported >= REPORT_EVERY)
			report(reported = elapsed);
	}

	shared->winding_down = true;
	eventually((check_children(), shared->quiet == JOBS * RANKS));
	for (unsigned int i = 0; i < JOBS * RANKS; i++) {
		peer_finish(&workers[i / RANKS][i % RANKS]);
		assert_true(shared->workers[i / RANKS][i % RANKS].checked_operations > 0);
	}
	report(elapsed);
	net_close(&net);
	munmap(shared, sizeof(*shared));
}

static void every_byte_and_completion_is_right_whatever_happens(void **state)
{
	(void)state;
	soak(0);
}

static void and_over_sockets(void **state)
{
	(void)state;
	soak(JOBS);
}

static void and_with_sockets_beside_xdp(void **state)
{
	(void)state;
	soak(JOBS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_and_completion_is_right_whatever_happens),
		cmocka_unit_test(and_over_sockets),
		cmocka_unit_test(and_with_sockets_beside_xdp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
