# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Turns a public header into the manual page of its contracts: each group of declarations, followed
# by the comment that stood above it. With -v list=1 it prints the header's functions instead.
#
# usage: awk -v version=VERSION -f header-to-page.awk include/suet/NAME.h

function escape(text) {
	gsub(/\\/, "\\e", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

# Sets @parameters in italics and functions() in bold.
function prose(text) {
	text = escape(text)
	gsub(/@[a-z_0-9]+/, "\\fI&\\fP", text)
	gsub(/\\fI@/, "\\fI", text)
	gsub(/[a-z_0-9]+\(\)/, "\\fB&\\fP", text)
	return text
}

function expand_tabs(text,    at) {
	while ((at = index(text, "\t")))
		text = substr(text, 1, at - 1) sprintf("%" (8 - (at - 1) % 8) "s", "") substr(text, at + 1)
	return text
}

function end_group() {
	if (code != "")
		body = body ".PP\n.EX\n" code ".EE\n" (comment == "" ? "" : ".RS 4\n" comment ".RE\n")
	else if (comment != "")
		body = body ".PP\n" comment
	code = comment = ""
}

# The first sentence of the header's opening comment sums up the page.
function add_comment(text) {
	sub(/^ ?(\/\*|\*\/|\*) */, "", text)
	sub(/ *\*\/$/, "", text)
	if (text == "") {
		paragraph = comment != ""
		return
	}
	if (summary !~ /\.$/) {
		summary = summary (summary == "" ? "" : " ") text
		sub(/\. .*/, ".", summary)
	}
	comment = comment (paragraph ? ".sp\n" : text ~ /^- / ? ".br\n" : "") prose(text) "\n"
	paragraph = 0
}

FNR == 1 { next }
/^\/\*/ { end_group(); commenting = 1 }
commenting { add_comment($0); commenting = $0 !~ /\*\/$/; next }
/^(#include|#if|#endif|#define SUET_[A-Z]+_H$|extern "C"|}$|$)/ { end_group(); next }
/^struct [a-z_0-9]+;$/ { next }
/^[a-z_]/ && !/^typedef/ && match($0, /suet_[a-z_0-9]+\(/) {
	functions[++count] = substr($0, RSTART, RLENGTH - 1)
}
{ code = code escape(expand_tabs($0)) "\n" }

END {
	end_group()
	if (list) {
		for (i = 1; i <= count; i++)
			print functions[i]
		exit
	}
	header = FILENAME
	sub(/.*\//, "", header)
	page = "suet_" substr(header, 1, length(header) - 2)
	names = page
	for (i = 1; i <= count; i++)
		if (functions[i] != page)
			names = names ", " functions[i]
	sub(/\.$/, "", summary)
	printf ".TH %s 3 \"%s\" \"SoftUET %s\" \"SoftUET Programmer's Manual\"\n", toupper(page), date, version
	printf ".nh\n.ad l\n.SH NAME\n%s \\- %s\n", names, summary
	printf ".SH SYNOPSIS\n.B #include <suet/%s>\n.PP\n", header == "cm.h" ? header : "verbs.h"
	printf "Compile and link with\n.BR \"pkg\\-config \\-\\-cflags \\-\\-libs suet\" .\n"
	printf ".SH DESCRIPTION\n%s", substr(body, length(".PP\n") + 1)
	printf ".SH SEE ALSO\n.BR suet (1),\n%s.BR suet (7)\n", page == "suet_verbs" ? "" : ".BR suet_verbs (3),\n"
}
