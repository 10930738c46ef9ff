//! Resolves the constants of a method that has not run, where the program cannot tell.

use classfile::bytecode;
use vm::meta::{Constant, LoaderKind, Use};
use vm::{Class, Env, Link, Method, Result, link, vm};

/// Resolves the strings that the method names, and what it names in `java.base` and in classes that are loaded.
/// A failure is left for the instruction to meet.
pub fn resolve_ahead(env: &mut Env, method: Link<Method>) {
    for (bci, instruction) in bytecode::instructions(&method.code).flatten() {
        if let Some(index) = instruction.constant() {
            resolve_quietly(env, method, index, method.code[bci.index()]);
        }
    }
}

/// The same for the constant of one instruction.
pub fn resolve_quietly(env: &mut Env, method: Link<Method>, index: u16, opcode: u8) {
    env.scope(|env| {
        if let Err(throw) = resolve(env, method, index, opcode) {
            env.catch(throw);
        }
    });
}

fn resolve(env: &mut Env, method: Link<Method>, index: u16, opcode: u8) -> Result<()> {
    let (class, usage) = (method.holder, Use::of(opcode));
    match (class.constant(index), usage) {
        (Constant::String(_), _) => _ = link::load_constant(env, class, index)?,
        (Constant::Class(_), _) if loads_quietly(class, index) => {
            let named = link::resolve_class(env, class, index)?;
            if opcode == classfile::opcode::ANEWARRAY {
                env.array_class(named)?;
            }
        }
        (Constant::Field(member), Some(usage)) if loads_quietly(class, member.class) => {
            link::resolve_field(env, method, index, usage)?;
        }
        (Constant::Method(member) | Constant::InterfaceMethod(member), Some(usage))
            if loads_quietly(class, member.class) =>
        {
            link::resolve_method(env, class, index, usage)?;
        }
        _ => {}
    }
    Ok(())
}

/// Whether the class constant at `index` resolves without running any of the program's code.
fn loads_quietly(user: Link<Class>, index: u16) -> bool {
    let Constant::Class(name) = user.constant(index) else { return false };
    let element = match &name[classfile::descriptor::dimensions(&name)..] {
        [b'L', element @ .., b';'] => element,
        _ if name.starts_with(b"[") => return true,
        element => element,
    };
    let in_base = || vm().config.boot_classes.find(element).is_some_and(|(module, _)| module == "java.base");
    vm::Symbol::existing(element).is_some_and(|element| user.loader.find(element).is_some())
        || (user.loader.kind != LoaderKind::Custom && in_base())
}
