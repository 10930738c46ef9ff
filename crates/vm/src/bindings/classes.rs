//! The declarations, in the order of their packages and names.

use super::members::{JavaClass, JavaField, LinkField, Object};
use super::{ClassDeclaration, MemberDeclaration, MemberKind, declare, java_type, member};
use crate::meta::Module;
use crate::{Class, Loader, Method};

declare! {
    unix_system = "com/sun/security/auth/module/UnixSystem" {
        field GID = "gid" "J";
        field GROUPS = "groups" "[J";
        field UID = "uid" "J";
        field USERNAME = "username" "Ljava/lang/String;";
    }
    file = "java/io/File" {
        field PATH = "path" "Ljava/lang/String;";
    }
    file_descriptor = "java/io/FileDescriptor" {
        field APPEND = "append" "Z";
        field FD = "fd" "I";
    }
    file_input_stream = "java/io/FileInputStream" {
        field FD = "fd" "Ljava/io/FileDescriptor;";
    }
    file_output_stream = "java/io/FileOutputStream" {
        field FD = "fd" "Ljava/io/FileDescriptor;";
    }
    print_stream = "java/io/PrintStream" {
        field CHARSET = "charset" "Ljava/nio/charset/Charset;";
    }
    random_access_file = "java/io/RandomAccessFile" {
        field FD = "fd" "Ljava/io/FileDescriptor;";
    }
    io_file_system = "java/io/UnixFileSystem" {
        field USER_DIR = "userDir" "Ljava/lang/String;";
    }
    assertion_status_directives = "java/lang/AssertionStatusDirectives" {
        field CLASSES = "classes" "[Ljava/lang/String;";
        field CLASS_ENABLED = "classEnabled" "[Z";
        field DEFLT = "deflt" "Z";
        field PACKAGES = "packages" "[Ljava/lang/String;";
        field PACKAGE_ENABLED = "packageEnabled" "[Z";
    }
    class = "java/lang/Class" {
        field CLASS_DATA = "classData" "Ljava/lang/Object;";
        field CLASS_LOADER = "classLoader" "Ljava/lang/ClassLoader;";
        field COMPONENT_TYPE = "componentType" "Ljava/lang/Class;";
        field MODIFIERS = "modifiers" "C";
        field MODULE = "module" "Ljava/lang/Module;";
        field NAME = "name" "Ljava/lang/String;";
        field PRIMITIVE = "primitive" "Z";
        field PROTECTION_DOMAIN = "protectionDomain" "Ljava/security/ProtectionDomain;";
        injected METADATA = "vmclass" "I" -> Class;
    }
    class_frame_info = "java/lang/ClassFrameInfo" {
        field CLASS_OR_MEMBER_NAME = "classOrMemberName" "Ljava/lang/Object;";
        field FLAGS = "flags" "I";
    }
    class_loader = "java/lang/ClassLoader" {
        field NAME = "name" "Ljava/lang/String;";
        field NAME_AND_ID = "nameAndId" "Ljava/lang/String;";
        field PARALLEL_LOCK_MAP = "parallelLockMap" "Ljava/util/concurrent/ConcurrentHashMap;";
        field PARENT = "parent" "Ljava/lang/ClassLoader;";
        field UNNAMED_MODULE = "unnamedModule" "Ljava/lang/Module;";
        injected METADATA = "vmloader" "I" -> Loader;
    }
    enum_constant = "java/lang/Enum" {
        field ORDINAL = "ordinal" "I";
    }
    module = "java/lang/Module" {
        field LOADER = "loader" "Ljava/lang/ClassLoader;";
        field NAME = "name" "Ljava/lang/String;";
        injected METADATA = "vmmodule" "I" -> Module;
    }
    process_info = "java/lang/ProcessHandleImpl$Info" {
        field ARGUMENTS = "arguments" "[Ljava/lang/String;";
        field COMMAND = "command" "Ljava/lang/String;";
        field COMMAND_LINE = "commandLine" "Ljava/lang/String;";
        field START_TIME = "startTime" "J";
        field TOTAL_TIME = "totalTime" "J";
        field USER = "user" "Ljava/lang/String;";
    }
    stack_frame_info = "java/lang/StackFrameInfo" {
        field BCI = "bci" "I";
        field NAME = "name" "Ljava/lang/String;";
        field TYPE = "type" "Ljava/lang/Object;";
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
    }
    string = "java/lang/String" {
        field CODER = "coder" "B";
        field VALUE = "value" "[B";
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
    }
    thread_holder = "java/lang/Thread$FieldHolder" {
        field DAEMON = "daemon" "Z";
        field PRIORITY = "priority" "I";
        field STACK_SIZE = "stackSize" "J";
        field TASK = "task" "Ljava/lang/Runnable;";
        field TERMINATING_THREAD_LOCALS = "terminatingThreadLocals" "Ljava/lang/ThreadLocal$ThreadLocalMap;";
        field THREAD_STATUS = "threadStatus" "I";
    }
    throwable = "java/lang/Throwable" {
        field BACKTRACE = "backtrace" "Ljava/lang/Object;";
        field CAUSE = "cause" "Ljava/lang/Throwable;";
        field DEPTH = "depth" "I";
        field DETAIL_MESSAGE = "detailMessage" "Ljava/lang/String;";
        field STACK_TRACE = "stackTrace" "[Ljava/lang/StackTraceElement;";
    }
    virtual_thread = "java/lang/VirtualThread" {
        field CARRIER_THREAD = "carrierThread" "Ljava/lang/Thread;";
        field CONT = "cont" "Ljdk/internal/vm/Continuation;";
        field NEXT = "next" "Ljava/lang/VirtualThread;";
        field NOTIFIED = "notified" "Z";
        field ON_WAITING_LIST = "onWaitingList" "Z";
        field STATE = "state" "I";
        field TIMEOUT = "timeout" "J";
        /// Whether it is in a monitor's queue, whose lock guards this.
        injected IS_QUEUED = "vmqueued" "Z";
        /// Whether it has begun an `Object.wait` and lacks the monitor still.
        injected IS_IN_WAIT = "vmwaiting" "Z";
    }
    call_site = "java/lang/invoke/CallSite" {
        field TARGET = "target" "Ljava/lang/invoke/MethodHandle;";
        /// The compiler does not bet on a target that keeps changing.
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
    method_type = "java/lang/invoke/MethodType" {
        field PTYPES = "ptypes" "[Ljava/lang/Class;";
        field RTYPE = "rtype" "Ljava/lang/Class;";
    }
    resolved_method_name = "java/lang/invoke/ResolvedMethodName" {
        field VMHOLDER = "vmholder" "Ljava/lang/Class;";
        injected TARGET = "vmtarget" "I" -> Method;
    }
    cleaner = "java/lang/ref/Cleaner" {
        field IMPL = "impl" "Ljdk/internal/ref/CleanerImpl;";
    }
    reference = "java/lang/ref/Reference" {
        field DISCOVERED = "discovered" "Ljava/lang/ref/Reference;";
        field NEXT = "next" "Ljava/lang/ref/Reference;";
        field REFERENT = "referent" "Ljava/lang/Object;";
    }
    soft_reference = "java/lang/ref/SoftReference" {
        field TIMESTAMP = "timestamp" "J";
    }
    constructor = "java/lang/reflect/Constructor" {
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
        field ANNOTATIONS = "annotations" "[B";
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field MODIFIERS = "modifiers" "I";
        field NAME = "name" "Ljava/lang/String;";
        field SIGNATURE = "signature" "Ljava/lang/String;";
        field SLOT = "slot" "I";
        field TRUSTED_FINAL = "trustedFinal" "Z";
        field TYPE = "type" "Ljava/lang/Class;";
    }
    method = "java/lang/reflect/Method" {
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
    record_component = "java/lang/reflect/RecordComponent" {
        field ACCESSOR = "accessor" "Ljava/lang/reflect/Method;";
        field ANNOTATIONS = "annotations" "[B";
        field CLAZZ = "clazz" "Ljava/lang/Class;";
        field NAME = "name" "Ljava/lang/String;";
        field SIGNATURE = "signature" "Ljava/lang/String;";
        field TYPE = "type" "Ljava/lang/Class;";
        field TYPE_ANNOTATIONS = "typeAnnotations" "[B";
    }
    inet6_address = "java/net/Inet6Address" {
        field HOLDER6 = "holder6" "Ljava/net/Inet6Address$Inet6AddressHolder;";
    }
    inet6_address_holder = "java/net/Inet6Address$Inet6AddressHolder" {
        field SCOPE_IFNAME = "scope_ifname" "Ljava/net/NetworkInterface;";
    }
    interface_address = "java/net/InterfaceAddress" {
        field ADDRESS = "address" "Ljava/net/InetAddress;";
        field BROADCAST = "broadcast" "Ljava/net/Inet4Address;";
        field MASK_LENGTH = "maskLength" "S";
    }
    network_interface = "java/net/NetworkInterface" {
        field ADDRS = "addrs" "[Ljava/net/InetAddress;";
        field BINDINGS = "bindings" "[Ljava/net/InterfaceAddress;";
        field CHILDS = "childs" "[Ljava/net/NetworkInterface;";
        field DISPLAY_NAME = "displayName" "Ljava/lang/String;";
        field INDEX = "index" "I";
        field PARENT = "parent" "Ljava/net/NetworkInterface;";
        field VIRTUAL = "virtual" "Z";
    }
    buffer = "java/nio/Buffer" {
        field ADDRESS = "address" "J";
        field CAPACITY = "capacity" "I";
    }
    direct_byte_buffer = "java/nio/DirectByteBuffer" {
        field CLEANER = "cleaner" "Ljdk/internal/ref/Cleaner;";
    }
    abstract_ownable_synchronizer = "java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        field EXCLUSIVE_OWNER_THREAD = "exclusiveOwnerThread" "Ljava/lang/Thread;";
    }
    inflater = "java/util/zip/Inflater" {
        field INPUT_CONSUMED = "inputConsumed" "I";
        field OUTPUT_CONSUMED = "outputConsumed" "I";
    }
    cleanable_resource = "java/util/zip/ZipFile$CleanableResource" {
        field INFLATER_CACHE = "inflaterCache" "Ljava/util/Deque;";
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
    }
    builtin_class_loader = "jdk/internal/loader/BuiltinClassLoader" {
        field UCP = "ucp" "Ljdk/internal/loader/URLClassPath;";
    }
    native_library_impl = "jdk/internal/loader/NativeLibraries$NativeLibraryImpl" {
        field FROM_CLASS = "fromClass" "Ljava/lang/Class;";
        field HANDLE = "handle" "J";
        field JNI_VERSION = "jniVersion" "I";
    }
    raw_native_library_impl = "jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl" {
        field HANDLE = "handle" "J";
    }
    url_class_path = "jdk/internal/loader/URLClassPath" {
        /// The parts by their URLs. The search does not open a URL that is a key here.
        field LMAP = "lmap" "Ljava/util/HashMap;";
        /// What is open: the same, and what manifests name.
        field LOADERS = "loaders" "Ljava/util/ArrayList;";
        /// What the class path lists.
        field PATH = "path" "Ljava/util/ArrayList;";
    }
    cleaner_impl = "jdk/internal/ref/CleanerImpl" {
        field QUEUE = "queue" "Ljava/lang/ref/ReferenceQueue;";
    }
    constant_pool = "jdk/internal/reflect/ConstantPool" {
        field CONSTANT_POOL_OOP = "constantPoolOop" "Ljava/lang/Object;";
    }
    continuation = "jdk/internal/vm/Continuation" {
        field TAIL = "tail" "Ljdk/internal/vm/StackChunk;";
        /// While it runs: how many entries of the lock stack are not its own.
        injected OUTER_LOCKS = "vmlocks" "I";
        injected PINS = "vmpins" "I";
    }
    stack_chunk = "jdk/internal/vm/StackChunk" {
        /// The words of the frames, which are none while it runs.
        field FRAME_WORDS = "bottom" "I";
        /// The words of the frames and the locks.
        field ALL_WORDS = "size" "I";
        /// The monitor that it waits for or else the continuation itself, then the references in the order of their bits, then the
        /// objects that keep its classes and code from being freed.
        injected REFERENCES = "vmreferences" "Ljava/lang/Object;";
        injected SUSPENSION = "vmsuspension" "I";
        injected WORDS = "vmwords" "Ljava/lang/Object;";
    }
    thread_snapshot = "jdk/internal/vm/ThreadSnapshot" {
        field BLOCKER_OBJECT = "blockerObject" "Ljava/lang/Object;";
        field BLOCKER_TYPE_ORDINAL = "blockerTypeOrdinal" "I";
        field CARRIER_THREAD = "carrierThread" "Ljava/lang/Thread;";
        field LOCKS = "locks" "[Ljdk/internal/vm/ThreadSnapshot$ThreadLock;";
        field NAME = "name" "Ljava/lang/String;";
        field STACK_TRACE = "stackTrace" "[Ljava/lang/StackTraceElement;";
        field THREAD_STATUS = "threadStatus" "I";
    }
    thread_lock = "jdk/internal/vm/ThreadSnapshot$ThreadLock" {
        field DEPTH = "depth" "I";
        field OBJ = "obj" "Ljava/lang/Object;";
    }
    memory_manager_impl = "sun/management/MemoryManagerImpl" {
        field NAME = "name" "Ljava/lang/String;";
    }
    memory_pool_impl = "sun/management/MemoryPoolImpl" {
        field GC_SENSOR = "gcSensor" "Lsun/management/Sensor;";
        field NAME = "name" "Ljava/lang/String;";
        field USAGE_SENSOR = "usageSensor" "Lsun/management/Sensor;";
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
    }
    unix_mount_entry = "sun/nio/fs/UnixMountEntry" {
        field DIR = "dir" "[B";
        field FSTYPE = "fstype" "[B";
        field NAME = "name" "[B";
        field OPTS = "opts" "[B";
    }
    sha = "sun/security/provider/SHA" {
        field STATE = "state" "[I";
    }
    sha2 = "sun/security/provider/SHA2" {
        field STATE = "state" "[I";
    }
}
