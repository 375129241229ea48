/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "verbs/conformance.h"

int main(void)
{
	return RUN(&over_sockets, CONFORMANCE) | RUN(&over_further_ports, CONFORMANCE) |
	       RUN(&over_bad_path_by_sockets, CONFORMANCE) |
	       RUN(&from_socket_to_xdp, transfer_cases, error_cases, access_cases) |
	       RUN(&from_xdp_to_socket, transfer_cases, error_cases, access_cases);
}
