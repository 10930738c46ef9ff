//! `com.sun.management.internal.Flag`, behind `HotSpotDiagnosticMXBean`.

use vm::bindings::{flag, vm_option_origin};
use vm::{Env, Handle, Kind, Known, Natives, Result, natives, nothing};

use crate::options::{Flag, FlagOrigin, FlagValue};
use crate::reflect::new_array_of;

pub(super) const NATIVES: Natives = natives!(
    "com/sun/management/internal/Flag",
    [
        ("getAllFlagNames", "()[Ljava/lang/String;", names),
        ("getFlags", "([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I", get_flags),
        ("getInternalFlagCount", "()I", |_: &mut Env| Flag::all().len() as i32),
        ("initialize", "()V", nothing),
        ("setBooleanValue", "(Ljava/lang/String;Z)V", |env: &mut Env, name, is_on: bool| {
            set(env, name, &is_on.to_string())
        }),
        ("setStringValue", "(Ljava/lang/String;Ljava/lang/String;)V", |env: &mut Env, name, text: Handle| {
            set(env, name, &env.string(text))
        }),
    ]
);

fn names<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    new_array_of(env, Known::String.class(), &Flag::all(), |env, flag| env.new_string(flag.name))
}

fn set(env: &mut Env, name: Handle, text: &str) -> Result<()> {
    Flag::set(&env.string(name), text).map_err(|reason| env.throw("java/lang/IllegalArgumentException", reason))
}

/// Without `names`, all flags. Returns how many it found.
fn get_flags(env: &mut Env, names: Option<Handle>, result: Handle) -> Result<i32> {
    vm_option_origin::CLASS.initialize(env)?;
    let texts =
        |names: Handle| (0..names.length()).filter_map(|index| Some(env.string(env.element(names, index)?))).collect();
    let names: Option<Vec<String>> = names.map(texts);
    let mut wanted = Flag::all();
    wanted.retain(|flag| names.as_ref().is_none_or(|names| names.iter().any(|name| name == flag.name)));
    for (index, it) in wanted.iter().enumerate() {
        let value = match &it.value {
            &FlagValue::Switch(is_on) => env.boxed(Kind::Boolean, is_on.into())?.into(),
            &FlagValue::Number(number) => env.boxed(Kind::Long, number.into())?.into(),
            FlagValue::Text(text) => env.new_string(text)?.into(),
        };
        let origin = match it.origin {
            FlagOrigin::Default => vm_option_origin::DEFAULT,
            FlagOrigin::Ergonomic => vm_option_origin::ERGONOMIC,
            FlagOrigin::CommandLine => vm_option_origin::VM_CREATION,
            FlagOrigin::Management => vm_option_origin::MANAGEMENT,
        };
        let (name, is_manageable) = (env.new_string(it.name)?, it.is_manageable().into());
        let flag =
            flag::NEW.construct(env, &[name.into(), value, is_manageable, is_manageable, origin.get(env).into()])?;
        env.set_element(result, index, flag);
    }
    Ok(wanted.len() as i32)
}
