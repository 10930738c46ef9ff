/* Prints the commonest word of its arguments. */
#include <stdio.h>

#include "libwords.h"

int main(int argc, char **argv) {
    graal_isolatethread_t *thread;
    if (graal_create_isolate(NULL, NULL, &thread) != 0) return 1;
    for (int index = 1; index < argc; index++) words_add(thread, argv[index]);
    char word[100];
    int count = words_top(thread, word, sizeof word);
    if (count > 0) printf("%s: %d\n", word, count);
    return graal_tear_down_isolate(thread);
}
