// SPDX-License-Identifier: MIT
/* Sets up the terminal, and reads its keys and its mouse. */
#include <curses.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tool.h"

/* Last, as it has macros with such names as "lines". */
#include <term.h>

/* Curses asks a terminal for clicks only. These are xterm's switches for every movement. */
#define MOTION_ON	"\033[?1003h"
#define MOTION_OFF	"\033[?1003l"

static bool taken, follows_mouse;

bool screen_is_usable(void)
{
	bool usable;
	int status;

	if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	usable = tigetstr("cup");
	del_curterm(cur_term);
	return usable;
}

static void tell_mouse(const char *sequence)
{
	if (follows_mouse) {
		fputs(sequence, stdout);
		fflush(stdout);
	}
}

int screen_open(bool with_mouse)
{
	static FILE *keys;	/* curses has it until the end */

	keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!newterm(NULL, stdout, keys ?: stdin))
		fail("cannot use the terminal (check TERM)");
	taken = true;
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(50);
	typeahead(-1);
	curs_set(0);
	if (has_colors() && start_color() == OK && use_default_colors() == OK) {
		for (short colour = COLOR_RED; colour < COLOR_WHITE; colour++)
			init_pair(colour, colour, -1);
	}
	mouseinterval(0);
	if (with_mouse && !mousemask(ALL_MOUSE_EVENTS | REPORT_MOUSE_POSITION, NULL))
		fail("this terminal reports no mouse (check TERM, or see --help for other inputs)");
	follows_mouse = with_mouse;
	screen_enter();
	return keys ? fileno(keys) : -1;
}

void screen_enter(void)
{
	taken = true;
	refresh();
	tell_mouse(MOTION_ON);
}

void screen_leave(void)
{
	if (!taken)
		return;
	taken = false;
	tell_mouse(MOTION_OFF);
	/* Otherwise the shell would read the remaining mouse reports as typed input. */
	if (follows_mouse)
		flushinp();
	endwin();
}

void screen_resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

/* The middle of a cell. A drag can go beyond the window. */
static int32_t to_frame(int cell, int cells)
{
	cell = cell < 0 ? 0 : cell < cells ? cell : cells - 1;
	return (2 * cell + 1) * FRAME / (2 * cells);
}

bool screen_read(struct point *pointer)
{
	MEVENT event;
	int key;

	while ((key = getch()) != ERR) {
		if (key == 'q' || key == 'Q')
			return false;
		if (key == KEY_MOUSE && getmouse(&event) == OK)
			*pointer = (struct point){ to_frame(event.x, COLS),
						   to_frame(event.y, LINES) };
	}
	return true;
}
