/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * SoftUET's verbs: libibverbs and its Ultra Ethernet extensions, with ibv_ renamed to suet_.
 *
 * Results. Unless its contract says otherwise, a call that makes an object returns it, or NULL with
 * errno set, and any other call returns 0 or a positive errno, which it also stores in errno. A
 * call that fails changes nothing, and suet_last_error() gives the cause and the remedy.
 *
 * Threads. Any call may be made from any thread at any time, except on an object that another
 * thread is destroying.
 *
 * Progress. The engine runs inside the calls that post and poll. While the application makes none,
 * a thread of the context takes over, so a target need not poll for a peer's RDMA to finish.
 *
 * Fork. The parent carries on. The child holds nothing of the parent's contexts and must not use
 * them, but may open its own.
 *
 * Growth. A structure that may gain members is passed with its size, or has a comp_mask or flags
 * in which a new bit will announce each. One that the library fills in without being told its size
 * has reserved room for them. Unknown bits are refused. Zero what you do not set.
 */
#ifndef SUET_VERBS_H
#define SUET_VERBS_H

#include <suet/address.h>
#include <suet/cq.h>
#include <suet/device.h>
#include <suet/error.h>
#include <suet/event.h>
#include <suet/job.h>
#include <suet/memory.h>
#include <suet/monitor.h>
#include <suet/qp.h>
#include <suet/query.h>
#include <suet/recv.h>
#include <suet/send.h>

#endif
