//! Which C function implements a native method, and calling it.

use std::fmt::Write;
use std::sync::RwLock;

use classfile::mutf8;
use rustc_hash::FxHashMap;
use target::host::c_abi::{Assigner, Call, Location};
use vm::bindings::{class_loader, native_libraries};
use vm::{Env, Kind, Link, LinkTable, Loader, Method, Result, Symbol, Value, isolate, monitor};

use super::{CType, Interface, Reference, Text, invocation, perform, status, table};
use crate::foreign::crossing::{end_excursion, from_c, is_float, run_c};
use crate::sys::library::Library;
use crate::sys::path::c_string;

const LINK_ERROR: &str = "java/lang/UnsatisfiedLinkError";

/// The addresses of C functions, by their methods. An isolate has this once it has loaded a library.
#[derive(Default)]
struct Bindings(LinkTable<RwLock<FxHashMap<Link<Method>, usize>>>);

impl vm::Component for Bindings {}

/// What agents put before the names of the native methods that they wrap, in the order in which they do.
#[derive(Default)]
struct Prefixes(RwLock<Vec<Vec<u8>>>);

impl vm::Component for Prefixes {}

pub fn set_native_prefixes(prefixes: Vec<Vec<u8>>) {
    *isolate().state::<Prefixes>().0.write().unwrap() = prefixes;
}

/// The name that C knows a native method by, if that is not its own.
fn unwrapped_name(method: &Method) -> Option<&[u8]> {
    let prefixes = isolate().existing_state::<Prefixes>()?.0.read().unwrap();
    let name = prefixes.iter().rev().fold(method.name.bytes(), |name, it| name.strip_prefix(&it[..]).unwrap_or(name));
    (name.len() < method.name.len()).then_some(name)
}

fn bind(method: Link<Method>, function: Option<usize>) {
    let mut bindings = isolate().state::<Bindings>().0.write().unwrap();
    vm::c_calls::bind_jni(method, function);
    match function {
        Some(function) => bindings.insert(method, function),
        None => bindings.remove(&method),
    };
}

pub(crate) fn unbind_natives(loader: Link<Loader>) {
    let Some(bindings) = isolate().existing_state::<Bindings>() else { return };
    let methods: Vec<_> = bindings.0.read().unwrap().keys().copied().filter(|it| it.holder.loader == loader).collect();
    methods.into_iter().for_each(|method| bind(method, None));
}

fn bound(method: Link<Method>) -> Option<usize> {
    isolate().state::<Bindings>().0.read().unwrap().get(&method).copied()
}

/// Runs the library's `JNI_OnLoad`, and returns the version of JNI that it needs.
pub(crate) fn on_load(env: &mut Env, library: Library, name: &str) -> Result<i32> {
    env.isolate().state::<Bindings>();
    let Some(function) = library.symbol(c"JNI_OnLoad") else { return Ok(invocation::OLDEST_VERSION) };
    let class = native_libraries::GET_FROM_CLASS.call(env, &[])?;
    // SAFETY: the specification gives the function this signature.
    let function: extern "C" fn(Interface, usize) -> i32 = unsafe { std::mem::transmute(function) };
    let version = run_c(env, class.object().map(|class| class.as_class()), || function(table::java_vm(), 0))?;
    if !invocation::is_supported(version) {
        return Err(env.throw(LINK_ERROR, format!("unsupported JNI version 0x{version:X} required by {name}")));
    }
    Ok(version)
}

pub(crate) fn on_unload(env: &mut Env, library: Library) -> Result<()> {
    let Some(function) = library.symbol(c"JNI_OnUnload") else { return Ok(()) };
    // SAFETY: the specification gives the function this signature.
    let function: extern "C" fn(Interface, usize) = unsafe { std::mem::transmute(function) };
    run_c(env, None, || function(table::java_vm(), 0))
}

fn mangle(name: &[u8]) -> String {
    let mut mangled = String::new();
    for unit in mutf8::to_utf16(name) {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => write!(mangled, "_0{unit:04x}").expect("strings grow"),
        }
    }
    mangled
}

/// The names to look for: without the parameters, then with them.
fn symbols(class: &[u8], name: &[u8], descriptor: &[u8]) -> [String; 2] {
    let short = format!("Java_{}_{}", mangle(class), mangle(name));
    let parameters = descriptor[1..].split(|&byte| byte == b')').next().unwrap_or_default();
    let long = format!("{short}__{}", mangle(parameters));
    [short, long]
}

fn look_up(env: &mut Env, method: Link<Method>) -> Result<usize> {
    let class = method.holder;
    let loader = class.loader.object.get().map(|loader| env.handle(loader));
    let java_name = env.new_string_mutf8(&method.name)?;
    let names = std::iter::once(method.name.bytes()).chain(unwrapped_name(&method));
    for symbol in names.flat_map(|name| symbols(&class.name, name, &method.descriptor)) {
        let symbol = env.new_string(&symbol)?;
        let arguments = [loader.into(), env.mirror(class).into(), symbol.into(), java_name.into()];
        let function = class_loader::FIND_NATIVE.call(env, &arguments)?.long() as usize;
        if function != 0 {
            bind(method, Some(function));
            return Ok(function);
        }
    }
    Err(env.throw(LINK_ERROR, format!("'{}'", method.external_name())))
}

/// `None` until a library is loaded. Outside a build, the search for one of the JDK's natives may itself load one.
pub(crate) fn call_foreign<'s>(
    env: &mut Env<'s>,
    method: Link<Method>,
    arguments: &[Value],
) -> Option<Result<Value<'s>>> {
    let may_load = method.holder.loader.is_boot() && !crate::options().building;
    (may_load || env.isolate().existing_state::<Bindings>().is_some()).then(|| {
        let function = bound(method).map_or_else(|| look_up(env, method), Ok)?;
        call(env, function, method, arguments)
    })
}

/// Calls `library`'s function for a method, even if goblet has a native for that.
pub(crate) fn call_in<'s>(
    env: &mut Env<'s>,
    library: Library,
    method: Link<Method>,
    arguments: &[Value],
) -> Result<Value<'s>> {
    let names = symbols(&method.holder.name, &method.name, &method.descriptor);
    match env.blocking(|| names.into_iter().find_map(|name| library.symbol(&c_string(name)))) {
        Some(function) => call(env, function.expose_provenance().get(), method, arguments),
        None => Err(env.throw(LINK_ERROR, format!("'{}'", method.external_name()))),
    }
}

fn call<'s>(env: &mut Env<'s>, function: usize, method: Link<Method>, arguments: &[Value]) -> Result<Value<'s>> {
    let class = method.is_static().then(|| Value::from(env.mirror(method.holder)));
    let (mut call, mut assigner) = (Call::default(), Assigner::default());
    *call.at(assigner.next(false)) = env_address() as u64;
    for &argument in class.iter().chain(arguments) {
        let location = assigner.next(matches!(argument, Value::Float(_) | Value::Double(_)));
        *call.at(location) = match argument {
            // A handle of its own, since C may delete it.
            Value::Object(object) => Reference::local(env.nullable(vm::Handle::bits(object))).0 as u64,
            _ => argument.bits(),
        };
    }
    let locked = method.is_synchronized().then(|| class.unwrap_or_else(|| arguments[0]).object()).flatten();
    locked.map(|object| monitor::enter(env, object)).transpose()?;
    // SAFETY: the library vouches for its function.
    let outcome = run_c(env, Some(method.holder), || unsafe { call.invoke(function) });
    locked.map(|object| monitor::exit(env, object)).transpose()?;
    outcome?;
    let bits = *call.at(Location::of_result(is_float(method.result)));
    Ok(match method.result {
        Kind::Reference => Reference(bits as usize).to_value(env),
        kind => Value::from_bits(env, kind, from_c(kind, bits)),
    })
}

pub(crate) fn env_address() -> usize {
    table::jni_env().0.expose_provenance().get()
}

/// Ends a call that a stub has made. Returns the object that C has returned as `result`.
pub(crate) fn end_call(env: &mut Env, excursion: u64, result: u64) -> Result<u32> {
    end_excursion(env, excursion, |env| vm::Handle::bits(Reference(result as usize).get(env)))
}

/// A `JNINativeMethod`.
#[repr(C)]
pub(super) struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

pub(super) extern "C" fn register(
    _: Interface,
    class: Reference,
    registrations: *const Registration,
    count: i32,
) -> i32 {
    status(|env| {
        let class = class.class(env)?;
        for index in 0..count.max(0) as usize {
            // SAFETY: see the parent module.
            let Registration { name, descriptor, function } = unsafe { &*registrations.add(index) };
            let symbols = Symbol::existing(name.bytes()).zip(Symbol::existing(descriptor.bytes()));
            let found = symbols.and_then(|(name, descriptor)| vm::link::find_method(class, name, descriptor));
            let wrapped = |wrapper: Link<Method>| {
                let mut natives = wrapper.holder.methods.values().filter(|it| it.is_native());
                natives.find(|it| it.descriptor == wrapper.descriptor && unwrapped_name(it) == Some(&wrapper.name))
            };
            let Some(method) = found.and_then(|it| if it.is_native() { Some(it) } else { wrapped(it) }) else {
                let message = match found {
                    Some(method) => format!("Method '{}' is not declared as native", method.external_name()),
                    None => format!("Method {class}.{name}{descriptor} not found"),
                };
                return Err(env.throw("java/lang/NoSuchMethodError", message));
            };
            bind(method, Some(*function).filter(|&function| function != 0));
        }
        Ok(())
    })
}

pub(super) extern "C" fn unregister(_: Interface, class: Reference) -> i32 {
    perform(|env| {
        class.class(env)?.methods.values().filter(|it| it.is_native()).for_each(|method| bind(method, None));
        Ok(())
    });
    super::OK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_mangled_as_the_specification_says() {
        let [short, long] = symbols(b"p/q/A$B", "do_é".as_bytes(), b"(I[Ljava/lang/String;)V");
        assert_eq!(short, "Java_p_q_A_00024B_do_1_000e9");
        assert_eq!(long, format!("{short}__I_3Ljava_lang_String_2"));
    }
}
