/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/world.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_RUNS 256

struct run {
	char name[160];
	const struct verbs_case *chosen;
	enum suet_qp_type type;
};

struct side near, far;
struct net net;
const struct medium *medium;
enum suet_qp_type qp_type;
uint32_t job_id;

static bool reusable;
static struct suet_context *neighbours[2];

static bool on_local_device(void)
{
	return medium->layout == LOCAL_DEVICE || medium->layout == ONE_QP;
}

static const struct net_host *host_of(const struct side *side)
{
	return &net.hosts[side == &far && (medium->layout == PAIR || medium->layout == PATH)];
}

struct suet_context *open_beside(const struct side *side, const struct suet_open_attr *attr)
{
	struct suet_context *context;
	int error;

	if (on_local_device())
		return suet_open_device_ex(SUET_LOCAL_DEVICE, attr, sizeof(*attr));
	net_enter(host_of(side));
	context = suet_open_device_ex(NET_DEVICE, attr, sizeof(*attr));
	error = errno;
	net_leave();
	errno = error;
	return context;
}

static void open_context(struct side *side, const struct suet_open_attr *attr)
{
	enum suet_gid_type type = medium->native ? SUET_GID_TYPE_UET_IP : SUET_GID_TYPE_UET_UDP;
	const struct net_host *host = host_of(side);
	const void *address = medium->ipv6 ? &host->ipv6 : &host->ipv4;
	struct suet_job_attr job;

	assert_refused(side->context = open_beside(side, attr), 0);
	assert_ok(suet_select_gid(side->context, type, on_local_device() ? NULL : address,
				  &side->gid_index));
	assert_ok(suet_query_gid(side->context, 1, side->gid_index, &side->gid));
	job = job_attr(side, job_id);
	assert_refused(side->job = suet_join_job(side->context, &job, NULL), 0);
	assert_refused(side->idle_cq = suet_create_cq(side->context, 1, NULL, NULL, 0), 0);
}

static void register_buffer(struct side *side)
{
	static _Alignas(4096) uint8_t memory[2][2][BUFFER_SIZE];

	side->buffer = memory[side == &far][0];
	side->expected = memory[side == &far][1];
	pattern_fill(side->buffer, BUFFER_SIZE, side == &far ? FAR_ID : NEAR_ID);
	accept_bytes(side, 0, BUFFER_SIZE);
	side->mr = make_region(side, 0, BUFFER_SIZE, ALL_ACCESS);
}

static void furnish(struct side *side)
{
	side->asleep = false;
	side->pd = own(PD, suet_alloc_pd(side->context));
	side->job_key = own(JOB_KEY, suet_create_jkey(side->pd, side->job));
	side->send_cq = make_cq(side, NULL);
	side->recv_cq = make_cq(side, NULL);
	register_buffer(side);
}

void open_side(struct side *side, const struct suet_open_attr *attr)
{
	open_context(side, attr);
	furnish(side);
}

void close_side(struct side *side)
{
	bool shared = side == &far && far.context == near.context;

	if (side->context && !shared)
		assert_ok(suet_close_device(side->context));
	*side = (struct side){0};
}

static void close_world(void)
{
	close_side(&far);
	close_side(&near);
	for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++) {
		if (neighbours[i])
			assert_ok(suet_close_device(neighbours[i]));
		neighbours[i] = NULL;
	}
	net_close(&net);
	reusable = false;
}

static void open_network(void)
{
	if (medium->unprivileged)
		drop_privilege();
	if (medium->layout == PATH) {
		net_path(&net, medium->shape);
		forwarder_impair(&net.forwarder, medium->impairment);
	} else if (!on_local_device()) {
		net_pair(&net, medium->shape);
	}
	for (size_t i = 0; medium->crowded && i < ARRAY_SIZE(neighbours); i++)
		assert_refused(neighbours[i] = open_beside(
				       i ? &far : &near,
				       &(struct suet_open_attr){.attach = SUET_ATTACH_SOCKET}),
			       0);
}

static void open_world(void)
{
	open_network();
	open_context(&near, &medium->near);
	if (medium->layout == ONE_CONTEXT || medium->layout == ONE_QP)
		far = near;
	else
		open_context(&far, &medium->far);
}

static void furnish_both(void)
{
	furnish(&near);
	if (medium->layout == ONE_QP) {
		far = near;
		register_buffer(&far);
	} else {
		furnish(&far);
	}
	join_sides((struct qp_options){0});
}

/* A case that fails leaves at once, and the next one starts from nothing. */
static void run_case(void **state)
{
	const struct run *run = *state;
	unsigned int traits = run->chosen->traits;
	bool reuse = reusable && !(traits & BARE);

	reusable = false;
	qp_type = run->type;
	if (!reuse) {
		forget_all();
		close_world();
		(traits & BARE ? open_network : open_world)();
	}
	if (!(traits & BARE))
		furnish_both();
	run->chosen->body();
	expect_nothing_else(&near);
	expect_nothing_else(&far);
	if (traits & (FRESH | BARE))
		return;
	destroy_all();
	reusable = true;
}

static bool suits(const struct verbs_case *chosen, enum suet_qp_type type)
{
	return chosen->traits >> type & 1 && !(type == SUET_QPT_UD && medium->lossy) &&
	       !(chosen->traits & TWO_QPS && medium->layout == ONE_QP);
}

static size_t plan_case(const struct verbs_case *chosen, struct run *runs)
{
	static const char *const names[] = {
		[SUET_QPT_RC] = "RC", [SUET_QPT_UD] = "UD", [SUET_QPT_RU] = "RU"};
	size_t count = 0;

	for (size_t type = 0; type < ARRAY_SIZE(names); type++) {
		struct run *run = &runs[count];

		if (!suits(chosen, type))
			continue;
		*run = (struct run){.chosen = chosen, .type = type};
		snprintf(run->name, sizeof(run->name), "%s (%s, %s)", chosen->name, names[type],
			 medium->name);
		count += !!strstr(run->name, getenv("TAP_ONLY") ?: "");
	}
	return count;
}

int run_suites(const struct medium *chosen, const struct verbs_case *const *suites)
{
	static struct CMUnitTest tests[MAX_RUNS];
	static struct run runs[MAX_RUNS];
	size_t count = 0;
	int failures;

	medium = chosen;
	/* Other tests may use the local device meanwhile. A case may use the next 15 ids too. */
	job_id = (getpid() % (SUET_MAX_JOB_ID >> 4) + 1) << 4;
	for (; *suites; suites++) {
		for (const struct verbs_case *next = *suites; next->body; next++) {
			if (count + 3 > MAX_RUNS)
				abort();
			count += plan_case(next, &runs[count]);
		}
	}
	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){runs[i].name, run_case, NULL, NULL, &runs[i]};
	failures = _cmocka_run_group_tests(medium->name, tests, count, NULL, NULL);
	forget_all();
	close_world();
	return failures != 0;
}

void check_result(int result, int expected, const char *call, const char *file, int line)
{
	if (result != expected)
		fail_at(file, line, "%s gave %d (%s), not %d; last error: %s", call, result,
			strerror(result), expected, suet_last_error());
}

void fail_at(const char *file, int line, const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	_assert_true(false, message, file, line);
}

void accept_bytes(struct side *side, size_t offset, size_t length)
{
	memcpy(side->expected + offset, side->buffer + offset, length);
}

static void compare(const struct side *side, size_t offset, const uint8_t *bytes, size_t length)
{
	size_t at = 0;

	if (!memcmp(side->buffer + offset, bytes, length))
		return;
	while (at < length && side->buffer[offset + at] == bytes[at])
		at++;
	fail_at(__FILE__, __LINE__, "the %s buffer is wrong at byte %zu of the %zu from %zu",
		side == &far ? "far" : "near", at, length, offset);
}

void expect_bytes(struct side *side, size_t offset, const void *bytes, size_t length)
{
	compare(side, offset, bytes, length);
	accept_bytes(side, offset, length);
}

void expect_nothing_else(const struct side *side)
{
	if (side->buffer)
		compare(side, 0, side->expected, BUFFER_SIZE);
}
