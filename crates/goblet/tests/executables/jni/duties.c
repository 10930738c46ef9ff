/* The native methods of Duties.java. */
#include <jni.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Duties_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)
#ifdef __aarch64__
#define FLUSH_TO_ZERO (1u << 24)
#define get_modes __builtin_aarch64_get_fpcr
#define set_modes __builtin_aarch64_set_fpcr
#else
#define FLUSH_TO_ZERO 0x8040
#define get_modes __builtin_ia32_stmxcsr
#define set_modes __builtin_ia32_ldmxcsr
#endif

static JavaVM *vm;
static jobject task;
static pthread_key_t key;

/* What older compilers link into a library that is built with -ffast-math. */
__attribute__((constructor)) static void flush(void) { set_modes(get_modes() | FLUSH_TO_ZERO); }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loaded_by, void *reserved) {
    vm = loaded_by;
    return JNI_VERSION_1_8;
}

static void run(JNIEnv *env, jobject runnable) {
    JNI(CallVoidMethod, runnable, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
}

static JNIEnv *attach(void) {
    JNIEnv *env;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    return env;
}

static void run_and_detach(void *env) {
    run(env, task);
    (*vm)->DetachCurrentThread(vm);
}

static void *run_now(void *unused) { run_and_detach(attach()); return NULL; }
static void *run_at_end(void *unused) { pthread_setspecific(key, attach()); return NULL; }

static void start_and_join(JNIEnv *env, jobject runnable, void *(*body)(void *), int stack_size) {
    pthread_t thread;
    pthread_attr_t attributes;
    task = JNI(NewGlobalRef, runnable);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_create(&thread, &attributes, body, NULL);
    pthread_join(thread, NULL);
}

NATIVE(void, onThread, jobject runnable, jint stack_size) { start_and_join(env, runnable, run_now, stack_size); }

NATIVE(void, atThreadEnd, jobject runnable) {
    pthread_key_create(&key, run_and_detach);
    start_and_join(env, runnable, run_at_end, 1 << 20);
}

NATIVE(jint, recurse) { return JNI(CallStaticIntMethod, self, JNI(GetStaticMethodID, self, "recurse", "()I")); }
NATIVE(void, enter, jobject lock) { JNI(MonitorEnter, lock); }
NATIVE(void, exit, jobject lock) { JNI(MonitorExit, lock); }
NATIVE(jlong, environment) { return (jlong)env; }

NATIVE(void, flushing, jobject runnable, jbooleanArray result) {
    flush();
    run(env, runnable);
    jboolean flushes = (get_modes() & FLUSH_TO_ZERO) != 0;
    set_modes(get_modes() & ~FLUSH_TO_ZERO);
    JNI(SetBooleanArrayRegion, result, 0, 1, &flushes);
}

NATIVE(void, throwNew, jclass type, jstring message, jintArray result) {
    jint *status = JNI(GetIntArrayElements, result, NULL);
    *status = JNI(ThrowNew, type, message ? "given" : NULL);
    JNI(ReleaseIntArrayElements, result, status, 0);
}

NATIVE(jint, fields, jobject object) {
    jclass type = JNI(GetObjectClass, object);
    return JNI(GetStaticIntField, type, JNI(GetStaticFieldID, type, "ANSWER", "I")) * 100
        + JNI(GetStaticIntField, type, JNI(GetStaticFieldID, type, "shared", "I")) * 10
        + JNI(GetIntField, object, JNI(GetFieldID, type, "shared", "I"));
}

/* It would take many minutes if each piece cost as much as the whole. */
NATIVE(jlong, readInPieces, jstring text) {
    jlong sum = 0;
    for (int at = 0; at < JNI(GetStringLength, text); at += 16) {
        jchar units[16];
        char bytes[49];
        JNI(GetStringRegion, text, at, 16, units);
        JNI(GetStringUTFRegion, text, at, 16, bytes);
        sum += units[15] + (jbyte) bytes[1];
    }
    return sum;
}

NATIVE(void, churnLocals, jint rounds) {
    jobject error = JNI(AllocObject, JNI(FindClass, "java/lang/Error"));
    while (rounds--) {
        jobject before = JNI(NewLocalRef, self), within = JNI(NewLocalRef, self);
        JNI(DeleteLocalRef, before);
        JNI(PushLocalFrame, 4);
        JNI(DeleteLocalRef, within);
        JNI(DeleteLocalRef, JNI(PopLocalFrame, JNI(NewLocalRef, self)));
        JNI(Throw, error);
        JNI(DeleteLocalRef, JNI(ExceptionOccurred));
        JNI(ExceptionClear);
    }
}

/* An object that is made in a frame goes with it, even if a reference of the frame below was deleted meanwhile. */
NATIVE(jboolean, dropsOuterLocal) {
    jclass system = JNI(FindClass, "java/lang/System");
    jobject outer = JNI(NewLocalRef, self);
    JNI(PushLocalFrame, 4);
    JNI(DeleteLocalRef, outer);
    jweak weak = JNI(NewWeakGlobalRef, JNI(AllocObject, self));
    JNI(PopLocalFrame, NULL);
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    return JNI(IsSameObject, weak, NULL);
}

NATIVE(void, holdCritical, jbyteArray array) {
    volatile jbyte *flags = JNI(GetPrimitiveArrayCritical, array, NULL);
    flags[0] = 1;
    while (!flags[1]) sched_yield();
    flags[2] = 1;
    JNI(ReleasePrimitiveArrayCritical, array, (void *)flags, 0);
}
