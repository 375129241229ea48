/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* libfabric calls through its tables without looking for NULL. These fill the gaps: -FI_ENOSYS. */
#ifndef PROVIDER_UNSUPPORTED_H
#define PROVIDER_UNSUPPORTED_H

#include "provider.h"

int no_bind(struct fid *fid, struct fid *other, uint64_t flags);
int no_control(struct fid *fid, int command, void *argument);
int no_ops_open(struct fid *fid, const char *name, uint64_t flags, void **ops, void *context);

#define FID_OPS(on_close, on_bind, on_control)                                         \
	{                                                                              \
		.size = sizeof(struct fi_ops), .close = (on_close), .bind = (on_bind), \
		.control = (on_control), .ops_open = no_ops_open,                      \
	}

int no_passive_ep(struct fid_fabric *fabric, struct fi_info *info, struct fid_pep **pep,
		  void *context);
int no_wait_open(struct fid_fabric *fabric, struct fi_wait_attr *attr, struct fid_wait **set);

int no_scalable_ep(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep,
		   void *context);
int no_poll_open(struct fid_domain *domain, struct fi_poll_attr *attr, struct fid_poll **set);
int no_stx_ctx(struct fid_domain *domain, struct fi_tx_attr *attr, struct fid_stx **stx,
	       void *context);
int no_srx_ctx(struct fid_domain *domain, struct fi_rx_attr *attr, struct fid_ep **srx,
	       void *context);

int no_tx_ctx(struct fid_ep *ep, int index, struct fi_tx_attr *attr, struct fid_ep **tx,
	      void *context);
int no_rx_ctx(struct fid_ep *ep, int index, struct fi_rx_attr *attr, struct fid_ep **rx,
	      void *context);
ssize_t no_size_left(struct fid_ep *ep);

int no_getpeer(struct fid_ep *ep, void *address, size_t *length);
int no_connect(struct fid_ep *ep, const void *address, const void *data, size_t length);
int no_listen(struct fid_pep *pep);
int no_accept(struct fid_ep *ep, const void *data, size_t length);
int no_reject(struct fid_pep *pep, fid_t handle, const void *data, size_t length);
int no_shutdown(struct fid_ep *ep, uint64_t flags);

#endif
