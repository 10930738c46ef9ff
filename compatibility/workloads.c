/* Runs until GraalWasm and Sulong have compiled it. Native code must print the same. It needs no C library. */

#include <stddef.h>
#include <stdint.h>

enum { SIZE = 4096, ROUNDS = 300 };

static uint32_t next(uint32_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    return *state ^= *state << 5;
}

static void sort(uint32_t *values, size_t count, int (*before)(uint32_t, uint32_t)) {
    while (count > 1) {
        size_t low = 0;
        for (size_t index = 0; index < count; index++) {
            if (index + 1 == count || before(values[index], values[count - 1])) {
                uint32_t moved = values[index];
                values[index] = values[low];
                values[low++] = moved;
            }
        }
        sort(values, low - 1, before);
        values += low;
        count -= low;
    }
}

static int ascending(uint32_t one, uint32_t other) { return one < other; }
static int descending(uint32_t one, uint32_t other) { return one > other; }

static uint32_t sorting(uint32_t state) {
    static uint32_t values[SIZE];
    for (size_t index = 0; index < SIZE; index++) values[index] = next(&state);
    sort(values, SIZE, state % 2 ? ascending : descending);
    return values[1] ^ values[SIZE / 3];
}

struct node {
    struct node *children[2];
    uint16_t key;
};

static uint32_t height(const struct node *node) {
    if (!node) return 0;
    uint32_t left = height(node->children[0]), right = height(node->children[1]);
    return 1 + (left > right ? left : right);
}

static uint32_t trees(uint32_t state) {
    static struct node nodes[SIZE];
    struct node *root = NULL;
    for (size_t index = 0; index < SIZE; index++) {
        struct node **place = &root;
        nodes[index] = (struct node){.key = (uint16_t)next(&state)};
        while (*place) place = &(*place)->children[nodes[index].key > (*place)->key];
        *place = &nodes[index];
    }
    return height(root);
}

static uint32_t floats(uint32_t state) {
    uint32_t steps = 0;
    for (int point = 0; point < 400; point++) {
        double a = next(&state) / 2147483648.0 - 1.5, b = (float)next(&state) / 4294967296.0f, x = 0, y = 0;
        for (int step = 0; step < 50 && x * x + y * y < 4; step++, steps++) {
            double following = x * x - y * y + a;
            y = 2 * x * y + b;
            x = following;
        }
    }
    return steps;
}

static uint32_t machine(uint32_t state) {
    int64_t value = state;
    for (int step = 0; step < 10000; step++) {
        uint32_t operand = next(&state);
        switch (operand % 7) {
        case 0: value /= (operand >> 28) + 1; break;
        case 1: value = (int64_t)((uint64_t)value * operand); break;
        case 2: value ^= (int8_t)operand; break;
        case 3: value >>= operand >> 30; break;
        case 4: value ^= __builtin_popcountll((uint64_t)value) + __builtin_clz(operand); break;
        default: value = (int64_t)((uint64_t)value + (uint64_t)value % (operand | 1));
        }
    }
    return (uint32_t)(value ^ value >> 32);
}

static uint32_t (*const WORKLOADS[])(uint32_t) = {sorting, trees, floats, machine};

int count(void) { return sizeof WORKLOADS / sizeof *WORKLOADS; }

int run(int workload) {
    uint32_t digest = 0;
    for (uint32_t round = 1; round <= ROUNDS; round++) digest = digest * 31 + WORKLOADS[workload](round);
    return (int)(digest >> 1);
}

#ifndef __wasm__
#include <stdio.h>

int main(void) {
    for (int workload = 0; workload < count(); workload++) printf("%d %d\n", workload, run(workload));
    return fflush(stdout);
}
#endif
