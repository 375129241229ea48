/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What an application can tune on an endpoint: default flags, aliases and fi_setopt(). */
#ifndef PROVIDER_OPTIONS_H
#define PROVIDER_OPTIONS_H

#include "endpoint.h"

/* Answers FI_GETOPSFLAG or, if @set, FI_SETOPSFLAG. */
int exchange_op_flags(struct handle *handle, uint64_t *flags, bool set);
int alias_open(const struct handle *original, const struct fi_alias *request);
int alias_close(struct handle *alias);

int endpoint_getopt(struct fid *fid, int level, int option, void *value, size_t *length);
int endpoint_setopt(struct fid *fid, int level, int option, const void *value, size_t length);

#endif
