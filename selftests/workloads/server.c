// SPDX-License-Identifier: GPL-2.0
/* 200 named threads that work a little and sleep, until killed. Prints a line once all run. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workloads/loop.h"

#define NR_THREADS 200

static pthread_barrier_t started;

static __attribute__((noinline)) void serve_request(void)
{
	known_loop(20000);
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "<script>\033=1+1");
	pthread_barrier_wait(&started);
	for (;;) {
		usleep(100000);
		serve_request();
	}
	return NULL;
}

int main(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_barrier_init(&started, NULL, NR_THREADS + 1);
	for (int i = 0; i < NR_THREADS; i++)
		if (pthread_create(&thread, &small, work, NULL))
			errx(1, "cannot create thread %d", i);
	pthread_barrier_wait(&started);
	puts("ready");
	fflush(stdout);
	return pause();
}
