/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "device.h"

#define DEFAULT_JOB 1

bool select_job(const char *device, uint32_t *id)
{
	struct suet_job_info job;
	bool prepared = !suet_find_job(device, settings.job_id, &job, sizeof(job));

	if (prepared)
		*id = job.id;
	else
		*id = settings.job_id == SUET_ANY_JOB ? DEFAULT_JOB : settings.job_id;
	return prepared;
}

int select_source(struct suet_context *context, const struct name *source, const struct name *peer,
		  struct suet_gid_entry *entry)
{
	uint32_t type = settings.encapsulation ? SUET_GID_TYPE_UET_IP : SUET_GID_TYPE_UET_UDP;
	union suet_gid towards = {.raw = {0x20, [15] = 1}}; /* stands for any IPv6 host */
	struct suet_port_attr port;
	uint8_t index;

	if (suet_query_port(context, 1, &port))
		return -FI_ENODATA;
	if (source && name_has_address(source)) {
		for (int i = 0; i < port.gid_tbl_len; i++)
			if (!suet_query_gid_ex(context, 1, i, entry, 0) &&
			    entry->gid_type == type &&
			    !memcmp(&entry->gid, source->address, sizeof(entry->gid)))
				return 0;
		return -FI_EADDRNOTAVAIL;
	}
	if (peer && name_has_address(peer))
		towards = name_gid(peer);
	else
		peer = NULL;
	if (suet_select_gid(context, type, peer || settings.ipv6 ? &towards : NULL, &index))
		return -FI_EADDRNOTAVAIL;
	return -suet_query_gid_ex(context, 1, index, entry, 0);
}
