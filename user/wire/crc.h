/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* CRC-32C. Start from CRC_INITIAL, add the bytes in as many steps as suits, then invert. */
#ifndef WIRE_CRC_H
#define WIRE_CRC_H

#include "base/base.h"

#define CRC_INITIAL UINT32_MAX

uint32_t crc_add(uint32_t crc, const void *bytes, size_t length);
/* Whether the @size bytes at @packet end in the CRC that continues @crc over the rest of them. */
bool crc_trailer_matches(uint32_t crc, const uint8_t *packet, size_t size);
/* Fills in the tables with which XDP takes eight bytes a step. */
void crc_make_tables(uint32_t tables[8][256]);

#endif
