/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The least that XDP can do to get a frame to a socket. */
#include <linux/bpf.h>
#include <linux/if_ether.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_XSKMAP);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} sockets SEC(".maps");

SEC("xdp.frags")
int floor_redirect(struct xdp_md *context)
{
	const struct ethhdr *ethernet = (void *)(long)context->data;

	if ((void *)(ethernet + 1) > (void *)(long)context->data_end ||
	    ethernet->h_proto != bpf_htons(ETH_P_802_EX1))
		return XDP_PASS;
	return (int)bpf_redirect_map(&sockets, 0, XDP_DROP);
}

char program_license[] SEC("license") = "Dual BSD/GPL";
