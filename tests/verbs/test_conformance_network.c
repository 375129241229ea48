/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/conformance.h"

int main(void)
{
	return RUN(&over_veth, CONFORMANCE) | RUN(&over_functions, CONFORMANCE) |
	       RUN(&over_bad_path, CONFORMANCE) |
	       RUN(&over_other_settings, transfer_cases, atomic_cases) |
	       RUN(&without_extensions, transfer_cases, chain_cases);
}
