// SPDX-License-Identifier: MIT
/* Plays the scene that is named, or lists them all. */
#include <stdio.h>
#include <sys/wait.h>

#include "scenes.h"

#define PTHREADS	3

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
	const struct scene *tables[] = { job_scenes, thread_scenes, grid_scenes, graph_scenes };
	bool list = argc == 2 && !strcmp(argv[1], "--list");

	if (argc != 2)
		errx(2, "usage: %s --list | SCENE", argv[0]);
	for (size_t i = 0; i < sizeof(tables) / sizeof(void *); i++) {
		for (const struct scene *scene = tables[i]; scene->name; scene++) {
			if (list) {
				puts(scene->name);
			} else if (!strcmp(argv[1], scene->name)) {
				scene->play();
				return 0;
			}
		}
	}
	if (!list)
		errx(2, "there is no scene %s", argv[1]);
	return 0;
}
