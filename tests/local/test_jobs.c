/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Jobs of the `local` device. All of it runs without privilege. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "local/ends.h"

#define TABLE_SIZE 5000

static uint32_t id;

static struct link *open_device(void)
{
	struct link *link = NULL;

	assert_int_equal(end_try_open(0, SUET_LOCAL_AUTO, false, &link, NULL), 0);
	return link;
}

static int allocate(struct link *link, struct link_job **job)
{
	const struct link_job_options options = {
		.table_size = TABLE_SIZE, .head = "head", .head_size = 4};

	return link->ops->job_allocate(link, id, &options, job, NULL);
}

static void a_job_is_taken_while_a_handle_or_a_descriptor_is_open(void **state)
{
	struct link *first = open_device(), *second = open_device();
	struct link_job *job, *imported, *other;
	struct link_job_info identified;
	int fd;

	(void)state;
	assert_int_equal(allocate(first, &job), 0);
	assert_int_equal(allocate(second, &other), -EEXIST);
	fd = job->ops->export(job, NULL);
	job->ops->close(job);
	assert_int_equal(allocate(second, &other), -EEXIST);
	assert_int_equal(link_job_identify(fd, &identified, NULL), 0);
	assert_int_equal(identified.id, id);
	assert_int_equal(second->ops->job_import(second, fd, &imported, NULL), 0);
	close(fd);
	end_serve(first);
	assert_true(list_empty(&to_shm(first)->exports));
	assert_int_equal(allocate(first, &other), -EEXIST);
	imported->ops->close(imported);
	assert_int_equal(allocate(first, &other), 0);
	other->ops->close(other);
	first->ops->close(first);
	second->ops->close(second);
}

static void imports_share_the_table_and_outlive_the_exporter(void **state)
{
	struct link *exporter = open_device(), *importer = open_device();
	struct link_job *job, *imports[3];
	int fd;

	(void)state;
	assert_int_equal(allocate(exporter, &job), 0);
	fd = job->ops->export(job, NULL);
	assert_int_equal(importer->ops->job_import(importer, fd, &imports[0], NULL), 0);
	assert_int_equal(importer->ops->job_import(importer, fd, &imports[1], NULL), 0);
	assert_memory_equal(imports[0]->table, "head", 5);
	pattern_fill(job->table, TABLE_SIZE, 1);
	job->ops->close(job);
	exporter->ops->close(exporter);
	assert_int_equal(importer->ops->job_import(importer, fd, &imports[2], NULL), -EIO);
	imports[0]->ops->close(imports[0]);
	assert_int_equal(pattern_match(imports[1]->table, imports[1]->table_size, 1), TABLE_SIZE);
	imports[1]->ops->close(imports[1]);
	close(fd);
	importer->ops->close(importer);
}

static void only_the_descriptor_of_a_job_imports(void **state)
{
	struct link *link = open_device(), *interface = end_open(SUET_LOCAL_AUTO);
	struct link_job *job, *other;
	int ends[2], fd;

	(void)state;
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	assert_int_equal(link->ops->job_import(link, ends[0], &job, NULL), -EINVAL);
	assert_int_equal(link->ops->job_import(link, link->data_fd, &job, NULL), -EINVAL);
	close(ends[0]);
	close(ends[1]);
	assert_int_equal(link->ops->job_import(link, ends[0], &job, NULL), -EBADF);
	assert_int_equal(allocate(link, &job), 0);
	fd = job->ops->export(job, NULL);
	assert_int_equal(interface->ops->job_import(interface, fd, &other, NULL), -EINVAL);
	close(fd);
	job->ops->close(job);
	link->ops->close(link);
	interface->ops->close(interface);
}

static void a_job_of_another_version_is_named_as_such(void **state)
{
	const uint64_t magic = UINT64_C(0x535545544a4f4232);
	struct link *link = open_device();
	char why[LINK_WHY_SIZE];
	struct link_job *job;
	int ends[2];

	(void)state;
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	assert_int_equal(fd_message_send(ends[1], &magic, sizeof(magic), NULL), 0);
	assert_int_equal(link->ops->job_import(link, ends[0], &job, why), -EPROTO);
	assert_non_null(strstr(why, "another version"));
	assert_int_equal(link_job_identify(ends[0], &(struct link_job_info){0}, NULL), -EPROTO);
	close(ends[0]);
	close(ends[1]);
	link->ops->close(link);
}

static void operations_that_a_link_lacks_are_safe_to_call(void **state)
{
	struct link *link = open_device();
	struct link_memory memory;
	struct link_job *job;

	(void)state;
	assert_int_equal(link_call_or_skip(link, set_qp, &(struct guard_qp_name){0}, NULL), 0);
	assert_int_equal(link_call_or_skip(link, set_region, &(struct guard_region_name){0}, NULL),
			 0);
	assert_int_equal(link_call_or_fail(link, offload_allocate, 1, &memory, NULL), -EOPNOTSUPP);
	assert_int_equal(allocate(link, &job), 0);
	assert_int_equal(link_call_or_fail(job, offer, 0, NULL), -EOPNOTSUPP);
	job->ops->close(job);
	link->ops->close(link);
}

static void join_and_send(struct peer *parent, void *argument)
{
	struct link *link = argument;
	struct link_job *job;
	int fd;

	link->ops->abandon(link);
	link = open_device();
	assert_int_equal(link->ops->job_fetch(link, id, &fd, NULL), 0);
	assert_int_equal(link->ops->job_import(link, fd, &job, NULL), 0);
	assert_memory_equal(job->table, "head", 4);
	assert_true(send_pattern(link, end_call(link, id, PROCESS), 8, 1));
	peer_meet(parent);
}

static void a_process_joins_by_id_and_a_killed_one_frees_the_id(void **state)
{
	struct link *link = open_device();
	struct link_job *job;
	struct peer peer;

	(void)state;
	assert_int_equal(link->ops->job_fetch(link, id, &(int){0}, NULL), -ENOENT);
	assert_int_equal(allocate(link, &job), 0);
	assert_int_equal(link->ops->claim_process(link, id, PROCESS), 0);
	peer_start(&peer, join_and_send, link);
	assert_int_equal(expect_pattern(link, 8, 1).proven_job, id);
	job->ops->close(job);
	assert_int_equal(allocate(link, &job), -EEXIST);
	peer_kill(&peer);
	assert_int_equal(allocate(link, &job), 0);
	job->ops->close(job);
	link->ops->close(link);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_is_taken_while_a_handle_or_a_descriptor_is_open),
		cmocka_unit_test(imports_share_the_table_and_outlive_the_exporter),
		cmocka_unit_test(only_the_descriptor_of_a_job_imports),
		cmocka_unit_test(a_job_of_another_version_is_named_as_such),
		cmocka_unit_test(operations_that_a_link_lacks_are_safe_to_call),
		cmocka_unit_test(a_process_joins_by_id_and_a_killed_one_frees_the_id),
	};

	drop_privilege();
	/* High, and apart from that of any other run. */
	id = 1U << 23 | getpid();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
