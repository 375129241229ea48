/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Jobs, and the unprivileged processes that import them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "link/credential.h"
#include "link/xdp/jobs/control_message.h"
#include "scene.h"

#define MANY_IMPORTERS 64

static void open_with_job(struct suet_open_attr options)
{
	net_pair(&scene.net, (struct net_shape){.mtu = 9000});
	scene.near = station_open(NEAR, DIRECT);
	scene.far = station_open(FAR, options);
	scene.jobs[0] = station_allocate_job(scene.far, JOB);
}

static void close_job(struct link_job **job)
{
	(*job)->ops->close(*job);
	*job = NULL;
}

static int try_allocating(struct link *link, uint32_t id, size_t table_size)
{
	struct link_job *job;
	int error = link->ops->job_allocate(
		link, id, &(struct link_job_options){.table_size = table_size}, &job, scene.why);

	if (!error)
		job->ops->close(job);
	return error;
}

static void a_job_is_live_while_a_handle_or_descriptor_is_open(void **state)
{
	struct link_job_options options = {.table_size = 10000, .head = "head", .head_size = 5};
	int fd;

	(void)state;
	open_with_job(NO_SLOT);
	scene.others[0] = station_open(FAR, NO_SLOT);
	scene_expect_error(try_allocating(scene.others[0], JOB, 1), EEXIST, "job 7 is live");
	scene_expect_error(try_allocating(scene.far, 1 << 24, 1), EINVAL, "too large");
	scene_expect_error(try_allocating(scene.far, OTHER_JOB, 0), EINVAL, "table");
	assert_int_equal(try_allocating(scene.near, JOB, 1), 0);
	scene_expect_error(
		scene.far->ops->job_join(scene.far, OTHER_JOB, &scene.jobs[1], scene.why), ENOENT,
		"not live");

	assert_int_equal(
		scene.far->ops->job_allocate(scene.far, OTHER_JOB, &options, &scene.jobs[1], NULL),
		0);
	assert_int_equal(
		scene.others[0]->ops->job_join(scene.others[0], OTHER_JOB, &scene.jobs[2], NULL),
		0);
	assert_int_equal(scene.jobs[2]->table_size, 10000);
	assert_string_equal(scene.jobs[2]->table, "head");
	/* This record lies across two pages. */
	assert_int_equal(
		scene.jobs[2]->ops->write(scene.jobs[2], 4080, (uint64_t[]){11, 12}, 2, NULL), 0);
	assert_memory_equal((char *)scene.jobs[1]->table + 4080, ((uint64_t[]){2, 11, 12, 0}), 32);
	assert_int_equal(
		scene.jobs[2]->ops->write(scene.jobs[2], 9984, (uint64_t[]){11, 12}, 2, NULL),
		-EINVAL);

	fd = scene_export(scene.jobs[2]);
	close_job(&scene.jobs[1]);
	close_job(&scene.jobs[2]);
	assert_int_equal(try_allocating(scene.far, OTHER_JOB, 1), -EEXIST);
	close(fd);
	assert_int_equal(try_allocating(scene.far, OTHER_JOB, 1), 0);
}

static void importing_the_wrong_file_is_refused(void **state)
{
	struct link_job **job = &scene.jobs[1];
	struct link_job_info info;
	int fd, ends[2];

	(void)state;
	open_with_job(NO_SLOT);
	fd = scene_export(scene.jobs[0]);
	assert_int_equal(link_job_identify(fd, &info, NULL), 0);
	assert_int_equal(info.ifindex, FAR->ifindex);
	assert_int_equal(info.id, JOB);
	assert_true(info.prepared);
	scene_expect_error(scene.near->ops->job_import(scene.near, fd, job, scene.why), EINVAL,
			   "another interface");
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	scene_expect_error(scene.far->ops->job_import(scene.far, ends[0], job, scene.why), EINVAL,
			   "not a job");
	assert_int_equal(write(ends[1], &(uint64_t){JOB_HEADER_MAGIC + 1}, 8), 8);
	scene_expect_error(scene.far->ops->job_import(scene.far, ends[0], job, scene.why), EPROTO,
			   "another version");
	scene_expect_error(link_job_identify(ends[0], &info, scene.why), EPROTO, "another version");
	scene_expect_error(
		scene.far->ops->job_import(scene.far, scene.far->data_fd, job, scene.why), EINVAL,
		"not a job");
	close(ends[0]);
	close(ends[1]);
	scene_expect_error(scene.far->ops->job_import(scene.far, ends[0], job, scene.why), EBADF,
			   "not open");
	assert_int_equal(scene.far->ops->job_import(scene.far, fd, job, NULL), 0);
	assert_int_equal((*job)->ops->write(*job, 0, &(uint64_t){1}, 1, NULL), 0);
	close(fd);
}

static void live_as_importer(struct peer *parent, void *descriptor)
{
	struct craft send = craft_request(UET_OP_SEND, JOB, QPN, "back", 4);
	int fd = *(int *)descriptor, copy;
	struct link_job *job, *again;
	struct credential credential;
	struct link *link = scene_open_unprivileged();

	assert_non_null(strstr(link->missing_privilege, "CAP_NET_ADMIN"));
	scene_expect_error(try_allocating(link, OTHER_JOB, 1), EPERM, "suet run");
	assert_int_equal(link->ops->job_join(link, JOB, &job, NULL), -EPERM);
	assert_int_equal(link->ops->claim_process(link, JOB, 1), -EPERM);
	station_set_region(link, KEY, station_region(100));

	job = scene_import(link, fd);
	copy = scene_export(job);
	again = scene_import(link, copy);
	job->ops->close(job);
	assert_int_equal(((uint64_t *)again->table)[1], 42);
	assert_int_equal(again->ops->write(again, 0, &(uint64_t){1}, 1, NULL), -EPERM);
	assert_int_equal(credential_read(again->credential, &credential), 0);
	assert_int_equal(credential.uid, NOBODY);
	station_add_qp(link, JOB, QPN);
	assert_int_equal(link->ops->claim_process(link, OTHER_JOB, 1), -EACCES);
	peer_meet(parent);

	/* By now the exporter has gone. What was granted lives on. */
	peer_meet(parent);
	scene_expect_error(link->ops->job_import(link, fd, &job, scene.why), EIO, "has gone");
	assert_int_equal(link->ops->claim_process(link, JOB, 1), -EACCES);
	station_add_qp(link, JOB, link->first_process);
	station_add_qp(link, JOB, link->first_process | UET_QPN_ABSOLUTE);
	station_receive(link, &scene.arrival);
	assert_int_equal(scene.arrival.datagram.denied, 0);
	assert_memory_equal(scene.arrival.payload, "data", 4);
	send.pds.spdcid = craft_pdcid(link->slot);
	station_send(link, NEAR, &send);
	again->ops->close(again);
	station_close(&link);
}

static void an_unprivileged_importer_outlives_its_exporter(void **state)
{
	struct craft write = craft_request(UET_OP_WRITE, JOB, QPN, "data", 4);
	int fd;

	(void)state;
	open_with_job(NO_SLOT);
	station_add_qp(scene.near, JOB, QPN);
	assert_int_equal(scene.jobs[0]->ops->write(scene.jobs[0], 0, &(uint64_t){42}, 1, NULL), 0);
	fd = scene_export(scene.jobs[0]);
	scene_start(0, live_as_importer, &fd);
	peer_meet(&scene.peers[0]);
	close_job(&scene.jobs[0]);
	station_close(&scene.far);
	close(fd);
	peer_meet(&scene.peers[0]);
	write.request.key = KEY;
	station_send(scene.near, FAR, &write);
	station_receive(scene.near, &scene.arrival);
	assert_memory_equal(scene.arrival.payload, "back", 4);
	peer_finish(&scene.peers[0]);
	eventually(!host_prints(FAR, "ip link | grep -E 'xdp|suet'"));
}

static void find_offers(struct peer *parent, void *argument)
{
	struct link *link = scene_open_unprivileged();
	int fd;

	(void)parent, (void)argument;
	scene_expect_error(link_job_find(0, LINK_ANY_JOB, scene.why), ENOTUNIQ, "several");
	scene_expect_error(link_job_find(0, 9, scene.why), ESRCH, "but job");
	scene_expect_error(link_job_find(FAR->ifindex + 1, 9, scene.why), ENOENT, "suet job");
	for (uint32_t id = JOB; id <= OTHER_JOB; id++) {
		fd = link_job_find(FAR->ifindex, id, NULL);
		assert_int_equal(scene_import(link, fd)->id, id);
		station_add_qp(link, id, link->first_process);
	}
	/* The answer needs the kernel to find a neighbour for a process that cannot ask it to. */
	assert_int_equal(link->ops->resolve(link, GID_IPV4_UDP, &NEAR->ipv4, PATIENCE, NULL), 0);
	assert_int_equal(link->ops->resolve(link, GID_IPV6_UDP, &NEAR->ipv6, PATIENCE, NULL), 0);
}

static void offers_reach_their_user_alone(void **state)
{
	(void)state;
	open_with_job(NO_SLOT);
	scene.jobs[1] = station_allocate_job(scene.far, OTHER_JOB);
	scene.jobs[2] = station_allocate_job(scene.far, 9);
	assert_int_equal(scene.jobs[0]->ops->offer(scene.jobs[0], NOBODY, NULL), 0);
	assert_int_equal(scene.jobs[1]->ops->offer(scene.jobs[1], NOBODY, NULL), 0);
	assert_int_equal(scene.jobs[2]->ops->offer(scene.jobs[2], NOBODY - 1, NULL), 0);
	scene_start(0, find_offers, NULL);
	peer_finish(&scene.peers[0]);
	close_job(&scene.jobs[2]);
	assert_false(host_prints(FAR, "grep suet/job/65533 /proc/net/unix"));
}

static void reach_the_quotas(struct peer *parent, void *argument)
{
	struct link *link = scene_open_unprivileged();
	const int *descriptors = argument;
	struct link_memory memory;
	struct link_job *job;

	(void)parent;
	for (int i = 0; i < 4; i++)
		scene_import(link, descriptors[i]);
	scene_expect_error(link->ops->job_import(link, descriptors[4], &job, scene.why), EDQUOT,
			   "in 4 jobs");
	for (int i = 0; i < 63; i++)
		assert_int_equal(link->ops->offload_allocate(link, 1, &memory, NULL), 0);
	scene_expect_error(link->ops->offload_allocate(link, 1, &memory, scene.why), ENOSPC,
			   "63 blocks");
}

static void an_importer_has_only_so_many_jobs_and_blocks(void **state)
{
	int descriptors[ARRAY_SIZE(scene.jobs)];

	(void)state;
	open_with_job(NO_SLOT);
	for (uint32_t i = 0; i < ARRAY_SIZE(descriptors); i++) {
		scene.jobs[i] = scene.jobs[i] ?: station_allocate_job(scene.far, JOB + i);
		descriptors[i] = scene_export(scene.jobs[i]);
	}
	scene_start(0, reach_the_quotas, descriptors);
	for (size_t i = 0; i < ARRAY_SIZE(descriptors); i++)
		close(descriptors[i]);
	peer_finish(&scene.peers[0]);
}

static void allow_many_files(void)
{
	struct rlimit files;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
	files.rlim_cur = files.rlim_max;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
}

static void import_many_times(struct peer *parent, void *descriptor)
{
	struct link *links[MANY_IMPORTERS];

	for (uint32_t i = 0; i < MANY_IMPORTERS; i++) {
		links[i] = i ? station_open(NULL, (struct suet_open_attr){})
			     : scene_open_unprivileged();
		scene_import(links[i], *(int *)descriptor);
		station_add_qp(links[i], JOB, links[i]->first_process);
		peer_tell(parent, &links[i]->first_process, sizeof(links[i]->first_process));
	}
	peer_meet(parent);
	for (uint32_t i = 0; i < MANY_IMPORTERS; i++) {
		station_receive(links[i], &scene.arrival);
		assert_int_equal(scene.arrival.datagram.denied, 0);
		assert_memory_equal(scene.arrival.payload, &links[i]->first_process,
				    sizeof(links[i]->first_process));
	}
}

static void one_exporter_serves_many_importers(void **state)
{
	uint16_t processes[MANY_IMPORTERS];
	int fd;

	(void)state;
	allow_many_files();
	open_with_job(NO_SLOT);
	fd = scene_export(scene.jobs[0]);
	scene_start(0, import_many_times, &fd);
	close(fd);
	for (uint32_t i = 0; i < MANY_IMPORTERS; i++)
		peer_hear(&scene.peers[0], &processes[i], sizeof(processes[i]));
	peer_meet(&scene.peers[0]);
	for (uint32_t i = 0; i < MANY_IMPORTERS; i++) {
		struct craft send = craft_request(UET_OP_SEND, JOB, processes[i], &processes[i],
						  sizeof(processes[i]));

		station_send(scene.near, FAR, &send);
	}
	peer_finish(&scene.peers[0]);
}

static void all_the_functions_that_an_interface_takes_each_get_their_own(void **state)
{
	(void)state;
	/* They are all in this one process. */
	allow_many_files();
	open_with_job(DIRECT);
	for (uint32_t i = 0; i < MAX_FUNCTIONS; i++) {
		scene.others[i] = station_open(FAR, (struct suet_open_attr){});
		station_add_qp(scene.others[i], JOB + i % 2, i / 2);
	}
	scene_expect_error(station_try_open(FAR, FUNCTION, &scene.others[MAX_FUNCTIONS], scene.why),
			   ENOSPC, "all the 126 functions");
	for (uint32_t i = 0; i < MAX_FUNCTIONS; i++)
		scene_expect_delivery(scene.others[i], JOB + i % 2, i / 2, 100 + i);
	for (uint32_t i = 0; i < MAX_FUNCTIONS; i++)
		assert_int_equal(station_counter(scene.others[i], "delivered"), 1);
}

static void take_qpn_and_stay(struct peer *parent, void *descriptor)
{
	struct link *link = scene_open_unprivileged();

	scene_import(link, *(int *)descriptor);
	station_add_qp(link, JOB, QPN);
	peer_tell(parent, &link->slot, sizeof(link->slot));
	station_receive(link, &scene.arrival);
	peer_meet(parent);
	pause();
}

static void flood(uint32_t job, uint32_t qpn, unsigned int count)
{
	uint8_t bytes[1024] = {};
	struct craft send = craft_request(UET_OP_SEND, job, qpn, bytes, sizeof(bytes));

	scene.path = scene.path ?: station_path(scene.near, GID_IPV4_UDP, FAR);
	while (count--)
		station_queue(scene.path, &send);
	eventually(!scene.near->ops->flush(scene.near));
}

static void one_process_stopped_flooded_or_killed_leaves_the_others_running(void **state)
{
	struct craft stale = craft_request(UET_OP_SEND, JOB, QPN, "late", 4);
	uint8_t slot;
	int fd;

	(void)state;
	open_with_job(DIRECT);
	scene.others[0] = station_open(FAR, FUNCTION);
	station_add_qp(scene.far, OTHER_JOB, 1);
	station_add_qp(scene.others[0], OTHER_JOB, QPN);
	scene_expect_delivery(scene.far, OTHER_JOB, 1, 10);
	fd = scene_export(scene.jobs[0]);
	scene_start(0, take_qpn_and_stay, &fd);
	peer_hear(&scene.peers[0], &slot, sizeof(slot));
	peer_pause(&scene.peers[0]);
	eventually((flood(JOB, QPN, 100), host_counter(FAR, "delivered") > 3000));
	test_sleep(10 * MILLISECOND);
	scene_expect_delivery(scene.far, OTHER_JOB, 1, 20);
	scene_expect_delivery(scene.others[0], OTHER_JOB, QPN, 30);

	/* Its successor takes the same QPN at once. */
	peer_kill(&scene.peers[0]);
	scene_start(0, take_qpn_and_stay, &fd);
	peer_hear(&scene.peers[0], &slot, sizeof(slot));
	flood(JOB, QPN, 1);
	peer_meet(&scene.peers[0]);
	peer_kill(&scene.peers[0]);
	scene_expect_delivery(scene.far, OTHER_JOB, 1, 40);

	eventually(!host_prints(FAR, "ip -o link | grep ': suet[0-9]' | sed 1d"));
	scene_expect_refusal(JOB, QPN, UET_RC_BAD_PID);
	scene_expect_refusal(99, QPN, UET_RC_BAD_JOB_ID);
	stale.pds.flags = 0;
	stale.pds.dpdcid = craft_pdcid(slot);
	station_send(scene.near, FAR, &stale);
	station_receive(scene.near, &scene.arrival);
	assert_int_equal(scene.arrival.packet.pds.nack_code, UET_NACK_INV_DPDCID);
	close(fd);
}

static void be_served(struct peer *parent, void *descriptor)
{
	struct link *link = scene_open_unprivileged();
	struct guard_region region = station_region(20000);
	struct link_memory memory;

	scene_import(link, *(int *)descriptor);
	station_add_qp(link, JOB, QPN);
	scene_expect_error(link->ops->offload_allocate(link, 65 << 20, &memory, scene.why), EDQUOT,
			   "64 MiB");
	assert_int_equal(link->ops->offload_allocate(link, region.length, &memory, NULL), 0);
	region.served = memory.id;
	station_set_region(link, KEY, region);
	peer_meet(parent);
	peer_meet(parent);
	assert_int_equal(pattern_match((char *)memory.base + 4000, link->payload_mtu, 1),
			 link->payload_mtu);
	assert_int_equal(station_counter(link, "rx_frames"), 0);
	assert_int_equal(
		link->ops->set_region(link, &(struct guard_region_name){KEY, STATION_PD, 0}, NULL),
		0);
	link->ops->offload_free(link, &memory);
}

static void xdp_serves_the_memory_of_a_stopped_process(void **state)
{
	uint8_t bytes[UET_MAX_PAYLOAD_MTU] = {};
	const struct uet_packet *answer = &scene.arrival.packet;
	struct craft request;
	uint32_t length;
	int fd;

	(void)state;
	open_with_job(NO_SLOT);
	fd = scene_export(scene.jobs[0]);
	scene_start(0, be_served, &fd);
	peer_meet(&scene.peers[0]);
	peer_pause(&scene.peers[0]);

	length = scene.near->payload_mtu;
	pattern_fill(bytes, length, 1);
	request = craft_request(UET_OP_WRITE, JOB, QPN, bytes, length);
	request.pds = (struct pds_header){.type = UET_PDS_RUDI_REQ,
					  .next = UET_HDR_REQUEST_STD,
					  .psn = scene.near->slot << UET_PKT_ID_SLOT_SHIFT};
	request.request.key = KEY;
	request.request.buffer_offset = 4000;
	station_send(scene.near, FAR, &request);
	station_receive(scene.near, &scene.arrival);
	assert_int_equal(answer->response.return_code, UET_RC_OK);

	/* A long read comes padded to the size of its reply. A short one need not. */
	memset(bytes, 0, length);
	request.request.opcode = UET_OP_READ;
	for (; length >= 64; length /= 2) {
		request.request.request_length = request.request.payload_length = length;
		request.length = length > 128 ? length - 24 : 0;
		station_send(scene.near, FAR, &request);
		station_receive(scene.near, &scene.arrival);
		assert_int_equal(answer->payload.length, length);
		assert_int_equal(pattern_match(scene.arrival.payload, length, 1), length);
	}
	peer_resume(&scene.peers[0]);
	peer_meet(&scene.peers[0]);
	peer_finish(&scene.peers[0]);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_job_is_live_while_a_handle_or_descriptor_is_open),
		scene_test(importing_the_wrong_file_is_refused),
		scene_test(an_unprivileged_importer_outlives_its_exporter),
		scene_test(offers_reach_their_user_alone),
		scene_test(an_importer_has_only_so_many_jobs_and_blocks),
		scene_test(one_exporter_serves_many_importers),
		scene_test(all_the_functions_that_an_interface_takes_each_get_their_own),
		scene_test(one_process_stopped_flooded_or_killed_leaves_the_others_running),
		scene_test(xdp_serves_the_memory_of_a_stopped_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
