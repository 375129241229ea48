/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Devices, jobs, their address tables and their keys. */
#include <fcntl.h>
#include <unistd.h>

#include "verbs/traffic.h"

static void the_device_reports_what_it_offers(void)
{
	const uint64_t wanted = SUET_DEVICE_RU | SUET_DEVICE_IMM64 | SUET_DEVICE_KEY64 |
				SUET_DEVICE_USER_RKEY | SUET_DEVICE_MR_UNRESTRICTED |
				SUET_DEVICE_MR_JOB_RESTRICTED | SUET_DEVICE_MR_QP_RESTRICTED |
				SUET_DEVICE_MR_QP_JOB_RESTRICTED;
	struct suet_device_attr_ex device = device_attr(&near);

	assert_int_equal(device.device_cap_flags_ex & wanted, wanted);
	assert_true(device.max_job_ids && device.max_job_keys && device.max_addr_entries);
	assert_int_equal(device.orig_attr.atomic_cap, SUET_ATOMIC_GLOB);
	assert_int_equal(device.orig_attr.max_mw + device.orig_attr.max_mcast_grp, 0);
}

static void the_port_is_ethernet_with_uet_gids_and_long_messages(void)
{
	struct suet_gid_entry entries[64];
	ssize_t count = suet_query_gid_table(near.context, entries, ARRAY_SIZE(entries), 0);
	struct suet_port_attr port;
	unsigned int types = 0;

	assert_ok(suet_query_port(near.context, 1, &port));
	assert_int_equal(port.link_layer, SUET_LINK_LAYER_ETHERNET);
	assert_int_equal(port.state, SUET_PORT_ACTIVE);
	assert_true(port.max_msg_sz > 4096 && port.max_msg_sz > payload_mtu());
	for (ssize_t i = 0; i < count; i++)
		types |= 1U << entries[i].gid_type;
	assert_int_equal(types, 1 << SUET_GID_TYPE_UET_UDP | 1 << SUET_GID_TYPE_UET_IP);
	assert_error(suet_query_port(near.context, 2, &port), EINVAL);
	assert_error(suet_query_gid_ex(near.context, 1, port.gid_tbl_len, entries, 0), EINVAL);
}

static void pds_run_out_at_the_limit_and_come_back(void)
{
	int spare = device_attr(&near).orig_attr.max_pd - 1;
	struct suet_pd **pds = calloc(spare, sizeof(*pds));

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < spare; i++)
			assert_refused(pds[i] = suet_alloc_pd(near.context), 0);
		assert_refused(suet_alloc_pd(near.context), ENOSPC);
		for (int i = 0; i < spare; i++)
			assert_ok(suet_dealloc_pd(pds[i]));
	}
	free(pds);
}

static struct suet_job *try_alloc(struct suet_context *context, uint32_t id)
{
	struct suet_job_attr attr = job_attr(&near, id);

	return suet_alloc_job(context, &attr, &near);
}

static void bad_job_attributes_are_refused(void)
{
	struct suet_job_attr attrs[7];

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		attrs[i] = job_attr(&near, job_id + 1);
	attrs[0].comp_mask &= ~SUET_JOB_ATTR_MAX_ADDR_ENTRIES;
	attrs[1].max_addr_entries = 0;
	attrs[2].max_addr_entries = device_attr(&near).max_addr_entries + 1;
	attrs[3].comp_mask |= SUET_JOB_ATTR_PORT_NUM;
	attrs[3].port_num = 2;
	attrs[4].sgid_index = UINT8_MAX;
	attrs[5].id = SUET_MAX_JOB_ID + 1;
	attrs[6].comp_mask &= ~SUET_JOB_ATTR_ID;
	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		assert_refused(suet_alloc_job(near.context, &attrs[i], NULL), EINVAL);
	assert_refused(try_alloc(near.context, job_id), EEXIST);
}

static void a_job_reads_back_as_it_was_made(void)
{
	struct suet_job_attr attr = job_attr(&near, job_id + 1);
	struct suet_job *job;

	attr.comp_mask |= SUET_JOB_ATTR_PORT_NUM;
	job = own(JOB, suet_alloc_job(near.context, &attr, &near));
	assert_ptr_equal(job->user_context, &near);
	attr = (struct suet_job_attr){0};
	assert_ok(suet_query_job(job, &attr));
	assert_true(attr.comp_mask & SUET_JOB_ATTR_ID);
	assert_int_equal(attr.id, job_id + 1);
	assert_int_equal(attr.port_num, 1);
	assert_true(attr.max_addr_entries >= TABLE_SIZE);
}

static struct suet_job *import(struct suet_context *context, int fd)
{
	struct suet_job *job;

	assert_ok(suet_import_job(context, fd, &job));
	return job;
}

static void a_job_id_is_taken_until_all_handles_descriptors_and_keys_are_gone(void)
{
	struct suet_job *job = own(JOB, try_alloc(near.context, job_id + 1)), *second;
	struct suet_job_key *key;
	int fd;

	assert_ok(suet_export_job(job, &fd));
	assert_ok(destroy(job));
	assert_refused(try_alloc(near.context, job_id + 1), EEXIST);
	second = own(JOB, import(near.context, fd));
	close(fd);
	key = own(JOB_KEY, suet_create_jkey(near.pd, second));
	assert_error(destroy(second), EBUSY);
	assert_refused(try_alloc(near.context, job_id + 1), EEXIST);
	assert_ok(destroy(key));
	assert_ok(destroy(second));
	eventually((job = try_alloc(near.context, job_id + 1)));
	own(JOB, job);
}

static void only_a_jobs_descriptor_can_be_imported(void)
{
	int fds[3] = {open("/dev/null", O_RDONLY)};
	struct suet_job *job;

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, &fds[1]), 0);
	for (size_t i = 0; i < 2; i++)
		assert_error(suet_import_job(near.context, fds[i], &job), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	assert_error(suet_import_job(near.context, 9999, &job), EBADF);
	assert_error(suet_import_job(near.context, -1, &job), EBADF);
}

static void another_devices_job_cannot_be_imported(void)
{
	struct suet_context *local = suet_open_device_ex(SUET_LOCAL_DEVICE, NULL, 0);
	struct suet_job *job;
	int fd;

	assert_non_null(local);
	assert_ok(suet_export_job(near.job, &fd));
	assert_error(suet_import_job(far.context, fd, &job), EINVAL);
	assert_error(suet_import_job(local, fd, &job), EINVAL);
	close(fd);
	assert_ok(suet_close_device(local));
}

static void imports_share_the_table_and_outlive_the_exporter(void)
{
	struct suet_context *exporter =
		open_beside(&near, &(struct suet_open_attr){.attach = SUET_ATTACH_FUNCTION});
	struct suet_ah_attr_ex address = address_of(&near, &far, 0x123), found;
	struct suet_job *job, *imported;
	int fd;

	assert_refused(exporter, 0);
	assert_refused(job = try_alloc(exporter, job_id + 1), 0);
	assert_ok(suet_export_job(job, &fd));
	imported = own(JOB, import(near.context, fd));
	assert_ok(suet_insert_addr(job, &address, 1));
	assert_ok(suet_dealloc_job(job));
	assert_ok(suet_close_device(exporter));

	assert_error(suet_import_job(near.context, fd, &job), EIO);
	close(fd);
	assert_ok(suet_query_addr(imported, 1, &found));
	assert_int_equal(found.remote_qpn, 0x123);
	own(JOB_KEY, suet_create_jkey(near.pd, imported));
}

static void run_out_of_absolute_qpns(struct suet_context *context)
{
	struct suet_cq *cq = suet_create_cq(context, 1, NULL, NULL, 0);
	struct suet_qp_init_attr_ex attr = qp_attr(
		&(struct side){.context = context, .send_cq = cq, .recv_cq = cq}, SUET_QPT_RU);

	attr.comp_mask &= ~SUET_QP_INIT_ATTR_JKEY;
	attr.comp_mask |= SUET_QP_INIT_ATTR_CREATE_FLAGS;
	attr.create_flags = SUET_QP_CREATE_SOURCE_QPN;
	attr.source_qpn = SUET_QPN_UET_ABSOLUTE_ADDR_BIT;
	do {
		attr.pd = suet_alloc_pd(context);
		attr.source_qpn++;
	} while (suet_create_qp_ex(context, &attr));
	assert_int_equal(errno, EDQUOT);
	assert_non_null(strstr(suet_last_error(), "use fewer PDs"));
}

static void import_as_nobody(struct peer *parent, void *fd)
{
	struct suet_ah_attr_ex address;
	struct suet_context *context;
	struct suet_job_attr attr;
	struct suet_job *job;
	int again;

	(void)parent;
	net_enter(&net.hosts[0]);
	drop_privilege();
	assert_refused(context = suet_open_device_ex(NET_DEVICE, NULL, 0), 0);
	job = import(context, *(int *)fd);
	assert_refused(try_alloc(context, job_id + 1), EPERM);
	assert_non_null(strstr(suet_last_error(), "CAP_"));
	assert_ok(suet_query_job(job, &attr));
	assert_int_equal(attr.id, job_id);
	assert_refused(suet_create_jkey(suet_alloc_pd(context), job), 0);
	assert_ok(suet_export_job(job, &again));
	import(context, again);

	assert_ok(suet_query_addr(job, 2, &address));
	assert_error(suet_insert_addr(job, &address, 3), EPERM);
	assert_error(suet_remove_addr(job, 2), EPERM);
	run_out_of_absolute_qpns(context);
	assert_ok(suet_close_device(context));
}

static void without_privilege_a_job_can_be_imported_but_not_made_or_changed(void)
{
	struct suet_ah_attr_ex address = address_of(&near, &far, 0);
	struct peer peer;
	int fd;

	assert_ok(suet_insert_addr(near.job, &address, 2));
	assert_ok(suet_export_job(near.job, &fd));
	peer_start(&peer, import_as_nobody, &fd);
	peer_finish(&peer);
	close(fd);
	assert_ok(suet_remove_addr(near.job, 2));
}

static void table_entries_are_written_replaced_and_removed(void)
{
	struct suet_ah_attr_ex address = address_of(&near, &far, 0), found;
	struct suet_job_attr job;

	assert_error(suet_query_addr(near.job, 5, &found), ENOENT);
	for (uint32_t qp_num = 1; qp_num <= 2; qp_num++) {
		address.remote_qpn = qp_num | SUET_QPN_UET_ABSOLUTE_ADDR_BIT;
		assert_ok(suet_insert_addr(near.job, &address, 5));
		assert_ok(suet_query_addr(near.job, 5, &found));
		assert_int_equal(found.remote_qpn, address.remote_qpn);
		assert_memory_equal(&found.ah_attr.grh.dgid, &far.gid, sizeof(far.gid));
		assert_int_equal(found.ah_attr.grh.sgid_index, near.gid_index);
		assert_true(found.ah_attr.is_global && found.ah_attr.port_num == 1);
	}
	assert_ok(suet_remove_addr(near.job, 5));
	assert_error(suet_query_addr(near.job, 5, &found), ENOENT);
	assert_error(suet_remove_addr(near.job, 5), ENOENT);

	assert_ok(suet_query_job(near.job, &job));
	assert_error(suet_insert_addr(near.job, &address, job.max_addr_entries), EINVAL);
	assert_error(suet_remove_addr(near.job, job.max_addr_entries), EINVAL);
	assert_error(suet_query_addr(near.job, job.max_addr_entries, &found), EINVAL);
}

static void bad_addresses_are_refused_by_tables_and_handles_alike(void)
{
	static const union suet_gid ipv6 = {.raw = {0x20, 0x01, 0x0d, 0xb8, [15] = 2}};
	struct suet_ah_attr_ex addresses[5];

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		addresses[i] = address_of(&near, &far, 0);
	addresses[0].ah_attr.port_num = 2;
	addresses[1].remote_qpn = 1 << 24;
	addresses[2].ah_attr.grh.dgid = ipv6;
	addresses[3].ah_attr.grh.sgid_index = UINT8_MAX;
	addresses[4].ah_attr.is_global = 0;
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		assert_error(suet_insert_addr(near.job, &addresses[i], 6), EINVAL);
		assert_refused(suet_create_ah_ex(near.pd, &addresses[i]), EINVAL);
	}
	assert_error(suet_query_addr(near.job, 6, addresses), ENOENT);
}

static void an_ipv4_peer_may_be_written_without_its_prefix(void)
{
	struct suet_ah_attr_ex address = address_of(&near, &far, far.qp->qp_num);

	memset(&address.ah_attr.grh.dgid.raw[10], 0, 2);
	near.ah = own(AH, suet_create_ah_ex(near.pd, &address));
	expect_usable();
}

static void a_job_key_belongs_to_one_pd_and_holds_it(void)
{
	struct suet_pd *other = own(PD, suet_alloc_pd(near.context));
	struct suet_job_key *key = own(JOB_KEY, suet_create_jkey(other, near.job));
	struct suet_qp_init_attr_ex qp = qp_attr(&near, SUET_QPT_RU);
	struct suet_mr_init_attr region = region_attr(&near, 0, 8);

	assert_true(key->jkey && near.job_key->jkey && key->jkey != near.job_key->jkey);
	assert_error(destroy(other), EBUSY);
	qp.job_key = region.job_key = key;
	region.comp_mask |= SUET_REG_MR_MASK_JKEY;
	assert_refused(suet_create_qp_ex(near.context, &qp), EINVAL);
	assert_refused(suet_reg_mr_ex(near.pd, &region), EINVAL);

	own(MR, suet_reg_mr_ex(other, &region));
	assert_error(destroy(key), EBUSY);
	assert_error(destroy(near.job_key), EBUSY);
}

static const struct verbs_case cases[] = {
	CASE(the_device_reports_what_it_offers, RU),
	CASE(the_port_is_ethernet_with_uet_gids_and_long_messages, RU),
	CASE(pds_run_out_at_the_limit_and_come_back, RU),
	CASE(bad_job_attributes_are_refused, RU),
	CASE(a_job_reads_back_as_it_was_made, RU),
	CASE(a_job_id_is_taken_until_all_handles_descriptors_and_keys_are_gone, RU),
	CASE(only_a_jobs_descriptor_can_be_imported, RU),
	CASE(imports_share_the_table_and_outlive_the_exporter, RU),
	CASE(table_entries_are_written_replaced_and_removed, RU),
	CASE(bad_addresses_are_refused_by_tables_and_handles_alike, RU),
	CASE(a_job_key_belongs_to_one_pd_and_holds_it, RU),
	{0},
};

static const struct verbs_case interface_cases[] = {
	CASE(another_devices_job_cannot_be_imported, RU),
	CASE(without_privilege_a_job_can_be_imported_but_not_made_or_changed, RU),
	CASE(an_ipv4_peer_may_be_written_without_its_prefix, RU),
	{0},
};

int main(void)
{
	return RUN(&over_veth, cases, interface_cases) | RUN(&over_local, cases);
}
