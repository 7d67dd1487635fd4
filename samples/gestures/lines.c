// SPDX-License-Identifier: MIT
/* Reads lines with any line ending. Unlike stdio, it does not block when used after poll(). */
#include <errno.h>
#include <unistd.h>

#include "tool.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

void lines_fill(struct lines *lines)
{
	ssize_t got;

	lines->end -= lines->start;
	memmove(lines->buffer, lines->buffer + lines->start, lines->end);
	lines->start = 0;
	if (lines->end == MAX_LINE)
		fail("%s:%lu: the line is longer than %d bytes", lines->name, lines->number + 1,
		     MAX_LINE - 1);
	got = read(lines->fd, lines->buffer + lines->end, MAX_LINE - lines->end);
	if (got < 0 && (errno == EINTR || errno == EAGAIN))
		return;
	if (got < 0)
		fail("%s: %s", lines->name, strerror(errno));
	lines->end += got;
	lines->buffer[lines->end] = '\0';
	lines->ended = !got;
}

char *lines_next(struct lines *lines)
{
	size_t len;
	char *line;

	if (lines->after_cr && lines->start < lines->end) {
		lines->start += lines->buffer[lines->start] == '\n';
		lines->after_cr = false;
	}
	line = lines->buffer + lines->start;
	len = strcspn(line, "\r\n");
	if (lines->start + len == lines->end) {
		if (!lines->ended || !len)
			return NULL;
		lines->start = lines->end;
	} else if (line[len]) {
		lines->after_cr = line[len] == '\r';
		lines->start += len + 1;
	} else {
		fail("%s:%lu: this is UTF-16, or not text (save it as CSV in UTF-8)", lines->name,
		     lines->number + 1);
	}
	line[len] = '\0';
	lines->number++;
	/* It can be on any line, because people concatenate files. */
	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	return line;
}
