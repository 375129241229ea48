/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "support/peer.h"

#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps a failure in the child from running the parent's remaining cases. */
static void leave_cmocka(void)
{
	static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};

	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		signal(caught[i], SIG_DFL);
}

void peer_start(struct peer *peer, void (*body)(struct peer *parent, void *argument),
		void *argument)
{
	pid_t parent = getpid();
	int sockets[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets), 0);
	fflush(NULL);
	peer->pid = fork();
	assert_true(peer->pid >= 0);
	peer->socket = sockets[!peer->pid];
	close(sockets[!!peer->pid]);
	if (peer->pid)
		return;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(1);
	leave_cmocka();
	body(peer, argument);
	fflush(NULL);
	_exit(0);
}

static int reap(struct peer *peer)
{
	int status;

	eventually(waitpid(peer->pid, &status, WNOHANG) == peer->pid);
	close(peer->socket);
	peer->pid = 0;
	return status;
}

void peer_finish(struct peer *peer)
{
	int status = reap(peer);

	if (status)
		fail_msg("the peer ended with wait status %#x", status);
}

void peer_kill(struct peer *peer)
{
	if (!peer->pid)
		return;
	kill(peer->pid, SIGKILL);
	reap(peer);
}

void peer_pause(struct peer *peer)
{
	int status;

	assert_true(peer->pid > 0);
	assert_int_equal(kill(peer->pid, SIGSTOP), 0);
	assert_int_equal(waitpid(peer->pid, &status, WUNTRACED), peer->pid);
	assert_true(WIFSTOPPED(status));
}

void peer_resume(struct peer *peer)
{
	assert_true(peer->pid > 0);
	assert_int_equal(kill(peer->pid, SIGCONT), 0);
}

void peer_tell(struct peer *peer, const void *message, size_t size)
{
	assert_int_equal(send(peer->socket, message, size, MSG_NOSIGNAL), size);
}

void peer_hear(struct peer *peer, void *message, size_t size)
{
	struct pollfd readable = {.fd = peer->socket, .events = POLLIN};

	assert_int_equal(TEMP_FAILURE_RETRY(poll(&readable, 1, 2 * PATIENCE_MS)), 1);
	assert_int_equal(recv(peer->socket, message, size, MSG_TRUNC), size);
}

void peer_meet(struct peer *peer)
{
	char token = 0;

	peer_tell(peer, &token, sizeof(token));
	peer_hear(peer, &token, sizeof(token));
}

void drop_privilege(void)
{
	int death_signal = 0;

	if (geteuid())
		return;
	prctl(PR_GET_PDEATHSIG, &death_signal);
	assert_int_equal(setgroups(0, NULL), 0);
	assert_int_equal(setresgid(NOBODY, NOBODY, NOBODY), 0);
	assert_int_equal(setresuid(NOBODY, NOBODY, NOBODY), 0);
	/* A change of user clears both, which a process that started as that user would have. */
	prctl(PR_SET_PDEATHSIG, death_signal);
	prctl(PR_SET_DUMPABLE, 1);
}
