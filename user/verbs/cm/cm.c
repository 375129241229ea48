/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The connection manager's public calls, its descriptor and its events. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/fd.h"
#include "verbs/cm/handshake.h"
#include "verbs/error.h"

static struct manager *lock(struct suet_cm *cm)
{
	struct manager *manager = container_of(cm, struct manager, public);

	pthread_mutex_lock(&manager->lock);
	return manager;
}

/* Brings the descriptor up to date, and returns @result the way public calls do. */
static int unlock(struct manager *manager, int result)
{
	const struct cm_connection *first =
		list_first(&manager->timed, struct cm_connection, timed);
	instant_t due = first ? first->deadline : 0;
	struct itimerspec timer = {0};

	if (!list_empty(&manager->eventful))
		due = 1;
	timer.it_value = (struct timespec){due / SECOND, due % SECOND};
	timerfd_settime(manager->timer, TFD_TIMER_ABSTIME, &timer, NULL);
	pthread_mutex_unlock(&manager->lock);
	if (result)
		errno = result;
	return result;
}

static struct cm_connection *to_connection(struct suet_cm_id *id)
{
	return container_of(id, struct cm_connection, public);
}

static void give_out(struct manager *manager, struct cm_connection *connection)
{
	manager->given_out += !connection->given_out;
	connection->given_out = true;
}

static int check_port(uint32_t port)
{
	return port & ~CM_PORT_MASK ? fail(EINVAL, "port %u does not fit in 24 bits", port) : 0;
}

static int settle_attr(struct manager *manager, const struct suet_cm_attr *given, size_t size)
{
	struct suet_cm_attr *attr = &manager->attr;
	struct suet_context_attr context;
	int error = copy_in(attr, sizeof(*attr), given, size) ?: check_port(attr->port);

	error = error ?: suet_query_context(manager->public.context, &context, sizeof(context));
	if (error)
		return error;
	attr->timeout_ms = attr->timeout_ms ?: context.settings.timeout_ms;
	attr->gid_type = attr->gid_type ?: SUET_GID_TYPE_UET_UDP;
	if (attr->gid_type != SUET_GID_TYPE_UET_UDP && attr->gid_type != SUET_GID_TYPE_UET_IP)
		return fail(EINVAL, "GID type %u is not one of UET's", attr->gid_type);
	return 0;
}

static int open_descriptors(struct manager *manager)
{
	struct epoll_event readable = {.events = EPOLLIN};

	manager->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (manager->timer < 0)
		return fail_system("a timer");
	manager->public.fd = epoll_create1(EPOLL_CLOEXEC);
	if (manager->public.fd < 0 ||
	    epoll_ctl(manager->public.fd, EPOLL_CTL_ADD, manager->timer, &readable) ||
	    epoll_ctl(manager->public.fd, EPOLL_CTL_ADD, manager->post.channel->fd, &readable))
		return fail_system("an epoll descriptor");
	return 0;
}

static void free_manager(struct manager *manager)
{
	close_fd(&manager->public.fd);
	close_fd(&manager->timer);
	cm_post_close(&manager->post);
	table_destroy(&manager->by_token);
	pthread_mutex_destroy(&manager->lock);
	free(manager);
}

struct suet_cm *suet_cm_open(struct suet_context *context, const struct suet_cm_attr *attr,
			     size_t attr_size)
{
	struct manager *manager = calloc(1, sizeof(*manager));
	int error;

	if (!manager)
		return null_with_errno(fail_no_memory());
	manager->public = (struct suet_cm){.context = context, .fd = -1};
	manager->timer = -1;
	pthread_mutex_init(&manager->lock, NULL);
	list_init(&manager->eventful);
	list_init(&manager->timed);

	error = table_init(&manager->by_token, clock_now()) ? fail_no_memory() : 0;
	error = error ?: settle_attr(manager, attr, attr_size);
	error = error
			?: cm_post_open(&manager->post, context, manager->attr.port,
					manager->attr.timeout_ms);
	error = error ?: open_descriptors(manager);
	if (error) {
		free_manager(manager);
		return null_with_errno(error);
	}
	manager->public.port = manager->post.qp->qp_num & CM_PORT_MASK;
	return &manager->public;
}

int suet_cm_close(struct suet_cm *cm)
{
	struct manager *manager = lock(cm);

	if (manager->given_out)
		return unlock(manager,
			      fail(EBUSY, "the manager still has %u ids; destroy them first",
				   manager->given_out));
	/* Refuse what has come but was never read, lest its clients wait out their time. */
	cm_advance(manager);
	list_for_each (connection, &manager->eventful, struct cm_connection, eventful)
		cm_drop(connection);
	unlock(manager, 0);
	free_manager(manager);
	return 0;
}

static int check_private_data(const void *private_data, size_t length)
{
	if (length > SUET_CM_MAX_PRIVATE_DATA || (length && !private_data))
		return fail(EINVAL, "private data must be given, and be at most %d bytes",
			    SUET_CM_MAX_PRIVATE_DATA);
	return 0;
}

static int check_qp(const struct suet_cm *cm, const struct suet_qp *qp)
{
	if (!qp || qp->context != cm->context || qp->qp_type != SUET_QPT_RC ||
	    qp->state > SUET_QPS_INIT)
		return fail(EINVAL,
			    "a connection needs an RC QP of this context, in RESET or INIT");
	return 0;
}

static int check_unanswered(const struct cm_connection *connection)
{
	if (connection->state == CM_CALLED)
		return 0;
	if (connection->public.qp)
		return fail(EINVAL, "the id is not a request that awaits an answer");
	return fail(ENOTCONN, "the request has been refused or has lapsed; destroy its id");
}

struct suet_cm_id *suet_cm_connect(struct suet_cm *cm, struct suet_qp *qp,
				   const union suet_gid *peer, uint32_t port,
				   const void *private_data, size_t length)
{
	struct cm_address address = {.gid = *peer, .port = port};
	struct cm_connection *connection = NULL;
	struct manager *manager = lock(cm);
	int error = check_qp(cm, qp) ?: check_port(port) ?: check_private_data(private_data, length);

	error = error
			?: suet_select_gid(cm->context, manager->attr.gid_type, peer,
					   &address.sgid_index);
	error = error ?: cm_call(manager, qp, &address, private_data, length, &connection);
	if (connection)
		give_out(manager, connection);
	unlock(manager, error);
	return connection ? &connection->public : NULL;
}

int suet_cm_accept(struct suet_cm_id *id, struct suet_qp *qp, const void *private_data,
		   size_t length)
{
	struct cm_connection *connection = to_connection(id);
	struct manager *manager = lock(id->cm);
	int error = check_unanswered(connection) ?: check_qp(id->cm, qp);

	error = error ?: check_private_data(private_data, length);
	return unlock(manager, error ?: cm_answer(connection, qp, private_data, length));
}

int suet_cm_reject(struct suet_cm_id *id, const void *private_data, size_t length)
{
	struct cm_connection *connection = to_connection(id);
	struct manager *manager = lock(id->cm);
	int error = check_unanswered(connection) ?: check_private_data(private_data, length);

	return unlock(manager, error ?: cm_refuse(connection, private_data, length));
}

int suet_cm_disconnect(struct suet_cm_id *id)
{
	struct cm_connection *connection = to_connection(id);
	struct manager *manager = lock(id->cm);

	if (connection->state < CM_CONNECTED)
		return unlock(manager,
			      fail(ENOTCONN, "not established yet; destroy the id to give up"));
	if (connection->state == CM_CONNECTED)
		cm_leave(connection);
	return unlock(manager, 0);
}

int suet_cm_destroy_id(struct suet_cm_id *id)
{
	struct manager *manager = lock(id->cm);

	cm_drop(to_connection(id));
	return unlock(manager, 0);
}

static bool take_event(struct manager *manager, struct suet_cm_event *event)
{
	struct cm_connection *connection =
		list_first(&manager->eventful, struct cm_connection, eventful);

	if (!connection)
		return false;
	*event = (struct suet_cm_event){.id = &connection->public,
					.type = __builtin_ctz(connection->events)};
	if (event->type == connection->heard_in) {
		event->private_data_len = connection->heard.length;
		memcpy(event->private_data, connection->heard.private_data,
		       event->private_data_len);
	}
	connection->events &= connection->events - 1;
	if (!connection->events)
		list_remove(&connection->eventful);
	give_out(manager, connection);
	return true;
}

int suet_cm_get_event(struct suet_cm *cm, struct suet_cm_event *event, size_t event_size,
		      uint32_t timeout_ms)
{
	instant_t deadline =
		timeout_ms == SUET_FOREVER ? NEVER : clock_now() + timeout_ms * MILLISECOND;
	struct pollfd readable = {.fd = cm->fd, .events = POLLIN};
	struct suet_cm_event found;

	for (;;) {
		struct manager *manager = lock(cm);
		duration_t left;
		bool taken;

		cm_advance(manager);
		taken = take_event(manager, &found);
		unlock(manager, 0);
		if (taken)
			break;
		left = deadline - min_u64(deadline, clock_now());
		if (!left)
			return fail(ETIMEDOUT, "no connection event came within %u ms", timeout_ms);
		if (ppoll(&readable, 1, &(struct timespec){left / SECOND, left % SECOND}, NULL) < 0)
			return fail(errno, "the wait for a connection event was interrupted");
	}
	copy_out(event, event_size, &found, sizeof(found));
	return 0;
}

const char *suet_cm_event_str(enum suet_cm_event_type type)
{
	static const char *const names[] = {
		[SUET_CM_EVENT_REQUEST] = "request",
		[SUET_CM_EVENT_ESTABLISHED] = "established",
		[SUET_CM_EVENT_REJECTED] = "rejected",
		[SUET_CM_EVENT_UNREACHABLE] = "unreachable",
		[SUET_CM_EVENT_DISCONNECTED] = "disconnected",
	};

	return (size_t)type < ARRAY_SIZE(names) ? names[type] : "unknown";
}
