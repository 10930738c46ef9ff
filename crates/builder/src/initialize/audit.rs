//! The one audited list of what a transaction takes on trust.
//!
//! An entry names a class as in class files, or with a final `*` all that begin so. A member follows a dot, and may end
//! in `*` too. Each entry must keep the promise in its list's comment for every use that the class's API allows. The
//! comment on an entry says why it does. `tests/executables/initialization/Trust.java` tries to break each promise.

use classfile::access;
use vm::meta::FieldFlags;
use vm::{Class, Field, Link, Method, Symbol};

use crate::java::is_jdk;

/// Classes whose instances stand for one value for good. Their fields that are not final only cache what follows from
/// that value, and nobody writes to the arrays in their fields of array type. The promise does not cover their
/// elements, nor an array in a field of another type: that is an element too, or a method handle's bound argument.
///
/// It covers the subclasses that come from the same library. A program's subclass can add any state.
const VALUES: &[&str] = &[
    // The rest are caches of reflection, or set when the class is defined. `VARIABLES` has the exception.
    "java/lang/Class",
    // Constructors copy the array.
    "java/lang/String",
    "java/lang/constant/*",
    // They fill in forms, invokers and counters as they are used. What a handle reads or writes goes through `Unsafe`.
    "java/lang/invoke/LambdaForm*",
    "java/lang/invoke/MemberName",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType*",
    "java/lang/invoke/Var*",
    // A `BigDecimal` copies a subclass of `BigInteger` before it keeps it.
    "java/math/BigDecimal",
    "java/math/BigInteger",
    // Only the parser sets the parts. Their decoded forms are caches.
    "java/net/URI",
    // The state of a conversion is in the encoder or decoder.
    "java/nio/charset/Charset",
    "java/time/format/DateTimeFormatterBuilder$CompositePrinterParser",
    // They copy what they are given. The lazy ones keep their elements in a `StableValue`, which is not listed.
    "java/util/ImmutableCollections$Abstract*",
    "java/util/Locale",
    // Only compiling a pattern sets the fields of its nodes. The state of a match is in the `Matcher`.
    "java/util/regex/Pattern",
    "java/util/regex/Pattern$BitClass",
    "java/util/regex/Pattern$Node",
    // Changing an option makes a copy.
    "jdk/internal/classfile/impl/ClassFileImpl",
    "jdk/internal/constant/*",
    "sun/util/locale/BaseLocale",
    // Guava promises this, and its package admits no other subclasses.
    "com/google/common/collect/ImmutableCollection",
    "com/google/common/collect/ImmutableMap",
    "com/google/common/collect/ImmutableMultimap",
    "com/google/common/collect/ImmutableTable",
];

/// Fields that a program can change, though they are final or belong to a value.
const VARIABLES: &[&str] = &["java/lang/Class.classValueMap", "java/lang/invoke/CallSite.target"];

/// Fields that only cache. Whatever they hold, their users behave alike.
const CACHES: &[&str] = &[
    // The identity hash, which the object keeps in an image.
    "java/lang/Enum.hash",
    // A look-up compares the name before it uses the charset.
    "java/nio/charset/Charset.cache*",
    // The enum's constants, in an array that the JDK never hands out.
    "java/util/EnumMap.keyUniverse",
    "java/util/EnumSet.universe",
    // Each is set by the initializer of one class, which its getter runs if it finds none.
    "jdk/internal/access/SharedSecrets.*",
];

/// Classes whose `@Stable` fields only cache. Elsewhere the one store to such a field can be an event that a run
/// decides, as in a `StableValue` or when a module gets native access.
const STABLE_CACHES: &[&str] = &[
    "java/lang/invoke/*",
    "java/lang/reflect/*",
    "java/lang/runtime/*",
    "java/time/ZoneOffset",
    "java/util/concurrent/ConcurrentHashMap",
    "jdk/internal/classfile/*",
    "jdk/internal/constant/*",
    "jdk/internal/foreign/layout/*",
    "jdk/internal/reflect/*",
    "sun/invoke/*",
    "sun/nio/cs/*",
];

/// Fields that are not final, but keep the value that they have once the JDK has booted.
const SETTLED: &[&str] = &[
    // Its size is a build option.
    "java/lang/Integer$IntegerCache.*",
    // The set of modules and the catalog of services are made on first use. What the catalog holds is not covered.
    "java/lang/ModuleLayer.*",
    "java/lang/System.bootLayer",
    // Only Flight Recorder sets it.
    "java/lang/Throwable.jfrTracing",
    // The level changes again at shutdown, which only code that adds hooks asks about.
    "jdk/internal/misc/VM.initLevel",
    "jdk/internal/misc/VM.javaLangInvokeInited",
];

/// Static fields that lead only to objects which nobody changes, though their classes would allow it. These are
/// unmodifiable views, and the only way to their sets.
const CONSTANT_OBJECTS: &[&str] = &["java/util/stream/Collectors.CH_*"];

/// Classes whose process state an executable sets anew. That takes a moment at every start, so one is initialized,
/// without a transaction, only when an initializer of the program needs it. Reading that state is still refused.
const RENEWED: &[&str] = &["java/util/Locale"];

/// Methods that run unchecked, with all that they call. They change nothing but caches and counters that no program
/// can observe, and their results follow from their arguments and the build's options.
///
/// Three things are checked all the same: that they call no code of the program, that they ask none of the
/// `QUESTIONS_FOR_A_RUN`, and that the initializer could itself read the arrays and the `INPUTS` that it passes.
const UNCHECKED_METHODS: &[&str] = &[
    // Only for a class of the JDK, whose assertions the build fixes.
    "java/lang/Class.desiredAssertionStatus",
    // These fill the caches of a class. Members are handed out as copies, which belong to the initializer.
    "java/lang/Class.enumConstantDirectory",
    "java/lang/Class.getCanonicalName",
    "java/lang/Class.getConstructor*",
    "java/lang/Class.getDeclaredConstructor*",
    "java/lang/Class.getDeclaredField*",
    "java/lang/Class.getDeclaredMethod*",
    "java/lang/Class.getEnumConstantsShared",
    "java/lang/Class.getField*",
    "java/lang/Class.getInterfaces",
    "java/lang/Class.getMethod*",
    "java/lang/Class.getPackage",
    "java/lang/Class.getSimpleName",
    // Registering twice, as after a rollback, gives the same answer.
    "java/lang/ClassLoader.registerAsParallelCapable",
    // They draw a hash from a counter.
    "java/lang/ClassValue.<init>",
    "java/lang/ThreadLocal.nextHashCode",
    // They make handles and types, and call none. A class that they initialize has a transaction of its own.
    "java/lang/invoke/DirectMethodHandle.ensureInitialized",
    "java/lang/invoke/Invokers.checkCustomized",
    "java/lang/invoke/MethodHandle.as*",
    "java/lang/invoke/MethodHandle.bindTo",
    "java/lang/invoke/MethodHandles$Lookup.find*",
    "java/lang/invoke/MethodHandles$Lookup.unreflect*",
    "java/lang/invoke/MethodHandles.*",
    "java/lang/invoke/MethodType.*",
    "java/lang/invoke/VarForm.*",
    "java/lang/invoke/VarHandle.accessModeType",
    "java/lang/invoke/VarHandle.getMethodHandle",
    "java/lang/invoke/VarHandle.toMethodHandle",
    // Access that is allowed stays allowed. An accessor is made, and not called.
    "java/lang/reflect/AccessibleObject.checkCanSetAccessible",
    "java/lang/reflect/Constructor.acquireConstructorAccessor",
    "java/lang/reflect/Field.acquire*",
    "java/lang/reflect/Method.acquireMethodAccessor",
    "jdk/internal/reflect/Reflection.verify*",
    "sun/invoke/util/VerifyAccess.*",
    // They look a value up in a cache, or add it.
    "java/util/Locale.getInstance",
    "sun/nio/cs/StandardCharsets.charsetForName",
    "sun/util/locale/BaseLocale.getInstance",
];

/// The types of the arguments, besides arrays, whose state unchecked code reads. It only keeps any other object.
const INPUTS: &[&str] = &["java/lang/reflect/AccessibleObject", "java/util/List"];

/// Methods that run when access between modules is about to be denied. A run may allow it, by an option or by a call.
const QUESTIONS_FOR_A_RUN: &[&str] = &["java/lang/IllegalAccessError.<init>", "java/lang/WeakPairMap.*"];

/// Classes that are initialized without a transaction. The only properties that they read are build options. So must be
/// those of any class that unchecked code initializes, unless `jdk::resume` has a row for it.
const UNCHECKED_INITIALIZERS: &[&str] = &[
    "java/lang/ThreadLocal",
    "java/lang/invoke/*",
    "java/util/Tripwire",
    "java/util/stream/Tripwire",
    "jdk/internal/reflect/*",
    "sun/invoke/*",
];

/// Classes whose bootstrap methods only make code. That code is watched like any other when it runs.
pub(crate) const PURE_BOOTSTRAPS: &[&str] = &[
    "java/lang/invoke/LambdaMetafactory",
    "java/lang/invoke/StringConcatFactory",
    "java/lang/runtime/ObjectMethods",
    "java/lang/runtime/SwitchBootstraps",
];

/// The JDK's natives whose results follow from their arguments and from the classes, and which write to no object that
/// exists.
const PURE_NATIVES: &[&str] = &[
    // They do nothing in goblet. An `initIDs` that needs one of AWT's libraries fails in a build.
    "*.initIDs",
    "*.initNative",
    "*.registerNatives",
    // They read class files. The transaction sees each class that one loads or initializes.
    "java/io/ObjectStreamClass.hasStaticInitializer",
    "java/lang/Class.*",
    "java/lang/Object.getClass",
    "jdk/internal/misc/Unsafe.allocateInstance",
    "jdk/internal/misc/Unsafe.ensureClassInitialized0",
    "jdk/internal/misc/Unsafe.shouldBeInitialized0",
    "jdk/internal/reflect/Reflection.*",
    // They give the same bits on every processor. `Math.random` is no native.
    "java/lang/Double.*",
    "java/lang/Float.*",
    "java/lang/Math.*",
    "java/lang/StrictMath.*",
    // An identity hash is arbitrary, and an image keeps it, as it keeps the interned strings.
    "java/lang/Object.hashCode",
    "java/lang/String.intern",
    "java/lang/System.identityHashCode",
    // Layouts and constants of the runtime, which the executable has too.
    "java/lang/StackStreamFactory.checkStackWalkModes",
    "java/lang/reflect/Array.getLength",
    "jdk/internal/misc/CDS.*",
    "jdk/internal/misc/Unsafe.array*",
    "jdk/internal/misc/Unsafe.objectFieldOffset*",
    "jdk/internal/misc/Unsafe.staticField*",
    "jdk/internal/vm/ContinuationSupport.isSupported0",
    "jdk/internal/vm/ForeignLinkerSupport.isSupported0",
    // They touch no object.
    "jdk/internal/misc/Unsafe.fullFence",
    "jdk/internal/misc/Unsafe.throwException",
];

/// The arrays in which compilers keep an enum's constants and the cases of switches on it. No source can name them,
/// provided that they are synthetic.
const COMPILERS_TABLES: &[&str] = &["*.$SwitchMap$*", "*.$VALUES", "*.ENUM$VALUES"];

fn fits(pattern: &str, name: Symbol) -> bool {
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start.as_bytes()))
}

fn has_class(list: &[&str], class: Link<Class>) -> bool {
    list.iter().any(|pattern| fits(pattern, class.name))
}

fn has_member(list: &[&str], class: Link<Class>, name: Symbol) -> bool {
    let mut entries = list.iter().filter_map(|entry| entry.split_once('.'));
    entries.any(|(holder, member)| fits(holder, class.name) && fits(member, name))
}

pub(super) fn is_value(class: Link<Class>) -> bool {
    let has_same_maker =
        |value: Link<Class>| if is_jdk(value) { is_jdk(class) } else { value.package == class.package };
    class.ancestry().any(|value| has_class(VALUES, value) && has_same_maker(value))
}

pub(super) fn is_variable(field: Link<Field>) -> bool {
    has_member(VARIABLES, field.holder, field.name)
}

pub(super) fn is_cache(field: Link<Field>) -> bool {
    has_member(CACHES, field.holder, field.name)
        || field.flags.has(FieldFlags::STABLE) && !field.is_final() && has_class(STABLE_CACHES, field.holder)
}

pub(super) fn is_settled(field: Link<Field>) -> bool {
    has_member(SETTLED, field.holder, field.name)
}

pub(super) fn holds_constant_objects(field: Link<Field>) -> bool {
    has_member(CONSTANT_OBJECTS, field.holder, field.name)
}

pub(super) fn is_renewed(class: Link<Class>) -> bool {
    has_class(RENEWED, class)
}

pub(super) fn is_unchecked(method: Link<Method>) -> bool {
    method.name != "<clinit>" && has_member(UNCHECKED_METHODS, method.holder, method.name)
}

pub(super) fn is_input_of_unchecked_code(class: Link<Class>) -> bool {
    class.ancestry().chain(class.all_interfaces()).any(|class| has_class(INPUTS, class))
}

pub(super) fn is_question_for_a_run(method: Link<Method>) -> bool {
    has_member(QUESTIONS_FOR_A_RUN, method.holder, method.name)
}

pub(super) fn has_unchecked_initializer(class: Link<Class>) -> bool {
    class.loader.is_boot() && has_class(UNCHECKED_INITIALIZERS, class)
}

pub(super) fn is_pure_bootstrap(holder: Symbol) -> bool {
    PURE_BOOTSTRAPS.iter().any(|pattern| fits(pattern, holder))
}

pub(super) fn is_pure_native(method: Link<Method>) -> bool {
    is_jdk(method.holder) && has_member(PURE_NATIVES, method.holder, method.name)
}

/// Whether nobody writes to the array in a static final field. The JDK hands out only those that its API declares, and
/// changes only those that hold objects with a state, such as hooks.
pub(super) fn is_constant_table(field: Link<Field>, array: Link<Class>) -> bool {
    let element = array.element();
    let is_stateless = element.is_primitive() || element.is_final();
    let is_in_api = field.holder.name.starts_with(b"java") && field.access & (access::PUBLIC | access::PROTECTED) != 0;
    field.flags.has(FieldFlags::STABLE)
        || has_member(COMPILERS_TABLES, field.holder, field.name) && field.access & access::SYNTHETIC != 0
        || is_jdk(field.holder) && is_stateless && !is_in_api
}

/// Whether `class` works alike from whichever end a cycle of initializers is entered. The JDK and Guava are written for
/// that, and the initializers of neither call a program.
pub(super) fn tolerates_cycles(class: Link<Class>) -> bool {
    is_jdk(class) || is_value(class)
}

#[cfg(test)]
mod tests {
    use classfile::ClassFile;

    use super::*;

    #[test]
    fn every_entry_names_what_the_jdk_has() {
        let image = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        let fields = [VALUES, VARIABLES, CACHES, STABLE_CACHES, SETTLED, CONSTANT_OBJECTS, RENEWED, INPUTS];
        let methods = [UNCHECKED_METHODS, QUESTIONS_FOR_A_RUN, UNCHECKED_INITIALIZERS, PURE_BOOTSTRAPS, PURE_NATIVES];
        for entry in [fields.concat(), methods.concat()].concat() {
            let (class, member) = entry.split_once('.').unwrap_or((entry, "*"));
            if class.ends_with('*') || class.starts_with("com/google/") {
                continue;
            }
            let (_, bytes) = image.class_bytes(class.as_bytes()).unwrap_or_else(|| panic!("no {class}"));
            let file = ClassFile::parse_trusted(&bytes).unwrap();
            let mut names = file.fields.iter().map(|it| it.name).chain(file.methods.iter().map(|it| it.name));
            let start = member.trim_end_matches('*').as_bytes();
            assert!(names.any(|name| name == start || member.ends_with('*') && name.starts_with(start)), "no {entry}");
        }
    }
}
