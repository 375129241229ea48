/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The names that user/verbs still uses. */
#include "link/socket_namespace.h"

#define venue socket_namespace
#define venue_open socket_namespace_open
#define venue_take_in_all_users socket_namespace_widen
#define venue_close socket_namespace_close
#define venue_listen socket_namespace_listen
#define venue_call socket_namespace_connect
#define parcel fd_list
#define parcel_send fd_message_send
#define parcel_receive fd_message_receive
#define parcel_close fd_list_close
