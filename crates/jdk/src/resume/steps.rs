//! What an executable does at its start to set the fields in the table. Where the library's boot has a method for the
//! job, a step calls it again.

use vm::bindings::{file_descriptor, io_file_system, nio_file_system, print_stream, unix_file_system_provider};
use vm::{Class, Env, Handle, Link, Result, Value, vm};

use super::initialized;
use crate::sys::Fd;

const STATIC_PROPERTY: &str = "jdk/internal/util/StaticProperty";
const CHARSET: &str = "java/nio/charset/Charset";

/// The boot of the module system removes these from what programs see.
const MODULE_PROPERTIES_KEPT: [&str; 3] = ["jdk.module.main", "jdk.module.path", "jdk.module.upgrade.path"];

pub(super) fn some(value: Value) -> Handle {
    value.object().expect("the library set it during its boot")
}

fn call(env: &mut Env, class: Link<Class>, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
    let method = env.method(class, name, descriptor)?;
    env.call(method, arguments)
}

fn property(env: &mut Env, system: Link<Class>, name: &str) -> Result<Option<Handle>> {
    let name = env.new_string(name)?;
    Ok(call(env, system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;", &[name.into()])?.object())
}

fn static_property(env: &mut Env, name: &str) -> Result<Handle> {
    let class = env.boot_class(STATIC_PROPERTY)?;
    Ok(some(env.static_field(class, name)))
}

/// The first half of `System.initPhase1`, and the warnings of `initPhase3`.
pub(super) fn system_properties(env: &mut Env, system: Link<Class>) -> Result<()> {
    const SYSTEM_PROPS: &str = "jdk/internal/util/SystemProps";
    let options = crate::options();
    let saved = env.call_static(SYSTEM_PROPS, "initProperties", "()Ljava/util/Map;", &[])?;
    env.call_static("java/lang/VersionProps", "init", "(Ljava/util/Map;)V", &[saved])?;
    let machine = env.boot_class("jdk/internal/misc/VM")?;
    env.set_static_field(machine, "savedProps", saved);
    if options.property("sun.nio.PageAlignDirectMemory") == Some("true") {
        let aligned = env.boxed(vm::Kind::Boolean, true.into())?;
        env.set_static_field(machine, "pageAlignDirectMemory", aligned);
    }
    let properties = call(env, system, "createProperties", "(Ljava/util/Map;)Ljava/util/Properties;", &[saved])?;
    env.set_static_field(system, "props", properties);

    let given = options.properties.iter().map(|(name, _)| name.as_str());
    for name in given.filter(|name| name.starts_with("jdk.module.") && !MODULE_PROPERTIES_KEPT.contains(name)) {
        let name = env.new_string(name)?;
        env.call_method(some(properties), "remove", "(Ljava/lang/Object;)Ljava/lang/Object;", &[name.into()])?;
    }
    if options.property("line.separator").is_some() {
        let separator = property(env, system, "line.separator")?;
        env.set_static_field(system, "lineSeparator", separator);
    }
    check_file_name_encoding(env, system)
}

/// File names are in UTF-8 if the library has no charset for the locale's encoding.
fn check_file_name_encoding(env: &mut Env, system: Link<Class>) -> Result<()> {
    const NAME: &str = "sun.jnu.encoding";
    let encoding = property(env, system, NAME)?;
    if env.call_static(CHARSET, "isSupported", "(Ljava/lang/String;)Z", &[encoding.into()])?.int() == 0 {
        let name = encoding.map(|name| env.string(name)).unwrap_or_default();
        eprintln!("WARNING: The encoding of the underlying platform's file system is not supported: {name}");
        let arguments = [env.new_string(NAME)?.into(), env.new_string("UTF-8")?.into()];
        call(env, system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;", &arguments)?;
    }
    Ok(())
}

pub(super) fn run_initializer(env: &mut Env, class: Link<Class>) -> Result<()> {
    call(env, class, "<clinit>", "()V", &[]).map(drop)
}

/// The streams in the image have never been used, so they serve unless they have the wrong charset.
pub(super) fn standard_streams(env: &mut Env, system: Link<Class>) -> Result<()> {
    for (name, encoding) in [("out", "stdout.encoding"), ("err", "stderr.encoding")] {
        let encoding = property(env, system, encoding)?;
        let descriptor = "(Ljava/lang/String;Ljava/nio/charset/Charset;)Ljava/nio/charset/Charset;";
        let charset = env.call_static(CHARSET, "forName", descriptor, &[encoding.into(), Value::NULL])?;
        if charset.object() != print_stream::CHARSET.get(env, some(env.static_field(system, name))) {
            let descriptors = env.boot_class("java/io/FileDescriptor")?;
            let stream = print_stream(env, system, env.static_field(descriptors, name), encoding)?;
            env.set_static_field(system, name, stream);
            env.set_static_field(system, "initialErr", env.static_field(system, "err"));
        }
    }
    Ok(())
}

/// A stream like `System.out`.
pub(super) fn print_stream(
    env: &mut Env,
    system: Link<Class>,
    descriptor: Value,
    encoding: Option<Handle>,
) -> Result<Value> {
    let bytes = env.construct("java/lang/System$Out", "(Ljava/io/FileDescriptor;)V", &[descriptor])?;
    let signature = "(Ljava/io/OutputStream;Ljava/lang/String;)Ljava/io/PrintStream;";
    call(env, system, "newPrintStream", signature, &[bytes.into(), encoding.into()])
}

pub(super) fn standard_descriptors(env: &mut Env, class: Link<Class>) -> Result<()> {
    for (number, name) in (0..).zip(["in", "out", "err"]) {
        let appends = !vm().config.building && Fd(number).flags().is_ok_and(|flags| flags & libc::O_APPEND != 0);
        file_descriptor::APPEND.set(some(env.static_field(class, name)), appends);
    }
    Ok(())
}

pub(super) fn default_locale(env: &mut Env, class: Link<Class>) -> Result<()> {
    let locale = call(env, class, "initDefault", "()Ljava/util/Locale;", &[])?;
    env.set_static_field(class, "defaultLocale", locale);
    Ok(())
}

pub(super) fn io_directory(env: &mut Env, _: Link<Class>) -> Result<()> {
    let (file, directory) = (env.initialized_class("java/io/File")?, static_property(env, "USER_DIR")?);
    io_file_system::USER_DIR.set(some(env.static_field(file, "FS")), directory);
    Ok(())
}

pub(super) fn file_name_encoding(env: &mut Env, class: Link<Class>) -> Result<()> {
    let name = static_property(env, "SUN_JNU_ENCODING")?;
    let charset =
        env.call_static(CHARSET, "forName", "(Ljava/lang/String;)Ljava/nio/charset/Charset;", &[name.into()])?;
    env.set_static_field(class, "jnuEncoding", charset);
    Ok(())
}

/// Every path links to the default file system, so that object stays and only its fields change.
pub(super) fn nio_directory(env: &mut Env, _: Link<Class>) -> Result<()> {
    let Some(holder) = initialized("sun/nio/fs/DefaultFileSystemProvider") else { return Ok(()) };
    let provider = some(env.static_field(holder, "INSTANCE"));
    let file_system =
        unix_file_system_provider::THE_FILE_SYSTEM.get(env, provider).expect("a provider has a file system");

    let (options, directory) = (crate::options(), static_property(env, "USER_DIR")?);
    let text = env.string(directory);
    let is_plain =
        text.is_ascii() && ["user.dir", "sun.nio.fs.chdirAllowed"].iter().all(|it| options.property(it).is_none());
    // In a build, the library would compare the directory with the build's own.
    let (bytes, resolves) = if is_plain || options.building {
        (Some(env.new_primitive_array(text.as_bytes())?), false)
    } else {
        let descriptor = "(Ljava/lang/String;)Lsun/nio/fs/UnixFileSystem;";
        let fresh = some(env.call_method(provider, "newFileSystem", descriptor, &[directory.into()])?);
        (
            nio_file_system::DEFAULT_DIRECTORY.get(env, fresh),
            nio_file_system::NEED_TO_RESOLVE_AGAINST_DEFAULT_DIRECTORY.get(env, fresh),
        )
    };
    nio_file_system::DEFAULT_DIRECTORY.set(file_system, bytes);
    nio_file_system::NEED_TO_RESOLVE_AGAINST_DEFAULT_DIRECTORY.set(file_system, resolves);
    Ok(())
}

/// The count only tunes the maps, so it is not worth reading the control group's files for.
pub(super) fn processors(env: &mut Env, class: Link<Class>) -> Result<()> {
    env.set_static_field(class, "NCPU", if vm().config.building { 1 } else { heap::affinity() as i32 });
    Ok(())
}
