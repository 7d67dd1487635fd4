# SPDX-License-Identifier: MIT
#
# Turns abidw's XML, which has an element a line, into facts. What may change
# without harm is left out: reserved fields, the size of a struct that is made
# to grow, the count that ends an enum, parameters' names, typedefs and const.

BEGIN {
	# The library allocates these. A struct that begins with its size can grow too.
	growing = "^struct (uacce_dev|wda_grid_info|wda_core_head|wda_core_args|wd_model_outcome)$"
}

function attribute(name)
{
	if (!match($0, " " name "='[^']*'"))
		return ""
	return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

function add(name, value, type,    n)
{
	n = ++count[open[depth]]
	part_name[open[depth], n] = name
	part_value[open[depth], n] = value
	part_type[open[depth], n] = type
}

function spell(id,    text, i)
{
	if (kind[id] == "typedef-decl" || kind[id] == "qualified-type-def")
		return spell(base[id])
	if (kind[id] == "pointer-type-def")
		return spell(base[id]) "*"
	if (kind[id] == "array-type-def") {
		for (i = 1; i <= count[id]; i++)
			text = text "[" part_value[id, i] "]"
		return spell(base[id]) text
	}
	if (kind[id] == "function-type") {
		for (i = 1; i <= count[id]; i++)
			text = text (i > 1 ? ", " : "") (part_type[id, i] ? spell(part_type[id, i]) : "...")
		return spell(base[id]) " (" text ")"
	}
	return name[id]
}

function innermost(id)
{
	while (kind[id] ~ /^(typedef-decl|qualified-type-def|array-type-def)$/)
		id = base[id]
	return id
}

# The members of a struct or union without a name count as its owner's.
function members(id, prefix, start,    i, member, offset, inner)
{
	for (i = 1; i <= count[id]; i++) {
		member = part_name[id, i]
		offset = start + part_value[id, i] / 8
		inner = innermost(part_type[id, i])
		if (member ~ /^reserved[0-9]*$/)
			continue
		if (member != "")
			print prefix member ": " spell(part_type[id, i]) " at " offset
		if (inner in nameless && kind[inner] != "enum-decl")
			members(inner, prefix (member != "" ? member "." : ""), offset)
	}
}

function begins_with_size(id)
{
	return part_name[id, 1] == "size" && spell(part_type[id, 1]) == "unsigned int"
}

{
	element = $1
	gsub(/^<|\/?>$/, "", element)
}

element ~ /^(type-decl|typedef-decl|(qualified|pointer|array)-type-def|function-type|(class|union|enum)-decl)$/ {
	id = attribute("id")
	if ($0 !~ /\/>$/) {
		open[++depth] = id
		count[id] = 0
	}
	kind[id] = element
	base[id] = attribute("type-id")
	size[id] = attribute("size-in-bits") / 8
	name[id] = attribute("name")
	if (attribute("is-anonymous") == "yes") {
		nameless[id]
		name[id] = element == "enum-decl" ? "" : "of " size[id] " bytes"
	}
	if (element ~ /^(class|union|enum)-decl$/)
		name[id] = (element == "class-decl" ? "struct" : substr(element, 1, length(element) - 5)) \
			   " " name[id]
	if (index(attribute("filepath"), ours) == 1 && attribute("is-declaration-only") != "yes")
		public[id]
}

element ~ /^\/(array-type-def|function-type|(class|union|enum)-decl)$/ { depth-- }
element == "subrange" { add("", attribute("length")) }
element == "enumerator" { add(attribute("name"), attribute("value")) }
element == "parameter" && depth { add("", "", attribute("is-variadic") ? "" : attribute("type-id")) }
element == "return" && depth { base[open[depth]] = attribute("type-id") }
element == "data-member" { bits = attribute("layout-offset-in-bits") }
element == "var-decl" && depth { add(attribute("name"), bits, attribute("type-id")) }
element == "var-decl" && !depth { probe[attribute("name")] = attribute("type-id") }

END {
	for (id in public) {
		if (kind[id] == "enum-decl") {
			for (i = 1; i <= count[id]; i++)
				if (part_name[id, i] !~ /^__.*_MAX$/)
					print "constant " part_name[id, i] ": " part_value[id, i]
		} else if (kind[id] == "typedef-decl") {
			print "typedef " name[id] ": " spell(id)
		} else if (!(id in nameless)) {
			if (name[id] !~ growing && !begins_with_size(id))
				print name[id] ": " size[id] " bytes"
			members(id, name[id] ".", 0)
		}
	}

	while ((getline <symbols) > 0) {
		split($2, word, "@")
		type = "exported"
		if (sub(/@@/, "@", $2)) {
			if (("probe_" word[1]) in probe)
				type = spell(base[probe["probe_" word[1]]])
		} else if ($2 ~ /@/) {
			type = "superseded"
		}
		print $1 " " $2 ": " type
	}
}
