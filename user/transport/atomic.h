/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Atomic operations, done with the CPU's own so that the target's threads can join in. */
#ifndef TRANSPORT_ATOMIC_H
#define TRANSPORT_ATOMIC_H

#include "transport/execute.h"

void atomic_execute(struct task *task);

#endif
