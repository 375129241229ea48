/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The API's enumerations in words. */
#include <suet/verbs.h>

#include "base/base.h"

#define NAME_OF(names, value) \
	((size_t)(value) < ARRAY_SIZE(names) && (names)[value] ? (names)[value] : "unknown")

const char *suet_wc_status_str(enum suet_wc_status status)
{
	static const char *const names[] = {
		[SUET_WC_SUCCESS] = "success",
		[SUET_WC_LOC_LEN_ERR] = "local length error",
		[SUET_WC_LOC_QP_OP_ERR] = "local QP operation error",
		[SUET_WC_LOC_EEC_OP_ERR] = "local EE context operation error",
		[SUET_WC_LOC_PROT_ERR] = "local protection error",
		[SUET_WC_WR_FLUSH_ERR] = "work request flushed",
		[SUET_WC_MW_BIND_ERR] = "memory window bind error",
		[SUET_WC_BAD_RESP_ERR] = "bad response",
		[SUET_WC_LOC_ACCESS_ERR] = "local access error",
		[SUET_WC_REM_INV_REQ_ERR] = "remote invalid request",
		[SUET_WC_REM_ACCESS_ERR] = "remote access error",
		[SUET_WC_REM_OP_ERR] = "remote operation error",
		[SUET_WC_RETRY_EXC_ERR] = "transport retries exceeded",
		[SUET_WC_RNR_RETRY_EXC_ERR] = "receiver-not-ready retries exceeded",
		[SUET_WC_LOC_RDD_VIOL_ERR] = "local RDD violation",
		[SUET_WC_REM_INV_RD_REQ_ERR] = "remote invalid RD request",
		[SUET_WC_REM_ABORT_ERR] = "aborted by the peer",
		[SUET_WC_INV_EECN_ERR] = "invalid EE context number",
		[SUET_WC_INV_EEC_STATE_ERR] = "invalid EE context state",
		[SUET_WC_FATAL_ERR] = "fatal error",
		[SUET_WC_RESP_TIMEOUT_ERR] = "response timed out",
		[SUET_WC_GENERAL_ERR] = "general error",
	};

	return NAME_OF(names, status);
}

const char *suet_event_type_str(enum suet_event_type type)
{
	static const char *const names[] = {
		[SUET_EVENT_CQ_ERR] = "CQ overrun",
		[SUET_EVENT_QP_FATAL] = "QP failed",
		[SUET_EVENT_QP_REQ_ERR] = "QP got an invalid request",
		[SUET_EVENT_QP_ACCESS_ERR] = "QP denied an access",
		[SUET_EVENT_COMM_EST] = "communication established",
		[SUET_EVENT_SQ_DRAINED] = "send queue drained",
		[SUET_EVENT_PATH_MIG] = "path migrated",
		[SUET_EVENT_PATH_MIG_ERR] = "path migration failed",
		[SUET_EVENT_DEVICE_FATAL] = "device gone",
		[SUET_EVENT_PORT_ACTIVE] = "port active",
		[SUET_EVENT_PORT_ERR] = "port down",
		[SUET_EVENT_LID_CHANGE] = "LID changed",
		[SUET_EVENT_PKEY_CHANGE] = "P_Key changed",
		[SUET_EVENT_SM_CHANGE] = "subnet manager changed",
		[SUET_EVENT_SRQ_ERR] = "SRQ failed",
		[SUET_EVENT_SRQ_LIMIT_REACHED] = "SRQ limit reached",
		[SUET_EVENT_QP_LAST_WQE_REACHED] = "last WQE reached",
		[SUET_EVENT_CLIENT_REREGISTER] = "client must register again",
		[SUET_EVENT_GID_CHANGE] = "GID table changed",
		[SUET_EVENT_WQ_FATAL] = "work queue failed",
		[SUET_EVENT_CQ_COMPLETION] = "completion",
	};

	return NAME_OF(names, type);
}

const char *suet_port_state_str(enum suet_port_state state)
{
	static const char *const names[] = {
		[SUET_PORT_NOP] = "no change", [SUET_PORT_DOWN] = "down",
		[SUET_PORT_INIT] = "init",     [SUET_PORT_ARMED] = "armed",
		[SUET_PORT_ACTIVE] = "active", [SUET_PORT_ACTIVE_DEFER] = "active, deferred",
	};

	return NAME_OF(names, state);
}
