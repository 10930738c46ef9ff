/* The native methods of Natives.java. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Natives_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)
#define MANY "(ZBCSIJFDLjava/lang/Object;)Ljava/lang/String;"

static JavaVM *vm;
static jclass sample;

static jstring registered(JNIEnv *env, jclass self) { return JNI(NewStringUTF, "registered"); }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loaded_by, void *reserved) {
    JNIEnv *env;
    JNINativeMethod method = {"registered", "()Ljava/lang/String;", registered};
    vm = loaded_by;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    sample = JNI(NewGlobalRef, JNI(FindClass, "Natives$Sample"));
    JNI(RegisterNatives, JNI(FindClass, "Natives"), &method, 1);
    return JNI(GetVersion);
}

NATIVE(jdouble, sum, jbyte a, jshort b, jchar c, jint d, jlong e, jfloat f, jdouble g, jint h, jfloat i, jlong j) {
    return (double)a + b + c + d + e + f + g + h + i + j;
}

NATIVE(jbyte, narrow, jint value) { return value; }
NATIVE(jint, over_1loaded__I, jint value) { return value + 1; }
NATIVE(jint, over_1loaded___3Ljava_lang_String_2, jobjectArray values) { return JNI(GetArrayLength, values); }

NATIVE(jboolean, holdsOwnLock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    JNI(MonitorEnter, self);
    JNI(MonitorExit, self);
    return JNI(CallStaticBooleanMethod, thread, JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"), self);
}

NATIVE(jobject, fields) {
    jobject object = JNI(NewObject, sample, JNI(GetMethodID, sample, "<init>", "(IF)V"), 5, 1.5f);
    jfieldID counter = JNI(GetStaticFieldID, sample, "counter", "J");
#define ADD(Type, name, descriptor, amount) { \
        jfieldID id = JNI(GetFieldID, sample, name, descriptor); \
        JNI(Set##Type##Field, object, id, JNI(Get##Type##Field, object, id) + amount); }
    ADD(Boolean, "z", "Z", 1) ADD(Byte, "b", "B", -2) ADD(Char, "c", "C", 'x') ADD(Short, "s", "S", -4)
    ADD(Int, "i", "I", 5) ADD(Long, "j", "J", (1L << 40)) ADD(Float, "f", "F", 0.25f) ADD(Double, "d", "D", 8.5)
    JNI(SetObjectField, object, JNI(GetFieldID, sample, "l", "Ljava/lang/Object;"), JNI(GetSuperclass, sample));
    JNI(SetStaticLongField, sample, counter, JNI(GetStaticLongField, sample, counter) + 2);
    return object;
}

static jobject call_with_list(JNIEnv *env, jobject object, jmethodID method, ...) {
    va_list arguments;
    va_start(arguments, method);
    jobject result = JNI(CallObjectMethodV, object, method, arguments);
    va_end(arguments);
    return result;
}

NATIVE(jobjectArray, calls, jobject object) {
    jclass base = JNI(GetSuperclass, JNI(GetObjectClass, object));
    jmethodID many = JNI(GetMethodID, sample, "many", MANY), name = JNI(GetMethodID, base, "name", "()Ljava/lang/String;");
    jmethodID scale = JNI(GetStaticMethodID, sample, "scale", "(FI)F");
    jvalue values[] = {{.z = 1}, {.b = -2}, {.c = 'c'}, {.s = -4}, {.i = 5}, {.j = -6}, {.f = 7.5f}, {.d = 8.5}, {.l = self}};
    jvalue factors[] = {{.f = 1.25f}, {.i = 3}};
    char text[99];
    sprintf(text, "%g %g", JNI(CallStaticFloatMethod, sample, scale, 1.5f, 3), JNI(CallStaticFloatMethodA, sample, scale, factors));
    jobject results[] = {
        JNI(CallObjectMethod, object, many, 1, -2, 'c', -4, 5, -6L, 7.5f, 8.5, self),
        call_with_list(env, object, many, 1, -2, 'c', -4, 5, -6L, 7.5f, 8.5, self),
        JNI(CallObjectMethodA, object, many, values),
        JNI(CallObjectMethod, object, name),
        JNI(CallNonvirtualObjectMethod, object, base, name),
        JNI(CallNonvirtualObjectMethodA, JNI(AllocObject, sample), base, name, NULL),
    };
    jobjectArray array = JNI(NewObjectArray, 7, JNI(FindClass, "java/lang/String"), JNI(NewStringUTF, text));
    for (int i = 0; i < 6; i++) JNI(SetObjectArrayElement, array, i, results[i]);
    return array;
}

NATIVE(jstring, strings, jstring text) {
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    jstring copy = JNI(NewStringUTF, utf);
    const jchar *units = JNI(GetStringCritical, copy, NULL);
    jchar out[9] = {strlen(utf), 0, units[2]};
    char part[9];
    JNI(ReleaseStringCritical, copy, units);
    JNI(ReleaseStringUTFChars, text, utf);
    JNI(GetStringUTFRegion, copy, 1, 2, part);
    JNI(GetStringRegion, copy, 0, JNI(GetStringLength, copy), out + 4);
    out[1] = JNI(GetStringUTFLength, text);
    out[3] = strlen(part);
    return JNI(NewString, out, 9);
}

NATIVE(void, arrays, jintArray numbers, jdoubleArray reals) {
    jint *elements = JNI(GetIntArrayElements, numbers, NULL), pair[2];
    elements[0] = 10;
    JNI(ReleaseIntArrayElements, numbers, elements, 0);
    jintArray spare = JNI(NewIntArray, 2);
    JNI(GetIntArrayRegion, numbers, 0, 2, pair);
    JNI(SetIntArrayRegion, spare, 0, 2, pair);
    jint *from = JNI(GetPrimitiveArrayCritical, spare, NULL);
    jdouble *to = JNI(GetPrimitiveArrayCritical, reals, NULL);
    to[1] += from[0] + from[1];
    JNI(ReleasePrimitiveArrayCritical, reals, to, 0);
    JNI(ReleasePrimitiveArrayCritical, spare, from, JNI_ABORT);
}

/* The VM copies an array this long in pieces. */
NATIVE(void, shiftLongArray, jintArray numbers) {
    jsize length = JNI(GetArrayLength, numbers);
    jint *elements = JNI(GetIntArrayElements, numbers, NULL);
    JNI(SetIntArrayRegion, numbers, 3, length - 3, elements);
    JNI(GetIntArrayRegion, numbers, 1, length - 1, elements);
    JNI(ReleaseIntArrayElements, numbers, elements, 0);
}

NATIVE(void, fail, jint how) {
    jint buffer[9];
    switch (how) {
    case 0: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
    case 1: JNI(FindClass, "no/Such"); break;
    case 2: JNI(GetMethodID, sample, "scale", "(FI)F"); break;
    case 3: JNI(GetFieldID, sample, "absent", "I"); break;
    case 4: JNI(GetIntArrayRegion, JNI(NewIntArray, 2), 1, 2, buffer); break;
    case 5: JNI(SetObjectArrayElement, JNI(NewObjectArray, 1, sample, NULL), 0, self); break;
    case 6: JNI(GetObjectArrayElement, JNI(NewObjectArray, 1, sample, NULL), -1); break;
    case 7: JNI(AllocObject, JNI(FindClass, "java/lang/Runnable")); break;
    }
}

NATIVE(jthrowable, caught) {
    jclass integer = JNI(FindClass, "java/lang/Integer");
    JNI(CallStaticIntMethod, integer, JNI(GetStaticMethodID, integer, "parseInt", "(Ljava/lang/String;)I"), NULL);
    jthrowable exception = JNI(ExceptionCheck) ? JNI(ExceptionOccurred) : NULL;
    JNI(ExceptionClear);
    return exception;
}

NATIVE(jstring, references) {
    jclass system = JNI(FindClass, "java/lang/System");
    jobject doomed = JNI(AllocObject, sample);
    jweak cleared = JNI(NewWeakGlobalRef, doomed);
    JNI(DeleteLocalRef, doomed);
    JNI(PushLocalFrame, 4);
    jweak popped = JNI(NewWeakGlobalRef, JNI(AllocObject, sample));
    jobject kept = JNI(PopLocalFrame, JNI(AllocObject, sample));
    jweak alive = JNI(NewWeakGlobalRef, kept);
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    char text[99];
    sprintf(text, "%d %d %d %d, kinds %d %d %d", JNI(IsSameObject, cleared, NULL), JNI(IsSameObject, popped, NULL),
            JNI(IsSameObject, alive, kept), JNI(IsInstanceOf, JNI(NewLocalRef, alive), sample),
            JNI(GetObjectRefType, kept), JNI(GetObjectRefType, sample), JNI(GetObjectRefType, alive));
    JNI(DeleteWeakGlobalRef, cleared);
    return JNI(NewStringUTF, text);
}

NATIVE(jobjectArray, reflect, jobject method, jobject field) {
    jobjectArray array = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/Object"), JNI(GetModule, JNI(GetObjectClass, method)));
    JNI(SetObjectArrayElement, array, 0, JNI(ToReflectedMethod, sample, JNI(FromReflectedMethod, method), JNI_FALSE));
    JNI(SetObjectArrayElement, array, 1, JNI(ToReflectedField, sample, JNI(FromReflectedField, field), JNI_FALSE));
    return array;
}

NATIVE(jobject, buffer, jobject direct) {
    static char storage[1];
    storage[0] = ((char *)JNI(GetDirectBufferAddress, direct))[JNI(GetDirectBufferCapacity, direct) / 2];
    return JNI(NewDirectByteBuffer, storage, 1);
}

NATIVE(jclass, define, jbyteArray array, jobject loader) {
    jbyte *bytes = JNI(GetByteArrayElements, array, NULL);
    jclass defined = JNI(DefineClass, "Natives$Base", loader, bytes, JNI(GetArrayLength, array));
    JNI(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
    return defined;
}

static void *run_attached(void *task) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "from C", NULL};
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    (*vm)->AttachCurrentThread(vm, (void **)&env, &arguments);
    JNI(CallVoidMethod, task, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
    JNI(DeleteGlobalRef, task);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, onThread, jobject task) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_attached, JNI(NewGlobalRef, task));
    pthread_join(thread, NULL);
}
