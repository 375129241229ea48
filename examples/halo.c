/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * Heat spreads over a plate that two processes hold side by side. Each step, one chained write puts
 * a whole column into the neighbour's halo, and its immediate says that the column is there.
 */
#include "endpoint.h"

#define ROWS 256
#define COLUMNS 8 /* of which the outer two are halo or rim */
#define STEPS 100

/* Steps alternate between the two, so that a neighbour a step ahead overwrites nothing. */
static double plates[2][ROWS][COLUMNS];

static void send_column(struct endpoint *self, const struct suet_mr *mr, uint64_t key, int step)
{
	int edge = self->arguments.is_client ? 1 : COLUMNS - 2;
	int halo = self->arguments.is_client ? COLUMNS - 1 : 0;
	struct suet_stride column = {
		.first = {.addr = (uintptr_t)&plates[step % 2][0][edge],
			  .remote_addr = (char *)&plates[step % 2][0][halo] - (char *)plates,
			  .length = sizeof(double)},
		.local_stride = sizeof(plates[0][0]),
		.remote_stride = sizeof(plates[0][0]),
		.count = ROWS,
	};

	suet_wr_start(self->builder);
	suet_wr_chain_write_imm64(self->builder, key, htobe64(step));
	suet_wr_set_stride(self->builder, mr->lkey, &column);
	finish_request(self);
}

static void relax(double from[ROWS][COLUMNS], double to[ROWS][COLUMNS])
{
	for (int y = 1; y < ROWS - 1; y++)
		for (int x = 1; x < COLUMNS - 1; x++)
			to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] +
				    from[y][x + 1]) /
				   4;
}

int main(int argc, char **argv)
{
	struct endpoint self = open_endpoint(argc, argv);
	struct suet_mr *mr = need(suet_reg_mr(self.pd, plates, sizeof(plates),
					      SUET_ACCESS_LOCAL_WRITE | SUET_ACCESS_REMOTE_WRITE));
	uint64_t key;

	/* The server has the left half, whose rim is hot. */
	for (int y = 0; y < ROWS && !self.arguments.is_client; y++)
		plates[0][y][0] = plates[1][y][0] = 100;
	find_peer(&self);
	if (self.arguments.is_client)
		send_word(&self, mr->rkey64);
	key = receive_word(&self);
	if (!self.arguments.is_client)
		send_word(&self, mr->rkey64);

	for (int step = 0; step < STEPS; step++) {
		struct suet_wc_ex arrival;

		send_column(&self, mr, key, step);
		arrival = next_completion(self.recv_cq);
		check_completion(&arrival.wc);
		relax(plates[step % 2], plates[!(step % 2)]);
	}
	printf("%.3f degrees in the middle\n", plates[STEPS % 2][ROWS / 2][COLUMNS / 2]);
	return suet_close_device(self.context);
}
