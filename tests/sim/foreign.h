/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Lets a test play another vendor's UET, packet by packet, against one engine. */
#ifndef SIM_FOREIGN_H
#define SIM_FOREIGN_H

#include "sim/expect.h"
#include "wire/encode.h"

#define ENGINE 0
#define FOREIGN 1
#define OUR_PDCID 0x51
#define START_PSN 5000
#define ROUND_TRIP (30 * MICROSECOND)
#define ANY_TYPE 0

#define CASE_WITH(title, function, value)                                                    \
	{                                                                                    \
		(title), (function), foreign_start, foreign_stop, (void *)(uintptr_t)(value) \
	}
#define CASE(function) CASE_WITH(#function, function, 0)

extern struct ledger *ledger;
extern struct sim *sim;
extern uint16_t engine_pdcid;

int foreign_start(void **state);
int foreign_stop(void **state);
struct frame *wrap(const uint8_t *bytes, const uint8_t *end);
void say(const uint8_t *bytes, const uint8_t *end);
void say_header(struct pds_header pds);
/* Takes packets from the inbox up to the first of @type. Any ACK counts as UET_PDS_ACK. */
bool heard(uint8_t type, struct uet_packet *packet);
struct uet_packet hear(uint8_t type);
void expect_silence(void);
uint32_t acked_psn(const struct uet_packet *ack);
/* The request with the @index-th PSN. The first opens the PDC. */
struct pds_header request_header(uint32_t index);
/* Writes the byte @value at offset @value. Shorter SES headers begin as the standard one does. */
struct frame *write_frame(struct pds_header pds, uint64_t key, uint8_t value);
void say_write(struct pds_header pds, uint64_t key, uint8_t value);
bool is_written(uint8_t value);
void connect_to_engine(void);
void say_control(uint8_t kind, uint8_t flags, uint32_t psn, uint32_t value);
struct pds_header rudi_header(void);

#endif
