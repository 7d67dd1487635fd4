// SPDX-License-Identifier: MIT
/* Draws the screen: the pages along the top, the track, the page's dial, and a status line. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>

#include "tool.h"

/* A Braille character is 2 by 4 dots, which makes the dots about square. */
#define BRAILLE		0x2800
#define DOTS_ACROSS	2
#define DOTS_DOWN	4

#define DIAL_SWEEP	(1.5 * M_PI)
#define DIAL_RADIUS	26	/* in dots, where there is room */

struct spot {
	double x, y;		/* in dots */
};

static const char *const page_names[PAGES] = { "Volume", "Brightness", "Zoom", "Speed" };
static const short colours[GESTURES] = { 0, COLOR_GREEN, COLOR_MAGENTA, COLOR_YELLOW };

static const char *const hints[] = {
	[REPLAY] = "Circles turn the dial, and a move changes the page. q quits.",
	[STREAM] = "Circles in the x,y lines turn the dial; a move changes the page. q quits.",
	[MOUSE] = "Circle with the mouse to turn the dial; sweep it to change the page. q quits.",
};

/* Adds a dot to those that its cell has. */
static void dot(struct spot spot, short colour)
{
	static const wchar_t bits[DOTS_DOWN][DOTS_ACROSS] = {
		{ 0x01, 0x08 }, { 0x02, 0x10 }, { 0x04, 0x20 }, { 0x40, 0x80 },
	};
	int x = (int)floor(spot.x), y = (int)floor(spot.y);
	wchar_t text[CCHARW_MAX + 1] = { 0 };
	attr_t attributes;
	cchar_t cell;
	short pair;

	if (x < 0 || y < 0 || move(y / DOTS_DOWN, x / DOTS_ACROSS) == ERR)
		return;
	if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
		addch((colour ? '#' : '.') | COLOR_PAIR(colour));
		return;
	}
	in_wch(&cell);
	getcchar(&cell, text, &attributes, &pair, NULL);
	text[0] = (text[0] > BRAILLE ? text[0] : BRAILLE) | bits[y % DOTS_DOWN][x % DOTS_ACROSS];
	setcchar(&cell, text, A_NORMAL, colour, NULL);
	add_wch(&cell);
}

static void line(struct spot from, struct spot to, short colour)
{
	int steps = (int)hypot(to.x - from.x, to.y - from.y) + 1;

	for (int i = 0; i <= steps; i++) {
		struct spot spot = { from.x + (to.x - from.x) * i / steps,
				     from.y + (to.y - from.y) * i / steps };

		dot(spot, colour);
	}
}

/* The text is cut off at the edge, where curses would wrap it. */
static int put_text(int row, int column, attr_t attributes, const char *text)
{
	attrset(attributes);
	if (column < COLS)
		mvaddnstr(row, column, text, COLS - column);
	attrset(A_NORMAL);
	return column + (int)strlen(text);
}

static void put_centred(int row, struct spot centre, attr_t attributes, const char *text)
{
	put_text(row, lround(centre.x / DOTS_ACROSS - (double)strlen(text) / 2), attributes, text);
}

static struct spot on_dial(struct spot centre, double radius, double part)
{
	double angle = (part - 0.5) * DIAL_SWEEP;

	return (struct spot){ centre.x + radius * sin(angle), centre.y - radius * cos(angle) };
}

/* Returns the number of dots to the left of the dial. */
static double draw_dial(const struct view *view)
{
	double radius = fmin(DIAL_RADIUS, fmin(COLS * DOTS_ACROSS / 6.0, (LINES - 5) * 2.0));
	struct spot centre = { COLS * DOTS_ACROSS - radius - 6, LINES * DOTS_DOWN / 2.0 };
	double value = (double)view->dials[view->page] / DIAL_MAX;
	int row = (int)((centre.y + radius / 2) / DOTS_DOWN), steps = 8 * DIAL_RADIUS;
	char number[16];

	for (int i = steps; i >= 0; i--) {
		double part = (double)i / steps;

		if (part <= value)
			line(on_dial(centre, radius - 3, part), on_dial(centre, radius, part),
			     COLOR_CYAN);
		else if (i % 4 == 0)
			dot(on_dial(centre, radius - 1.5, part), 0);
	}
	line(centre, on_dial(centre, radius * 0.7, value), COLOR_CYAN);
	snprintf(number, sizeof(number), "%d", view->dials[view->page]);
	put_centred(row, centre, A_BOLD, number);
	put_centred(row + 1, centre, A_NORMAL, page_names[view->page]);
	return centre.x - radius;
}

/* The window represents the camera's picture. Tracks from a file are relative, so centre them. */
static void draw_track(const struct view *view, double room)
{
	double across = (double)COLS * DOTS_ACROSS / FRAME;
	double down = (double)LINES * DOTS_DOWN / FRAME;
	const struct point *at = view->track.at;
	struct spot origin = { 0 }, last = { 0 };

	if (view->input == REPLAY) {
		origin = (struct spot){ room / 2, LINES * DOTS_DOWN / 2.0 };
		for (int i = 0; i < TRACK_POINTS; i++) {
			origin.x -= at[i].x * across / TRACK_POINTS;
			origin.y -= at[i].y * down / TRACK_POINTS;
		}
	}
	for (int i = 0; i < TRACK_POINTS; i++) {
		struct spot spot = { origin.x + at[i].x * across, origin.y + at[i].y * down };

		line(i ? last : spot, spot, colours[view->gesture]);
		last = spot;
	}
	if (last.x >= 0 && last.y >= 0)
		put_text((int)last.y / DOTS_DOWN, (int)last.x / DOTS_ACROSS,
			 A_BOLD | COLOR_PAIR(colours[view->gesture]), "O");
}

static void draw_pages(const struct view *view)
{
	int column = 1;
	char tab[32];

	for (int page = 0; page < PAGES; page++) {
		attr_t look = page == view->page ? A_REVERSE | COLOR_PAIR(COLOR_CYAN) : A_NORMAL;

		snprintf(tab, sizeof(tab), " %d %s ", page + 1, page_names[page]);
		column = 1 + put_text(0, column, look, tab);
	}
}

static void draw_status(const struct view *view)
{
	char status[128];

	snprintf(status, sizeof(status), "frame %lu on %s%s", view->frames, view->device,
		 view->realtime ? " in real time" : "");
	put_text(LINES - 2, 1, A_BOLD | COLOR_PAIR(colours[view->gesture]),
		 gesture_names[view->gesture]);
	put_text(LINES - 2, 20, A_NORMAL, status);
	put_text(LINES - 1, 1, A_DIM, hints[view->input]);
}

void draw(const struct view *view)
{
	double room;

	erase();
	room = draw_dial(view);
	if (view->frames)
		draw_track(view, room);
	draw_pages(view);
	draw_status(view);
	refresh();
}
