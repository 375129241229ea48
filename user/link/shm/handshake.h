/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/*
 * What travels on a channel's socket. Each end introduces itself, and once it has heard the other,
 * says whether it can fetch from it. A caller fills its ring at once, but hands it over only to an
 * owner that has shown its right to the name.
 */
#ifndef LINK_SHM_HANDSHAKE_H
#define LINK_SHM_HANDSHAKE_H

#include <netinet/in.h>
#include <stdint.h>

/* Covers these notes, the rings and the loans. */
#define HANDSHAKE_VERSION 2

enum note_kind {
	/* With the bell, then a caller's rings, then a badge if the sender has one. */
	NOTE_INTRODUCTION,
	NOTE_VERDICT,
	NOTE_REFUSAL,
	NOTE_WAKE,
};

struct note {
	uint8_t version;
	uint8_t kind;
	uint8_t backend; /* the one asked for */
	uint8_t bit;	 /* to set in the sender's bell */
	union {
		uint32_t job;
		uint32_t error; /* why the sender refuses; in a verdict, 0 or why it cannot fetch */
	};
	uint64_t salt;
	uint64_t vault_address;
	struct in6_addr address; /* the one called */
};

#endif
