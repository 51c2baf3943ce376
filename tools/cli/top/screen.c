// SPDX-License-Identifier: GPL-2.0
/* All that knows of ncurses. Its own signal handlers are not safe among threads, so these are ours. */
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#undef columns /* term.h has a macro for each capability */

#include "cli/top/screen.h"
#include "util/alloc.h"

#define ESCAPE_WAIT_MS 25

static FILE *display, *keyboard;
static bool has_keys;
static SCREEN *screen;
static int signals[2]; /* a pipe of their numbers, from the handler to screen_key() */

/* For the handler of fatal signals, which may not call ncurses. */
static volatile sig_atomic_t is_drawn_on;
static int display_fd;
static struct termios usual_modes;
static char leave[256];

static FILE *open_copy(int fd, const char *mode)
{
	return allocated(fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), mode));
}

bool screen_prepare(void)
{
	int failure;
	bool can_draw;

	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &failure) != OK)
		return false;
	can_draw = cursor_address;
	del_curterm(cur_term);
	if (!can_draw || pipe2(signals, O_CLOEXEC | O_NONBLOCK))
		return false;
	/* ncurses takes the terminal's encoding from the locale. This thread stays in C's. */
	uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
	setlocale(LC_CTYPE, "");
	has_keys = isatty(STDIN_FILENO);
	display = open_copy(STDOUT_FILENO, "w");
	keyboard = has_keys ? open_copy(STDIN_FILENO, "r") : allocated(fopen("/dev/null", "re"));
	display_fd = fileno(display);
	return true;
}

FILE *screen_terminal(void)
{
	return display;
}

static void pass_signal(int number)
{
	int saved = errno;

	(void)!write(signals[1], &(char){ (char)number }, 1);
	errno = saved;
}

static void restore_and_die(int number)
{
	if (is_drawn_on) {
		(void)!write(display_fd, leave, strlen(leave));
		tcsetattr(display_fd, TCSANOW, &usual_modes);
	}
	signal(number, SIG_DFL);
	raise(number);
}

/* A signal that is ignored, as under nohup, stays so. */
static void handle(int number, void (*handler)(int number))
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_DFL)
		sigaction(number,
			  &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
			  NULL);
}

static void handle_signals(void)
{
	for (int number = 1; number < NSIG; number++) {
		if (number == SIGWINCH || number == SIGTSTP)
			handle(number, pass_signal);
		else if (number != SIGCHLD && number != SIGCONT && number != SIGURG &&
			 number != SIGTTIN && number != SIGTTOU)
			handle(number, restore_and_die);
	}
}

static int add_to_leave(int byte)
{
	size_t length = strlen(leave);

	if (length + 1 < sizeof(leave))
		leave[length] = (char)byte;
	return byte;
}

void screen_open(void)
{
	tcgetattr(display_fd, &usual_modes);
	handle_signals();
	screen = allocated(newterm(NULL, display, keyboard));
	tputs(exit_attribute_mode, 1, add_to_leave);
	tputs(keypad_local, 1, add_to_leave);
	tputs(cursor_normal, 1, add_to_leave);
	tputs(exit_ca_mode, 1, add_to_leave);
	is_drawn_on = true;
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_WAIT_MS);
	typeahead(-1);
}

void screen_close(void)
{
	if (!screen)
		return;
	endwin();
	is_drawn_on = false;
	delscreen(screen);
	screen = NULL;
	if (signal(SIGTSTP, SIG_DFL) == SIG_IGN)
		signal(SIGTSTP, SIG_IGN);
}

bool screen_is_open(void)
{
	return screen;
}

void screen_watch(struct pollfd watches[2])
{
	watches[0] = (struct pollfd){ screen ? signals[0] : -1, POLLIN };
	watches[1] = (struct pollfd){ screen && has_keys ? fileno(keyboard) : -1, POLLIN };
}

/* The next refresh takes the terminal back. */
static void suspend(void)
{
	endwin();
	is_drawn_on = false;
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	handle(SIGTSTP, pass_signal);
	/* In the background this stops us again, before anything is drawn over the shell. */
	tcdrain(display_fd);
	is_drawn_on = true;
}

int screen_key(const struct pollfd watches[2])
{
	char number;
	int key;

	if (!screen)
		return SCREEN_NO_KEY;
	if (read(signals[0], &number, 1) > 0) {
		struct screen_size size;

		if (number == SIGTSTP)
			suspend();
		size = text_screen(display);
		resize_term(size.rows, size.columns);
		clearok(curscr, true);
		return SCREEN_REDRAW;
	}
	has_keys &= !(watches[1].revents & (POLLHUP | POLLERR));
	key = has_keys ? getch() : ERR;
	if (key == ERR)
		return SCREEN_NO_KEY;
	if (key == KEY_BACKSPACE || key == '\b')
		return SCREEN_BACKSPACE;
	if (key == CTRL('L'))
		clearok(curscr, true);
	return key == KEY_ENTER ? '\n' : key >= KEY_MIN ? SCREEN_REDRAW : key;
}

struct screen_size screen_begin(void)
{
	erase();
	return (struct screen_size){ LINES, COLS };
}

void screen_line(int row, enum screen_look look, const char *text)
{
	static const attr_t attributes[] = { A_NORMAL, A_BOLD, A_DIM, A_REVERSE };

	if (move(row, 0) == ERR)
		return;
	clrtoeol();
	/* Inserted text does not wrap. */
	insstr(text);
	mvchgat(row, 0, -1, attributes[look], 0, NULL);
}

void screen_end(void)
{
	refresh();
}
