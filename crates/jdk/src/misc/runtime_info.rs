//! `jdk.internal.misc.VM`, and the small classes that ask what the VM supports.
#![expect(unsafe_code, reason = "system calls")]

use target::Target;
use vm::bindings::map;
use vm::meta::LoaderKind;
use vm::{Class, Env, Handle, Known, Link, Natives, Result, isolate, natives, nothing};

use crate::sys::clock::{self, NANOS_PER_SECOND};

pub(crate) const VM: Natives = natives!(
    "jdk/internal/misc/VM",
    [
        ("getNanoTimeAdjustment", "(J)J", nano_time_adjustment),
        ("getRuntimeArguments", "()[Ljava/lang/String;", runtime_arguments),
        ("getegid", "()J", |_: &mut Env| identity(libc::getegid)),
        ("geteuid", "()J", |_: &mut Env| identity(libc::geteuid)),
        ("getgid", "()J", |_: &mut Env| identity(libc::getgid)),
        ("getuid", "()J", |_: &mut Env| identity(libc::getuid)),
        ("initialize", "()V", nothing),
        ("latestUserDefinedLoader0", "()Ljava/lang/ClassLoader;", latest_user_defined_loader),
    ]
);

pub(crate) const VM_SUPPORT: Natives = natives!(
    "jdk/internal/vm/VMSupport",
    [
        ("getVMTemporaryDirectory", "()Ljava/lang/String;", shared_folder),
        ("initAgentProperties", "(Ljava/util/Properties;)Ljava/util/Properties;", agent_properties),
    ]
);

/// There is never a class data archive.
pub(crate) const CDS: Natives = natives!(
    "jdk/internal/misc/CDS",
    [
        ("getCDSConfigStatus", "()I", |_: &mut Env| 0),
        ("getRandomSeedForDumping", "()J", |_: &mut Env| if isolate().config.building { BUILD_SEED } else { 0 }),
        ("initializeFromArchive", "(Ljava/lang/Class;)V", nothing),
    ]
);

pub(crate) const PREVIEW_FEATURES: Natives = natives!(
    "jdk/internal/misc/PreviewFeatures",
    [("isPreviewEnabled", "()Z", |_: &mut Env| isolate().config.enable_preview),]
);

pub(crate) const VECTOR_SUPPORT: Natives = natives!(
    "jdk/internal/vm/vector/VectorSupport",
    [
        ("getCPUFeatures", "()Ljava/lang/String;", |_: &mut Env| Target::native()
            .processor()
            .vector_features
            .to_owned()),
        ("getMaxLaneCount", "(Ljava/lang/Class;)I", max_lane_count),
        ("registerNatives", "()I", |_: &mut Env| 0),
    ]
);

/// Fixes the iteration order of `Set.of` and `Map.of`, which the clock would choose. Any number but zero does.
const BUILD_SEED: i64 = 0x676f_626c_6574;

fn identity(ask: unsafe extern "C" fn() -> u32) -> i64 {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe { ask() }.into()
}

/// The nanoseconds since `seconds` after 1970, or -1 if that is more than 2³² seconds away.
fn nano_time_adjustment(_: &mut Env, seconds: i64) -> i64 {
    let second = i128::from(NANOS_PER_SECOND);
    let nanos = clock::wall_nanos() - i128::from(seconds) * second;
    if nanos.abs() < second << 32 { nanos as i64 } else { -1 }
}

fn runtime_arguments<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let arguments = &crate::options().vm_arguments;
    crate::reflect::new_array_of(env, Known::String.class(), arguments, |env, argument| env.new_string(argument))
}

fn latest_user_defined_loader<'s>(env: &mut Env<'s>) -> Option<Handle<'s>> {
    let mut loaders = env.thread().activations().map(|frame| frame.method.holder.loader);
    let loader = loaders.find(|loader| !matches!(loader.kind, LoaderKind::Boot | LoaderKind::Platform))?;
    loader.object.get().map(|object| env.handle(object))
}

/// The caller is about to list the VMs there, and expects this one among them.
fn shared_folder(env: &mut Env) -> String {
    if !isolate().config.building {
        env.blocking(crate::process::perf_data::publish);
    }
    crate::sys::leftovers::SHARED_FOLDER.to_owned()
}

fn agent_properties<'s>(env: &mut Env<'s>, properties: Handle<'s>) -> Result<Handle<'s>> {
    let options = crate::options();
    let (command, arguments) =
        (options.property("sun.java.command").unwrap_or_default(), options.vm_arguments.join(" "));
    for (name, value) in [("sun.java.command", command), ("sun.jvm.flags", ""), ("sun.jvm.args", &arguments)] {
        let pair = [env.new_string(name)?.into(), env.new_string(value)?.into()];
        map::PUT.call(env, properties, &pair)?;
    }
    Ok(properties)
}

/// The lanes of a primitive type in the widest vector that compiled code has, or -1 if it has none.
fn max_lane_count(_: &mut Env, element: Link<Class>) -> i32 {
    let size = Target::native().processor().vector_size;
    element.array_class.get().filter(|_| size > 0).map_or(-1, |array| (size >> array.shape.element_shift) as i32)
}
