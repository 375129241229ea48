/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The names that user/verbs still uses. */
#include "link/shm/meeting.h"
