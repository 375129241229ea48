/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/conformance.h"

int main(void)
{
	const struct medium *const media[] = {&over_shm,   &over_cma,  &within_context,
					      &over_local, &to_itself, &under_chaos,
					      &as_nobody};
	int failed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(media); i++)
		failed |= RUN(media[i], CONFORMANCE);
	return failed;
}
