/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
#include "peers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
/* Spreadsheets quote fields, and in many countries separate them with semicolons. */
#define SEPARATORS " \t,;\""

static char *read_text(const char *path)
{
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	char *text = NULL;
	ssize_t length;

	if (!file)
		die("cannot open %s: %s", path, strerror(errno));
	length = getdelim(&text, &capacity, '\0', file);
	if (ferror(file))
		die("cannot read %s: %s", path, strerror(errno));
	if (length > 0 && !text[length - 1])
		die("%s is binary or UTF-16; save it as plain text, in UTF-8", path);
	fclose(file);
	if (length > 0)
		return text;
	free(text);
	return allocate(1, 1);
}

static void blank_out(char *text, const char *invisible)
{
	while ((text = strstr(text, invisible)))
		memset(text, ' ', strlen(invisible));
}

/* Cuts off the first line of *@rest, whether it ends in LF, CRLF or CR. */
static char *next_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = *end ? end + (strncmp(end, "\r\n", 2) ? 1 : 2) : NULL;
	*end = '\0';
	return line;
}

/* Returns false for a line that holds nothing. A name resolves to @family if it can. */
static bool parse_line(const char *path, char *line, int family, struct peer_entry *entry)
{
	const char *address, *qpn, *extra, *fault;
	uint64_t number;
	char *position;

	line[strcspn(line, "#")] = '\0';
	address = strtok_r(line, SEPARATORS, &position);
	if (!address)
		return false;
	qpn = strtok_r(NULL, SEPARATORS, &position);
	if (!qpn)
		die("%s: line %u: '%s' stands alone; write an address, then a QPN", path,
		    entry->line, address);
	extra = strtok_r(NULL, SEPARATORS, &position);
	if (extra)
		die("%s: line %u: '%s' is a field too many; write an address, then a QPN, and start a comment with #",
		    path, entry->line, extra);
	if (!parse_number(qpn, &number))
		die("%s: line %u: '%s' is not a QPN; write a number such as 16 or 0x10, or start a heading with #",
		    path, entry->line, qpn);
	fault = qpn_fault(number);
	if (fault)
		die("%s: line %u: %s %s", path, entry->line, qpn, fault);
	fault = address_resolve(address, family, &entry->address);
	if (fault)
		die("%s: line %u: '%s' %s", path, entry->line, address, fault);
	entry->qpn = number;
	return true;
}

struct peer_entry *peers_read(const char *path, size_t *count)
{
	char *text = read_text(path);
	struct peer_entry *entries;
	int family = AF_INET;
	unsigned int line = 0;

	blank_out(text, BYTE_ORDER_MARK);
	blank_out(text, NO_BREAK_SPACE);
	/* An entry takes four bytes at least, with the end of its line. */
	entries = allocate(strlen(text) / 4 + 2, sizeof(*entries));
	*count = 0;
	for (char *rest = text; rest;) {
		entries[*count].line = ++line;
		if (parse_line(path, next_line(&rest), family, &entries[*count]))
			family = address_family(&entries[(*count)++].address);
	}
	if (!*count)
		die("%s lists no peer; write an address and a QPN on each line", path);
	free(text);
	return entries;
}
