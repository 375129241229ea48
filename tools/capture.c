/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet capture: records what running processes send and receive, which tcpdump cannot see. */
#include <errno.h>
#include <inttypes.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "runtime.h"
#include "settings.h"

#define WHOLE_FRAMES 16384

static uint64_t snap_length = WHOLE_FRAMES, max_frames = UNSET;
static duration_t duration = NEVER;

static const struct flag flags[] = {
	{"dev", "IF", FLAG_TEXT, &settings.device, .help = "the network interface"},
	{"count", "N", FLAG_SIZE, &max_frames, 1, INT64_MAX, "stop after this many frames"},
	{"seconds", "S", FLAG_SECONDS, &duration, .help = "stop after this long"},
	{"snaplen", "N", FLAG_SIZE, &snap_length, 14, WHOLE_FRAMES,
	 "bytes to keep of each frame (all); 160 holds the headers"},
	{0},
};

static void flush_or_die(pcap_dumper_t *file, const char *path)
{
	if (pcap_dump_flush(file) || ferror(pcap_dump_file(file)))
		die("cannot write to %s: %s", path, strerror(errno));
}

static void record(struct suet_capture *tap, pcap_dumper_t *file, const char *path)
{
	instant_t end = instant_after(clock_now(), duration);
	uint64_t frames = 0, missed = 0;
	struct suet_captured_frame frame;

	while (frames < max_frames && !stop_requested() && clock_now() < end) {
		int error = suet_read_capture(tap, &frame, sizeof(frame), 0);

		/* Flush when idle, so that a reader of the file can catch up. */
		if (error == ETIMEDOUT) {
			flush_or_die(file, path);
			error = suet_read_capture(tap, &frame, sizeof(frame), NAP_MS);
		}
		if (error == ETIMEDOUT || error == EINTR)
			continue;
		must_succeed(error);
		pcap_dump((u_char *)file,
			  &(struct pcap_pkthdr){
				  .ts = {(time_t)(frame.time_ns / SECOND),
					 (long)(frame.time_ns % SECOND)},
				  .caplen = frame.captured,
				  .len = frame.length,
			  },
			  frame.data);
		frames++;
		missed += frame.missed;
	}
	flush_or_die(file, path);
	fprintf(stderr, "%" PRIu64 " frames captured, %" PRIu64 " missed%s%s\n", frames, missed,
		missed ? "; a smaller --snaplen misses fewer" : "",
		frames ? ""
		       : "; traffic within one host makes none, and suet stat counts what XDP handles alone");
}

static int capture(char **operands)
{
	const char *path = operands[0];
	bool piped = !strcmp(path, "-");
	struct suet_capture *tap;
	pcap_dumper_t *file;
	pcap_t *format;

	if (piped && isatty(STDOUT_FILENO))
		die_of_usage("a capture is binary; name a FILE, or pipe it into 'suet decode -'");
	choose_device_and_job(NULL);
	catch_stop_signals();
	tap = must_have(suet_start_capture(settings.device, snap_length));
	format = pcap_open_dead_with_tstamp_precision(DLT_EN10MB, (int)snap_length,
						      PCAP_TSTAMP_PRECISION_NANO);
	if (!format)
		die("out of memory");
	/* Frames hold remote keys. */
	umask(S_IRWXG | S_IRWXO);
	file = pcap_dump_open(format, path);
	if (!file)
		die("cannot write to %s", pcap_geterr(format));
	fprintf(piped ? stderr : stdout, "ready dev=%s\n", settings.device);
	record(tap, file, path);
	suet_stop_capture(tap);
	/* Closing would close standard output under main(). */
	if (!piped)
		pcap_dump_close(file);
	pcap_close(format);
	return EXIT_SUCCESS;
}

const struct command capture_command = {
	.name = "capture",
	.synopsis = "FILE [--dev IF] [--count N] [--seconds S]",
	.summary = "Record the frames of running processes to a pcap file",
	.details = "It runs until SIGINT or SIGTERM. A FILE of - is standard output.\n",
	.flags = {flags},
	.min_operands = 1,
	.max_operands = 1,
	.run = capture,
};
