# SPDX-License-Identifier: MIT
#
# Adapts the output of "lowdown -Tman" to a terminal. sed -z gives it a whole page at once.

# A link within the page needs no target, and any other link names its file.
s/ <\\fI#[^>]*>//g
s/<\\fI(\.\.\/)*([^#>]*)(#[^>]*)?\\fR>/(see \2)/g

# A terminal has no separate font for code, and an option must keep its ASCII hyphens.
s/\\f(C|\(C[BIR]|\[C[BIR]*\])/\\fB/g
s/-/\\-/g
s/(\n\.sp )\\-/\1-/g

# man looks for a heading on the line of its macro.
s/\n(\.S[HS])\n([^\n]*)(\n\.[LP]P)?/\n\1 \2/g
s/^\.SH\nNAME\n\.LP/.SH NAME/

# Examples are indented, and hyphenation stays off after them.
s/\n\.EX\n/\n.RS 4&/g
s/\n\.EE\n/&.RE\n.nh\n/g

# A cell of one word sets its column's width, and the last column takes the room that is left.
s/T\{\n([^ |\n]+)\nT\}/\\\&\1/g
s/ expand (allbox;\n[^\n]*)\n/ \1x\n/g
s/\n\.TE\n/&.sp\n/g

# A long word makes its cell wider, so groff's warning "break" (bit 4) is turned off.
s/^/.warn \\n[.warn]-(\\n[.warn]\/4%2*4)\n/
