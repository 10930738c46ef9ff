//! Resolves the constants of a method that has not run, where the program cannot tell.

use classfile::bytecode;
use vm::link::{self, access, constraints};
use vm::meta::{Constant, LoaderKind, Use};
use vm::{Class, Env, Link, Method, Result, Symbol, isolate};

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
    let (class, constants, usage) = (method.holder, method.constants, Use::of(opcode));
    let is_custom = class.loader.kind == LoaderKind::Custom;
    match (constants.constant(index), usage) {
        (Constant::String(_), _) => _ = link::load_constant(env, constants, index)?,
        (Constant::Class(_), _) => {
            if let (Some(named), classfile::opcode::ANEWARRAY) = (named_class(env, constants, index)?, opcode) {
                env.array_class(named)?;
            }
        }
        (Constant::Field(member), Some(usage)) => {
            let Some(named) = named_class(env, constants, member.class)? else { return Ok(()) };
            let field = is_custom.then(|| link::find_field(named, member.name, member.descriptor)).flatten();
            if field.is_none_or(|field| links_quietly(class, field.holder, field.access, field.descriptor)) {
                link::resolve_field(env, method, index, usage)?;
            }
        }
        (Constant::Method(member) | Constant::InterfaceMethod(member), Some(usage)) => {
            let Some(named) = named_class(env, constants, member.class)? else { return Ok(()) };
            let callee = is_custom.then(|| link::find_method(named, member.name, member.descriptor)).flatten();
            // `invokespecial` may select a method of any superclass.
            let mut selectable = class.ancestry().take_while(|&it| usage == Use::InvokeSpecial && it != named);
            if callee.is_none_or(|callee| {
                links_quietly(class, constraints::method_holder(named, callee), callee.access, callee.descriptor)
                    && (callee.is_constructor()
                        || selectable.all(|it| constraints::are_settled(callee.descriptor, class, it)))
            }) {
                link::resolve_method(env, constants, index, usage)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Resolves a class constant, unless that would run the program's code or fail. A failure would be remembered, though
/// the program may yet export the package.
fn named_class(env: &mut Env, user: Link<Class>, index: u16) -> Result<Option<Link<Class>>> {
    let (resolved, Constant::Class(name)) = (user.resolved[usize::from(index)].class(), user.constant(index)) else {
        return Ok(None);
    };
    if resolved.is_some() || !loads_quietly(user, name) {
        return Ok(resolved);
    }
    let is_accessible = access::can_access_class(user.this, env.require_class(user.loader, name)?);
    is_accessible.then(|| link::resolve_class(env, user, index)).transpose()
}

/// Whether using a member of `holder` neither asks a loader for a nest host nor imposes a new loader constraint.
fn links_quietly(user: Link<Class>, holder: Link<Class>, flags: u16, descriptor: Symbol) -> bool {
    let needs_nest = flags & classfile::access::PRIVATE != 0 && user != holder;
    (!needs_nest || [user, holder].into_iter().all(access::is_nest_known))
        && constraints::are_settled(descriptor, user, holder)
}

/// Whether the class loads without running any of the program's code.
fn loads_quietly(user: Link<Class>, name: Symbol) -> bool {
    let element = match &name[classfile::descriptor::dimensions(&name)..] {
        [b'L', element @ .., b';'] => element,
        _ if name.starts_with(b"[") => return true,
        element => element,
    };
    let in_base = || isolate().config.library.find_class(element).is_some_and(|(module, _)| module == "java.base");
    Symbol::existing(element).is_some_and(|element| user.loader.find(element).is_some())
        || (user.loader.kind != LoaderKind::Custom && in_base())
}
