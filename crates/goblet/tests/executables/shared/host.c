/* Uses libtenant.so in the way that its first argument names. A check that fails ends it. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libtenant.h"
#include "libtenant_dynamic.h"

#define CHECK(condition) ((condition) ? (void) 0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

typedef graal_isolatethread_t *Thread;

static Thread create(char *option) {
    char *words[] = {"host", option};
    graal_create_isolate_params_t parameters = {.version = __graal_create_isolate_params_version, .argc = 2, .argv = words};
    Thread thread = NULL;
    return graal_create_isolate(option ? &parameters : NULL, NULL, &thread) == 0 ? thread : NULL;
}

static int entries(const char *folder) {
    int count = 0;
    DIR *stream = opendir(folder);
    while (readdir(stream)) count++;
    closedir(stream);
    return count;
}

static long kilobytes(const char *key) {
    char line[200];
    long found = 0;
    FILE *file = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, file)) found = strstr(line, key) ? atol(line + strlen(key)) : found;
    fclose(file);
    return found;
}

static Thread both[2];

static long long alternate(Thread from, int depth) {
    CHECK(graal_detach_thread(from) != 0 && graal_tear_down_isolate(from) != 0);
    return depth == 0 ? 0 : bounce(both[from == both[0]], (void *) alternate, depth - 1);
}

static void calls(void) {
    Thread first = both[0] = create("-Dcolour=teal"), second = both[1] = make();
    CHECK(next(first) == 1 && next(first) == 2 && next(second) == 1 && next_in(graal_get_isolate(second)) == 2);
    CHECK(thread_in(isolate_of(first)) == first && join_to(isolate_of(second)) == second);
    CHECK(bounce(first, (void *) alternate, 3) == 3 + 3 + 4 + 4);
    CHECK(mix(-1, -2, 65535, 4, 1LL << 40, .5f, .25, 256, 9, first, 1, 2, 3, 4, 5, 6, 7, 8) == (1LL << 40) + 66581.75);
    char *text = greet(first, "Zoë");
    CHECK(divide(first, 7, 2) == 3 && divide(first, 7, 0) == -1 && recurse(first) == -2 && throws(first) == 0);
    Thread small = create("-Xmx16m");
    CHECK(fill(small) == 0 && next(small) == 1 && next(first) == 5);
    CHECK(create("-Xnothing") == NULL && graal_detach_thread(NULL) != 0);
    CHECK(plug_in(first, "plug-in") == 299995);
    CHECK(graal_tear_down_isolate(first) == 0 && finish(small) == 0 && next(second) == 5);
    graal_isolate_t *isolate = graal_get_isolate(second);
    CHECK(part(second) == 0 && graal_get_current_thread(isolate) == NULL && next_in(isolate) == 6);
    puts(text);
    free(text);
    fflush(stdout);
    CHECK(run_main(3, (char *[]){"host", "a", "b"}) == 0);
}

static graal_isolate_t *shared[2];
static pthread_barrier_t barrier;

/* It detaches from one isolate, and its end detaches it from the other. */
static void *work(void *waits) {
    Thread threads[2];
    for (int index = 0; index < 2; index++) CHECK(graal_attach_thread(shared[index], &threads[index]) == 0);
    for (int round = 0; round < 2000; round++) next(threads[round % 2]), free(greet(threads[round % 2], "you"));
    CHECK(graal_detach_thread(threads[0]) == 0);
    pthread_barrier_wait(&barrier);
    if (waits) pthread_barrier_wait(&barrier);
    return NULL;
}

static void threads(void) {
    for (long waits = 0; waits < 2; waits++) {
        Thread own[] = {create("-Xmn1m"), create("-Xmn1m")};
        pthread_t workers[4];
        pthread_barrier_init(&barrier, NULL, 5);
        for (int index = 0; index < 2; index++) shared[index] = graal_get_isolate(own[index]);
        for (int index = 0; index < 4; index++) pthread_create(&workers[index], NULL, work, (void *) waits);
        pthread_barrier_wait(&barrier);
        CHECK(next(own[0]) == 4001 && next(own[1]) == 4001 && graal_tear_down_isolate(own[0]) == 0);
        CHECK((waits ? graal_detach_all_threads_and_tear_down_isolate : graal_tear_down_isolate)(own[1]) == 0);
        if (waits) pthread_barrier_wait(&barrier);
        for (int index = 0; index < 4; index++) pthread_join(workers[index], NULL);
    }
}

static void resources(void) {
    int descriptors = entries("/proc/self/fd");
    Thread thread = create(NULL), many[100];
    hoard(thread, "host", 1);
    CHECK(entries("/proc/self/fd") > descriptors + 5 && entries("/proc/self/task") > 6);
    CHECK(graal_tear_down_isolate(thread) == 0 && entries("/proc/self/fd") == descriptors);
    while (entries("/proc/self/task") > 3) usleep(1000);
    long resident = 0, reserved = 0;
    for (int round = 0; round < 300; round++) {
        if (round == 100) resident = kilobytes("VmRSS:"), reserved = kilobytes("VmSize:");
        hoard(thread = create(NULL), "host", 0);
        CHECK(graal_tear_down_isolate(thread) == 0);
    }
    CHECK(kilobytes("VmRSS:") < resident + 3000 && kilobytes("VmSize:") < reserved + 300000);
    CHECK(entries("/proc/self/fd") == descriptors);
    for (int index = 0; index < 100; index++) CHECK(next(many[index] = create(NULL)) == 1);
    for (int index = 0; index < 100; index++) CHECK(next(many[index]) == 2 && graal_tear_down_isolate(many[index]) == 0);
}

static sigjmp_buf recovery;

static void recover(int signal) {
    siglongjmp(recovery, signal);
}

static void guest(void) {
    struct rlimit limit = {200, 500};
    struct sigaction before[32], after;
    signal(SIGBUS, recover);
    setrlimit(RLIMIT_NOFILE, &limit);
    for (int number = 1; number < 32; number++) sigaction(number, NULL, &before[number]);
    setenv("LC_ALL", "C.UTF-8", 1);
    Thread thread = create(NULL);
    CHECK(nulls(thread, 20000000) == 20000 && misbehave(thread, "mapped") == 12);
    for (int number = 1; number < 32; number++) {
        CHECK(sigaction(number, NULL, &after) == 0 && (after.sa_handler == before[number].sa_handler || number == SIGBUS));
    }
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == 200 && strcmp(setlocale(LC_ALL, NULL), "C") == 0);
    volatile char *beyond = mmap(NULL, 1, PROT_READ, MAP_SHARED, open("mapped", O_RDONLY), 0);
    if (sigsetjmp(recovery, 1) != SIGBUS) CHECK(*beyond == 1);

    void *twin = dlopen("./libtwin.so", RTLD_NOW);
    CHECK(twin != NULL && dlsym(twin, "next") != (void *) next);
    Thread other;
    CHECK(((graal_create_isolate_fn_t) dlsym(twin, "graal_create_isolate"))(NULL, NULL, &other) == 0);
    CHECK(((misbehave_fn_t) dlsym(twin, "misbehave"))(other, "mapped") == 12 && misbehave(thread, "mapped") == 12);
    CHECK(((graal_tear_down_isolate_fn_t) dlsym(twin, "graal_tear_down_isolate"))(other) == 0 && dlclose(twin) == 0);
    if (sigsetjmp(recovery, 1) != SIGBUS) CHECK(*beyond == 1);
    puts("the standard output is open");
}

static JavaVM *vm;

static void describe(JNIEnv *jni, int number) {
    jclass type = (*jni)->FindClass(jni, "Tenant");
    jmethodID method = (*jni)->GetStaticMethodID(jni, type, "describe", "(I)Ljava/lang/String;");
    puts((*jni)->GetStringUTFChars(jni, (*jni)->CallStaticObjectMethod(jni, type, method, number), NULL));
}

static void *attach(void *unused) {
    JNIEnv *jni;
    CHECK((*vm)->GetEnv(vm, (void **) &jni, JNI_VERSION_10) == JNI_EDETACHED);
    CHECK((*vm)->AttachCurrentThread(vm, (void **) &jni, NULL) == JNI_OK);
    describe(jni, 2);
    CHECK((*vm)->DetachCurrentThread(vm) == JNI_OK);
    return unused;
}

static void invocation(void) {
    JavaVMOption options[] = {{"-Dcolour=teal", NULL}, {"-Djava.class.path=plug-in", NULL}, {"-Xnothing", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 3, options, JNI_FALSE};
    JNIEnv *jni;
    JavaVM *listed;
    jsize count;
    pthread_t thread;
    CHECK(JNI_GetDefaultJavaVMInitArgs(&arguments) == JNI_OK && JNI_CreateJavaVM(&vm, (void **) &jni, &arguments) < 0);
    arguments.ignoreUnrecognized = JNI_TRUE;
    for (int round = 0; round < 2; round++) {
        CHECK(JNI_CreateJavaVM(&vm, (void **) &jni, &arguments) == JNI_OK && (*jni)->FindClass(jni, "PlugIn"));
        CHECK(JNI_GetCreatedJavaVMs(&listed, 1, &count) == JNI_OK && count == 1 && listed == vm);
        Thread beside = create(NULL);
        CHECK(next(beside) == 1);
        describe(jni, 1);
        pthread_create(&thread, NULL, attach, NULL);
        pthread_join(thread, NULL);
        CHECK((*vm)->DestroyJavaVM(vm) == JNI_OK && next(beside) == 2 && graal_tear_down_isolate(beside) == 0);
        CHECK(JNI_GetCreatedJavaVMs(&listed, 1, &count) == JNI_OK && count == 0);
    }
}

int main(int argc, char **argv) {
    const char *names[] = {"calls", "threads", "resources", "guest", "invocation"};
    void (*parts[])(void) = {calls, threads, resources, guest, invocation};
    alarm(240);
    for (int index = 0; index < 5 && argc == 2; index++) {
        if (strcmp(argv[1], names[index]) == 0) return parts[index](), 0;
    }
    return 2;
}
