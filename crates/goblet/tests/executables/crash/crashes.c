#include <stdlib.h>

void Java_Crashes_write(void *env, void *type, long address) {
    *(volatile int *) address = 1;
}

void Java_Crashes_abort(void *env, void *type) {
    abort();
}

int Java_Crashes_recurse(void *env, void *type, int depth) {
    return Java_Crashes_recurse(env, type, depth + 1) + 1;
}
