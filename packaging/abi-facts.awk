# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Flattens abidw's XML into what a compiled program relies on, a line for each fact: the signature
# of a function, the size of a structure, and the place and type of a member. Typedefs and
# qualifiers, which change no code, are seen through.

function attribute(name) {
	if (!match($0, " " name "='[^']*'"))
		return ""
	return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

# Notes the type or function that this line begins. What follows it in the XML are its parts.
function begin(what, id) {
	owner = id
	kind[id] = what
	name[id] = attribute("name")
	base[id] = attribute("type-id")
	bits[id] = attribute("size-in-bits")
	anonymous[id] = attribute("is-anonymous") == "yes"
	parts[id] = 0
}

function signature(id,    i, list) {
	for (i = 1; i <= parts[id]; i++)
		list = list (i > 1 ? ", " : "") (part[id, i] == "" ? "..." : spell(part[id, i]))
	return "(" list ") -> " spell(base[id])
}

function spell(id) {
	if (kind[id] == "alias")
		return spell(base[id])
	if (kind[id] == "pointer")
		return spell(base[id]) "*"
	if (kind[id] == "array")
		return spell(base[id]) name[id]
	if (kind[id] == "signature")
		return signature(id)
	if (kind[id] == "basic")
		return name[id]
	return kind[id] (anonymous[id] ? "" : " " name[id])
}

# The members of a nameless structure or union count as those of the one around it.
function print_members(id, path, start,    i, type, inner) {
	for (i = 1; i <= parts[id]; i++) {
		type = part[id, i]
		inner = path (member[id, i] == "" ? "" : "." member[id, i])
		if (anonymous[type] && kind[type] != "enum")
			print_members(type, inner, start + offset[id, i])
		else
			print inner " at bit " start + offset[id, i] ": " spell(type)
	}
}

/<type-decl / { begin("basic", attribute("id")) }
/<(typedef-decl|qualified-type-def) / { begin("alias", attribute("id")) }
/<pointer-type-def / { begin("pointer", attribute("id")) }
/<array-type-def / { begin("array", attribute("id")) }
/<enum-decl / { begin("enum", attribute("id")) }
/<class-decl / { begin("struct", attribute("id")) }
/<union-decl / { begin("union", attribute("id")) }
/<function-type / { begin("signature", attribute("id")) }
/<function-decl / { begin("function", attribute("elf-symbol-id")) }

/<subrange / { name[owner] = name[owner] "[" attribute("length") "]" }
/<return / { base[owner] = attribute("type-id") }
/<parameter / { part[owner, ++parts[owner]] = attribute("type-id") }
/<data-member / { offset[owner, ++parts[owner]] = attribute("layout-offset-in-bits") }
/<var-decl / {
	member[owner, parts[owner]] = attribute("name")
	part[owner, parts[owner]] = attribute("type-id")
}

END {
	for (id in kind) {
		if (kind[id] == "function" && id != "") {
			symbol = id
			sub(/@@/, "@", symbol)
			print symbol signature(id)
		}
		if (kind[id] ~ /^(struct|union)$/ && name[id] ~ /^suet_/ && parts[id]) {
			print spell(id) " has " bits[id] / 8 " bytes"
			print_members(id, spell(id), 0)
		}
	}
}
