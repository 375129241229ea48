/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* suet job: keeps a job on offer, for launchers that pass no descriptors. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "launch.h"
#include "runtime.h"

static int offer_job(char **operands)
{
	const struct passwd *user = launch_user(NULL);
	struct suet_context *context;
	struct suet_job *job;

	(void)operands;
	if (!user)
		die_of_usage("give --user, whose processes may join the job");
	catch_stop_signals();
	job = launch_job();
	context = job->context;
	must_succeed(suet_offer_job(job, user->pw_uid));
	print_warnings();
	printf("ready dev=%s job=%" PRIu64 " user=%s\n", settings.device, settings.job,
	       user->pw_name);
	while (!stop_requested())
		if (device_is_gone(context, NAP_MS))
			die("%s is gone; offer the job again on another interface",
			    settings.device);
	suet_close_device(context);
	return EXIT_SUCCESS;
}

const struct command job_command = {
	.name = "job",
	.synopsis = "--dev IF --job N --user NAME [--peers FILE]",
	.summary = "Offer a job to one user's processes, until SIGINT or SIGTERM",
	.details =
		"They find it by themselves. Those that have joined carry on when the offer ends.\n",
	.flags = {launch_flags, job_flags},
	.run = offer_job,
};
