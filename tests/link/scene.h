/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* What a case has open, so that its teardown can close it however it ends. */
#ifndef LINK_SCENE_H
#define LINK_SCENE_H

#include "support/peer.h"
#include "support/station.h"

#define JOB 7
#define OTHER_JOB 8
#define QPN 0x2003
#define KEY 0x1234
#define MAX_FUNCTIONS 126

#define DIRECT ((struct suet_open_attr){.attach = SUET_ATTACH_DIRECT})
#define FUNCTION ((struct suet_open_attr){.attach = SUET_ATTACH_FUNCTION})
#define NO_SLOT ((struct suet_open_attr){.attach = SUET_ATTACH_NONE})

/* The host that sends, and the one that is under test. */
#define NEAR (&scene.net.hosts[0])
#define FAR (&scene.net.hosts[1])

extern struct scene {
	struct net net;
	struct link *near, *far;
	struct link *others[MAX_FUNCTIONS + 1];
	struct link_job *jobs[5];
	struct path *path;
	struct peer peers[8];
	struct arrival arrival;
	char why[LINK_WHY_SIZE];
} scene;

int scene_clear(void **state);
#define scene_test(name) cmocka_unit_test_teardown(name, scene_clear)

/* Opens near directly and far as @options say, with QPN in JOB and 1 MiB under KEY. */
void scene_open(struct suet_open_attr options);
/* Makes a pair of direct links, and scene.path from near to far, whose next hop is known. */
void scene_open_path(void);
/* Sends @count short requests on scene.path, with PSNs from 0. */
void scene_send_burst(unsigned int count);
/* Serves @link once. */
bool scene_reaches_state(struct link *link, enum link_state state);
/* Sends @length bytes from near to @qpn in @job, and expects @receiver to get them. */
void scene_expect_delivery(struct link *receiver, uint32_t job, uint32_t qpn, size_t length);
/* Expects near to get an answer from XDP that fails its request with @code. */
void scene_expect_refusal(uint32_t job, uint32_t qpn, uint8_t code);
/* Expects @error, with a line in scene.why that has @words in it. */
void scene_expect_error(int result, int error, const char *words);
int scene_export(struct link_job *job);
struct link_job *scene_import(struct link *link, int fd);
/* Runs @body as peer @index on the far host, with none of this process's links. */
void scene_start(unsigned int index, void (*body)(struct peer *parent, void *argument),
		 void *argument);
/* In a peer: drops all privilege, under a default limit on locked memory, and opens a link. */
struct link *scene_open_unprivileged(void);

/* Whether a command, run in @host, prints anything. */
bool host_prints(const struct net_host *host, const char *command);

#endif
