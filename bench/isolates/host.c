/*
 * Measures libtrivial.so, and prints on one line:
 * - the seconds for `dlopen`, a first isolate and its first call;
 * - with an argument, also those of a call and of an empty one in C, those of a round of create, call and tear down,
 *   the resident bytes after 1,000 and after 10,000 rounds, and those that 100 live isolates add.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "libtrivial_dynamic.h"

enum { CALLS = 20000000, ROUNDS = 10000, ISOLATES = 100 };

static graal_create_isolate_fn_t create;
static add_fn_t add;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double) time.tv_sec + 1e-9 * (double) time.tv_nsec;
}

/* Pages that several isolates share count once. */
static double resident(void) {
    char line[200];
    long kilobytes = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, file)) sscanf(line, "Pss: %ld", &kilobytes);
    fclose(file);
    return 1024.0 * (double) kilobytes;
}

static graal_isolatethread_t *start(void) {
    graal_isolatethread_t *thread;
    if (create(NULL, NULL, &thread) != 0 || add(thread, 1, 2) != 3) exit(1);
    return thread;
}

static int add_in_c(graal_isolatethread_t *thread, int left, int right) {
    (void) thread;
    return left + right;
}

static double time_calls(volatile add_fn_t function, graal_isolatethread_t *thread) {
    double begin = now();
    int sum = 0;
    for (int call = 0; call < CALLS; call++) sum = function(thread, sum, 1);
    if (sum != CALLS) exit(1);
    return (now() - begin) / CALLS;
}

int main(int argc, char **argv) {
    (void) argv;
    double begin = now();
    void *library = dlopen("./libtrivial.so", RTLD_NOW);
    create = (graal_create_isolate_fn_t) dlsym(library, "graal_create_isolate");
    add = (add_fn_t) dlsym(library, "add");
    graal_isolatethread_t *first = start();
    printf("%g", now() - begin);
    if (argc == 1) return 0;

    printf(" %g %g", time_calls(add, first), time_calls(add_in_c, first));
    graal_tear_down_isolate_fn_t tear_down = (graal_tear_down_isolate_fn_t) dlsym(library, "graal_tear_down_isolate");
    double early = 0;
    begin = now();
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 10) early = resident();
        if (tear_down(start()) != 0) return 1;
    }
    double seconds = now() - begin, late = resident();
    for (int isolate = 0; isolate < ISOLATES; isolate++) start();
    printf(" %g %g %g %g", seconds / ROUNDS, early, late, resident() - late);
    return 0;
}
