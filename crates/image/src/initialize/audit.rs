//! The one audited list of what a transaction takes on trust.
//!
//! An entry names a class as in class files, or with a final `*` all that begin so. A member follows a dot, and may end
//! in `*` too. Each entry must keep the promise in its list's comment for every use that the class's API allows.

use vm::meta::{FieldFlags, LoaderKind};
use vm::{Class, Field, Link, Method, Symbol};

/// Classes whose instances, and those of their subclasses, stand for one value for good. Their fields that are not
/// final only cache what follows from that value, and nobody writes to the arrays that they hold.
const VALUES: &[&str] = &[
    "java/lang/Class",
    "java/lang/String",
    "java/lang/constant/*",
    "java/lang/invoke/LambdaForm*",
    "java/lang/invoke/MemberName",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType*",
    "java/lang/invoke/Var*",
    "java/math/BigDecimal",
    "java/math/BigInteger",
    "java/net/URI",
    "java/nio/charset/Charset",
    "java/time/format/DateTimeFormatterBuilder$CompositePrinterParser",
    "java/util/ImmutableCollections$Abstract*",
    "java/util/Locale",
    "java/util/regex/Pattern*",
    "jdk/internal/classfile/impl/ClassFileImpl",
    "jdk/internal/constant/*",
    "sun/util/locale/BaseLocale",
    // Guava promises this, and its package admits no other subclasses.
    "com/google/common/collect/ImmutableCollection",
    "com/google/common/collect/ImmutableMap",
    "com/google/common/collect/ImmutableMultimap",
    "com/google/common/collect/ImmutableTable",
];

/// Fields that only cache. Whatever they hold, their users behave alike.
const CACHES: &[&str] = &[
    "java/lang/Enum.hash",
    "java/nio/charset/Charset.cache*",
    "java/util/EnumMap.keyUniverse",
    "java/util/EnumSet.universe",
    "jdk/internal/access/SharedSecrets.*",
];

/// Fields that are not final, but keep the value that they have once the JDK has booted.
const SETTLED: &[&str] = &[
    "java/lang/Integer$IntegerCache.*",
    "java/lang/ModuleLayer.*",
    "java/lang/System.bootLayer",
    "java/lang/Throwable.jfrTracing",
    "java/lang/invoke/ConstantCallSite.*",
    "jdk/internal/misc/VM.initLevel",
    "jdk/internal/misc/VM.javaLangInvokeInited",
];

/// Static fields that lead only to objects which nobody changes, though their classes would allow it.
const CONSTANT_OBJECTS: &[&str] = &["java/util/stream/Collectors.CH_*"];

/// Classes whose process state an executable sets anew. That takes a moment at every start, so one is initialized,
/// without a transaction, only when an initializer of the program needs it.
const RENEWED: &[&str] = &["java/util/Locale"];

/// Methods that run unchecked, with all that they call. They change nothing but caches and counters that no program
/// can observe, and their results follow from their arguments and the build's options.
const MACHINERY: &[&str] = &[
    "java/lang/Class.desiredAssertionStatus",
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
    "java/lang/ClassLoader.registerAsParallelCapable",
    "java/lang/ClassValue.<init>",
    "java/lang/ThreadLocal.nextHashCode",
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
    "java/lang/reflect/AccessibleObject.checkCanSetAccessible",
    "java/lang/reflect/Constructor.acquireConstructorAccessor",
    "java/lang/reflect/Field.acquire*",
    "java/lang/reflect/Method.acquireMethodAccessor",
    "java/util/Locale.getInstance",
    "jdk/internal/reflect/Reflection.verify*",
    "sun/invoke/util/VerifyAccess.*",
    "sun/nio/cs/StandardCharsets.charsetForName",
    "sun/util/locale/BaseLocale.getInstance",
];

/// Classes that are initialized without a transaction. The only properties that they read are build options.
const PARTS_OF_MACHINERY: &[&str] = &[
    "java/lang/ThreadLocal",
    "java/lang/invoke/*",
    "java/util/Tripwire",
    "java/util/stream/Tripwire",
    "jdk/internal/reflect/*",
    "sun/invoke/*",
];

/// Classes whose bootstrap methods only make code.
pub(crate) const PURE_BOOTSTRAPS: &[&str] = &[
    "java/lang/invoke/LambdaMetafactory",
    "java/lang/invoke/StringConcatFactory",
    "java/lang/runtime/ObjectMethods",
    "java/lang/runtime/SwitchBootstraps",
];

/// Natives whose results follow from their arguments and from the classes, and which write to no object that exists.
const PURE_NATIVES: &[&str] = &[
    "*.initIDs",
    "*.initNative",
    "*.registerNatives",
    "java/io/ObjectStreamClass.hasStaticInitializer",
    "java/lang/Class.*",
    "java/lang/Double.*",
    "java/lang/Float.*",
    "java/lang/Math.*",
    "java/lang/Object.getClass",
    "java/lang/Object.hashCode",
    "java/lang/StackStreamFactory.checkStackWalkModes",
    "java/lang/StrictMath.*",
    "java/lang/String.intern",
    "java/lang/System.identityHashCode",
    "java/lang/reflect/Array.getLength",
    "jdk/internal/misc/CDS.*",
    "jdk/internal/misc/PreviewFeatures.isPreviewEnabled",
    "jdk/internal/misc/Unsafe.allocateInstance",
    "jdk/internal/misc/Unsafe.array*",
    "jdk/internal/misc/Unsafe.ensureClassInitialized0",
    "jdk/internal/misc/Unsafe.fullFence",
    "jdk/internal/misc/Unsafe.objectFieldOffset*",
    "jdk/internal/misc/Unsafe.shouldBeInitialized0",
    "jdk/internal/misc/Unsafe.staticField*",
    "jdk/internal/misc/Unsafe.throwException",
    "jdk/internal/reflect/Reflection.*",
    "jdk/internal/vm/ContinuationSupport.isSupported0",
    "jdk/internal/vm/ForeignLinkerSupport.isSupported0",
];

/// The arrays in which compilers keep an enum's constants and the cases of switches on it. No source can name them.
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

pub(crate) fn is_jdk(class: Link<Class>) -> bool {
    matches!(class.loader.kind, LoaderKind::Boot | LoaderKind::Platform)
}

pub(super) fn is_value(class: Link<Class>) -> bool {
    class.ancestry().any(|class| has_class(VALUES, class))
}

pub(super) fn is_cache(field: Link<Field>) -> bool {
    has_member(CACHES, field.holder, field.name)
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

pub(super) fn is_machinery(method: Link<Method>) -> bool {
    method.name != "<clinit>" && has_member(MACHINERY, method.holder, method.name)
}

pub(super) fn is_part_of_machinery(class: Link<Class>) -> bool {
    class.loader.is_boot() && has_class(PARTS_OF_MACHINERY, class)
}

pub(super) fn is_pure_bootstrap(holder: Symbol) -> bool {
    PURE_BOOTSTRAPS.iter().any(|pattern| fits(pattern, holder))
}

pub(super) fn is_pure_native(method: Link<Method>) -> bool {
    is_jdk(method.holder) && has_member(PURE_NATIVES, method.holder, method.name)
}

/// Whether nobody writes to the array in a static final field. The JDK hands out none of its own, and changes only
/// those that hold objects with a state, such as hooks.
pub(super) fn is_constant_table(field: Link<Field>, array: Link<Class>) -> bool {
    let element = array.element();
    let is_stateless = element.is_primitive() || element.is_final();
    field.flags.has(FieldFlags::STABLE)
        || has_member(COMPILERS_TABLES, field.holder, field.name)
        || is_jdk(field.holder) && is_stateless
}

/// Whether `class` works alike from whichever end a cycle of initializers is entered.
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
        for entry in
            [VALUES, CACHES, SETTLED, CONSTANT_OBJECTS, RENEWED, MACHINERY, PURE_BOOTSTRAPS, PURE_NATIVES].concat()
        {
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
