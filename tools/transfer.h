/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What put and get share: a stream of chunks to or from a remote region, with a progress bar. */
#ifndef TOOLS_TRANSFER_H
#define TOOLS_TRANSFER_H

#include "endpoint.h"

#define CHUNK_SIZE (1U << 20)
#define CHUNK_COUNT 8

/* --qpn, --rkey and --offset. */
extern const struct flag transfer_flags[];

enum direction {
	TO_PEER,
	FROM_PEER,
};

struct chunk {
	uint8_t *bytes;
	uint32_t length;
	bool done;
};

struct transfer {
	struct endpoint endpoint;
	enum direction direction;
	struct suet_qp_ex *qp;
	struct suet_ah_ex *target;
	struct suet_mr *region; /* of the chunks */
	struct chunk chunks[CHUNK_COUNT];
	uint64_t posted, retired; /* chunks */
	uint64_t moved, total;	  /* bytes; the total is 0 if it is unknown */
	instant_t started, drawn;
};

/* Dies if the flags lack something. Call it before touching any file. */
void transfer_check_flags(void);
void transfer_open(struct transfer *transfer, enum direction direction, const char *peer,
		   uint64_t total);
/* Prints a summary unless @quiet. */
void transfer_close(struct transfer *transfer, bool quiet);

/* Finds how many bytes the region has from --offset on. Call it before posting anything. */
uint64_t transfer_measure(struct transfer *transfer);

/* The buffer of the next request, or NULL until a chunk has been retired. */
uint8_t *transfer_buffer(struct transfer *transfer);
/* Moves @length bytes between that buffer and @position, which counts from --offset. */
void transfer_post(struct transfer *transfer, uint64_t position, uint32_t length);
/* Waits for the oldest chunk. Returns NULL if none is under way, and dies if any fails. */
const struct chunk *transfer_retire(struct transfer *transfer);

#endif
