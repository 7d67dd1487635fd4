# SPDX-License-Identifier: MIT
#
# usage: awk -v out=DIRECTORY -v guides=DIRECTORY -v date=DATE -f roff.awk NAME.N.md...
#
# Turns the Markdown that our pages use into DIRECTORY/manN/NAME.N, with a link
# for each further name. Tables become lists, which fit a terminal of any width.

function escape(text,    parts, count, i, result)
{
	count = split(text, parts, /\\/)
	for (i = 1; i <= count; i++)
		result = result (i > 1 ? "\\e" : "") parts[i]
	gsub(/-/, "\\-", result)
	return result
}

function literal(text)
{
	text = escape(text)
	gsub(/'/, "\\(aq", text)
	gsub(/`/, "\\(ga", text)
	gsub(/~/, "\\(ti", text)
	gsub(/\^/, "\\(ha", text)
	return text
}

function font(letter, text)
{
	return "\\f" letter literal(text) "\\fR"
}

function link(token,    label, target)
{
	label = target = token
	sub(/^\[/, "", label)
	sub(/\]\(.*/, "", label)
	sub(/.*\]\(/, "", target)
	sub(/(#.*)?\)$/, "", target)
	if (target == "" || (target in page_of && page_of[target] == this_page))
		return inline(label)
	if (target in page_of)
		target = page_of[target]
	return inline(index(target, label "(") == 1 ? target : label " (see " target ")")
}

function markup(token,    at)
{
	if (token ~ /^`/)
		return font("B", substr(token, 2, length(token) - 2))
	if (token ~ /^\[/)
		return link(token)
	if (token ~ /^\*\*/)
		return font("B", substr(token, 3, length(token) - 4))
	if (token ~ /^\*/)
		return font("I", substr(token, 2, length(token) - 2))
	if (token ~ /^@/)
		return font("I", substr(token, 2))
	at = index(token, "(")
	if (at)
		return font("B", substr(token, 1, at - 1)) substr(token, at)
	return token ~ /^(E[A-Z0-9][A-Z][A-Z]+|(WDA?|UACCE)_.*)$/ ? font("B", token) : token
}

function inline(text,    result, before, token)
{
	while (match(text, MARKUP)) {
		before = substr(text, 1, RSTART - 1)
		token = substr(text, RSTART, RLENGTH)
		text = substr(text, RSTART + RLENGTH)
		result = result escape(before) markup(token)
	}
	return result escape(text)
}

function put(line)
{
	print line >file
}

function put_text(line)
{
	put((line ~ /^[.']/ ? "\\&" : "") line)
	fresh = 0
}

function paragraph()
{
	if (!fresh)
		put(".PP")
}

function flush()
{
	if (pending != "")
		put_text(inline(pending))
	pending = ""
}

function heading(macro, title)
{
	gsub(/[`"]/, "", title)
	put(macro " \"" escape(title) "\"")
	in_name = title == "NAME"
	fresh = 1
}

function expand_tabs(line,    at)
{
	while ((at = index(line, "\t")))
		line = substr(line, 1, at - 1) sprintf("%" (8 - (at - 1) % 8) "s", "") \
		       substr(line, at + 1)
	return line
}

# Bold, with the names of the parameters in italics.
function prototype(line,    result, name)
{
	while (match(line, /[a-z][a-z0-9_]*[[,)]/)) {
		name = substr(line, RSTART, RLENGTH - 1)
		result = result literal(substr(line, 1, RSTART - 1)) \
			 (name == "void" ? name : "\\fI" name "\\fB")
		line = substr(line, RSTART + RLENGTH - 1)
	}
	return result line == "" ? "" : "\\fB" result literal(line) "\\fR"
}

function code(at,    is_synopsis, is_c)
{
	is_synopsis = lines[at] ~ /^```(synopsis|usage)$/
	is_c = lines[at] == "```synopsis"
	paragraph()
	put(is_synopsis ? ".nf" : ".in +4n\n.EX")
	for (at++; at <= nr_lines; at++) {
		if (lines[at] ~ /^ *```$/ && lines[at + 1] == "```")
			at++
		else if (lines[at] ~ /^ *```/)
			break
		else
			put_text(is_c ? prototype(lines[at]) : literal(expand_tabs(lines[at])))
	}
	put(is_synopsis ? ".fi" : ".EE\n.in\n.nh")
	return at
}

function cells_of(line, cells,    count, i)
{
	gsub(/\\\|/, "\001", line)
	count = split(line, cells, / *\| */)
	for (i = 2; i < count; i++)
		gsub(/\001/, "|", cells[i])
	return count - 1
}

function table(at,    titles, cells, last, i, said)
{
	last = cells_of(lines[at], titles)
	# In a list, these go without saying.
	for (i = 3; i <= last; i++)
		sub(/^(Meaning|Does|For|See)$/, "", titles[i])
	if (titles[2] != "") {
		paragraph()
		put_text(inline(titles[2] (last == 3 && titles[3] != "" ? " / " titles[3] : "") ":"))
	}
	for (at += 2; lines[at] ~ /^\|/; at++) {
		cells_of(lines[at], cells)
		put(".TP")
		put_text("\\&" inline(cells[2]))
		said = 0
		for (i = 3; i <= last; i++) {
			if (cells[i] == "")
				continue
			if (said++)
				put(".br")
			put_text(inline((last > 3 && titles[i] != "" ? titles[i] ": " : "") cells[i]))
		}
	}
	return at - 1
}

function write_links(line,    names, count, i, alias)
{
	sub(/ - .*/, "", line)
	count = split(line, names, /, /)
	for (i = 1; i <= count; i++) {
		alias = out "/man" number "/" names[i] "." number
		if (alias == file)
			continue
		print ".so man" number "/" name "." number >alias
		close(alias)
	}
}

function convert(    at, line, in_block)
{
	for (at = 1; at <= nr_lines; at++) {
		line = lines[at]
		if (line ~ /^(<!--|!\[|$|#+ |\|)|^ *(```|- |[0-9]+\. )/) {
			flush()
			in_block = 0
		}
		if (line ~ /^(<!--|!\[|$)/)
			continue
		if (line ~ /^ *```/) {
			at = code(at)
		} else if (line ~ /^\|/) {
			at = table(at)
		} else if (sub(/^# /, "", line)) {
			heading(".SH", line)
		} else if (sub(/^#+ /, "", line)) {
			heading(".SS", line)
		} else if (in_name) {
			write_links(line)
			put_text(escape(line))
		} else if (match(line, /^ *(-|[0-9]+\.) /)) {
			put(".IP " (line ~ /^ *-/ ? "\\(bu" : substr(line, 1, RLENGTH - 1)) " 3")
			pending = substr(line, RLENGTH + 1)
			in_block = 1
		} else if (lines[at + 1] ~ /^: /) {
			put(".TP")
			put_text(inline(line))
			pending = substr(lines[++at], 3)
			in_block = 1
		} else {
			if (!in_block++)
				paragraph()
			sub(/^ +/, "", line)
			pending = pending (pending == "" ? "" : " ") line
		}
	}
	flush()
}

# A guide, without its title and the sections that the directive names.
function add_guide(directive,    words, path, line, first, fenced, omitted, status)
{
	split(directive, words, " ")
	path = guides "/" words[3]
	first = 1
	while ((status = (getline line <path)) > 0) {
		if (!fenced && line ~ /^(# |<!--)/)
			continue
		if (!fenced && line ~ /^## /)
			omitted = index(directive, "\"" substr(line, 4) "\"")
		if (omitted || (first && line == ""))
			continue
		if (line ~ /^ *```/)
			fenced = !fenced
		# One that begins with code begins with its synopsis.
		if (first && !fenced && line != "```") {
			lines[++nr_lines] = "# DESCRIPTION"
			first = 0
		} else if (first && line == "```" && fenced) {
			lines[++nr_lines] = "# SYNOPSIS"
			line = "```usage"
		}
		gsub(/build\/bin\//, "", line)
		gsub(/qemu\/wd-vm/, "wd-vm", line)
		lines[++nr_lines] = line
	}
	if (status < 0) {
		print "cannot read " path ", which " this_page " includes" >"/dev/stderr"
		exit 1
	}
	close(path)
}

function identify(source)
{
	name = source
	sub(/.*\//, "", name)
	number = substr(name, length(name) - 3, 1)
	name = substr(name, 1, length(name) - 5)
	this_page = name "(" number ")"
}

function write_page(source,    line)
{
	identify(source)
	split("", lines)
	nr_lines = 0
	while ((getline line <source) > 0)
		if (line ~ /^<!-- include /)
			add_guide(line)
		else
			lines[++nr_lines] = line
	close(source)
	file = out "/man" number "/" name "." number
	put(".\\\" SPDX-License-Identifier: MIT")
	put(".TH " toupper(name) " " number " " date " WarpDrive \"WarpDrive Manual\"\n.nh\n.ad l")
	convert()
	close(file)
}

BEGIN {
	MARKUP = "`[^`]+`|\\[[^][]+\\]\\([^)]*\\)|\\*\\*[^*]+\\*\\*|\\*[A-Za-z][A-Za-z_ ]*\\*|" \
		 "@[a-z0-9_]+|[A-Za-z_][-A-Za-z0-9_]*\\([1-8]?\\)|[A-Z][A-Z0-9_]+"
	for (arg = 1; arg < ARGC; arg++) {
		identify(ARGV[arg])
		while ((getline <ARGV[arg]) > 0)
			if (/^<!-- include /)
				page_of[$3] = this_page
		close(ARGV[arg])
	}
	for (arg = 1; arg < ARGC; arg++)
		write_page(ARGV[arg])
}
