/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Fabrics, and the list of what is open, which fi_getinfo() points to. */
#include "counter.h"
#include "cq.h"
#include "eq.h"
#include "unsupported.h"

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list fabrics = {&fabrics, &fabrics};

static void enlist(struct list *list, struct list *node, bool listed)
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
	enlist(&domain->fabric->domains, &domain->link, listed);
}

void fabric_find_open(struct fi_info *info)
{
	struct fi_domain_attr *attr = info->domain_attr;

	pthread_mutex_lock(&lists_lock);
	list_for_each (fabric, &fabrics, struct fabric, link) {
		if (!info->fabric_attr->fabric)
			info->fabric_attr->fabric = &fabric->fid;
		if (info->fabric_attr->fabric != &fabric->fid)
			continue;
		list_for_each (domain, &fabric->domains, struct domain, link)
			if (!attr->domain && !strcmp(attr->name, domain->context->device->name))
				attr->domain = &domain->fid;
	}
	pthread_mutex_unlock(&lists_lock);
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
	enlist(&fabrics, &fabric->link, false);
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
	enlist(&fabrics, &fabric->link, true);
	*result = &fabric->fid;
	return 0;
}
