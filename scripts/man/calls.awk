# SPDX-License-Identifier: MIT
#
# usage: awk -v out=DIRECTORY -f calls.awk HEADER...
#
# Writes DIRECTORY/NAME.3.md for each page of the public headers. The form of
# their comments is in Documentation/man/README.md.

function wrap(prototype,    head, parts, count, i, line, text, indent)
{
	head = index(prototype, "(")
	indent = sprintf("%" (head < 36 && prototype !~ /\)\(/ ? head : 8) "s", "")
	count = split(prototype, parts, ", ")
	line = parts[1]
	for (i = 2; i <= count; i++) {
		# A pointer to a function stays in one piece.
		while (parts[i] ~ /\)\([^)]*$/ && i < count) {
			parts[i + 1] = parts[i] ", " parts[i + 1]
			i++
		}
		if (length(line parts[i]) > 68) {
			text = text line ",\n"
			line = indent parts[i]
		} else {
			line = line ", " parts[i]
		}
	}
	return text line "\n"
}

function add_call(name, synopsis)
{
	if (page == "" || name in on_page)
		return
	on_page[name]
	if (name != page)
		names = names ", " name
	prototypes = prototypes synopsis
	group = group (group == "" ? "" : ", ") name "()"
}

function add_function(prototype)
{
	sub(/^__attribute__\(\([^)]*\)\)/, "", prototype)
	gsub(/[ \t]+/, " ", prototype)
	sub(/^ /, "", prototype)
	sub(/^static inline /, "", prototype)
	sub(/;?$/, ";", prototype)
	if (match(prototype, /[A-Za-z0-9_]+\(/))
		add_call(substr(prototype, RSTART, RLENGTH - 1), wrap(prototype))
}

function add_type(code)
{
	if (remark != "")
		types = types remark "\n"
	types = types "```\n" code "```\n"
	remark = ""
}

function end_group()
{
	if (group != "" && remark != "")
		part["calls"] = part["calls"] group "\n: " remark "\n"
	group = remark = ""
}

# The calls that the page names, and does not have.
function references(text,    name, list, seen)
{
	while (match(text, /wda?_[a-z0-9_]+\(\)/)) {
		name = substr(text, RSTART, RLENGTH - 2)
		text = substr(text, RSTART + RLENGTH)
		if (!(name in on_page) && !(name in seen) && !index(head["See also"], name "("))
			list = list name "(3), "
		seen[name]
	}
	return list
}

function section(title, text)
{
	return text == "" ? "" : "# " title "\n\n" text "\n"
}

function end_page(    file, text, also)
{
	end_group()
	if (page != "") {
		text = section("DESCRIPTION", part["text"] "\n" part["calls"]) \
		       section("TYPES", types) section("RETURN VALUE", part["Return"]) \
		       section("ERRORS", part["Errors"])
		also = head["See also"]
		sub(page "\\(3\\),? ?", "", also)
		file = out "/" page ".3.md"
		printf "%s", section("NAME", (page in on_page ? page : "") names " - " summary "\n") \
		       section("LIBRARY", "Link" in head ? "Link with `" head["Link"] "`.\n" : "") \
		       section("SYNOPSIS", "```synopsis\n#include <" head["Include"] ">\n\n" \
			       prototypes "```\n") text section("SEE ALSO", references(text) also) >file
		close(file)
	}
	page = names = prototypes = types = ""
	split("", part)
	split("", on_page)
}

function begin_page(text,    lines, count, i, at, line)
{
	end_page()
	count = split(text, lines, "\n")
	page = summary = lines[1]
	sub(/ .*/, "", page)
	sub(/^[^ ]* - /, "", summary)
	at = "text"
	for (i = 2; i < count; i++) {
		line = lines[i]
		if (match(line, /^(Return|Errors): ?/)) {
			at = substr(line, 1, 6)
			line = substr(line, RLENGTH + 1)
		} else if (match(line, /^\* [A-Z0-9, ]+: /)) {
			line = "\n" substr(line, 3, RLENGTH - 4) "\n: " substr(line, RLENGTH + 1)
		}
		part[at] = part[at] line "\n"
	}
}

# The comment that begins on this line, without its stars.
function read_comment(    text, last)
{
	do {
		last = sub(/ *\*\/$/, "")
		sub(/^(\/\*+| \*) ?/, "")
		if ($0 != "" || (text != "" && !last))
			text = text $0 "\n"
	} while (!last && (getline) > 0)
	return text
}

function read_until(pattern,    text)
{
	text = $0 "\n"
	while ($0 !~ pattern && (getline) > 0)
		text = text $0 "\n"
	return text
}

FNR == 1 {
	end_page()
	split("", head)
	head["Include"] = FILENAME
	sub(/.*\//, "", head["Include"])
	opening = 1
}

opening && match($0, /^ \* (Include|Link|See also): /) {
	head[substr($0, 4, RLENGTH - 5)] = substr($0, RLENGTH + 1)
}
/^#/ { opening = 0 }
opening { next }

/^\/\*\*$/ { begin_page(read_comment()); next }
/^\/\*/ { end_group(); remark = read_comment(); next }

# An inline function needs a blank line after it, which does not end its group.
/^$/ { if (!after_body) end_group(); next }
{ after_body = 0 }

/^#define/ {
	name = $2
	if (match($0, /^#define [A-Za-z0-9_]+\([^)]*\)/)) {
		sub(/\(.*/, "", name)
		add_call(name, substr($0, 9, RLENGTH - 8) "\n")
	} else if (name == page) {
		add_call(name, name "\n")
	} else {
		add_type(read_until("[^\\\\]$"))
	}
	read_until("[^\\\\]$")
	next
}

/^(struct|union|enum) [a-z0-9_]+ [{]/ { add_type(read_until("^[}]")); next }
/^typedef/ { add_type(read_until("^[^\t].*;")); next }
/^(#|extern "C"|[}]|struct [a-z0-9_]+;)/ { next }

{
	prototype = read_until("^[{]|;")
	after_body = sub(/\n[{]\n$/, "", prototype)
	sub(/;.*/, "", prototype)
	gsub(/\n/, " ", prototype)
	add_function(prototype)
	if (after_body)
		read_until("^[}]")
}

END { end_page() }
