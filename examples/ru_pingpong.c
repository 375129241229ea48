/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* A counter goes back and forth between two RU QPs, which need no connection. */
#include "endpoint.h"

#define MESSAGES 2000

int main(int argc, char **argv)
{
	struct endpoint self = open_endpoint(argc, argv);
	uint64_t ball = 0;
	struct suet_mr *mr =
		need(suet_reg_mr(self.pd, &ball, sizeof(ball), SUET_ACCESS_LOCAL_WRITE));
	struct suet_sge buffer = {(uintptr_t)&ball, sizeof(ball), mr->lkey};

	find_peer(&self);
	for (uint64_t count = 1; count <= MESSAGES; count++) {
		if ((int)(count % 2) == self.arguments.is_client) {
			ball = htobe64(count);
			suet_wr_start(self.builder);
			suet_wr_send(self.builder);
			suet_wr_set_sge_list(self.builder, 1, &buffer);
			finish_request(&self);
		} else {
			/* A send that comes before its receive is deferred, not lost. */
			receive(&self, &buffer);
			if (be64toh(ball) != count)
				die("the wrong number came");
		}
	}
	printf("%d round trips\n", MESSAGES / 2);
	return suet_close_device(self.context);
}
