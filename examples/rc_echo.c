/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* An echo server for any number of RC connections, and its client, both asleep in epoll. */
#include <suet/cm.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common.h"

#define ROUNDS 100

struct session {
	struct suet_cm_id *id;
	struct suet_qp *qp;
	struct suet_mr *mr;
	int rounds;
	char text[64];
};

static struct arguments arguments;
static struct suet_pd *pd;
static struct suet_cq *cq;
static int done;

static struct session *open_session(void)
{
	struct session *session = calloc(1, sizeof(*session));
	struct suet_qp_init_attr attr = {
		.qp_context = session,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = {4, 4, 1, 1, sizeof(session->text)},
		.qp_type = SUET_QPT_RC,
	};

	if (!session)
		die("out of memory");
	session->qp = need(suet_create_qp(pd, &attr));
	session->mr = need(
		suet_reg_mr(pd, session->text, sizeof(session->text), SUET_ACCESS_LOCAL_WRITE));
	return session;
}

static void close_session(struct session *session)
{
	check(suet_cm_destroy_id(session->id));
	check(suet_destroy_qp(session->qp));
	check(suet_dereg_mr(session->mr));
	free(session);
}

/* Sends the first @length bytes of the text, if any, and readies it for the next message. */
static void exchange(struct session *session, uint32_t length)
{
	struct suet_sge sge = {(uintptr_t)session->text, length, session->mr->lkey};
	struct suet_send_wr *bad_send, send = {.sg_list = &sge,
					       .num_sge = 1,
					       .opcode = SUET_WR_SEND,
					       .send_flags = SUET_SEND_INLINE};
	struct suet_recv_wr *bad_receive, receive = {.sg_list = &sge, .num_sge = 1};

	/* An unsignalled send keeps its place in the queue until it is acknowledged. */
	while (length && suet_post_send(session->qp, &send, &bad_send))
		check(errno == ENOMEM ? suet_drain_qp(session->qp, SUET_FOREVER) : errno);
	sge.length = sizeof(session->text);
	check(suet_post_recv(session->qp, &receive, &bad_receive));
}

static void ask(struct session *session)
{
	exchange(session,
		 snprintf(session->text, sizeof(session->text), "round %d", ++session->rounds) + 1);
}

static void on_message(struct session *session, uint32_t length)
{
	if (!arguments.is_client) {
		exchange(session, length);
	} else if (session->rounds < ROUNDS) {
		ask(session);
	} else {
		printf("last echo: %.*s\n", (int)length, session->text);
		check(suet_cm_disconnect(session->id));
	}
}

static void on_completions(void)
{
	struct suet_wc_ex completion;

	/* Arm first, so that nothing can slip in between the last poll and the sleep. */
	check(suet_req_notify_cq(cq, 0));
	while (suet_poll_cq_ex(cq, 1, &completion, sizeof(completion)) == 1) {
		struct session *session = completion.qp_context;

		if (completion.wc.status == SUET_WC_SUCCESS)
			on_message(session, completion.wc.byte_len);
		else if (completion.wc.status != SUET_WC_WR_FLUSH_ERR)
			check(suet_cm_disconnect(session->id));
	}
}

static void on_connection_event(const struct suet_cm_event *event)
{
	struct session *session = event->id->user_context;

	printf("%s\n", suet_cm_event_str(event->type));
	if (event->type == SUET_CM_EVENT_REQUEST) {
		event->id->user_context = session = open_session();
		session->id = event->id;
		check(suet_cm_accept(session->id, session->qp, NULL, 0));
	} else if (event->type != SUET_CM_EVENT_ESTABLISHED) {
		if (arguments.is_client && session->rounds < ROUNDS)
			die("the server did not see it through; check its address and port");
		close_session(session);
		done = arguments.is_client;
	} else if (arguments.is_client) {
		ask(session);
	} else {
		exchange(session, 0);
	}
}

int main(int argc, char **argv)
{
	struct epoll_event ready = {.events = EPOLLIN};
	struct suet_cm_attr attr = {.backlog = 16};
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct suet_context *context;
	struct suet_async_event event;
	struct suet_cm_event news;
	struct suet_cm *cm;

	setlinebuf(stdout);
	arguments = parse_arguments(argc, argv);
	context = need(suet_open_device_ex(arguments.device, NULL, 0));
	join_job(context); /* which is how a process without privilege reaches an interface */
	pd = need(suet_alloc_pd(context));
	cq = need(suet_create_cq(context, 256, NULL, NULL, 0));
	cm = need(suet_cm_open(context, &attr, sizeof(attr)));
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, cm->fd, &ready) ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, context->async_fd, &ready))
		die(strerror(errno));

	if (arguments.is_client) {
		struct session *session = open_session();

		session->id = need(suet_cm_connect(cm, session->qp, &arguments.address,
						   arguments.number, NULL, 0));
		session->id->user_context = session;
	} else {
		announce(context, cm->port);
	}
	while (!done) {
		on_completions();
		epoll_wait(epoll, &ready, 1, -1);
		while (!suet_wait_async_event(context, &event, 0))
			suet_ack_async_event(&event);
		while (!suet_cm_get_event(cm, &news, sizeof(news), 0))
			on_connection_event(&news);
	}
	close(epoll);
	check(suet_cm_close(cm));
	return suet_close_device(context);
}
