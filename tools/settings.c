/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/user_namespace.h"

#define DEFAULT_JOB 1
#define MAX_DSCP 63
#define GID_BITS 128
#define IPV4_BITS 32

struct settings settings = {.job = UNSET};

/* The words of each choice stand in the order of the library's enum, but for --attach. */
const struct flag job_flags[] = {
	{"dev", "IF", FLAG_TEXT, &settings.device, .help = "the network interface, or 'local'"},
	{"job", "N", FLAG_NUMBER, &settings.job, 0, SUET_MAX_JOB_ID, "the JobID (1)"},
	{"key", "FILE", FLAG_TEXT, &settings.key_file,
	 .help = "encrypt and authenticate with this file from 'suet keygen'"},
	{"encap", "udp|ip", FLAG_CHOICE, &settings.encapsulation,
	 .help = "UET in UDP, or directly in IP (udp)"},
	{"mtu", "N", FLAG_SIZE, &settings.payload_mtu, 1, UINT32_MAX,
	 "payload bytes in a packet: 1K, 2K, 4K or 8K (the most that fits)"},
	{"allow", "PREFIX", FLAG_LIST, &settings.allowed,
	 .help = "limit the job's peers to these; may be repeated"},
	{"xdp", "auto|native|generic", FLAG_CHOICE, &settings.xdp_mode,
	 .help = "XDP mode; only auto falls back"},
	{"udp-port", "N", FLAG_NUMBER, &settings.udp_port, 1, UINT16_MAX, "UET's UDP port (4793)"},
	{"ip-proto", "N", FLAG_NUMBER, &settings.ip_protocol, 1, 254,
	 "UET's IP protocol number (253)"},
	{"no-crc", NULL, FLAG_SWITCH, &settings.no_crc,
	 .help = "no CRC trailer; both ends must agree"},
	{0},
};

const struct flag transport_flags[] = {
	{"attach", "auto|direct|function|socket", FLAG_CHOICE, &settings.attach,
	 .help = "how to attach to the interface"},
	{"local", "auto|shm|cma", FLAG_CHOICE, &settings.local,
	 .help = "the back end for peers on this host"},
	{"zero-copy", NULL, FLAG_SWITCH, &settings.zero_copy,
	 .help = "use it if the driver can; with --xdp native, insist"},
	{"timeout", "S", FLAG_SECONDS, &settings.timeout,
	 .help = "fail a request after this long without progress (10)"},
	{"delivery", "auto|rud|rod|rudi", FLAG_CHOICE, &settings.delivery, .help = "delivery mode"},
	{"cc", "nscc|rccc|both|none", FLAG_CHOICE, &settings.congestion,
	 .help = "congestion control (nscc)"},
	{"entropies", "N", FLAG_NUMBER, &settings.entropies, 1, UINT16_MAX,
	 "entropy values to spray over; 1 keeps to one path"},
	{"window", "N", FLAG_SIZE, &settings.window, 1, 1 << 30,
	 "the most bytes in flight to one peer (1M to 16M, by the round trip)"},
	{"dscp", "DATA[,...]", FLAG_TEXT, &settings.dscp,
	 .help = "code points: data, resent, control, trimmed, trimmed at last hop"},
	{"no-pack", NULL, FLAG_SWITCH, &settings.no_pack, .help = "one message to a frame"},
	{"no-extensions", NULL, FLAG_SWITCH, &settings.no_extensions,
	 .help = "send and accept standard UET packets only"},
	{0},
};

/* An empty place in the list keeps that class's default, but resent data follows data. */
static void parse_dscp(const char *list, struct suet_open_attr *attr)
{
	for (int place = SUET_DSCP_DATA;; place++) {
		int length = (int)strcspn(list, ",");
		uint64_t value = 0;
		char word[24];

		snprintf(word, sizeof(word), "%.*s", length, list);
		if (place > SUET_DSCP_TRIMMED_LAST_HOP ||
		    (length && (!parse_number(word, &value) || value > MAX_DSCP)))
			die_of_usage(
				"--dscp takes up to five numbers from 0 to %d between commas, not '%s'",
				MAX_DSCP, settings.dscp);
		if (length) {
			attr->dscp[place] = value;
			attr->dscp_mask |= 1 << place;
		}
		if (length && place == SUET_DSCP_DATA) {
			attr->dscp[SUET_DSCP_RETRANSMIT] = value;
			attr->dscp_mask |= 1 << SUET_DSCP_RETRANSMIT;
		}
		if (!list[length])
			return;
		list += length + 1;
	}
}

struct suet_open_attr settings_open_attr(void)
{
	static const enum suet_attach ways[] = {SUET_ATTACH_AUTO, SUET_ATTACH_DIRECT,
						SUET_ATTACH_FUNCTION, SUET_ATTACH_SOCKET};
	uint64_t mtu = settings.payload_mtu;
	struct suet_open_attr attr = {
		.flags = (settings.zero_copy ? SUET_OPEN_ZERO_COPY : 0) |
			 (settings.no_crc ? SUET_OPEN_NO_CRC : 0) |
			 (settings.no_pack ? SUET_OPEN_NO_PACK : 0) |
			 (settings.no_extensions ? SUET_OPEN_NO_EXTENSIONS : 0),
		.attach = ways[settings.attach],
		.local = settings.local,
		.xdp_mode = settings.xdp_mode,
		.congestion = settings.congestion,
		.delivery = settings.delivery,
		.payload_mtu = mtu,
		.timeout_ms = min_u64(settings.timeout / MILLISECOND, SUET_FOREVER - 1),
		.udp_port = settings.udp_port,
		.entropies = settings.entropies,
		.max_window = settings.window,
		.ip_protocol = settings.ip_protocol,
		.key_file = settings.key_file,
	};

	if (mtu && mtu != 1024 && mtu != 2048 && mtu != 4096 && mtu != 8192)
		die_of_usage(
			"--mtu counts the payload alone: 1024, 2048, 4096 or 8192, not %" PRIu64,
			mtu);
	if (settings.dscp)
		parse_dscp(settings.dscp, &attr);
	free(settings_prefixes());
	return attr;
}

enum suet_gid_type settings_gid_type(void)
{
	return settings.encapsulation ? SUET_GID_TYPE_UET_IP : SUET_GID_TYPE_UET_UDP;
}

static struct suet_prefix parse_prefix(const char *text)
{
	const char *slash = strchrnul(text, '/'), *fault;
	struct suet_prefix prefix = {0};
	struct in6_addr address;
	uint64_t bits, length;
	char host[256];

	snprintf(host, sizeof(host), "%.*s", (int)(slash - text), text);
	fault = address_resolve(host, AF_INET, &address);
	if (fault)
		die_of_usage("--allow: '%s' %s", host, fault);
	bits = strchr(host, ':') || address_family(&address) == AF_INET6 ? GID_BITS : IPV4_BITS;
	length = bits;
	if (*slash && (!parse_number(slash + 1, &length) || length > bits))
		die_of_usage("--allow: the length in '%s' must be from 0 to %" PRIu64, text, bits);
	prefix.address = address_to_gid(&address);
	prefix.length = GID_BITS - bits + length;
	return prefix;
}

struct suet_prefix *settings_prefixes(void)
{
	struct suet_prefix *prefixes = allocate(settings.allowed.count, sizeof(*prefixes));

	for (size_t i = 0; i < settings.allowed.count; i++)
		prefixes[i] = parse_prefix(settings.allowed.items[i]);
	return prefixes;
}

struct in6_addr resolve_peer(const char *text)
{
	static char device[SUET_SYSFS_NAME_MAX];
	struct in6_addr address;
	const char *fault = address_resolve(text, AF_INET, &address), *zone = strchr(text, '%');

	if (fault)
		die("'%s' %s", text, fault);
	if (zone && !settings.device) {
		snprintf(device, sizeof(device), "%.*s", (int)strcspn(zone + 1, "]"), zone + 1);
		settings.device = device;
	}
	return address;
}

void check_qpn_flag(uint64_t qpn)
{
	if (qpn != UNSET && qpn_fault(qpn))
		die_of_usage("--qpn 0x%" PRIx64 " %s", qpn, qpn_fault(qpn));
}

static bool prefix_contains(const struct suet_prefix *prefix, const struct in6_addr *address)
{
	for (unsigned int bit = 0; bit < prefix->length; bit++)
		if ((prefix->address.raw[bit / 8] ^ address->s6_addr[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

/* The kernel does not filter what a directly attached process sends. */
static void check_allowed(const struct in6_addr *peer)
{
	struct suet_prefix *prefixes = settings_prefixes();
	bool allowed = !settings.allowed.count;

	for (size_t i = 0; i < settings.allowed.count; i++)
		allowed |= prefix_contains(&prefixes[i], peer);
	free(prefixes);
	if (!allowed && !address_is_own(peer))
		die_of_usage("%s is outside --allow", address_format(peer).text);
}

static const char *device_towards(const struct in6_addr *peer)
{
	static char name[IF_NAMESIZE];
	int error = address_route(peer, name);

	if (error)
		die("no interface leads to %s (%s); check that one is up and has a route, or name it with --dev",
		    address_format(peer).text, strerror(error));
	return strcmp(name, "lo") ? name : SUET_LOCAL_DEVICE;
}

static bool device_has_address(struct suet_device *device)
{
	const struct suet_open_attr attr = {.flags = SUET_OPEN_QUERY_ONLY};
	struct suet_context *context =
		suet_open_device_ex(suet_get_device_name(device), &attr, sizeof(attr));
	uint8_t index;
	bool has = context && !suet_select_gid(context, SUET_GID_TYPE_UET_UDP, NULL, &index);

	if (context)
		suet_close_device(context);
	return has;
}

static const char *only_device(void)
{
	static char name[SUET_SYSFS_NAME_MAX];
	int count, ethernet = 0, chosen = 0;
	struct suet_device **devices = must_have(suet_get_device_list(&count));

	/* The local device is last. Only Ethernet has a GUID, and a tunnel is second choice. */
	count--;
	for (int i = 0; i < count; i++)
		if (suet_get_device_guid(devices[i]) && device_has_address(devices[i]) &&
		    !ethernet++)
			chosen = i;
	if (ethernet != 1 && count != 1)
		die("there are %d %sinterfaces; name one, or 'local', with --dev ('suet info' lists them)",
		    ethernet ?: count, ethernet ? "Ethernet " : "");
	snprintf(name, sizeof(name), "%s", suet_get_device_name(devices[chosen]));
	suet_free_device_list(devices);
	return name;
}

void choose_device_and_job(const struct in6_addr *peer)
{
	static struct suet_job_info prepared;
	bool is_local = settings.device && !strcmp(settings.device, SUET_LOCAL_DEVICE);
	bool inherited = getenv(SUET_JOB_FD_VARIABLE);

	if (peer)
		check_allowed(peer);
	if (!is_local && (inherited || geteuid() || user_namespace())) {
		uint32_t id = settings.job == UNSET ? SUET_ANY_JOB : settings.job;
		int error = suet_find_job(settings.device, id, &prepared, sizeof(prepared));

		if (!error) {
			settings.device = prepared.device;
			settings.job = prepared.id;
		} else if (inherited || error == EINVAL) {
			/* EINVAL: there is a job, but of another version. */
			die("%s", suet_last_error());
		}
	}
	if (!settings.device)
		settings.device = peer ? device_towards(peer) : only_device();
	if (settings.job == UNSET)
		settings.job = DEFAULT_JOB;
}
