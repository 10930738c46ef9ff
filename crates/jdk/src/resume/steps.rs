//! What an executable does at its start to set the fields in the table. Where the library's boot has a method for the
//! job, a step calls it again.

use vm::bindings::{
    StaticField, charset, default_file_system_provider, file, file_descriptor, io_file_system, locale, map, misc_vm,
    nio_file_system, nio_util, print_stream, proxy_builder, static_property, system, system_out, system_props,
    unix_file_system_provider, version_props,
};
use vm::{Env, Handle, Result, Value, isolate};

use crate::sys::Fd;

/// The boot of the module system removes these from what programs see.
const MODULE_PROPERTIES_KEPT: [&str; 3] = ["jdk.module.main", "jdk.module.path", "jdk.module.upgrade.path"];

pub(super) fn some<'s>(value: impl Into<Value<'s>>) -> Handle<'s> {
    value.into().object().expect("the library set it during its boot")
}

fn property<'s>(env: &mut Env<'s>, name: &str) -> Result<Option<Handle<'s>>> {
    let name = env.new_string(name)?;
    Ok(system::GET_PROPERTY.call(env, &[name.into()])?.object())
}

/// The first half of `System.initPhase1`, and the warnings of `initPhase3`.
pub(super) fn system_properties(env: &mut Env) -> Result<()> {
    let options = crate::options();
    let saved = system_props::INIT_PROPERTIES.call(env, &[])?;
    version_props::INIT.call(env, &[saved])?;
    misc_vm::SAVED_PROPS.set(env, saved.object());
    if options.property("sun.nio.PageAlignDirectMemory") == Some("true") {
        let aligned = env.boxed(vm::Kind::Boolean, true.into())?;
        misc_vm::PAGE_ALIGN_DIRECT_MEMORY.set(env, aligned);
    }
    let properties = system::CREATE_PROPERTIES.call(env, &[saved])?;
    system::PROPS.set(env, properties.object());

    let given = options.properties.iter().map(|(name, _)| name.as_str());
    for name in given.filter(|name| name.starts_with("jdk.module.") && !MODULE_PROPERTIES_KEPT.contains(name)) {
        let name = env.new_string(name)?;
        map::REMOVE.call(env, some(properties), &[name.into()])?;
    }
    if options.property("line.separator").is_some() {
        let separator = property(env, "line.separator")?;
        system::LINE_SEPARATOR.set(env, separator);
    }
    check_file_name_encoding(env)
}

pub(super) fn proxy_tracing(env: &mut Env) -> Result<()> {
    if let Some(topic) = crate::options().property("jdk.proxy.debug") {
        let topic = env.new_string(topic)?;
        proxy_builder::DEBUG.set(env, topic);
    }
    Ok(())
}

/// File names are in UTF-8 if the library has no charset for the locale's encoding.
fn check_file_name_encoding(env: &mut Env) -> Result<()> {
    const NAME: &str = "sun.jnu.encoding";
    let encoding = property(env, NAME)?;
    if charset::IS_SUPPORTED.call(env, &[encoding.into()])?.int() == 0 {
        let name = encoding.map(|name| env.string(name)).unwrap_or_default();
        eprintln!("WARNING: The encoding of the underlying platform's file system is not supported: {name}");
        let arguments = [env.new_string(NAME)?.into(), env.new_string("UTF-8")?.into()];
        system::SET_PROPERTY.call(env, &arguments)?;
    }
    Ok(())
}

pub(super) fn static_properties(env: &mut Env) -> Result<()> {
    let initializer = static_property::CLASS.load(env)?.initializer;
    initializer.map_or(Ok(()), |initializer| env.call(initializer, &[]).map(drop))
}

/// The streams in the image have never been used, so they serve unless they have the wrong charset.
pub(super) fn standard_streams(env: &mut Env) -> Result<()> {
    let streams = [
        (system::OUT, file_descriptor::OUT, "stdout.encoding"),
        (system::ERR, file_descriptor::ERR, "stderr.encoding"),
    ];
    for (field, file, encoding) in streams {
        let encoding = property(env, encoding)?;
        let charset = charset::FOR_NAME_OR_ELSE.call(env, &[encoding.into(), Value::NULL])?;
        if charset.object() != print_stream::CHARSET.get(env, some(field.get(env))) {
            let stream = print_stream(env, file.get(env), encoding)?;
            field.set(env, stream);
            system::INITIAL_ERR.set(env, system::ERR.get(env));
        }
    }
    Ok(())
}

/// A stream like `System.out`.
pub(super) fn print_stream<'s>(
    env: &mut Env<'s>,
    file: Option<Handle>,
    encoding: Option<Handle>,
) -> Result<Handle<'s>> {
    let bytes = system_out::NEW.construct(env, &[file.into()])?;
    system::NEW_PRINT_STREAM.call(env, &[bytes.into(), encoding.into()]).map(some)
}

pub(super) fn standard_descriptors(env: &mut Env) -> Result<()> {
    for (number, file) in (0..).zip([file_descriptor::IN, file_descriptor::OUT, file_descriptor::ERR]) {
        let appends = !isolate().config.building && Fd(number).flags().is_ok_and(|flags| flags & libc::O_APPEND != 0);
        file_descriptor::APPEND.set(some(file.get(env)), appends);
    }
    Ok(())
}

/// The image has the usual size already, and its page stays clean then.
pub(super) fn page_size(env: &mut Env) -> Result<()> {
    let size = target::host::page_size() as i32;
    if size != super::PAGE_SIZE_IN_IMAGE && !isolate().config.building {
        vm::bindings::unsafe_constants::PAGE_SIZE.set(env, size);
    }
    Ok(())
}

pub(super) fn default_locale(env: &mut Env) -> Result<()> {
    let locale = locale::INIT_DEFAULT.call(env, &[])?;
    locale::DEFAULT_LOCALE.set(env, locale.object());
    Ok(())
}

pub(super) fn io_directory(env: &mut Env) -> Result<()> {
    file::CLASS.initialize(env)?;
    let directory = some(static_property::USER_DIR.get(env));
    io_file_system::USER_DIR.set(some(file::FS.get(env)), directory);
    Ok(())
}

pub(super) fn file_name_encoding(env: &mut Env) -> Result<()> {
    let name = some(static_property::SUN_JNU_ENCODING.get(env));
    let charset = charset::FOR_NAME.call(env, &[name.into()])?;
    nio_util::JNU_ENCODING.set(env, charset.object());
    Ok(())
}

/// Every path links to the default file system, so that object stays and only its fields change.
pub(super) fn nio_directory(env: &mut Env) -> Result<()> {
    if default_file_system_provider::CLASS.initialized().is_none() {
        return Ok(());
    }
    let provider = some(default_file_system_provider::INSTANCE.get(env));
    let file_system =
        unix_file_system_provider::THE_FILE_SYSTEM.get(env, provider).expect("a provider has a file system");

    let (options, directory) = (crate::options(), some(static_property::USER_DIR.get(env)));
    let text = env.string(directory);
    let is_plain =
        text.is_ascii() && ["user.dir", "sun.nio.fs.chdirAllowed"].iter().all(|it| options.property(it).is_none());
    // In a build, the library would compare the directory with the build's own.
    let (bytes, resolves) = if is_plain || options.building {
        (Some(env.new_primitive_array(text.as_bytes())?), false)
    } else {
        let fresh = some(unix_file_system_provider::NEW_FILE_SYSTEM.call(env, provider, &[directory.into()])?);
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
pub(super) fn processors(env: &Env, count: StaticField<i32>) -> Result<()> {
    count.set(env, if isolate().config.building { 1 } else { heap::affinity() as i32 });
    Ok(())
}

/// A build keeps its own pool for as long as Java runs: see [`suspend`](super::suspend()).
pub(super) fn async_pool(env: &mut Env) -> Result<()> {
    if !isolate().config.building {
        let pool = vm::bindings::fork_join_pool::ASYNC_COMMON_POOL.call(env, &[])?.object();
        vm::bindings::completable_future::ASYNC_POOL.set(env, pool);
    }
    Ok(())
}
