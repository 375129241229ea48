/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Fabrics, and the list of what is open, which fi_getinfo() points to. */
#include "caps.h"
#include "counter.h"
#include "cq.h"
#include "eq.h"
#include "unsupported.h"

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list fabrics = {&fabrics, &fabrics};

static void set_listed(struct list *list, struct list *node, bool listed)
{
	pthread_mutex_lock(&lists_lock);
	if (listed)
		list_append(list, node);
	else
		list_remove(node);
	pthread_mutex_unlock(&lists_lock);
}

void fabric_list_domain(struct domain *domain, bool listed)
{
	set_listed(&domain->fabric->domains, &domain->link, listed);
}

static bool is_on_device_of(const struct domain *domain, const struct fi_info *info)
{
	return !strcmp(domain->context->device->name, info->domain_attr->name);
}

/* Hints are only compared, since they may be of something that has been closed. */
static struct domain *find_domain(const struct fid_domain *hint)
{
	list_for_each (fabric, &fabrics, struct fabric, link)
		list_for_each (domain, &fabric->domains, struct domain, link)
			if (&domain->fid == hint)
				return domain;
	return NULL;
}

static struct fabric *find_fabric_or_first(const struct fid_fabric *hint)
{
	list_for_each (fabric, &fabrics, struct fabric, link)
		if (&fabric->fid == hint)
			return fabric;
	return list_first(&fabrics, struct fabric, link);
}

static bool point_at_open(struct fi_info *info, const struct fid_fabric *fabric_hint,
			  const struct fid_domain *domain_hint)
{
	struct domain *hinted = find_domain(domain_hint);
	struct fabric *fabric = hinted ? hinted->fabric : find_fabric_or_first(fabric_hint);

	if (!fabric)
		return true;
	info->fabric_attr->fabric = &fabric->fid;
	list_for_each (domain, &fabric->domains, struct domain, link) {
		if ((!hinted || domain == hinted) && is_on_device_of(domain, info)) {
			info->domain_attr->domain = &domain->fid;
			return true;
		}
	}
	return !hinted;
}

bool fabric_find_open(struct fi_info *info, const struct fi_info *hints)
{
	bool suits;

	pthread_mutex_lock(&lists_lock);
	suits = point_at_open(info, HINT(fabric_attr, fabric), HINT(domain_attr, domain));
	pthread_mutex_unlock(&lists_lock);
	return suits;
}

static int trywait_one(struct fid *fid)
{
	switch (fid->fclass) {
	case FI_CLASS_CQ:
		return cq_trywait(container_of(fid, struct cq, fid.fid));
	case FI_CLASS_CNTR:
		return counter_trywait(container_of(fid, struct counter, fid.fid));
	case FI_CLASS_EQ:
		return eq_trywait(container_of(fid, struct eq, fid.fid));
	default:
		return -FI_EINVAL;
	}
}

static int fabric_trywait(struct fid_fabric *fabric, struct fid **fids, int count)
{
	int error = 0;

	for (int i = 0; i < count && !error; i++)
		error = trywait_one(fids[i]);
	return error;
}

static int fabric_close(struct fid *fid)
{
	struct fabric *fabric = container_of(fid, struct fabric, fid.fid);

	if (fabric->users)
		return -FI_EBUSY;
	set_listed(&fabrics, &fabric->link, false);
	free(fabric);
	return 0;
}

static struct fi_ops fid_ops = FID_OPS(fabric_close, no_bind, no_control);

static struct fi_ops_fabric fabric_ops = {
	.size = sizeof(fabric_ops),
	.domain = domain_open,
	.passive_ep = no_passive_ep,
	.eq_open = eq_open,
	.wait_open = no_wait_open,
	.trywait = fabric_trywait,
};

int fabric_open(struct fi_fabric_attr *attr, struct fid_fabric **result, void *context)
{
	struct fabric *fabric;

	if (attr->name && strcmp(attr->name, FABRIC_NAME) != 0)
		return -FI_ENODATA;
	fabric = calloc(1, sizeof(*fabric));
	if (!fabric)
		return -FI_ENOMEM;
	fabric->fid.fid = (struct fid){FI_CLASS_FABRIC, context, &fid_ops};
	fabric->fid.ops = &fabric_ops;
	fabric->fid.api_version = attr->api_version;
	list_init(&fabric->domains);
	set_listed(&fabrics, &fabric->link, true);
	*result = &fabric->fid;
	return 0;
}
