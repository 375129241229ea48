/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet doctor: tries what SoftUET needs, in order, and gives a remedy for each finding. */
#include <errno.h>
#include <linux/sockios.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <uet/pds.h>
#include <uet/ports.h>

#include "base/capability.h"
#include "commands.h"
#include "endpoint.h"
#include "runtime.h"

#define DEFAULT_TIMEOUT (3 * SECOND)
#define FUNCTION_MEMORY (8 << 20)
#define AMPLE_SOCKET_BUFFER (2 << 20)
/* The probe is a write that nobody will accept: any refusal proves that it arrived. */
#define PROBE_QPN 0xffffff
#define PROBE_KEY 0xd0c704
#define PROBE_ATTEMPTS 3

enum verdict {
	FINE,
	WARNING,
	FAULT,
};

static unsigned int faults;
static bool no_attach;

static const struct flag flags[] = {
	{"no-attach", NULL, FLAG_SWITCH, &no_attach,
	 .help = "attach no XDP program, which can reset the link; reach PEER by sockets"},
	{0},
};

/* Prints a finding. Any but a fine one ends with its remedy. */
__attribute__((format(printf, 3, 4))) static void find(enum verdict verdict, const char *topic,
						       const char *format, ...)
{
	static const char *const words[] = {"ok", "warn", "FAIL"};
	va_list arguments;

	printf("%-5s %-11s", words[verdict], topic);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	faults += verdict == FAULT;
}

static void check_kernel(bool needs_xdp)
{
	struct utsname system;
	int fd = socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0), error = errno;

	uname(&system);
	if (fd >= 0)
		close(fd);
	if (fd < 0 && error == EAFNOSUPPORT)
		find(needs_xdp ? FAULT : WARNING, "kernel",
		     "%s has no AF_XDP; boot one built with CONFIG_XDP_SOCKETS", system.release);
	else if (strverscmp(system.release, "6.1") < 0)
		find(WARNING, "kernel",
		     "%s is older than any that is tested; upgrade to 6.1 or later",
		     system.release);
	else
		find(FINE, "kernel", "%s", system.release);
}

/* Returns whether attaching is worth trying. */
static bool check_privileges(void)
{
	char missing[MISSING_CAPABILITIES_SIZE];
	bool capable = !lacks_capabilities(missing, " ");
	struct suet_job_info job;

	if (capable && is_capable(CAP_SYS_ADMIN)) {
		find(FINE, "privileges", "enough to attach, and to prepare jobs");
	} else if (capable) {
		find(WARNING, "privileges",
		     "enough to be an interface's only user; to share it, add CAP_SYS_ADMIN");
	} else if (!suet_find_job(settings.device, settings.job, &job, sizeof(job))) {
		find(FINE, "privileges", "none needed: job %u has been prepared for this process",
		     job.id);
	} else {
		find(FAULT, "privileges",
		     "lacking %s; use sudo, or have root prepare a job with 'suet run' or 'suet job'",
		     missing);
		return false;
	}
	return true;
}

static void check_limits(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == RLIM_INFINITY || is_capable(CAP_IPC_LOCK))
		find(FINE, "limits", "locked memory is not limited");
	else if (limit.rlim_cur >= FUNCTION_MEMORY)
		find(FINE, "limits", "%ju KiB of locked memory", (uintmax_t)limit.rlim_cur >> 10);
	else
		find(WARNING, "limits",
		     "only %ju KiB of locked memory; raise it with 'ulimit -l %d'",
		     (uintmax_t)limit.rlim_cur >> 10, FUNCTION_MEMORY >> 10);
}

static bool ask_interface(unsigned long question, struct ifreq *request)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool answered;

	snprintf(request->ifr_name, sizeof(request->ifr_name), "%s", settings.device);
	answered = !ioctl(fd, question, request);
	close(fd);
	return answered;
}

/* Whether opening with @attr can be expected to take sockets. */
static bool expect_sockets(const struct suet_open_attr *attr)
{
	struct suet_open_attr query = *attr;
	struct suet_context *context;
	bool sockets;

	query.flags |= SUET_OPEN_QUERY_ONLY;
	context = suet_open_device_ex(settings.device, &query, sizeof(query));
	sockets = context && attach_info(context).attach == SUET_ATTACH_SOCKET;
	if (context)
		suet_close_device(context);
	return sockets;
}

static bool check_interface(enum suet_attach way, const struct in6_addr *peer,
			    struct suet_driver_info *driver)
{
	struct suet_open_attr attr = {.flags = SUET_OPEN_QUERY_ONLY, .attach = way};
	struct suet_context *context = suet_open_device_ex(settings.device, &attr, sizeof(attr));
	union suet_gid target = address_to_gid(peer ?: &in6addr_any), own;
	unsigned int before = faults;
	struct suet_port_attr port;
	uint8_t index;

	if (!context) {
		find(FAULT, "interface", "%s", suet_last_error());
		return false;
	}
	must_succeed(suet_query_driver(context, driver, sizeof(*driver)));
	if (suet_query_port(context, 1, &port) || port.state != SUET_PORT_ACTIVE)
		find(FAULT, "interface", "%s is down; check its cable, and run 'ip link set %s up'",
		     settings.device, settings.device);
	else if (suet_select_gid(context, settings_gid_type(), peer ? &target : NULL, &index) ||
		 suet_query_gid(context, 1, index, &own))
		find(FAULT, "interface", "%s", suet_last_error());
	else
		find(FINE, "interface", "%s is up, with address %s and driver %s", settings.device,
		     gid_format(&own).text, driver->name);
	suet_close_device(context);
	return faults == before;
}

static void check_ingress(const struct suet_driver_info *driver, bool sockets)
{
	if (*driver->same_subnet)
		find(sockets ? WARNING : FAULT, "subnet",
		     "%s answers ARP for %s too, and so may get its packets, which %s; run 'sysctl net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2', then 'ip neigh flush all' on each peer",
		     driver->same_subnet, settings.device,
		     sockets ? "only sockets can take" : "XDP then misses");
	if (*driver->other_uplink && !sockets)
		find(WARNING, "uplinks",
		     "XDP misses what comes in by %s for the host's own address; give --attach socket, or use an address of %s",
		     driver->other_uplink, settings.device);
}

static void check_driver(const struct suet_driver_info *driver)
{
	uint32_t has = driver->flags;

	if (has & SUET_DRIVER_NO_REDIRECT)
		find(WARNING, "driver",
		     "its XDP cannot feed AF_XDP, which leaves generic XDP; give --attach socket");
	else if (has & SUET_DRIVER_UNKNOWN && !strcmp(driver->name, "veth"))
		find(WARNING, "driver",
		     "this kernel loses XDP's own replies unless the other end polls; there, run 'ethtool -K PORT gro on'");
	else if (has & SUET_DRIVER_UNKNOWN)
		find(FINE, "driver", "only attaching shows what it can do, before Linux 6.3");
	else if (!(has & SUET_DRIVER_NATIVE_XDP))
		find(WARNING, "driver",
		     "no native XDP as it is now set up, which leaves generic XDP; give --attach socket");
	else
		find(FINE, "driver", "native XDP%s%s%s",
		     has & SUET_DRIVER_ZERO_COPY ? ", and zero-copy" : "",
		     has & SUET_DRIVER_STACKED ? ", on the devices below, so for functions only"
					       : "",
		     has & SUET_DRIVER_NO_XDP_TX ? ", whose own replies leave through tc" : "");
}

static uint32_t interface_mtu(void)
{
	struct ifreq request = {0};

	ask_interface(SIOCGIFMTU, &request);
	return request.ifr_mtu;
}

static bool check_mtu_suffices(void)
{
	uint32_t payload = settings.payload_mtu ?: UET_MIN_PAYLOAD_MTU, mtu = interface_mtu();

	if (mtu >= payload + UET_HEADER_ALLOWANCE)
		return true;
	find(FAULT, "mtu", "%u is too small for a payload of %u; run 'ip link set %s mtu %u'", mtu,
	     payload, settings.device, payload + UET_HEADER_ALLOWANCE);
	return false;
}

static void check_payload(uint32_t payload, bool sockets)
{
	uint32_t mtu = interface_mtu();

	if (payload == UET_MAX_PAYLOAD_MTU || settings.payload_mtu)
		find(FINE, "mtu", "%u, for a payload of %u", mtu, payload);
	else if (sockets)
		find(FINE, "mtu", "%u, which full frames fill", mtu);
	else if (mtu >= 2 * payload + UET_HEADER_ALLOWANCE)
		find(WARNING, "mtu",
		     "%u, but without multi-buffer AF_XDP the payload is %u; use Linux 6.6 or later",
		     mtu, payload);
	else
		find(WARNING, "mtu",
		     "%u, for a payload of %u; for bulk speed, if the network allows, run 'ip link set %s mtu 9000'",
		     mtu, payload, settings.device);
}

static void check_xdp(const struct suet_open_attr *attr, const struct suet_context_attr *got,
		      const struct suet_driver_info *driver)
{
	if (attr->xdp_mode == SUET_XDP_GENERIC)
		find(FINE, "xdp", "generic mode, as asked");
	else if (got->settings.xdp_mode == SUET_XDP_GENERIC)
		find(WARNING, "xdp",
		     "generic mode, which turns GRO off for all of the interface's traffic; prefer --attach socket. 'suet doctor --xdp native' shows what the driver objects to");
	else
		find(FINE, "xdp", "native mode, %s, %s",
		     got->settings.flags & SUET_OPEN_ZERO_COPY ? "zero-copy" : "copy",
		     got->flags & SUET_CONTEXT_MULTI_BUFFER ? "multi-buffer" : "single-buffer");
	if (got->settings.xdp_mode == SUET_XDP_NATIVE && !(got->flags & SUET_CONTEXT_ADOPTED) &&
	    strcmp(driver->name, "veth") != 0)
		find(WARNING, "program",
		     "it comes and goes with its users, which can reset the link; keep it attached with 'systemctl enable --now suet-xdp@%s'",
		     settings.device);
	if (got->settings.attach == SUET_ATTACH_DIRECT)
		find(FINE, "queues", "direct, with a socket on %u receive queue%s", got->queues,
		     got->queues == 1 ? "" : "s");
	else
		find(FINE, "queues", "a function, which every queue feeds");
}

static void check_sockets(const struct suet_open_attr *got, uint32_t port)
{
	if (got->key_file)
		find(FINE, "port", "with a key, UDP %u to %u must be open", UET_FIRST_PORT,
		     UET_LAST_PORT);
	else if (port == got->udp_port)
		find(FINE, "port",
		     "UDP %u; more processes on this host would need %u to %u open too", port,
		     UET_FIRST_PORT, UET_LAST_PORT);
	else
		find(WARNING, "port",
		     "UDP %u, since another process has %u; open %u to %u in any firewall, and stop that process if the peer is SoftUET 0.1 or another UET",
		     port, got->udp_port, UET_FIRST_PORT, UET_LAST_PORT);
	if (got->socket_buffer >= AMPLE_SOCKET_BUFFER)
		find(FINE, "buffer", "%ju KiB", (uintmax_t)got->socket_buffer >> 10);
	else
		find(WARNING, "buffer",
		     "%ju KiB; for bulk speed, have root run 'sysctl net.core.rmem_max=4194304'",
		     (uintmax_t)got->socket_buffer >> 10);
}

static bool check_attachment(struct endpoint *endpoint, const struct suet_open_attr *attr,
			     const struct in6_addr *peer, const struct suet_driver_info *driver,
			     bool sockets)
{
	struct suet_context_attr got;
	struct suet_attach_info how;

	endpoint->context = suet_open_device_ex(settings.device, attr, sizeof(*attr));
	if (!endpoint->context) {
		find(FAULT, sockets ? "attach" : "xdp", "%s", suet_last_error());
		return false;
	}
	endpoint_prepare(endpoint, peer);
	got = endpoint_attr(endpoint);
	how = attach_info(endpoint->context);
	if (how.reason == SUET_REASON_FOREIGN_XDP || how.reason == SUET_REASON_XDP_FAILED)
		find(WARNING, "attach",
		     "socket, because %s; 'suet doctor --attach direct' says more",
		     suet_attach_reason_str(how.reason));
	else if (no_attach && !sockets)
		find(FINE, "attach", "XDP was not tried, so the rest is about sockets");
	else
		find(FINE, "attach", "%s, because %s", attach_name(how.attach),
		     suet_attach_reason_str(how.reason));
	if (how.attach == SUET_ATTACH_SOCKET)
		check_sockets(&got.settings, how.udp_port);
	else
		check_xdp(attr, &got, driver);
	check_payload(got.settings.payload_mtu, how.attach == SUET_ATTACH_SOCKET);
	return true;
}

/* Returns whether there is a point in sending to the peer. */
static bool check_route(const struct endpoint *endpoint, const struct in6_addr *peer)
{
	struct suet_ah_attr path = endpoint_path(endpoint);
	char device[IF_NAMESIZE];
	int error = address_route(peer, device);

	if (address_is_own(peer)) {
		find(WARNING, "route",
		     "%s is this host, which is reached through memory; name another host as PEER",
		     address_format(peer).text);
		return false;
	}
	if (error)
		find(FAULT, "route", "none to %s (%s); add one with 'ip route add'",
		     address_format(peer).text, strerror(error));
	else if (suet_resolve_addr(endpoint->context, &path, settings.timeout / MILLISECOND))
		find(FAULT, "route", "%s", suet_last_error());
	else if (strcmp(device, settings.device))
		find(WARNING, "route",
		     "the kernel prefers %s for %s; if that is right, give --dev %s", device,
		     address_format(peer).text, device);
	else
		find(FINE, "route", "%s is reached through %s", address_format(peer).text, device);
	return !faults;
}

/* Returns SUET_CAUSE_NONE if a write of @length bytes was answered, and else why it was not. */
static uint32_t probe(const struct endpoint *endpoint, struct suet_qp_ex *qp, uint32_t length)
{
	static uint8_t payload[UET_MAX_PAYLOAD_MTU];
	struct suet_mr *region = must_have(suet_reg_mr(endpoint->pd, payload, sizeof(payload), 0));
	struct suet_wc completion;

	suet_wr_start(qp);
	qp->wr_flags = SUET_SEND_SIGNALED;
	suet_wr_rdma_write64(qp, PROBE_KEY, 0);
	suet_wr_set_ru_addr(qp, endpoint_address(endpoint, PROBE_QPN), 0);
	suet_wr_set_sge(qp, region->lkey, (uintptr_t)payload, length);
	must_succeed(suet_wr_complete(qp));
	while (suet_poll_cq(endpoint->cq, 1, &completion) <= 0)
		suet_wait_cq(endpoint->cq, NAP_MS);
	if (completion.status == SUET_WC_REM_ACCESS_ERR || completion.status == SUET_WC_REM_OP_ERR)
		return SUET_CAUSE_NONE;
	return completion.vendor_err;
}

static uint64_t requests_sent(const struct endpoint *endpoint)
{
	return endpoint_counter(endpoint, "tx_packets") +
	       endpoint_counter(endpoint, "tx_greetings");
}

/*
 * Only an answer to a lone packet proves anything. When a long one is lost, the engine tries short
 * ones, and the refusal of any of those ends the probe too.
 */
static bool path_carries(const struct endpoint *endpoint, struct suet_qp_ex *qp, uint32_t length)
{
	for (int attempt = 0; attempt < PROBE_ATTEMPTS; attempt++) {
		uint64_t before = requests_sent(endpoint);

		if (probe(endpoint, qp, length) || endpoint_counter(endpoint, "mtu_reductions"))
			return false;
		if (requests_sent(endpoint) == before + 1)
			return true;
	}
	return false;
}

static const char *remedy_for(uint32_t cause)
{
	if (cause != SUET_CAUSE_PEER_UNREACHABLE)
		return suet_wc_cause_remedy(cause);
	return "run SoftUET there, with the same --key, --udp-port, --ip-proto and --no-crc, and let UET through the network; 'suet doctor' there shows if another of its interfaces takes the packets";
}

static void check_peer(const struct endpoint *endpoint)
{
	struct suet_qp_ex *qp =
		suet_qp_to_qp_ex(endpoint_create_qp(endpoint, SUET_QPT_RU, UNSET, 1, 1));
	uint32_t own = min_u32(endpoint_attr(endpoint).settings.payload_mtu, UET_MAX_PAYLOAD_MTU);
	uint32_t cause = probe(endpoint, qp, 1), passed = 0;

	if (cause) {
		find(FAULT, "peer", "%s: %s; %s", gid_format(&endpoint->peer).text,
		     suet_wc_cause_str(cause), remedy_for(cause));
		return;
	}
	find(FINE, "peer", "%s answers UET", gid_format(&endpoint->peer).text);
	/* A short greeting has gone first, and been refused in the probe's place. */
	if (!endpoint_counter(endpoint, "tx_packets")) {
		find(FINE, "path",
		     "not measured over sockets, or with a key; 'ping -M do -s SIZE' shows what passes");
		return;
	}
	for (uint32_t size = UET_MIN_PAYLOAD_MTU; size <= own && path_carries(endpoint, qp, size);
	     size *= 2)
		passed = size;
	if (passed == own)
		find(FINE, "path", "carries a payload of %u", passed);
	else if (passed)
		find(WARNING, "path",
		     "carries a payload of %u, not %u; raise the MTU of the peer and of each hop, or give --mtu %u",
		     passed, own, passed);
	else
		find(FAULT, "path",
		     "carries no full packet; raise the MTU of each hop to %u or more",
		     UET_MIN_PAYLOAD_MTU + UET_HEADER_ALLOWANCE);
}

/* Returns false if a fault left later checks untried. */
static bool examine(struct suet_open_attr *attr, const struct in6_addr *peer)
{
	struct endpoint endpoint = {0};
	bool sockets = expect_sockets(attr), permitted = true, complete = true;
	struct suet_driver_info driver;

	check_kernel(attr->attach != SUET_ATTACH_AUTO && !sockets);
	if (!sockets) {
		permitted = check_privileges();
		check_limits();
	}
	if (!check_interface(attr->attach, peer, &driver) || !check_mtu_suffices() || !permitted)
		return false;
	check_ingress(&driver, sockets);
	if (!sockets)
		check_driver(&driver);
	if (no_attach) {
		attr->attach = SUET_ATTACH_SOCKET;
		attr->flags &= ~SUET_OPEN_ZERO_COPY;
	}
	if (!check_attachment(&endpoint, attr, peer, &driver, sockets))
		return false;
	if (peer && check_route(&endpoint, peer))
		check_peer(&endpoint);
	else if (peer)
		complete = false;
	endpoint_close(&endpoint);
	return complete;
}

static int doctor(char **operands)
{
	struct in6_addr address = operands[0] ? resolve_peer(operands[0]) : in6addr_any;
	const struct in6_addr *peer = operands[0] ? &address : NULL;
	struct suet_open_attr attr;
	bool complete;

	settings.timeout = settings.timeout ?: DEFAULT_TIMEOUT;
	attr = settings_open_attr();
	/* RUDI repeats a probe for a good while, and adds no packet of its own. */
	attr.delivery = SUET_DELIVERY_RUDI;
	choose_device_and_job(peer);
	if (!strcmp(settings.device, SUET_LOCAL_DEVICE)) {
		find(FINE, "device",
		     "local needs nothing of the host; name an interface with --dev to check it");
		return EXIT_SUCCESS;
	}
	complete = examine(&attr, peer);
	if (faults)
		die("%u %s failed%s; the remedy is on each FAIL line", faults,
		    faults > 1 ? "checks" : "check",
		    complete ? "" : ", so the rest were not tried");
	return EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "[--dev IF] [PEER]",
	.summary = "Check this host, and the way to a peer, and say what to mend",
	.details =
		"It attaches to the interface for a moment, unless told not to. PEER must be running SoftUET, such as suet serve.\n",
	.flags = {flags, job_flags, transport_flags},
	.max_operands = 1,
	.run = doctor,
};
