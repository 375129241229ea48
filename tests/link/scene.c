/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "scene.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

struct scene scene;

int scene_clear(void **state)
{
	(void)state;
	net_leave();
	for (size_t i = 0; i < ARRAY_SIZE(scene.peers); i++)
		peer_kill(&scene.peers[i]);
	if (scene.path)
		scene.path->ops->close(scene.path);
	for (size_t i = 0; i < ARRAY_SIZE(scene.jobs); i++)
		if (scene.jobs[i])
			scene.jobs[i]->ops->close(scene.jobs[i]);
	for (size_t i = 0; i < ARRAY_SIZE(scene.others); i++)
		station_close(&scene.others[i]);
	station_close(&scene.near);
	station_close(&scene.far);
	net_close(&scene.net);
	memset(&scene, 0, sizeof(scene));
	return 0;
}

void scene_open(struct suet_open_attr options)
{
	scene.near = station_open(NEAR, DIRECT);
	scene.far = station_open(FAR, options);
	station_add_qp(scene.far, JOB, QPN);
	station_set_region(scene.far, KEY, station_region(1 << 20));
}

void scene_open_path(void)
{
	net_pair(&scene.net, (struct net_shape){});
	scene_open(DIRECT);
	scene_expect_delivery(scene.far, JOB, QPN, 1);
	scene.path = station_path(scene.near, GID_IPV4_UDP, FAR);
}

void scene_send_burst(unsigned int count)
{
	struct craft send = craft_request(UET_OP_SEND, JOB, QPN, "ping", 4);

	for (send.pds.psn = 0; send.pds.psn < count; send.pds.psn++)
		station_queue(scene.path, &send);
	eventually(!scene.near->ops->flush(scene.near));
}

bool scene_reaches_state(struct link *link, enum link_state state)
{
	link->ops->service(link, test_now());
	return link->state == state;
}

void scene_expect_delivery(struct link *receiver, uint32_t job, uint32_t qpn, size_t length)
{
	uint8_t bytes[UET_MAX_PAYLOAD_MTU] = {};
	struct craft send = craft_request(UET_OP_SEND, job, qpn, bytes, length);

	pattern_fill(bytes, length, job + qpn);
	station_send(scene.near, FAR, &send);
	station_receive(receiver, &scene.arrival);
	assert_int_equal(scene.arrival.datagram.denied, 0);
	assert_int_equal(scene.arrival.packet.payload.length, length);
	assert_int_equal(pattern_match(scene.arrival.payload, length, job + qpn), length);
}

void scene_expect_refusal(uint32_t job, uint32_t qpn, uint8_t code)
{
	struct craft send = craft_request(UET_OP_SEND, job, qpn, "lost", 4);
	const struct uet_packet *answer = &scene.arrival.packet;

	station_send(scene.near, FAR, &send);
	station_receive(scene.near, &scene.arrival);
	assert_int_equal(answer->pds.type, UET_PDS_ACK);
	assert_int_equal(answer->pds.spdcid, 0);
	assert_int_equal(answer->pds.psn + answer->pds.psn_offset, send.pds.psn);
	assert_int_equal(answer->response.return_code, code);
}

void scene_expect_error(int result, int error, const char *words)
{
	assert_int_equal(-result, error);
	if (!strstr(scene.why, words))
		fail_msg("\"%s\" does not say \"%s\"", scene.why, words);
}

int scene_export(struct link_job *job)
{
	int fd = job->ops->export(job, scene.why);

	if (fd < 0)
		fail_msg("%s", scene.why);
	return fd;
}

struct link_job *scene_import(struct link *link, int fd)
{
	struct link_job *job = NULL;

	if (link->ops->job_import(link, fd, &job, scene.why))
		fail_msg("%s", scene.why);
	return job;
}

static void (*peer_body)(struct peer *parent, void *argument);

static void abandon(struct link *link)
{
	if (link)
		link->ops->abandon(link);
}

static void run_peer(struct peer *parent, void *argument)
{
	abandon(scene.near);
	abandon(scene.far);
	for (size_t i = 0; i < ARRAY_SIZE(scene.others); i++)
		abandon(scene.others[i]);
	peer_body(parent, argument);
}

void scene_start(unsigned int index, void (*body)(struct peer *parent, void *argument),
		 void *argument)
{
	peer_body = body;
	net_enter(FAR);
	peer_start(&scene.peers[index], run_peer, argument);
	net_leave();
}

struct link *scene_open_unprivileged(void)
{
	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}), 0);
	drop_privilege();
	return station_open(NULL, (struct suet_open_attr){});
}

bool host_prints(const struct net_host *host, const char *command)
{
	FILE *output;
	bool printed;

	net_enter(host);
	output = popen(command, "re");
	net_leave();
	assert_non_null(output);
	printed = fgetc(output) != EOF;
	pclose(output);
	return printed;
}
