/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "unsupported.h"

int no_bind(struct fid *fid, struct fid *other, uint64_t flags)
{
	return -FI_ENOSYS;
}

int no_control(struct fid *fid, int command, void *argument)
{
	return -FI_ENOSYS;
}

int no_ops_open(struct fid *fid, const char *name, uint64_t flags, void **ops, void *context)
{
	return -FI_ENOSYS;
}

int no_passive_ep(struct fid_fabric *fabric, struct fi_info *info, struct fid_pep **pep,
		  void *context)
{
	return -FI_ENOSYS;
}

int no_wait_open(struct fid_fabric *fabric, struct fi_wait_attr *attr, struct fid_wait **set)
{
	return -FI_ENOSYS;
}

int no_scalable_ep(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep,
		   void *context)
{
	return -FI_ENOSYS;
}

int no_poll_open(struct fid_domain *domain, struct fi_poll_attr *attr, struct fid_poll **set)
{
	return -FI_ENOSYS;
}

int no_stx_ctx(struct fid_domain *domain, struct fi_tx_attr *attr, struct fid_stx **stx,
	       void *context)
{
	return -FI_ENOSYS;
}

int no_srx_ctx(struct fid_domain *domain, struct fi_rx_attr *attr, struct fid_ep **srx,
	       void *context)
{
	return -FI_ENOSYS;
}

int no_tx_ctx(struct fid_ep *ep, int index, struct fi_tx_attr *attr, struct fid_ep **tx,
	      void *context)
{
	return -FI_ENOSYS;
}

int no_rx_ctx(struct fid_ep *ep, int index, struct fi_rx_attr *attr, struct fid_ep **rx,
	      void *context)
{
	return -FI_ENOSYS;
}

ssize_t no_size_left(struct fid_ep *ep)
{
	return -FI_ENOSYS;
}

int no_getpeer(struct fid_ep *ep, void *address, size_t *length)
{
	return -FI_ENOSYS;
}

int no_connect(struct fid_ep *ep, const void *address, const void *data, size_t length)
{
	return -FI_ENOSYS;
}

int no_listen(struct fid_pep *pep)
{
	return -FI_ENOSYS;
}

int no_accept(struct fid_ep *ep, const void *data, size_t length)
{
	return -FI_ENOSYS;
}

int no_reject(struct fid_pep *pep, fid_t handle, const void *data, size_t length)
{
	return -FI_ENOSYS;
}

int no_shutdown(struct fid_ep *ep, uint64_t flags)
{
	return -FI_ENOSYS;
}
