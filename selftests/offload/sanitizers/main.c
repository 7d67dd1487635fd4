// SPDX-License-Identifier: MIT
/* Plays the scene that is named, or lists them all. */
#include <stdio.h>
#include <sys/wait.h>

#include "scenes.h"

#define PTHREADS	3
#define MAX_SCENES	64

static struct {
	const char *name;
	void (*play)(void);
} scenes[MAX_SCENES];
static int nr_scenes;

void add_scene(const char *name, void (*play)(void))
{
	CHECK(nr_scenes < MAX_SCENES);
	scenes[nr_scenes].name = name;
	scenes[nr_scenes++].play = play;
}

void in_pthreads(void *(*run)(void *arg), void *arg)
{
	pthread_t pthreads[PTHREADS];

	for (int i = 0; i < PTHREADS; i++)
		CHECK(!pthread_create(&pthreads[i], NULL, run, arg));
	for (int i = 0; i < PTHREADS; i++)
		CHECK(!pthread_join(pthreads[i], NULL));
}

void in_child(void (*run)(void *arg), void *arg)
{
	pid_t child = fork();
	int status;

	if (!child) {
		run(arg);
		exit(0);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child && !status);
}

/* Meets whatever marks a checker has left on the stack below the caller. */
__attribute__((noinline, no_sanitize("address"))) void use_stack(void)
{
	void *(*volatile fill)(void *to, int byte, size_t len) = memset;
	char area[8192];

	fill(area, 1, sizeof(area));
}

int main(int argc, char **argv)
{
	bool list = argc == 2 && !strcmp(argv[1], "--list");

	if (argc != 2)
		errx(2, "usage: %s --list | SCENE", argv[0]);
	for (int i = 0; i < nr_scenes; i++) {
		if (list) {
			puts(scenes[i].name);
		} else if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	if (!list)
		errx(2, "there is no scene %s", argv[1]);
	return 0;
}
