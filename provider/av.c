/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "av.h"

#include <ctype.h>
#include <netdb.h>

#include "unsupported.h"

static struct av *av_of(struct fid_av *fid)
{
	return container_of(fid, struct av, fid);
}

static uint64_t hash(const union suet_gid *gid, uint32_t qpn)
{
	return mix_u64(gid->global.subnet_prefix ^ qpn) ^ gid->global.interface_id;
}

fi_addr_t av_find(const struct av *av, const union suet_gid *gid, uint32_t qpn)
{
	struct table_node *node = table_find(&av->by_name, hash(gid, qpn));

	for (; node; node = table_find_next(node)) {
		const struct peer *peer = container_of(node, struct peer, by_name);

		if (peer->qpn == qpn && !memcmp(&peer->gid, gid, sizeof(*gid)))
			return peer->index;
	}
	return FI_ADDR_NOTAVAIL;
}

/* Leaves first_free at an unused index. */
static bool make_room(struct av *av)
{
	size_t capacity = max_u64(2 * av->capacity, 64);
	struct peer **peers;

	while (av_peer(av, av->first_free))
		av->first_free++;
	if (av->first_free < av->capacity)
		return true;
	peers = reallocarray(av->peers, capacity, sizeof(*peers));
	if (!peers)
		return false;
	memset(peers + av->capacity, 0, (capacity - av->capacity) * sizeof(*peers));
	av->peers = peers;
	av->capacity = capacity;
	return true;
}

static int add_peer(struct av *av, const struct name *name, fi_addr_t *index)
{
	struct suet_ah_attr_ex attr = {
		.ah_attr = {.is_global = 1, .port_num = 1},
		.remote_qpn = name_qpn(name),
	};
	struct peer *peer = make_room(av) ? calloc(1, sizeof(*peer)) : NULL;
	struct suet_ah *ah;

	if (!peer)
		return -FI_ENOMEM;
	attr.ah_attr.grh.dgid = name_gid(name);
	attr.ah_attr.grh.sgid_index = (uint8_t)av->domain->source.gid_index;
	ah = suet_create_ah_ex(av->domain->pd, &attr);
	if (!ah) {
		int error = library_failure(FI_LOG_AV, errno);

		free(peer);
		return error;
	}
	peer->ah = suet_ah_to_ah_ex(ah);
	peer->gid = name_gid(name);
	peer->qpn = name_qpn(name);
	peer->index = *index = av->first_free;
	av->peers[peer->index] = peer;
	table_insert(&av->by_name, &peer->by_name, hash(&peer->gid, peer->qpn));
	return 0;
}

static void remove_peer(struct av *av, struct peer *peer)
{
	av->peers[peer->index] = NULL;
	av->first_free = min_u64(av->first_free, peer->index);
	table_remove(&av->by_name, &peer->by_name);
	suet_destroy_ah(&peer->ah->ah_base);
	free(peer);
}

static int av_insert(struct fid_av *fid, const void *addresses, size_t count, fi_addr_t *indexes,
		     uint64_t flags, void *context)
{
	struct fi_eq_err_entry event = {.fid = &fid->fid, .context = context};
	const struct name *names = addresses;
	struct av *av = av_of(fid);
	struct eq *eq = av->eq ? av->eq : av->domain->eq;
	int inserted = 0;

	if ((flags & ~(FI_MORE | FI_SYNC_ERR)) || (av->asynchronous && (flags & FI_SYNC_ERR)))
		return -FI_EBADFLAGS;
	if (av->asynchronous && !eq)
		return -FI_ENOEQ;
	if ((count && !names) || ((flags & FI_SYNC_ERR) && !context))
		return -FI_EINVAL;
	for (size_t i = 0; i < count; i++) {
		fi_addr_t index = FI_ADDR_NOTAVAIL;

		domain_lock(av->domain);
		event.err = -add_peer(av, &names[i], &index);
		domain_unlock(av->domain);
		event.data = i;
		inserted += !event.err;
		if (indexes)
			indexes[i] = index;
		if (flags & FI_SYNC_ERR)
			((int *)context)[i] = event.err;
		if (event.err && av->asynchronous)
			eq_report(eq, FI_AV_COMPLETE, &event);
	}
	event.err = 0;
	event.data = (uint64_t)inserted;
	return av->asynchronous ? eq_report(eq, FI_AV_COMPLETE, &event) : inserted;
}

/* Finds the host that is @step after @node: the next address, or node07 after node06. */
static int resolve_later_node(const char *node, size_t step, const char *service, struct name *name)
{
	size_t stem = strlen(node);
	char later[NI_MAXHOST];
	int error;

	if (step && !strchr(node, ':') && strspn(node, "0123456789.") != stem) {
		while (stem && isdigit((unsigned char)node[stem - 1]))
			stem--;
		if (!node[stem])
			return -FI_EINVAL;
		snprintf(later, sizeof(later), "%.*s%0*lu", (int)stem, node,
			 (int)strlen(node + stem), strtoul(node + stem, NULL, 10) + step);
		return name_resolve(later, service, 0, name);
	}
	error = name_resolve(node, service, 0, name);
	for (size_t i = sizeof(name->address); step && i--; step >>= 8) {
		step += name->address[i];
		name->address[i] = (uint8_t)step;
	}
	return error;
}

static int av_insertsym(struct fid_av *fid, const char *node, size_t nodes, const char *service,
			size_t services, fi_addr_t *indexes, uint64_t flags, void *context)
{
	struct name *names;
	int result;

	if (!node || !nodes || !services || nodes > INT32_MAX / services)
		return -FI_EINVAL;
	/* A name that does not resolve stays zero, and fails like any bad address. */
	names = calloc(nodes * services, sizeof(*names));
	if (!names)
		return -FI_ENOMEM;
	for (size_t i = 0; i < nodes; i++) {
		union suet_gid gid;
		struct name first;

		if (resolve_later_node(node, i, service, &first) || name_qpn(&first) == ANY_QPN)
			continue;
		gid = name_gid(&first);
		for (size_t j = 0; j < services; j++)
			names[i * services + j] = name_make(&gid, name_qpn(&first) + (uint32_t)j);
	}
	result = av_insert(fid, names, nodes * services, indexes, flags, context);
	free(names);
	return result;
}

static int av_insertsvc(struct fid_av *fid, const char *node, const char *service, fi_addr_t *index,
			uint64_t flags, void *context)
{
	return av_insertsym(fid, node, 1, service, 1, index, flags, context);
}

static int av_remove(struct fid_av *fid, fi_addr_t *indexes, size_t count, uint64_t flags)
{
	struct av *av = av_of(fid);
	int error = 0;

	if (flags)
		return -FI_EBADFLAGS;
	domain_lock(av->domain);
	for (size_t i = 0; i < count; i++) {
		struct peer *peer = av_peer(av, indexes[i]);

		if (peer)
			remove_peer(av, peer);
		else
			error = -FI_EINVAL;
	}
	domain_unlock(av->domain);
	return error;
}

static int av_lookup(struct fid_av *fid, fi_addr_t index, void *address, size_t *length)
{
	struct av *av = av_of(fid);
	const struct peer *peer;
	struct name name;

	domain_lock(av->domain);
	peer = av_peer(av, index);
	if (peer)
		name = name_make(&peer->gid, peer->qpn);
	domain_unlock(av->domain);
	if (!peer)
		return -FI_EINVAL;
	name_copy(&name, address, length);
	return 0;
}

static const char *av_straddr(struct fid_av *fid, const void *address, char *buffer, size_t *length)
{
	*length = name_format(address, buffer, *length) + 1;
	return buffer;
}

static int av_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	return flags ? -FI_EBADFLAGS : eq_bind(&container_of(fid, struct av, fid.fid)->eq, other);
}

static int av_close(struct fid *fid)
{
	struct av *av = container_of(fid, struct av, fid.fid);

	if (av->users)
		return -FI_EBUSY;
	for (size_t i = 0; i < av->capacity; i++)
		if (av->peers[i])
			remove_peer(av, av->peers[i]);
	eq_unbind(av->eq);
	table_destroy(&av->by_name);
	av->domain->users--;
	free(av->peers);
	free(av);
	return 0;
}

static struct fi_ops fid_ops = FID_OPS(av_close, av_bind, no_control);

static struct fi_ops_av av_ops = {
	.size = sizeof(av_ops),
	.insert = av_insert,
	.insertsvc = av_insertsvc,
	.insertsym = av_insertsym,
	.remove = av_remove,
	.lookup = av_lookup,
	.straddr = av_straddr,
};

int av_open(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **result,
	    void *context)
{
	struct av *av;

	if (attr->name || attr->rx_ctx_bits)
		return -FI_ENOSYS;
	if (attr->flags & ~(FI_EVENT | FI_SYMMETRIC))
		return -FI_EBADFLAGS;
	av = calloc(1, sizeof(*av));
	if (!av || table_init(&av->by_name, clock_now())) {
		free(av);
		return -FI_ENOMEM;
	}
	if (attr->type == FI_AV_UNSPEC)
		attr->type = FI_AV_TABLE;
	av->fid = (struct fid_av){{FI_CLASS_AV, context, &fid_ops}, &av_ops};
	av->domain = domain_of(domain);
	av->asynchronous = attr->flags & FI_EVENT;
	av->domain->users++;
	*result = &av->fid;
	return 0;
}
