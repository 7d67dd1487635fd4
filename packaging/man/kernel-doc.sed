# SPDX-License-Identifier: MIT
#
# Adapts one page of "kernel-doc -man", which is meant for section 9, to a library's manual.

/^\.TH /d
/^$/d
s/^struct (\w+ \\- )/\1/
s/^\.SH "RETURN"/.SH "RETURN VALUE"/
s/^\.SH .*/\U&/

# The synopsis becomes plain C, with one parameter or member on each line.
s/^\.SH SYNOPSIS/.SH LIBRARY\nLink with \\fB\\-l@LIBRARY@\\fR.\n&\n.nf\n#include <@INCLUDE@>\n.PP/
/^\.br$/d
/^\.BI "$/d
s/^\.B "(.*\*)" (\w+)$/\1\2\\c/
s/^\.B "(.*)" (\w+)$/\1 \2\\c/
s/^\.B "(\w+)$/\1\\c/
s/^\.BI "\((.*) "  "(.*)"$/(\1\2/
s/^\.BI "(.*) "  "(.*)"$/        \1\2/
s/^\.BI "(.*)"$/\1/

# The synopsis ends here. A call that has no arguments gets no list of them.
/^\.SH (ARGUMENTS|MEMBERS)/ {
	N
	/"void"/N
	s/.*no arguments$/.fi/
	s/.*\n\.SH/.fi\n.SH/
	s/^\.SH/.fi\n&/
}

# "* EINVAL: text" is an item of a list, and our calls and structs have pages of their own.
s/^\* ([A-Z0-9_, ]+): /.TP\n.B "\1"\n/
s/\\fB((wda?|WD)_\w+)\\fP/\\fB\1\\fR(3)/g
s/\\fB([a-z]+)\\fP/&()/g
s/\\fIstruct (\w+)\\fP/struct \\fB\1\\fR(3type)/g
