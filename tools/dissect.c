/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "dissect.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include <uet/vendor.h>

#define NAME(prefix, name) [prefix##name] = #name
#define print_name(label, names, value) print_name_from(label, names, ARRAY_SIZE(names), value)

static const char *const pds_types[] = {
	NAME(UET_PDS_, TSS),	    NAME(UET_PDS_, RUD_REQ),	NAME(UET_PDS_, ROD_REQ),
	NAME(UET_PDS_, RUDI_REQ),   NAME(UET_PDS_, RUDI_RESP),	NAME(UET_PDS_, UUD_REQ),
	NAME(UET_PDS_, ACK),	    NAME(UET_PDS_, ACK_CC),	NAME(UET_PDS_, ACK_CCX),
	NAME(UET_PDS_, NACK),	    NAME(UET_PDS_, CONTROL),	NAME(UET_PDS_, NACK_CCX),
	NAME(UET_PDS_, RUD_CC_REQ), NAME(UET_PDS_, ROD_CC_REQ),
};

static const char *const control_types[] = {
	NAME(UET_CONTROL_, NOOP),	NAME(UET_CONTROL_, ACK_REQ),
	NAME(UET_CONTROL_, CLEAR_CMD),	NAME(UET_CONTROL_, CLEAR_REQ),
	NAME(UET_CONTROL_, CLOSE_CMD),	NAME(UET_CONTROL_, CLOSE_REQ),
	NAME(UET_CONTROL_, PROBE),	NAME(UET_CONTROL_, CREDIT),
	NAME(UET_CONTROL_, CREDIT_REQ), NAME(UET_CONTROL_, NEGOTIATION),
};

static const char *const nack_codes[] = {
	NAME(UET_NACK_, TRIMMED),	    NAME(UET_NACK_, TRIMMED_LASTHOP),
	NAME(UET_NACK_, TRIMMED_ACK),	    NAME(UET_NACK_, NO_PDC_AVAIL),
	NAME(UET_NACK_, NO_CCC_AVAIL),	    NAME(UET_NACK_, NO_BITMAP),
	NAME(UET_NACK_, NO_PKT_BUFFER),	    NAME(UET_NACK_, NO_GTD_DEL_AVAIL),
	NAME(UET_NACK_, NO_SES_MSG_AVAIL),  NAME(UET_NACK_, NO_RESOURCE),
	NAME(UET_NACK_, PSN_OOR_WINDOW),    NAME(UET_NACK_, ROD_OOO),
	NAME(UET_NACK_, INV_DPDCID),	    NAME(UET_NACK_, PDC_HDR_MISMATCH),
	NAME(UET_NACK_, CLOSING),	    NAME(UET_NACK_, CLOSING_IN_ERR),
	NAME(UET_NACK_, PKT_NOT_RCVD),	    NAME(UET_NACK_, GTD_RESP_UNAVAIL),
	NAME(UET_NACK_, ACK_WITH_DATA),	    NAME(UET_NACK_, INVALID_SYN),
	NAME(UET_NACK_, PDC_MODE_MISMATCH), NAME(UET_NACK_, NEW_START_PSN),
	NAME(UET_NACK_, RCVD_SES_PROCG),    NAME(UET_NACK_, UNEXP_EVENT),
	NAME(UET_NACK_, RCVR_INFER_LOSS),   NAME(UET_NACK_, EXP_NORMAL),
	NAME(UET_NACK_, EXP_ERR),	    NAME(UET_NACK_, EXP_FATAL),
};

static const char *const opcodes[] = {
	NAME(UET_OP_, NO_OP),
	NAME(UET_OP_, WRITE),
	NAME(UET_OP_, READ),
	NAME(UET_OP_, ATOMIC),
	NAME(UET_OP_, FETCHING_ATOMIC),
	NAME(UET_OP_, SEND),
	NAME(UET_OP_, RENDEZVOUS_SEND),
	NAME(UET_OP_, DATAGRAM_SEND),
	NAME(UET_OP_, DEFERRABLE_SEND),
	NAME(UET_OP_, TAGGED_SEND),
	NAME(UET_OP_, RENDEZVOUS_TSEND),
	NAME(UET_OP_, DEFERRABLE_TSEND),
	NAME(UET_OP_, DEFERRABLE_RTR),
	NAME(UET_OP_, TSEND_ATOMIC),
	NAME(UET_OP_, TSEND_FETCH_ATOMIC),
	NAME(UET_OP_, MSG_ERROR),
	NAME(UET_OP_, PACKED),
	NAME(UET_OP_, CHAIN_WRITE),
	NAME(UET_OP_, CHAIN_READ),
};

static const char *const atomic_ops[] = {
	NAME(UET_AMO_, MIN),	  NAME(UET_AMO_, MAX),	    NAME(UET_AMO_, SUM),
	NAME(UET_AMO_, DIFF),	  NAME(UET_AMO_, PROD),	    NAME(UET_AMO_, LOR),
	NAME(UET_AMO_, LAND),	  NAME(UET_AMO_, BOR),	    NAME(UET_AMO_, BAND),
	NAME(UET_AMO_, LXOR),	  NAME(UET_AMO_, BXOR),	    NAME(UET_AMO_, READ),
	NAME(UET_AMO_, WRITE),	  NAME(UET_AMO_, CSWAP),    NAME(UET_AMO_, CSWAP_NE),
	NAME(UET_AMO_, CSWAP_LE), NAME(UET_AMO_, CSWAP_LT), NAME(UET_AMO_, CSWAP_GE),
	NAME(UET_AMO_, CSWAP_GT), NAME(UET_AMO_, MSWAP),
};

static const char *const responses[] = {
	NAME(UET_, RESPONSE_DEFAULT), NAME(UET_, RESPONSE),	  NAME(UET_, RESPONSE_WITH_DATA),
	NAME(UET_, RESPONSE_NONE),    NAME(UET_, RESPONSE_HELLO), NAME(UET_, RESPONSE_PACKED),
};

static const char *const return_codes[] = {
	NAME(UET_RC_, NULL),
	NAME(UET_RC_, OK),
	NAME(UET_RC_, BAD_GENERATION),
	NAME(UET_RC_, DISABLED),
	NAME(UET_RC_, DISABLED_GEN),
	NAME(UET_RC_, NO_MATCH),
	NAME(UET_RC_, UNSUPPORTED_OP),
	NAME(UET_RC_, UNSUPPORTED_SIZE),
	NAME(UET_RC_, AT_INVALID),
	NAME(UET_RC_, AMO_UNSUPPORTED_OP),
	NAME(UET_RC_, AMO_UNSUPPORTED_DT),
	NAME(UET_RC_, AMO_UNSUPPORTED_SIZE),
	NAME(UET_RC_, AMO_UNALIGNED),
	NAME(UET_RC_, PERM_VIOLATION),
	NAME(UET_RC_, OP_VIOLATION),
	NAME(UET_RC_, BAD_INDEX),
	NAME(UET_RC_, BAD_PID),
	NAME(UET_RC_, BAD_JOB_ID),
	NAME(UET_RC_, BAD_MKEY),
	NAME(UET_RC_, BAD_ADDR),
	NAME(UET_RC_, CANCELLED),
	NAME(UET_RC_, UNDELIVERABLE),
	NAME(UET_RC_, TOO_LONG),
	NAME(UET_RC_, INITIATOR_ERROR),
	NAME(UET_RC_, DROPPED),
};

static void print_name_from(const char *label, const char *const *names, size_t count,
			    unsigned int value)
{
	if (value < count && names[value])
		printf(" %s%s", label, names[value]);
	else
		printf(" %s0x%02x", *label ? label : "unknown=", value);
}

static void print_flag(unsigned int flags, unsigned int flag, const char *name)
{
	if (flags & flag)
		printf(" %s", name);
}

/* Takes a header, or says why it is not there. */
static const void *take_header(struct cursor *packet, size_t size)
{
	const void *header = cursor_take(packet, size);

	if (!header)
		printf(" [%s]", size > packet->length ? "malformed: too short" : "cut short");
	return header;
}

static void print_connection(uint16_t spdcid, uint16_t dpdcid, bool syn)
{
	printf(" spdcid=0x%04x", be16toh(spdcid));
	if (syn)
		printf(" SYN start+%u", be16toh(dpdcid) & UET_SYN_OFFSET_MASK);
	else
		printf(" dpdcid=0x%04x", be16toh(dpdcid));
}

static void print_pds_request(const struct uet_pds_request *request, unsigned int flags)
{
	printf(" psn=%u", be32toh(request->psn));
	print_connection(request->spdcid, request->dpdcid, flags & UET_PDS_SYN);
	print_flag(flags, UET_PDS_ACK_NOW, "AR");
	print_flag(flags, UET_PDS_FRAGMENT, "FRAGMENT");
}

static void print_ack(const struct uet_pds_ack *ack, unsigned int type, unsigned int flags)
{
	uint32_t cumulative = be32toh(ack->cack_psn);

	printf(" cack=%u", cumulative);
	if (flags & UET_ACK_PROBE)
		printf(" PROBE");
	else
		printf(" psn=%u", cumulative + (int16_t)be16toh(ack->ack_psn_offset));
	print_connection(ack->spdcid, ack->dpdcid, false);
	if (type != UET_PDS_ACK) {
		const struct uet_pds_ack_cc *extended = (const void *)ack;

		printf(" sack=%u:0x%" PRIx64,
		       cumulative + (int16_t)be16toh(extended->sack_psn_offset),
		       be64toh(extended->sack_bitmap));
	}
	print_flag(flags, UET_PDS_MARKED, "MARKED");
	print_flag(flags, UET_ACK_REQUEST_CLOSE, "REQ_CLOSE");
	print_flag(flags, UET_ACK_REQUEST_CLEAR, "REQ_CLEAR");
}

static void print_nack(const struct uet_pds_nack *nack, unsigned int flags)
{
	print_name("code=", nack_codes, nack->code);
	printf(" %s=%u", flags & UET_NACK_RUDI ? "pkt_id" : "psn", be32toh(nack->psn));
	print_connection(nack->spdcid, nack->dpdcid, false);
}

static void print_control(const struct uet_pds_control *control, uint16_t prologue)
{
	print_name("", control_types, UET_PROLOGUE_NEXT(prologue));
	printf(" psn=%u", be32toh(control->psn));
	print_connection(control->spdcid, control->dpdcid, prologue & UET_PDS_SYN);
	printf(" value=0x%x", be32toh(control->payload));
}

/* Returns whether an SES header may follow. */
static bool print_pds(const void *header, uint16_t prologue)
{
	unsigned int type = UET_PROLOGUE_TYPE(prologue), flags = UET_PROLOGUE_FLAGS(prologue);

	print_flag(flags, UET_PDS_RETX, "RETX");
	switch (type) {
	case UET_PDS_RUDI_REQ:
	case UET_PDS_RUDI_RESP:
		printf(" pkt_id=%u", be32toh(((const struct uet_pds_rudi *)header)->pkt_id));
		return true;
	case UET_PDS_UUD_REQ:
		return true;
	case UET_PDS_ACK:
	case UET_PDS_ACK_CC:
	case UET_PDS_ACK_CCX:
		print_ack(header, type, flags);
		return true;
	case UET_PDS_NACK:
	case UET_PDS_NACK_CCX:
		print_nack(header, flags);
		return false;
	case UET_PDS_CONTROL:
		print_control(header, prologue);
		return false;
	default:
		print_pds_request(header, flags);
		return true;
	}
}

static void print_standard_fields(const struct uet_ses_standard *request)
{
	uint64_t data = be64toh(request->header_data);

	printf(" msg=%u len=%u", be16toh(request->common.message_id),
	       be32toh(request->request_length));
	if (!(request->common.flags & UET_SES_SOM))
		printf(" at=%u", (uint32_t)data);
	else if (request->common.flags & UET_SES_HEADER_DATA)
		printf(" imm=0x%" PRIx64, data);
}

/* What the key and offset fields mean depends on the operation. */
static void print_target(const struct uet_ses_common *request, unsigned int next)
{
	uint64_t offset = be64toh(request->buffer_offset);
	const char *key = "match";

	switch (request->opcode & UET_OPCODE_MASK) {
	case UET_OP_WRITE:
	case UET_OP_READ:
	case UET_OP_ATOMIC:
	case UET_OP_FETCHING_ATOMIC:
		printf(" offset=%" PRIu64, offset);
		key = "key";
		break;
	case UET_OP_CHAIN_WRITE:
	case UET_OP_CHAIN_READ:
		printf(" pieces=%" PRIu64, offset);
		key = "key";
		break;
	case UET_OP_PACKED:
		printf(" records=%" PRIu64, offset);
		return;
	case UET_OP_SEND:
	case UET_OP_DATAGRAM_SEND:
		return;
	default:
		break;
	}
	if (next != UET_HDR_REQUEST_SMALL)
		printf(" %s=0x%" PRIx64, key,
		       be64toh(((const struct uet_ses_medium *)request)->key));
}

static void print_ses_request(const struct uet_ses_common *request, unsigned int next)
{
	uint32_t qpn = (be16toh(request->pid_on_fep) & UET_PID_MASK) |
		       (be16toh(request->resource_index) & UET_RI_MASK) << UET_QPN_RI_SHIFT |
		       (request->flags & UET_SES_RELATIVE ? 0 : UET_QPN_ABSOLUTE);

	print_name("", opcodes, request->opcode & UET_OPCODE_MASK);
	printf(" job=%u qpn=0x%x", be32toh(request->job) & UET_JOB_MASK, qpn);
	print_target(request, next);
	if (next == UET_HDR_REQUEST_STD)
		print_standard_fields((const void *)request);
	else
		printf(" len=%u", be16toh(request->message_id) & UET_LENGTH_MASK);
	print_flag(request->flags, UET_SES_SOM, "SOM");
	print_flag(request->flags, UET_SES_EOM, "EOM");
}

static void print_ses_response(const struct uet_ses_response *response, unsigned int next)
{
	const struct uet_ses_data_response *with_data = (const void *)response;

	print_name("", responses, response->opcode & UET_OPCODE_MASK);
	print_name("rc=", return_codes, response->return_code & UET_RC_MASK);
	printf(" job=%u", be32toh(response->job) & UET_JOB_MASK);
	if (next == UET_HDR_RESPONSE)
		printf(" msg=%u len=%u", be16toh(response->message_id),
		       be32toh(response->modified_length));
	else if (next == UET_HDR_RESPONSE_DATA)
		printf(" msg=%u at=%u", be16toh(with_data->read_message_id),
		       be32toh(with_data->message_offset));
}

static void dissect_ses(struct cursor *packet, unsigned int next)
{
	const struct uet_ses_common *header;
	const struct uet_ses_atomic *atomic;
	unsigned int opcode;

	printf(" |");
	if (!uet_ses_size(next)) {
		printf(" [unknown header %u]", next);
		return;
	}
	header = take_header(packet, uet_ses_size(next));
	if (!header)
		return;
	opcode = header->opcode & UET_OPCODE_MASK;
	if (next >= UET_HDR_RESPONSE) {
		print_ses_response((const void *)header, next);
	} else {
		print_ses_request(header, next);
		if (opcode == UET_OP_ATOMIC || opcode == UET_OP_FETCHING_ATOMIC) {
			atomic = take_header(packet, sizeof(*atomic));
			if (!atomic)
				return;
			print_name("op=", atomic_ops, atomic->opcode);
			printf(" width=%u", uet_atomic_width(atomic->datatype));
		}
	}
	if (packet->length)
		printf(" payload=%zu", packet->length);
}

void dissect_uet(struct cursor *packet)
{
	struct cursor peek = *packet;
	const uint8_t *first = take_header(&peek, sizeof(__be16));
	const void *header;
	uint16_t prologue;

	if (!first)
		return;
	prologue = first[0] << 8 | first[1];
	print_name("", pds_types, UET_PROLOGUE_TYPE(prologue));
	if (!uet_pds_size(prologue))
		return;
	header = take_header(packet, uet_pds_size(prologue));
	if (header && print_pds(header, prologue) && UET_PROLOGUE_NEXT(prologue) != UET_HDR_NONE)
		dissect_ses(packet, UET_PROLOGUE_NEXT(prologue));
}
