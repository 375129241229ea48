/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* The names of the numbers in UET's headers. */
#ifndef TOOLS_DECODE_NAMES_H
#define TOOLS_DECODE_NAMES_H

enum field {
	FIELD_PDS_TYPE,
	FIELD_CONTROL_TYPE,
	FIELD_NACK_CODE,
	FIELD_OPCODE,
	FIELD_ATOMIC_OP,
	FIELD_RESPONSE,
	FIELD_RETURN_CODE,
};

/* Returns NULL for a @value that has no name. */
const char *name_of(enum field field, unsigned int value);

#endif
