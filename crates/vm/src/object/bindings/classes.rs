//! The declarations, in the order of their packages and names.

use super::{
    ClassDeclaration, Constructor, JavaClass, JavaField, JavaMethod, LinkField, MemberDeclaration, MemberKind, Object,
    StaticField, StaticMethod, declare, java_type, member,
};
use crate::meta::Module;
use crate::{Class, Loader, Method};

declare! {
    secure_random_holder = "com/sun/crypto/provider/SunJCE$SecureRandomHolder" {}
    gc_info = "com/sun/management/GcInfo" {
        constructor NEW = "<init>"
            "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    }
    vm_option_origin = "com/sun/management/VMOption$Origin" {
        static_field DEFAULT = "DEFAULT" "Lcom/sun/management/VMOption$Origin;";
        static_field ERGONOMIC = "ERGONOMIC" "Lcom/sun/management/VMOption$Origin;";
        static_field MANAGEMENT = "MANAGEMENT" "Lcom/sun/management/VMOption$Origin;";
        static_field VM_CREATION = "VM_CREATION" "Lcom/sun/management/VMOption$Origin;";
    }
    diagnostic_command_argument_info = "com/sun/management/internal/DiagnosticCommandArgumentInfo" {
        constructor NEW = "<init>" "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V";
    }
    diagnostic_command_info = "com/sun/management/internal/DiagnosticCommandInfo" {
        constructor NEW = "<init>" "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V";
    }
    flag = "com/sun/management/internal/Flag" {
        constructor NEW = "<init>" "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    }
    garbage_collector_ext_impl = "com/sun/management/internal/GarbageCollectorExtImpl" {
        constructor NEW = "<init>" "(Ljava/lang/String;)V";
        method CREATE_GC_NOTIFICATION = "createGCNotification"
            "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
        method GET_LAST_GC_INFO = "getLastGcInfo" "()Lcom/sun/management/GcInfo;";
    }
    unix_system = "com/sun/security/auth/module/UnixSystem" {
        field GID = "gid" "J";
        field GROUPS = "groups" "[J";
        field UID = "uid" "J";
        field USERNAME = "username" "Ljava/lang/String;";
    }
    closeable = "java/io/Closeable" {
        method CLOSE = "close" "()V";
    }
    delete_on_exit_hook = "java/io/DeleteOnExitHook" {
        static_field FILES = "files" "Ljava/util/LinkedHashSet;";
    }
    file = "java/io/File" {
        field PATH = "path" "Ljava/lang/String;";
        static_field FS = "FS" "Ljava/io/FileSystem;";
    }
    temp_directory = "java/io/File$TempDirectory" {}
    file_descriptor = "java/io/FileDescriptor" {
        field APPEND = "append" "Z";
        field FD = "fd" "I";
        static_field ERR = "err" "Ljava/io/FileDescriptor;";
        static_field IN = "in" "Ljava/io/FileDescriptor;";
        static_field OUT = "out" "Ljava/io/FileDescriptor;";
        constructor NEW = "<init>" "(I)V";
    }
    file_input_stream = "java/io/FileInputStream" {
        field FD = "fd" "Ljava/io/FileDescriptor;";
    }
    file_not_found_exception = "java/io/FileNotFoundException" {
        constructor NEW = "<init>" "(Ljava/lang/String;Ljava/lang/String;)V";
    }
    file_output_stream = "java/io/FileOutputStream" {
        field FD = "fd" "Ljava/io/FileDescriptor;";
    }
    input_stream = "java/io/InputStream" {
        method READ_ALL_BYTES = "readAllBytes" "()[B";
    }
    print_stream = "java/io/PrintStream" {
        field CHARSET = "charset" "Ljava/nio/charset/Charset;";
        method PRINTLN = "println" "(Ljava/lang/String;)V";
    }
    random_access_file = "java/io/RandomAccessFile" {
        field FD = "fd" "Ljava/io/FileDescriptor;";
    }
    io_file_system = "java/io/UnixFileSystem" {
        field USER_DIR = "userDir" "Ljava/lang/String;";
    }
    application_shutdown_hooks = "java/lang/ApplicationShutdownHooks" {
        static_field HOOKS = "hooks" "Ljava/util/IdentityHashMap;";
    }
    assertion_status_directives = "java/lang/AssertionStatusDirectives" {
        field CLASSES = "classes" "[Ljava/lang/String;";
        field CLASS_ENABLED = "classEnabled" "[Z";
        field DEFLT = "deflt" "Z";
        field PACKAGES = "packages" "[Ljava/lang/String;";
        field PACKAGE_ENABLED = "packageEnabled" "[Z";
        constructor NEW = "<init>" "()V";
    }
    boolean_box = "java/lang/Boolean" {
        field VALUE = "value" "Z";
        static_field FALSE = "FALSE" "Ljava/lang/Boolean;";
        static_field TRUE = "TRUE" "Ljava/lang/Boolean;";
        static_method GET_BOOLEAN = "getBoolean" "(Ljava/lang/String;)Z";
    }
    byte_box = "java/lang/Byte" {
        field VALUE = "value" "B";
    }
    byte_cache = "java/lang/Byte$ByteCache" {
        static_field CACHE = "cache" "[Ljava/lang/Byte;";
    }
    char_box = "java/lang/Character" {
        field VALUE = "value" "C";
    }
    character_cache = "java/lang/Character$CharacterCache" {
        static_field CACHE = "cache" "[Ljava/lang/Character;";
    }
    class = "java/lang/Class" {
        method GET_DECLARED_CONSTRUCTORS = "getDeclaredConstructors" "()[Ljava/lang/reflect/Constructor;";
        method GET_DECLARED_FIELDS = "getDeclaredFields" "()[Ljava/lang/reflect/Field;";
        method GET_DECLARED_METHODS = "getDeclaredMethods" "()[Ljava/lang/reflect/Method;";
        field ANNOTATION_DATA = "annotationData" "Ljava/lang/Class$AnnotationData;";
        field ANNOTATION_TYPE = "annotationType" "Lsun/reflect/annotation/AnnotationType;";
        field CLASS_DATA = "classData" "Ljava/lang/Object;";
        field CLASS_LOADER = "classLoader" "Ljava/lang/ClassLoader;";
        field CLASS_REDEFINED_COUNT = "classRedefinedCount" "I";
        field CLASS_VALUE_MAP = "classValueMap" "Ljava/lang/ClassValue$ClassValueMap;";
        field COMPONENT_TYPE = "componentType" "Ljava/lang/Class;";
        field ENUM_CONSTANTS = "enumConstants" "[Ljava/lang/Object;";
        field ENUM_CONSTANT_DIRECTORY = "enumConstantDirectory" "Ljava/util/Map;";
        field MODIFIERS = "modifiers" "C";
        field MODULE = "module" "Ljava/lang/Module;";
        field NAME = "name" "Ljava/lang/String;";
        field PRIMITIVE = "primitive" "Z";
        field PROTECTION_DOMAIN = "protectionDomain" "Ljava/security/ProtectionDomain;";
        field REFLECTION_DATA = "reflectionData" "Ljava/lang/ref/SoftReference;";
        injected METADATA = "vmclass" "I" -> Class;
        method GET_MODULE = "getModule" "()Ljava/lang/Module;";
        method GET_RESOURCE_AS_STREAM = "getResourceAsStream" "(Ljava/lang/String;)Ljava/io/InputStream;";
        static_method FOR_NAME = "forName" "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
    }
    class_frame_info = "java/lang/ClassFrameInfo" {
        field CLASS_OR_MEMBER_NAME = "classOrMemberName" "Ljava/lang/Object;";
        field FLAGS = "flags" "I";
    }
    class_loader = "java/lang/ClassLoader" {
        field LIBRARIES = "libraries" "Ljdk/internal/loader/NativeLibraries;";
        field NAME = "name" "Ljava/lang/String;";
        field NAME_AND_ID = "nameAndId" "Ljava/lang/String;";
        field PARALLEL_LOCK_MAP = "parallelLockMap" "Ljava/util/concurrent/ConcurrentHashMap;";
        field PARENT = "parent" "Ljava/lang/ClassLoader;";
        field UNNAMED_MODULE = "unnamedModule" "Ljava/lang/Module;";
        injected METADATA = "vmloader" "I" -> Loader;
        method FIND_CLASS = "findClass" "(Ljava/lang/String;)Ljava/lang/Class;";
        method FIND_RESOURCE = "findResource" "(Ljava/lang/String;)Ljava/net/URL;";
        method FIND_RESOURCES = "findResources" "(Ljava/lang/String;)Ljava/util/Enumeration;";
        method GET_PARENT = "getParent" "()Ljava/lang/ClassLoader;";
        method LOAD_CLASS = "loadClass" "(Ljava/lang/String;)Ljava/lang/Class;";
        static_method FIND_NATIVE = "findNative"
            "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        static_method GET_PLATFORM_CLASS_LOADER = "getPlatformClassLoader" "()Ljava/lang/ClassLoader;";
        static_method GET_SYSTEM_CLASS_LOADER = "getSystemClassLoader" "()Ljava/lang/ClassLoader;";
    }
    double_box = "java/lang/Double" {
        field VALUE = "value" "D";
    }
    enum_constant = "java/lang/Enum" {
        field ORDINAL = "ordinal" "I";
    }
    exception_in_initializer_error = "java/lang/ExceptionInInitializerError" {
        constructor NEW = "<init>" "(Ljava/lang/String;)V";
    }
    float_box = "java/lang/Float" {
        field VALUE = "value" "F";
    }
    int_box = "java/lang/Integer" {
        field VALUE = "value" "I";
    }
    integer_cache = "java/lang/Integer$IntegerCache" {
        static_field CACHE = "cache" "[Ljava/lang/Integer;";
    }
    long_box = "java/lang/Long" {
        field VALUE = "value" "J";
    }
    long_cache = "java/lang/Long$LongCache" {
        static_field CACHE = "cache" "[Ljava/lang/Long;";
    }
    math_random = "java/lang/Math$RandomNumberGeneratorHolder" {}
    module = "java/lang/Module" {
        field LOADER = "loader" "Ljava/lang/ClassLoader;";
        field NAME = "name" "Ljava/lang/String;";
        field LAYER = "layer" "Ljava/lang/ModuleLayer;";
        injected METADATA = "vmmodule" "I" -> Module;
    }
    module_layer = "java/lang/ModuleLayer" {
        static_method BOOT = "boot" "()Ljava/lang/ModuleLayer;";
    }
    object = "java/lang/Object" {
        method TO_STRING = "toString" "()Ljava/lang/String;";
    }
    process_environment = "java/lang/ProcessEnvironment" {}
    process_handle_impl = "java/lang/ProcessHandleImpl" {}
    process_info = "java/lang/ProcessHandleImpl$Info" {
        field ARGUMENTS = "arguments" "[Ljava/lang/String;";
        field COMMAND = "command" "Ljava/lang/String;";
        field COMMAND_LINE = "commandLine" "Ljava/lang/String;";
        field START_TIME = "startTime" "J";
        field TOTAL_TIME = "totalTime" "J";
        field USER = "user" "Ljava/lang/String;";
    }
    process_impl = "java/lang/ProcessImpl" {}
    short_box = "java/lang/Short" {
        field VALUE = "value" "S";
    }
    short_cache = "java/lang/Short$ShortCache" {
        static_field CACHE = "cache" "[Ljava/lang/Short;";
    }
    shutdown = "java/lang/Shutdown" {
        static_field CURRENT_RUNNING_HOOK = "currentRunningHook" "I";
        static_field HOOKS = "hooks" "[Ljava/lang/Runnable;";
        static_field LOCK = "lock" "Ljava/lang/Object;";
        static_method SHUTDOWN = "shutdown" "()V";
    }
    stack_frame_info = "java/lang/StackFrameInfo" {
        field BCI = "bci" "I";
        field NAME = "name" "Ljava/lang/String;";
        field TYPE = "type" "Ljava/lang/Object;";
    }
    stack_stream_factory = "java/lang/StackStreamFactory" {
        static_field CLASS_INFO_ONLY = "CLASS_INFO_ONLY" "I";
        static_field SHOW_HIDDEN_FRAMES = "SHOW_HIDDEN_FRAMES" "I";
    }
    abstract_stack_walker = "java/lang/StackStreamFactory$AbstractStackWalker" {
        method DO_STACK_WALK = "doStackWalk" "(JIIII)Ljava/lang/Object;";
    }
    stack_trace_element = "java/lang/StackTraceElement" {
        field CLASS_LOADER_NAME = "classLoaderName" "Ljava/lang/String;";
        field DECLARING_CLASS = "declaringClass" "Ljava/lang/String;";
        field DECLARING_CLASS_OBJECT = "declaringClassObject" "Ljava/lang/Class;";
        field FILE_NAME = "fileName" "Ljava/lang/String;";
        field LINE_NUMBER = "lineNumber" "I";
        field METHOD_NAME = "methodName" "Ljava/lang/String;";
        field MODULE_NAME = "moduleName" "Ljava/lang/String;";
        field MODULE_VERSION = "moduleVersion" "Ljava/lang/String;";
        static_method OF = "of" "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;";
    }
    stack_walker = "java/lang/StackWalker" {}
    strict_math_random = "java/lang/StrictMath$RandomNumberGeneratorHolder" {}
    string = "java/lang/String" {
        field CODER = "coder" "B";
        field VALUE = "value" "[B";
        constructor NEW = "<init>" "([BLjava/lang/String;)V";
        method GET_BYTES = "getBytes" "(Ljava/lang/String;)[B";
    }
    system = "java/lang/System" {
        static_field ERR = "err" "Ljava/io/PrintStream;";
        static_field IN = "in" "Ljava/io/InputStream;";
        static_field INITIAL_ERR = "initialErr" "Ljava/io/PrintStream;";
        static_field INITIAL_IN = "initialIn" "Ljava/io/InputStream;";
        static_field LINE_SEPARATOR = "lineSeparator" "Ljava/lang/String;";
        static_field NOT_SUPPORTED_JNU_ENCODING = "notSupportedJnuEncoding" "Ljava/lang/String;";
        static_field OUT = "out" "Ljava/io/PrintStream;";
        static_field PROPS = "props" "Ljava/util/Properties;";
        static_method CREATE_PROPERTIES = "createProperties" "(Ljava/util/Map;)Ljava/util/Properties;";
        static_method GET_PROPERTY = "getProperty" "(Ljava/lang/String;)Ljava/lang/String;";
        static_method INIT_PHASE1 = "initPhase1" "()V";
        static_method INIT_PHASE2 = "initPhase2" "(ZZ)I";
        static_method INIT_PHASE3 = "initPhase3" "()V";
        static_method NEW_PRINT_STREAM = "newPrintStream"
            "(Ljava/io/OutputStream;Ljava/lang/String;)Ljava/io/PrintStream;";
        static_method SET_PROPERTY = "setProperty" "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;";
    }
    logger = "java/lang/System$Logger" {
        method IS_LOGGABLE = "isLoggable" "(Ljava/lang/System$Logger$Level;)Z";
        method LOG = "log" "(Ljava/lang/System$Logger$Level;Ljava/lang/String;Ljava/lang/Throwable;)V";
    }
    logger_level = "java/lang/System$Logger$Level" {
        static_field DEBUG = "DEBUG" "Ljava/lang/System$Logger$Level;";
    }
    system_out = "java/lang/System$Out" {
        constructor NEW = "<init>" "(Ljava/io/FileDescriptor;)V";
    }
    thread = "java/lang/Thread" {
        field CONT = "cont" "Ljdk/internal/vm/Continuation;";
        field CONTEXT_CLASS_LOADER = "contextClassLoader" "Ljava/lang/ClassLoader;";
        field EETOP = "eetop" "J";
        field HOLDER = "holder" "Ljava/lang/Thread$FieldHolder;";
        field INHERITABLE_THREAD_LOCALS = "inheritableThreadLocals" "Ljava/lang/ThreadLocal$ThreadLocalMap;";
        field INTERRUPTED = "interrupted" "Z";
        field NAME = "name" "Ljava/lang/String;";
        field PARK_BLOCKER = "parkBlocker" "Ljava/lang/Object;";
        field THREAD_LOCALS = "threadLocals" "Ljava/lang/ThreadLocal$ThreadLocalMap;";
        field TID = "tid" "J";
        constructor NEW = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
        constructor NEW_UNNAMED = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V";
        method DISPATCH_UNCAUGHT_EXCEPTION = "dispatchUncaughtException" "(Ljava/lang/Throwable;)V";
        method EXIT = "exit" "()V";
        method GET_NAME = "getName" "()Ljava/lang/String;";
        method INTERRUPT = "interrupt" "()V";
        method RUN = "run" "()V";
        method THREAD_STATE = "threadState" "()Ljava/lang/Thread$State;";
        static_method GET_ALL_THREADS = "getAllThreads" "()[Ljava/lang/Thread;";
    }
    thread_constants = "java/lang/Thread$Constants" {
        static_field VIRTUAL_GROUP = "VTHREAD_GROUP" "Ljava/lang/ThreadGroup;";
    }
    thread_holder = "java/lang/Thread$FieldHolder" {
        field DAEMON = "daemon" "Z";
        field GROUP = "group" "Ljava/lang/ThreadGroup;";
        field PRIORITY = "priority" "I";
        field STACK_SIZE = "stackSize" "J";
        field TASK = "task" "Ljava/lang/Runnable;";
        field TERMINATING_THREAD_LOCALS = "terminatingThreadLocals" "Ljava/lang/ThreadLocal$ThreadLocalMap;";
        field THREAD_STATUS = "threadStatus" "I";
    }
    thread_group = "java/lang/ThreadGroup" {
        field GROUPS = "groups" "[Ljava/lang/ThreadGroup;";
        field NAME = "name" "Ljava/lang/String;";
        field PARENT = "parent" "Ljava/lang/ThreadGroup;";
        field WEAK_GROUPS = "weaks" "[Ljava/lang/ref/WeakReference;";
        constructor NEW = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
        constructor NEW_SYSTEM = "<init>" "()V";
    }
    throwable = "java/lang/Throwable" {
        field BACKTRACE = "backtrace" "Ljava/lang/Object;";
        field CAUSE = "cause" "Ljava/lang/Throwable;";
        field DEPTH = "depth" "I";
        field DETAIL_MESSAGE = "detailMessage" "Ljava/lang/String;";
        field STACK_TRACE = "stackTrace" "[Ljava/lang/StackTraceElement;";
        constructor NEW = "<init>" "(Ljava/lang/String;)V";
        method GET_STACK_TRACE = "getStackTrace" "()[Ljava/lang/StackTraceElement;";
        method PRINT_STACK_TRACE = "printStackTrace" "()V";
    }
    version_props = "java/lang/VersionProps" {
        static_field VERSION = "java_version" "Ljava/lang/String;";
        static_method INIT = "init" "(Ljava/util/Map;)V";
        static_method PRINT = "print" "(Z)V";
    }
    virtual_thread = "java/lang/VirtualThread" {
        field CARRIER_THREAD = "carrierThread" "Ljava/lang/Thread;";
        field CONT = "cont" "Ljdk/internal/vm/Continuation;";
        field NEXT = "next" "Ljava/lang/VirtualThread;";
        field NOTIFIED = "notified" "Z";
        field ON_WAITING_LIST = "onWaitingList" "Z";
        field STATE = "state" "I";
        field TIMEOUT = "timeout" "J";
        /// Whether it has begun an `Object.wait` and lacks the monitor still.
        injected IS_IN_WAIT = "vmwaiting" "Z";
        /// Its place in a monitor's queue, whose lock guards this, or zero.
        injected TICKET = "vmticket" "I";
        method INTERRUPT = "interrupt" "()V";
    }
    class_definition = "java/lang/instrument/ClassDefinition" {
        field FILE = "mClassFile" "[B";
        field MIRROR = "mClass" "Ljava/lang/Class;";
    }
    call_site = "java/lang/invoke/CallSite" {
        field TARGET = "target" "Ljava/lang/invoke/MethodHandle;";
        /// The compiler does not depend on a target that keeps changing.
        injected CHANGES = "vmchanges" "I";
    }
    lambda_form = "java/lang/invoke/LambdaForm" {
        field VMENTRY = "vmentry" "Ljava/lang/invoke/MemberName;";
    }
    member_name = "java/lang/invoke/MemberName" {
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field FLAGS = "flags" "I";
        field METHOD = "method" "Ljava/lang/invoke/ResolvedMethodName;";
        field NAME = "name" "Ljava/lang/String;";
        field TYPE = "type" "Ljava/lang/Object;";
        injected FIELD_SLOT = "vmindex" "I";
    }
    method_handle = "java/lang/invoke/MethodHandle" {
        field FORM = "form" "Ljava/lang/invoke/LambdaForm;";
        field TYPE = "type" "Ljava/lang/invoke/MethodType;";
    }
    method_handle_natives = "java/lang/invoke/MethodHandleNatives" {
        static_method FIND_METHOD_HANDLE_TYPE = "findMethodHandleType"
            "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
        static_method LINK_CALL_SITE = "linkCallSite"
            "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
        static_method LINK_DYNAMIC_CONSTANT = "linkDynamicConstant"
            "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        static_method LINK_METHOD = "linkMethod"
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
        static_method LINK_METHOD_HANDLE_CONSTANT = "linkMethodHandleConstant"
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
    }
    lookup = "java/lang/invoke/MethodHandles$Lookup" {
        static_field IMPL_LOOKUP = "IMPL_LOOKUP" "Ljava/lang/invoke/MethodHandles$Lookup;";
    }
    method_type = "java/lang/invoke/MethodType" {
        field PTYPES = "ptypes" "[Ljava/lang/Class;";
        field RTYPE = "rtype" "Ljava/lang/Class;";
        static_method FROM_METHOD_DESCRIPTOR_STRING = "fromMethodDescriptorString"
            "(Ljava/lang/String;Ljava/lang/ClassLoader;)Ljava/lang/invoke/MethodType;";
    }
    resolved_method_name = "java/lang/invoke/ResolvedMethodName" {
        field VMHOLDER = "vmholder" "Ljava/lang/Class;";
        injected TARGET = "vmtarget" "I" -> Method;
    }
    string_concat_factory = "java/lang/invoke/StringConcatFactory" {
        static_method MAKE_CONCAT_WITH_CONSTANTS = "makeConcatWithConstants"
            "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
    }
    memory_usage = "java/lang/management/MemoryUsage" {
        constructor NEW = "<init>" "(JJJJ)V";
    }
    thread_info = "java/lang/management/ThreadInfo" {
        constructor NEW = "<init>"
            "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    }
    cleaner = "java/lang/ref/Cleaner" {
        field IMPL = "impl" "Ljdk/internal/ref/CleanerImpl;";
    }
    cleanable = "java/lang/ref/Cleaner$Cleanable" {
        method CLEAN = "clean" "()V";
    }
    finalizer = "java/lang/ref/Finalizer" {
        static_method REGISTER = "register" "(Ljava/lang/Object;)V";
        static_method RUN_FINALIZATION = "runFinalization" "()V";
    }
    finalizer_histogram = "java/lang/ref/FinalizerHistogram" {
        static_method GET = "getFinalizerHistogram" "()[Ljava/lang/ref/FinalizerHistogram$Entry;";
    }
    finalizer_histogram_entry = "java/lang/ref/FinalizerHistogram$Entry" {
        field CLASS_NAME = "className" "Ljava/lang/String;";
        field INSTANCE_COUNT = "instanceCount" "I";
    }
    reference = "java/lang/ref/Reference" {
        field DISCOVERED = "discovered" "Ljava/lang/ref/Reference;";
        field NEXT = "next" "Ljava/lang/ref/Reference;";
        field REFERENT = "referent" "Ljava/lang/Object;";
        static_method PROCESS_PENDING_REFERENCES = "processPendingReferences" "()V";
    }
    reference_queue = "java/lang/ref/ReferenceQueue" {
        method POLL = "poll" "()Ljava/lang/ref/Reference;";
    }
    soft_reference = "java/lang/ref/SoftReference" {
        field TIMESTAMP = "timestamp" "J";
        static_field CLOCK = "clock" "J";
    }
    annotated_element = "java/lang/reflect/AnnotatedElement" {
        method GET_DECLARED_ANNOTATIONS = "getDeclaredAnnotations" "()[Ljava/lang/annotation/Annotation;";
    }
    constructor = "java/lang/reflect/Constructor" {
        method ACQUIRE = "acquireConstructorAccessor" "()Ljdk/internal/reflect/ConstructorAccessor;";
        field ANNOTATIONS = "annotations" "[B";
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field EXCEPTION_TYPES = "exceptionTypes" "[Ljava/lang/Class;";
        field MODIFIERS = "modifiers" "I";
        field PARAMETER_ANNOTATIONS = "parameterAnnotations" "[B";
        field PARAMETER_TYPES = "parameterTypes" "[Ljava/lang/Class;";
        field SIGNATURE = "signature" "Ljava/lang/String;";
        field SLOT = "slot" "I";
    }
    field = "java/lang/reflect/Field" {
        method ACQUIRE = "acquireOverrideFieldAccessor" "()Ljdk/internal/reflect/FieldAccessor;";
        field ANNOTATIONS = "annotations" "[B";
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field MODIFIERS = "modifiers" "I";
        field NAME = "name" "Ljava/lang/String;";
        field SIGNATURE = "signature" "Ljava/lang/String;";
        field SLOT = "slot" "I";
        field TRUSTED_FINAL = "trustedFinal" "Z";
        field TYPE = "type" "Ljava/lang/Class;";
    }
    invocation_target_exception = "java/lang/reflect/InvocationTargetException" {
        field TARGET = "target" "Ljava/lang/Throwable;";
    }
    method = "java/lang/reflect/Method" {
        method ACQUIRE = "acquireMethodAccessor" "()Ljdk/internal/reflect/MethodAccessor;";
        field ANNOTATIONS = "annotations" "[B";
        field ANNOTATION_DEFAULT = "annotationDefault" "[B";
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field EXCEPTION_TYPES = "exceptionTypes" "[Ljava/lang/Class;";
        field MODIFIERS = "modifiers" "I";
        field NAME = "name" "Ljava/lang/String;";
        field PARAMETER_ANNOTATIONS = "parameterAnnotations" "[B";
        field PARAMETER_TYPES = "parameterTypes" "[Ljava/lang/Class;";
        field RETURN_TYPE = "returnType" "Ljava/lang/Class;";
        field SIGNATURE = "signature" "Ljava/lang/String;";
        field SLOT = "slot" "I";
    }
    parameter = "java/lang/reflect/Parameter" {
        field EXECUTABLE = "executable" "Ljava/lang/reflect/Executable;";
        field INDEX = "index" "I";
        field MODIFIERS = "modifiers" "I";
        field NAME = "name" "Ljava/lang/String;";
    }
    proxy_builder = "java/lang/reflect/Proxy$ProxyBuilder" {
        static_field DEBUG = "DEBUG" "Ljava/lang/String;";
    }
    proxy_generator = "java/lang/reflect/ProxyGenerator" {}
    record_component = "java/lang/reflect/RecordComponent" {
        field ACCESSOR = "accessor" "Ljava/lang/reflect/Method;";
        field ANNOTATIONS = "annotations" "[B";
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field NAME = "name" "Ljava/lang/String;";
        field SIGNATURE = "signature" "Ljava/lang/String;";
        field TYPE = "type" "Ljava/lang/Class;";
        field TYPE_ANNOTATIONS = "typeAnnotations" "[B";
    }
    switch_bootstraps = "java/lang/runtime/SwitchBootstraps" {
        static_field PREVIEW_ENABLED = "previewEnabled" "Z";
    }
    inet4_address = "java/net/Inet4Address" {
        constructor NEW = "<init>" "(Ljava/lang/String;I)V";
    }
    inet6_address = "java/net/Inet6Address" {
        field HOLDER6 = "holder6" "Ljava/net/Inet6Address$Inet6AddressHolder;";
        constructor NEW = "<init>" "(Ljava/lang/String;[BI)V";
        method GET_SCOPE_ID = "getScopeId" "()I";
    }
    inet6_address_holder = "java/net/Inet6Address$Inet6AddressHolder" {
        field SCOPE_IFNAME = "scope_ifname" "Ljava/net/NetworkInterface;";
    }
    inet_address = "java/net/InetAddress" {
        method GET_ADDRESS = "getAddress" "()[B";
    }
    inet_socket_address = "java/net/InetSocketAddress" {
        constructor NEW = "<init>" "(Ljava/net/InetAddress;I)V";
    }
    interface_address = "java/net/InterfaceAddress" {
        field ADDRESS = "address" "Ljava/net/InetAddress;";
        field BROADCAST = "broadcast" "Ljava/net/Inet4Address;";
        field MASK_LENGTH = "maskLength" "S";
        constructor NEW = "<init>" "()V";
    }
    network_interface = "java/net/NetworkInterface" {
        field ADDRS = "addrs" "[Ljava/net/InetAddress;";
        field BINDINGS = "bindings" "[Ljava/net/InterfaceAddress;";
        field CHILDS = "childs" "[Ljava/net/NetworkInterface;";
        field DISPLAY_NAME = "displayName" "Ljava/lang/String;";
        field INDEX = "index" "I";
        field PARENT = "parent" "Ljava/net/NetworkInterface;";
        field VIRTUAL = "virtual" "Z";
        constructor NEW = "<init>" "(Ljava/lang/String;I[Ljava/net/InetAddress;)V";
    }
    url = "java/net/URL" {
        field FILE = "file" "Ljava/lang/String;";
        /// -1 until it is computed.
        field HASH_CODE = "hashCode" "I";
        field PATH = "path" "Ljava/lang/String;";
    }
    url_class_loader = "java/net/URLClassLoader" {
        constructor NEW = "<init>" "([Ljava/net/URL;Ljava/lang/ClassLoader;)V";
        method GET_UR_LS = "getURLs" "()[Ljava/net/URL;";
    }
    bits = "java/nio/Bits" {}
    buffer = "java/nio/Buffer" {
        field ADDRESS = "address" "J";
        field CAPACITY = "capacity" "I";
    }
    byte_buffer = "java/nio/ByteBuffer" {
        method GET = "get" "(I[B)Ljava/nio/ByteBuffer;";
        static_method WRAP = "wrap" "([B)Ljava/nio/ByteBuffer;";
    }
    direct_byte_buffer = "java/nio/DirectByteBuffer" {
        field CLEANER = "cleaner" "Ljdk/internal/ref/Cleaner;";
        constructor NEW = "<init>" "(JJ)V";
    }
    charset = "java/nio/charset/Charset" {
        static_field DEFAULT_CHARSET = "defaultCharset" "Ljava/nio/charset/Charset;";
        static_method FOR_NAME = "forName" "(Ljava/lang/String;)Ljava/nio/charset/Charset;";
        static_method FOR_NAME_OR_ELSE = "forName"
            "(Ljava/lang/String;Ljava/nio/charset/Charset;)Ljava/nio/charset/Charset;";
        static_method IS_SUPPORTED = "isSupported" "(Ljava/lang/String;)Z";
    }
    temp_file_helper = "java/nio/file/TempFileHelper" {}
    code_source = "java/security/CodeSource" {
        field LOCATION = "location" "Ljava/net/URL;";
        constructor NEW = "<init>" "(Ljava/net/URL;[Ljava/security/CodeSigner;)V";
    }
    protection_domain = "java/security/ProtectionDomain" {
        field CODESOURCE = "codesource" "Ljava/security/CodeSource;";
    }
    secure_class_loader = "java/security/SecureClassLoader" {
        constructor NEW = "<init>" "(Ljava/lang/ClassLoader;)V";
        method GET_PROTECTION_DOMAIN = "getProtectionDomain"
            "(Ljava/security/CodeSource;)Ljava/security/ProtectionDomain;";
    }
    secure_random = "java/security/SecureRandom" {}
    security = "java/security/Security" {}
    arrays = "java/util/Arrays" {
        static_method AS_LIST = "asList" "([Ljava/lang/Object;)Ljava/util/List;";
    }
    legacy_merge_sort = "java/util/Arrays$LegacyMergeSort" {}
    collection = "java/util/Collection" {
        method CLEAR = "clear" "()V";
        method REMOVE = "remove" "(Ljava/lang/Object;)Z";
        method TO_ARRAY = "toArray" "()[Ljava/lang/Object;";
    }
    collections = "java/util/Collections" {
        static_field R = "r" "Ljava/util/Random;";
    }
    comparator = "java/util/Comparator" {
        static_method COMPARING = "comparing" "(Ljava/util/function/Function;)Ljava/util/Comparator;";
    }
    locale = "java/util/Locale" {
        static_field DEFAULT_DISPLAY_LOCALE = "defaultDisplayLocale" "Ljava/util/Locale;";
        static_field DEFAULT_FORMAT_LOCALE = "defaultFormatLocale" "Ljava/util/Locale;";
        static_field DEFAULT_LOCALE = "defaultLocale" "Ljava/util/Locale;";
        static_method INIT_DEFAULT = "initDefault" "()Ljava/util/Locale;";
    }
    map = "java/util/Map" {
        method CLEAR = "clear" "()V";
        method GET = "get" "(Ljava/lang/Object;)Ljava/lang/Object;";
        method KEY_SET = "keySet" "()Ljava/util/Set;";
        method PUT = "put" "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        method REMOVE = "remove" "(Ljava/lang/Object;)Ljava/lang/Object;";
    }
    set = "java/util/Set" {
        static_method OF = "of" "([Ljava/lang/Object;)Ljava/util/Set;";
    }
    splittable_random = "java/util/SplittableRandom" {}
    time_zone = "java/util/TimeZone" {
        static_field DEFAULT_TIME_ZONE = "defaultTimeZone" "Ljava/util/TimeZone;";
    }
    uuid_holder = "java/util/UUID$Holder" {}
    concurrent_hash_map = "java/util/concurrent/ConcurrentHashMap" {
        constructor NEW = "<init>" "()V";
        static_field NCPU = "NCPU" "I";
    }
    exchanger = "java/util/concurrent/Exchanger" {}
    completable_future = "java/util/concurrent/CompletableFuture" {
        static_field ASYNC_POOL = "ASYNC_POOL" "Ljava/util/concurrent/ForkJoinPool;";
    }
    fork_join_pool = "java/util/concurrent/ForkJoinPool" {
        static_method ASYNC_COMMON_POOL = "asyncCommonPool" "()Ljava/util/concurrent/ForkJoinPool;";
    }
    phaser = "java/util/concurrent/Phaser" {}
    thread_local_random = "java/util/concurrent/ThreadLocalRandom" {}
    striped64 = "java/util/concurrent/atomic/Striped64" {
        static_field NCPU = "NCPU" "I";
    }
    abstract_ownable_synchronizer = "java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        field EXCLUSIVE_OWNER_THREAD = "exclusiveOwnerThread" "Ljava/lang/Thread;";
    }
    function = "java/util/function/Function" {
        static_method IDENTITY = "identity" "()Ljava/util/function/Function;";
    }
    log_manager = "java/util/logging/LogManager" {}
    deflater_z_stream_ref = "java/util/zip/Deflater$DeflaterZStreamRef" {
        field ADDRESS = "address" "J";
    }
    inflater = "java/util/zip/Inflater" {
        field INPUT_CONSUMED = "inputConsumed" "I";
        field OUTPUT_CONSUMED = "outputConsumed" "I";
    }
    inflater_z_stream_ref = "java/util/zip/Inflater$InflaterZStreamRef" {
        field ADDRESS = "address" "J";
    }
    cleanable_resource = "java/util/zip/ZipFile$CleanableResource" {
        field INFLATER_CACHE = "inflaterCache" "Ljava/util/Deque;";
    }
    management_agent = "jdk/internal/agent/Agent" {
        static_method START = "startAgent" "()V";
        static_method START_LOCAL = "startLocalManagementAgent" "()V";
        static_method START_REMOTE = "startRemoteManagementAgent" "(Ljava/lang/String;)V";
        static_method STATUS = "getManagementAgentStatus" "()Ljava/lang/String;";
        static_method STOP_REMOTE = "stopRemoteManagementAgent" "()V";
    }
    memory_session_impl = "jdk/internal/foreign/MemorySessionImpl" {
        field STATE = "state" "I";
    }
    native_memory_segment_impl = "jdk/internal/foreign/NativeMemorySegmentImpl" {
        field MIN = "min" "J";
    }
    native_entry_point = "jdk/internal/foreign/abi/NativeEntryPoint" {
        field DOWNCALL_STUB_ADDRESS = "downcallStubAddress" "J";
    }
    call_regs = "jdk/internal/foreign/abi/UpcallLinker$CallRegs" {
        field ARG_REGS = "argRegs" "[Ljdk/internal/foreign/abi/VMStorage;";
        field RET_REGS = "retRegs" "[Ljdk/internal/foreign/abi/VMStorage;";
    }
    vm_storage = "jdk/internal/foreign/abi/VMStorage" {
        field INDEX_OR_OFFSET = "indexOrOffset" "I";
        field TYPE = "type" "B";
    }
    basic_image_reader = "jdk/internal/jimage/BasicImageReader" {
        field MEMORY_MAP = "memoryMap" "Ljava/nio/ByteBuffer;";
        field NAME = "name" "Ljava/lang/String;";
        static_method SLICE = "slice" "(Ljava/nio/ByteBuffer;II)Ljava/nio/ByteBuffer;";
    }
    shared_image_reader = "jdk/internal/jimage/ImageReader$SharedImageReader" {
        static_field OPEN_FILES = "OPEN_FILES" "Ljava/util/Map;";
    }
    image_reader_factory = "jdk/internal/jimage/ImageReaderFactory" {
        static_field READERS = "readers" "Ljava/util/Map;";
    }
    builtin_class_loader = "jdk/internal/loader/BuiltinClassLoader" {
        field UCP = "ucp" "Ljdk/internal/loader/URLClassPath;";
        method SET_CLASS_PATH = "setClassPath" "(Ljdk/internal/loader/URLClassPath;)V";
    }
    class_loaders = "jdk/internal/loader/ClassLoaders" {
        static_method APP_CLASS_LOADER = "appClassLoader" "()Ljava/lang/ClassLoader;";
        static_method BOOT_LOADER = "bootLoader" "()Ljdk/internal/loader/BuiltinClassLoader;";
    }
    native_libraries = "jdk/internal/loader/NativeLibraries" {
        field LIBRARIES = "libraries" "Ljava/util/Map;";
        static_field LOADED_NAMES = "loadedLibraryNames" "Ljava/util/Set;";
        static_method GET_FROM_CLASS = "getFromClass" "()Ljava/lang/Class;";
    }
    library_paths = "jdk/internal/loader/NativeLibraries$LibraryPaths" {}
    native_library_impl = "jdk/internal/loader/NativeLibraries$NativeLibraryImpl" {
        field FROM_CLASS = "fromClass" "Ljava/lang/Class;";
        field HANDLE = "handle" "J";
        field JNI_VERSION = "jniVersion" "I";
    }
    raw_native_library_impl = "jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl" {
        field HANDLE = "handle" "J";
    }
    resource = "jdk/internal/loader/Resource" {
        method GET_URL = "getURL" "()Ljava/net/URL;";
    }
    url_class_path = "jdk/internal/loader/URLClassPath" {
        /// The parts by their URLs. The search does not open a URL that is a key here.
        field LMAP = "lmap" "Ljava/util/HashMap;";
        /// What is open: the same, and what manifests name.
        field LOADERS = "loaders" "Ljava/util/ArrayList;";
        /// What the class path lists.
        field PATH = "path" "Ljava/util/ArrayList;";
        constructor NEW = "<init>" "(Ljava/lang/String;Z)V";
        method ADD_URL = "addURL" "(Ljava/net/URL;)V";
        method CLOSE_LOADERS = "closeLoaders" "()Ljava/util/List;";
        method GET_UR_LS = "getURLs" "()[Ljava/net/URL;";
    }
    class_path_part = "jdk/internal/loader/URLClassPath$Loader" {
        field BASE = "base" "Ljava/net/URL;";
        method GET_RESOURCE = "getResource" "(Ljava/lang/String;)Ljdk/internal/loader/Resource;";
    }
    lazy_loggers = "jdk/internal/logger/LazyLoggers" {
        static_method GET_LOGGER = "getLogger" "(Ljava/lang/String;Ljava/lang/Module;)Ljava/lang/System$Logger;";
    }
    logger_finder_loader = "jdk/internal/logger/LoggerFinderLoader" {}
    method_finder = "jdk/internal/misc/MethodFinder" {
        static_method FIND_MAIN_METHOD = "findMainMethod" "(Ljava/lang/Class;)Ljava/lang/reflect/Method;";
    }
    preview_features = "jdk/internal/misc/PreviewFeatures" {
        static_field ENABLED = "ENABLED" "Z";
    }
    signal = "jdk/internal/misc/Signal" {
        static_method DISPATCH = "dispatch" "(I)V";
    }
    unsafe_constants = "jdk/internal/misc/UnsafeConstants" {
        static_field ADDRESS_SIZE0 = "ADDRESS_SIZE0" "I";
        static_field BIG_ENDIAN = "BIG_ENDIAN" "Z";
        static_field PAGE_SIZE = "PAGE_SIZE" "I";
        static_field UNALIGNED_ACCESS = "UNALIGNED_ACCESS" "Z";
    }
    misc_vm = "jdk/internal/misc/VM" {
        static_field DIRECT_MEMORY = "directMemory" "J";
        static_field INIT_LEVEL = "initLevel" "I";
        static_field PAGE_ALIGN_DIRECT_MEMORY = "pageAlignDirectMemory" "Ljava/lang/Boolean;";
        static_field SAVED_PROPS = "savedProps" "Ljava/util/Map;";
        static_method GET_RUNTIME_ARGUMENTS = "getRuntimeArguments" "()[Ljava/lang/String;";
        static_method IS_SHUTDOWN = "isShutdown" "()Z";
    }
    module_bootstrap = "jdk/internal/module/ModuleBootstrap" {
        static_field ILLEGAL_NATIVE_ACCESS = "ILLEGAL_NATIVE_ACCESS"
            "Ljdk/internal/module/ModuleBootstrap$IllegalNativeAccess;";
        static_field JDK_NATIVE_ACCESS_MODULES = "JDK_NATIVE_ACCESS_MODULES" "Ljava/util/Set;";
        static_field LIMITED_FINDER = "limitedFinder" "Ljava/lang/module/ModuleFinder;";
        static_field UNLIMITED_FINDER = "unlimitedFinder" "Ljava/lang/module/ModuleFinder;";
        static_method ADD_ENABLE_NATIVE_ACCESS = "addEnableNativeAccess" "(Ljava/lang/ModuleLayer;Ljava/util/Set;Z)V";
        static_method ADD_EXTRA_EXPORTS_AND_OPENS = "addExtraExportsAndOpens" "(Ljava/lang/ModuleLayer;)V";
        static_method ADD_EXTRA_READS = "addExtraReads" "(Ljava/lang/ModuleLayer;)V";
        static_method ADD_ILLEGAL_NATIVE_ACCESS = "addIllegalNativeAccess"
            "()Ljdk/internal/module/ModuleBootstrap$IllegalNativeAccess;";
        static_method DECODE_ENABLE_NATIVE_ACCESS = "decodeEnableNativeAccess" "()Ljava/util/Set;";
        static_method LIMIT_FINDER = "limitFinder"
            "(Ljava/lang/module/ModuleFinder;Ljava/util/Set;Ljava/util/Set;)Ljava/lang/module/ModuleFinder;";
    }
    modules = "jdk/internal/module/Modules" {
        static_method LOAD_MODULE = "loadModule" "(Ljava/lang/String;)Ljava/lang/Module;";
        static_method TRANSFORMED_BY_AGENT = "transformedByAgent" "(Ljava/lang/Module;)V";
    }
    system_module_finders = "jdk/internal/module/SystemModuleFinders" {
        static_field CACHED_SYSTEM_MODULE_FINDER = "cachedSystemModuleFinder" "Ljava/lang/module/ModuleFinder;";
    }
    system_image = "jdk/internal/module/SystemModuleFinders$SystemImage" {}
    buffer_cleaner = "jdk/internal/ref/Cleaner" {
        method CLEAN = "clean" "()V";
    }
    cleaner_factory = "jdk/internal/ref/CleanerFactory" {
        static_field COMMON_CLEANER = "commonCleaner" "Ljava/lang/ref/Cleaner;";
    }
    cleaner_impl = "jdk/internal/ref/CleanerImpl" {
        field QUEUE = "queue" "Ljava/lang/ref/ReferenceQueue;";
    }
    constant_pool = "jdk/internal/reflect/ConstantPool" {
        field CONSTANT_POOL_OOP = "constantPoolOop" "Ljava/lang/Object;";
    }
    static_property = "jdk/internal/util/StaticProperty" {
        static_field SUN_JNU_ENCODING = "SUN_JNU_ENCODING" "Ljava/lang/String;";
        static_field USER_DIR = "USER_DIR" "Ljava/lang/String;";
    }
    system_props = "jdk/internal/util/SystemProps" {
        static_field CUSTOM_TMPDIR = "customTmpdir" "Ljava/lang/String;";
        static_method INIT_PROPERTIES = "initProperties" "()Ljava/util/Map;";
    }
    raw_properties = "jdk/internal/util/SystemProps$Raw" {
        static_field DISPLAY_COUNTRY_NDX = "_display_country_NDX" "I";
        static_field DISPLAY_LANGUAGE_NDX = "_display_language_NDX" "I";
        static_field DISPLAY_SCRIPT_NDX = "_display_script_NDX" "I";
        static_field DISPLAY_VARIANT_NDX = "_display_variant_NDX" "I";
        static_field FILE_SEPARATOR_NDX = "_file_separator_NDX" "I";
        static_field FIXED_LENGTH = "FIXED_LENGTH" "I";
        static_field FORMAT_COUNTRY_NDX = "_format_country_NDX" "I";
        static_field FORMAT_LANGUAGE_NDX = "_format_language_NDX" "I";
        static_field FORMAT_SCRIPT_NDX = "_format_script_NDX" "I";
        static_field FORMAT_VARIANT_NDX = "_format_variant_NDX" "I";
        static_field JAVA_IO_TMPDIR_NDX = "_java_io_tmpdir_NDX" "I";
        static_field LINE_SEPARATOR_NDX = "_line_separator_NDX" "I";
        static_field NATIVE_ENCODING_NDX = "_native_encoding_NDX" "I";
        static_field OS_ARCH_NDX = "_os_arch_NDX" "I";
        static_field OS_NAME_NDX = "_os_name_NDX" "I";
        static_field OS_VERSION_NDX = "_os_version_NDX" "I";
        static_field PATH_SEPARATOR_NDX = "_path_separator_NDX" "I";
        static_field SUN_ARCH_DATA_MODEL_NDX = "_sun_arch_data_model_NDX" "I";
        static_field SUN_CPU_ENDIAN_NDX = "_sun_cpu_endian_NDX" "I";
        static_field SUN_IO_UNICODE_ENCODING_NDX = "_sun_io_unicode_encoding_NDX" "I";
        static_field SUN_JNU_ENCODING_NDX = "_sun_jnu_encoding_NDX" "I";
        static_field USER_DIR_NDX = "_user_dir_NDX" "I";
        static_field USER_HOME_NDX = "_user_home_NDX" "I";
        static_field USER_NAME_NDX = "_user_name_NDX" "I";
    }
    continuation = "jdk/internal/vm/Continuation" {
        field TAIL = "tail" "Ljdk/internal/vm/StackChunk;";
        /// While it runs: how many entries of the lock stack are not its own.
        injected OUTER_LOCKS = "vmlocks" "I";
        injected PINS = "vmpins" "I";
        static_method ENTER = "enter" "(Ljdk/internal/vm/Continuation;Z)V";
    }
    virtual_thread_commands = "jdk/internal/vm/JcmdVThreadCommands" {
        static_method PRINT_POLLERS = "printPollers" "()[B";
        static_method PRINT_SCHEDULER = "printScheduler" "()[B";
    }
    stack_chunk = "jdk/internal/vm/StackChunk" {
        /// The words of the frames, which are none while it runs.
        field FRAME_WORDS = "bottom" "I";
        /// The epoch of deoptimization in which it was frozen.
        field FROZEN_AT = "sp" "I";
        /// The newest segment of its frames.
        injected SEGMENT = "vmsegment" "Ljava/lang/Object;";
        /// The monitor that it waits for or in, or else the continuation itself.
        injected SUBJECT = "vmsubject" "Ljava/lang/Object;";
        injected SUSPENSION = "vmsuspension" "I";
    }
    thread_dumper = "jdk/internal/vm/ThreadDumper" {
        static_method DUMP_THREADS = "dumpThreads" "(Ljava/lang/String;Z)[B";
        static_method DUMP_THREADS_TO_JSON = "dumpThreadsToJson" "(Ljava/lang/String;Z)[B";
    }
    vm_support = "jdk/internal/vm/VMSupport" {
        static_method SERIALIZE_AGENT_PROPERTIES = "serializeAgentPropertiesToByteArray" "()[B";
        static_method SERIALIZE_PROPERTIES = "serializePropertiesToByteArray" "()[B";
    }
    thread_snapshot = "jdk/internal/vm/ThreadSnapshot" {
        field BLOCKER_OBJECT = "blockerObject" "Ljava/lang/Object;";
        field BLOCKER_TYPE_ORDINAL = "blockerTypeOrdinal" "I";
        field CARRIER_THREAD = "carrierThread" "Ljava/lang/Thread;";
        field LOCKS = "locks" "[Ljdk/internal/vm/ThreadSnapshot$ThreadLock;";
        field NAME = "name" "Ljava/lang/String;";
        field STACK_TRACE = "stackTrace" "[Ljava/lang/StackTraceElement;";
        field THREAD_STATUS = "threadStatus" "I";
        constructor NEW = "<init>" "()V";
    }
    thread_lock = "jdk/internal/vm/ThreadSnapshot$ThreadLock" {
        field DEPTH = "depth" "I";
        field OBJ = "obj" "Ljava/lang/Object;";
        constructor NEW = "<init>" "()V";
    }
    jfr_event = "jdk/jfr/Event" {}
    jfr_flight_recorder = "jdk/jfr/FlightRecorder" {
        static_method REGISTER = "register" "(Ljava/lang/Class;)V";
    }
    jfr_jvm = "jdk/jfr/internal/JVM" {
        static_field CHUNK_ROTATION_MONITOR = "CHUNK_ROTATION_MONITOR" "Ljava/lang/Object;";
    }
    jfr_upcalls = "jdk/jfr/internal/JVMUpcalls" {
        static_method ON_METHOD_TRACE = "onMethodTrace"
            "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;[B[J[Ljava/lang/String;[Ljava/lang/String;[I)[B";
        static_method ON_RETRANSFORM = "onRetransform" "(JZZLjava/lang/Class;[B)[B";
        static_method PUBLISH_METHOD_TIMERS = "publishMethodTimersForClass" "(J)V";
    }
    jfr_log_tag = "jdk/jfr/internal/LogTag" {
        field LEVEL = "tagSetLevel" "I";
    }
    jfr_security_support = "jdk/jfr/internal/SecuritySupport" {
        static_method ADD_READ_EDGE = "addReadEdge" "(Ljava/lang/Class;)V";
    }
    jfr_string_pool = "jdk/jfr/internal/StringPool" {
        static_field GENERATION = "generation" "S";
    }
    jfr_command = "jdk/jfr/internal/dcmd/AbstractDCmd" {
        method EXECUTE = "execute" "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;";
        method GET_ARGUMENT_INFOS = "getArgumentInfos" "()[Ljdk/jfr/internal/dcmd/Argument;";
        method GET_HELP = "getHelp" "()[Ljava/lang/String;";
    }
    jfr_argument = "jdk/jfr/internal/dcmd/Argument" {
        field ALLOW_MULTIPLE = "allowMultiple" "Z";
        field DEFAULT_VALUE = "defaultValue" "Ljava/lang/String;";
        field DESCRIPTION = "description" "Ljava/lang/String;";
        field MANDATORY = "mandatory" "Z";
        field NAME = "name" "Ljava/lang/String;";
        field OPTION = "option" "Z";
        field TYPE = "type" "Ljava/lang/String;";
    }
    jfr_check = "jdk/jfr/internal/dcmd/DCmdCheck" {
        constructor NEW = "<init>" "()V";
    }
    jfr_configure = "jdk/jfr/internal/dcmd/DCmdConfigure" {
        constructor NEW = "<init>" "()V";
        method EXECUTE = "execute"
            "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;";
    }
    jfr_dump = "jdk/jfr/internal/dcmd/DCmdDump" {
        constructor NEW = "<init>" "()V";
    }
    jfr_start = "jdk/jfr/internal/dcmd/DCmdStart" {
        constructor NEW = "<init>" "()V";
        method GET_STARTUP_HELP = "getStartupHelp" "()[Ljava/lang/String;";
    }
    jfr_stop = "jdk/jfr/internal/dcmd/DCmdStop" {
        constructor NEW = "<init>" "()V";
    }
    jfr_view = "jdk/jfr/internal/dcmd/DCmdView" {
        constructor NEW = "<init>" "()V";
    }
    jfr_event_writer = "jdk/jfr/internal/event/EventWriter" {
        field CURRENT_POSITION = "currentPosition" "J";
        field EXCLUDED = "excluded" "Z";
        field MAX_POSITION = "maxPosition" "J";
        field PIN_VIRTUAL_THREAD = "pinVirtualThread" "Z";
        field START_POSITION = "startPosition" "J";
        field THREAD_ID = "threadID" "J";
        field VALID = "valid" "Z";
    }
    jfr_hidden_wait = "jdk/jfr/internal/management/HiddenWait" {}
    instrumentation_impl = "sun/instrument/InstrumentationImpl" {
        constructor NEW = "<init>" "(JZZZ)V";
        method CALL_AGENTMAIN = "loadClassAndCallAgentmain" "(Ljava/lang/String;Ljava/lang/String;)V";
        method CALL_PREMAIN = "loadClassAndCallPremain" "(Ljava/lang/String;Ljava/lang/String;)V";
        method TRANSFORM = "transform"
            "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B";
    }
    launcher_helper = "sun/launcher/LauncherHelper" {
        static_field ENCODING = "encoding" "Ljava/lang/String;";
        static_field IS_CHARSET_SUPPORTED = "isCharsetSupported" "Z";
        static_field NO_ARG_MAIN = "noArgMain" "Z";
        static_method CHECK_AND_LOAD_MAIN = "checkAndLoadMain" "(ZILjava/lang/String;)Ljava/lang/Class;";
        static_method DESCRIBE_MODULE = "describeModule" "(Ljava/lang/String;)V";
        static_method LIST_MODULES = "listModules" "()V";
        static_method MAKE_PLATFORM_STRING = "makePlatformString" "(Z[B)Ljava/lang/String;";
        static_method SHOW_SETTINGS = "showSettings" "(ZLjava/lang/String;JJJ)V";
    }
    garbage_collector_impl = "sun/management/GarbageCollectorImpl" {
        constructor NEW = "<init>" "(Ljava/lang/String;)V";
    }
    management_factory = "java/lang/management/ManagementFactory" {
        static_field PLATFORM_M_BEAN_SERVER = "platformMBeanServer" "Ljavax/management/MBeanServer;";
    }
    management_factory_helper = "sun/management/ManagementFactoryHelper" {
        static_field RUNTIME_M_BEAN = "runtimeMBean" "Lsun/management/RuntimeImpl;";
    }
    memory_impl = "sun/management/MemoryImpl" {
        static_method GET_MEMORY_MANAGERS = "getMemoryManagers" "()[Ljava/lang/management/MemoryManagerMXBean;";
        static_method GET_MEMORY_POOLS = "getMemoryPools" "()[Ljava/lang/management/MemoryPoolMXBean;";
    }
    memory_manager_impl = "sun/management/MemoryManagerImpl" {
        field NAME = "name" "Ljava/lang/String;";
        constructor NEW = "<init>" "(Ljava/lang/String;)V";
        method GET_NAME = "getName" "()Ljava/lang/String;";
    }
    memory_pool_impl = "sun/management/MemoryPoolImpl" {
        field GC_SENSOR = "gcSensor" "Lsun/management/Sensor;";
        field NAME = "name" "Ljava/lang/String;";
        field USAGE_SENSOR = "usageSensor" "Lsun/management/Sensor;";
        constructor NEW = "<init>" "(Ljava/lang/String;ZJJ)V";
    }
    sensor = "sun/management/Sensor" {
        method CLEAR = "clear" "()V";
        method IS_ON = "isOn" "()Z";
        method TRIGGER = "trigger" "(ILjava/lang/management/MemoryUsage;)V";
    }
    vm_management_impl = "sun/management/VMManagementImpl" {
        static_field COMP_TIME_MONITORING_SUPPORT = "compTimeMonitoringSupport" "Z";
        static_field CURRENT_THREAD_CPU_TIME_SUPPORT = "currentThreadCpuTimeSupport" "Z";
        static_field OBJECT_MONITOR_USAGE_SUPPORT = "objectMonitorUsageSupport" "Z";
        static_field OTHER_THREAD_CPU_TIME_SUPPORT = "otherThreadCpuTimeSupport" "Z";
        static_field REMOTE_DIAGNOSTIC_COMMANDS_SUPPORT = "remoteDiagnosticCommandsSupport" "Z";
        static_field SYNCHRONIZER_USAGE_SUPPORT = "synchronizerUsageSupport" "Z";
        static_field THREAD_ALLOCATED_MEMORY_SUPPORT = "threadAllocatedMemorySupport" "Z";
        static_field THREAD_CONTENTION_MONITORING_SUPPORT = "threadContentionMonitoringSupport" "Z";
    }
    url_util = "sun/net/util/URLUtil" {
        static_method URL_NO_FRAG_STRING = "urlNoFragString" "(Ljava/net/URL;)Ljava/lang/String;";
    }
    parse_util = "sun/net/www/ParseUtil" {
        static_method ENCODE_PATH = "encodePath" "(Ljava/lang/String;)Ljava/lang/String;";
    }
    net = "sun/nio/ch/Net" {}
    poller = "sun/nio/ch/Poller" {}
    default_file_system_provider = "sun/nio/fs/DefaultFileSystemProvider" {
        static_field INSTANCE = "INSTANCE" "Lsun/nio/fs/LinuxFileSystemProvider;";
    }
    native_buffer = "sun/nio/fs/NativeBuffer" {}
    unix_exception = "sun/nio/fs/UnixException" {
        constructor NEW = "<init>" "(I)V";
    }
    unix_file_attributes = "sun/nio/fs/UnixFileAttributes" {
        field BIRTHTIME_AVAILABLE = "birthtime_available" "Z";
        field ST_ATIME_NSEC = "st_atime_nsec" "J";
        field ST_ATIME_SEC = "st_atime_sec" "J";
        field ST_BIRTHTIME_NSEC = "st_birthtime_nsec" "J";
        field ST_BIRTHTIME_SEC = "st_birthtime_sec" "J";
        field ST_CTIME_NSEC = "st_ctime_nsec" "J";
        field ST_CTIME_SEC = "st_ctime_sec" "J";
        field ST_DEV = "st_dev" "J";
        field ST_GID = "st_gid" "I";
        field ST_INO = "st_ino" "J";
        field ST_MODE = "st_mode" "I";
        field ST_MTIME_NSEC = "st_mtime_nsec" "J";
        field ST_MTIME_SEC = "st_mtime_sec" "J";
        field ST_NLINK = "st_nlink" "I";
        field ST_RDEV = "st_rdev" "J";
        field ST_SIZE = "st_size" "J";
        field ST_UID = "st_uid" "I";
    }
    unix_file_store_attributes = "sun/nio/fs/UnixFileStoreAttributes" {
        field F_BAVAIL = "f_bavail" "J";
        field F_BFREE = "f_bfree" "J";
        field F_BLOCKS = "f_blocks" "J";
        field F_FRSIZE = "f_frsize" "J";
    }
    nio_file_system = "sun/nio/fs/UnixFileSystem" {
        field DEFAULT_DIRECTORY = "defaultDirectory" "[B";
        field NEED_TO_RESOLVE_AGAINST_DEFAULT_DIRECTORY = "needToResolveAgainstDefaultDirectory" "Z";
    }
    unix_file_system_provider = "sun/nio/fs/UnixFileSystemProvider" {
        field THE_FILE_SYSTEM = "theFileSystem" "Lsun/nio/fs/UnixFileSystem;";
        method NEW_FILE_SYSTEM = "newFileSystem" "(Ljava/lang/String;)Lsun/nio/fs/UnixFileSystem;";
    }
    unix_mount_entry = "sun/nio/fs/UnixMountEntry" {
        field DIR = "dir" "[B";
        field FSTYPE = "fstype" "[B";
        field NAME = "name" "[B";
        field OPTS = "opts" "[B";
    }
    nio_util = "sun/nio/fs/Util" {
        static_field JNU_ENCODING = "jnuEncoding" "Ljava/nio/charset/Charset;";
    }
    jca_util = "sun/security/jca/JCAUtil" {
        static_field DEF = "def" "Ljava/security/SecureRandom;";
    }
    cached_secure_random_holder = "sun/security/jca/JCAUtil$CachedSecureRandomHolder" {}
    providers = "sun/security/jca/Providers" {}
    native_prng = "sun/security/provider/NativePRNG" {}
    blocking_prng = "sun/security/provider/NativePRNG$Blocking" {}
    non_blocking_prng = "sun/security/provider/NativePRNG$NonBlocking" {}
    sha = "sun/security/provider/SHA" {
        field STATE = "state" "[I";
    }
    sha2 = "sun/security/provider/SHA2" {
        field STATE = "state" "[I";
    }
    seeder_holder = "sun/security/provider/SecureRandom$SeederHolder" {}
    seed_generator = "sun/security/provider/SeedGenerator" {}
    sun_entries = "sun/security/provider/SunEntries" {}
    default_managers_holder = "sun/security/ssl/SSLContextImpl$DefaultManagersHolder" {}
    trust_store_manager = "sun/security/ssl/TrustStoreManager" {}
    security_debug = "sun/security/util/Debug" {}
}
