//! Selects a method where the tables cannot: for `invokespecial`, and for a call that lands on an abstract method
//! (JVMS 5.4.6, 6.5).
//!
//! `invokevirtual` and `invokeinterface` share a class's interface tables. Where either would fail, the table holds an
//! abstract method, and calling that ends in [`complete_call`].
//!
//! In hierarchies that `javac` would refuse, this follows HotSpot and not the JVMS. HotSpot gives a class that inherits
//! no single default method an *overpass*: a method of its own that throws.
//!
//! The functions that take a `&Class` also serve a class that is being made, so they follow no link to that class.

use std::sync::MutexGuard;

use classfile::access::{ABSTRACT, BRIDGE, PUBLIC, SYNTHETIC};
use classfile::{Bci, bytecode};
use rustc_hash::FxHashMap;

use super::define::incompatible;
use super::lookup::{interface_methods, sole_default, specific_defaults, superinterfaces};
use super::members::blank_method;
use super::messages::{abstract_method, kind_of, method_name, resolved_holder};
use crate::meta::{Arena, ClassFlags, MethodFlags, Use};
use crate::object::Linker;
use crate::{Class, Env, Link, Method, Result, Symbol, Throw, Value};

/// The flags that `java` shows for an overpass.
pub const OVERPASS_ACCESS: u16 = PUBLIC | SYNTHETIC | BRIDGE;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Selected {
    Method(Link<Method>),
    /// The overpass of this class.
    Overpass(Link<Class>),
}

fn is_virtual(method: &Link<Method>) -> bool {
    !method.is_static() && !method.is_private()
}

fn ancestry(class: &Class) -> impl Iterator<Item = &Class> {
    std::iter::successors(Some(class), |class| class.superclass.as_deref())
}

/// The method like `like` that `class` itself declares.
fn declared(class: &Class, like: &Method) -> Option<Link<Method>> {
    class.declared_method(like.name, like.descriptor)
}

/// What each class from `Object` down to `class` takes from its interfaces, unless a class's method takes precedence.
///
/// A class looks at the methods of its direct interfaces, and again at what its superclasses took. Private methods and
/// overpasses on the way keep it from doing so.
fn inheritance(class: &Class, like: &Method) -> Vec<Option<Selected>> {
    let (mut has_method, mut has_overpass, mut looks_again, mut is_hidden) = (false, false, false, false);
    let chain: Vec<&Class> = ancestry(class).collect();
    let inherit = |current: &Class| {
        let own =
            declared(current, like).filter(|own| !class.is_interface() || own.is_public() || current.is_interface());
        has_method |= own.is_some_and(|own| is_virtual(&own));
        is_hidden = own.map_or(is_hidden, |own| !own.is_static());
        let interfaces = superinterfaces(current);
        let candidates = interface_methods(interfaces.iter().copied(), like.name, like.descriptor);
        let is_direct =
            current.interfaces.iter().any(|direct| candidates.iter().any(|it| direct.is_subtype_of(it.holder)));
        let has_defaults =
            interfaces.iter().map(|it| it.flags).chain([current.flags]).any(|it| it.has(ClassFlags::DECLARES_DEFAULTS));
        let looks = has_defaults && !has_method && ((is_direct && !has_overpass) || (looks_again && !is_hidden));
        let taken = (looks && !candidates.is_empty())
            .then(|| sole_default(&candidates).map_or(Selected::Overpass(current.this), Selected::Method));
        has_overpass |= matches!(taken, Some(Selected::Overpass(_)));
        looks_again |= taken.is_some() || own.is_some_and(|own| own.is_static());
        taken
    };
    chain.into_iter().rev().map(inherit).collect()
}

fn inherited(class: &Class, like: &Method) -> Option<Selected> {
    inheritance(class, like).pop().flatten()
}

/// Whether a reference to `named` that resolved to `method` means an overpass of `named` on `java`.
pub fn is_overpass(named: Link<Class>, method: Link<Method>) -> bool {
    method.holder != named
        && method.holder.is_interface()
        && sole_default(&interface_methods(named.all_interfaces(), method.name, method.descriptor)).is_none()
        && inherited(&named, &method).is_some()
}

/// The instance method that a search from `class` upwards finds. `invokeinterface` sees no private one.
pub(super) fn search(class: &Class, like: &Method, sees_private: bool) -> Option<Selected> {
    let visible = |class: &Class| declared(class, like).filter(|method| sees_private || !method.is_private());
    let mut is_start = true;
    for current in ancestry(class) {
        match (visible(current), is_start.then(|| inherited(current, like)).flatten()) {
            (Some(method), _) if !method.is_static() => return Some(Selected::Method(method)),
            (_, overpass @ Some(Selected::Overpass(_))) => return overpass,
            (found, _) => is_start = found.is_some(),
        }
    }
    inherited(class, like).filter(|taken| matches!(taken, Selected::Method(_)))
}

/// What `invokevirtual` selects in `class` for a method that it resolved to an interface's.
pub(super) fn select_virtually(class: &Class, like: &Method) -> Option<Selected> {
    let of_class = ancestry(class).find_map(|class| declared(class, like).filter(is_virtual));
    let first_abstract = || {
        let direct = ancestry(class).collect::<Vec<_>>().into_iter().rev().flat_map(|class| &class.interfaces);
        let all = direct.flat_map(|&direct| [direct].into_iter().chain(superinterfaces(&direct)));
        interface_methods(all, like.name, like.descriptor).first().copied().map(Selected::Method)
    };
    let taken = || inheritance(class, like).into_iter().rev().flatten().next();
    of_class.map(Selected::Method).or_else(taken).or_else(first_abstract)
}

/// What the interface table of `class`, which has `supertypes`, holds for `method`.
pub(super) fn table_entry(class: &Class, method: Link<Method>, supertypes: &[Link<Class>]) -> Link<Method> {
    let plain = match ancestry(class).find_map(|class| declared(class, &method)) {
        Some(found) => Some(found).filter(|found| found.is_public() && !found.is_static()),
        None => sole_default(&interface_methods(supertypes.iter().copied(), method.name, method.descriptor)),
    };
    plain.unwrap_or_else(|| match (search(class, &method, false), select_virtually(class, &method)) {
        (Some(Selected::Method(one)), Some(Selected::Method(other))) if one == other && one.is_public() => one,
        _ if method.is_abstract() => method,
        _ => stand_in(class.arena, method.holder, &method, PUBLIC | ABSTRACT, MethodFlags::default()),
    })
}

fn stand_in(arena: Arena, holder: Link<Class>, like: &Method, access: u16, flags: MethodFlags) -> Link<Method> {
    let blank = blank_method(arena, holder, like.name, like.descriptor, access, like.info);
    arena.add(Method { flags: flags | MethodFlags::HIDDEN, ..blank })
}

pub(super) type Overpasses = FxHashMap<(Link<Class>, Symbol, Symbol), Link<Method>>;

/// The overpasses that `invokespecial` has selected. No others exist as methods.
fn overpasses() -> MutexGuard<'static, Overpasses> {
    super::state().overpasses.lock().unwrap()
}

/// The method that `invokespecial` in `caller` selects, when it names `method` in `named`. It may be abstract.
pub(super) fn select_special(
    env: &mut Env,
    caller: Option<Link<Class>>,
    named: Link<Class>,
    method: Link<Method>,
) -> Result<Link<Method>> {
    // A class's method that the direct superclass resolves to is what a search from there finds.
    let start = caller.and_then(|caller| caller.superclass).filter(|superclass| {
        (*superclass != named || method.holder.is_interface())
            && !method.is_constructor()
            && superclass.ancestry().any(|class| class == named)
    });
    let selected = match start {
        Some(start) => search(&start, &method, true),
        None if is_overpass(named, method) => Some(Selected::Overpass(named)),
        None => Some(Selected::Method(method)),
    };
    match selected {
        Some(Selected::Method(target)) => Ok(target),
        Some(Selected::Overpass(class)) => {
            let make = || stand_in(class.arena, class, &method, OVERPASS_ACCESS, MethodFlags::OVERPASS);
            Ok(*overpasses().entry((class, method.name, method.descriptor)).or_insert_with(make))
        }
        None => Err(abstract_method(env, resolved_holder(named, method), method)),
    }
}

/// The call that the current native frame serves.
struct Call {
    is_virtual: bool,
    /// The class that the instruction names, and the method that it resolved to. A method handle's call has neither.
    reference: Option<(Link<Class>, Link<Method>)>,
}

impl Call {
    /// `None` if the runtime made it.
    fn current(env: &Env) -> Option<Self> {
        let caller = env.thread().frames().nth(1)?.activations().next()?;
        let (class, code) = (caller.method.constants, caller.method.code.as_slice());
        let index = bytecode::decode(code, Bci(caller.bci)).ok()?.0.constant()?;
        let how = Use::of(code[usize::from(caller.bci)])?;
        let method = class.resolved[usize::from(index)].method(how)?;
        Some(if method.flags.has(MethodFlags::LINKER) {
            Self { is_virtual: method.name == Linker::Virtual.name(), reference: None }
        } else {
            Self { is_virtual: how == Use::InvokeVirtual, reference: Some((class.named_by(index)?, method)) }
        })
    }
}

/// Ends a call of `landed`, which is abstract or an overpass: it throws, or runs the method that `landed` stands in
/// for.
#[cold]
pub(crate) fn complete_call<'s>(env: &mut Env<'s>, landed: Link<Method>, arguments: &[Value]) -> Result<Value<'s>> {
    if landed.flags.has(MethodFlags::OVERPASS) {
        return Err(overpass_error(env, landed.holder, &landed));
    }
    let receiver = arguments[0].object().expect("the call checked its receiver").class();
    let Call { is_virtual, reference } = Call::current(env).unwrap_or(Call { is_virtual: false, reference: None });
    let selected = match (landed.holder.is_interface(), is_virtual) {
        (false, _) => Some(Selected::Method(landed)),
        (true, true) => select_virtually(&receiver, &landed),
        (true, false) => search(&receiver, &landed, false),
    };
    let selected = match selected {
        Some(Selected::Overpass(class)) => return Err(overpass_error(env, class, &landed)),
        Some(Selected::Method(method)) if !is_virtual && landed.holder.is_interface() && !method.is_public() => {
            let name = method_name(&receiver.java_name(), method.name, method.descriptor);
            return Err(env.throw("java/lang/IllegalAccessError", format!("'{name}'")));
        }
        // A method with code is selected here only if the other instruction would fail.
        Some(Selected::Method(method)) if !method.is_abstract() && method != landed => {
            return env.call(method, arguments);
        }
        Some(Selected::Method(method)) => Some(method),
        None => None,
    };
    let (named, resolved) = reference.unwrap_or((landed.holder, landed));
    let holder = resolved_holder(named, resolved);
    let mut message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method '{}{}' of {} {holder}.",
        if resolved.is_abstract() && holder == resolved.holder { "abstract " } else { "" },
        method_name("", resolved.name, resolved.descriptor),
        kind_of(holder),
    );
    if let Some(selected) = selected.filter(|selected| selected.holder != holder) {
        message += &format!(" Selected method is 'abstract {}'.", selected.external_name());
    }
    Err(env.throw("java/lang/AbstractMethodError", message))
}

fn overpass_error(env: &mut Env, class: Link<Class>, like: &Method) -> Throw {
    fn visit(class: Link<Class>, seen: &mut Vec<Link<Class>>) {
        if !seen.contains(&class) {
            seen.push(class);
            class.direct_supertypes().for_each(|supertype| visit(supertype, seen));
        }
    }
    let mut depth_first = Vec::new();
    visit(class, &mut depth_first);
    let all = interface_methods(depth_first, like.name, like.descriptor);
    if specific_defaults(&all).is_empty() {
        let message = format!("Method {}.{}{} is abstract", class.name, like.name, like.descriptor);
        return env.throw("java/lang/AbstractMethodError", message);
    }
    let names: String = all.iter().map(|method| format!(" {}.{}", method.holder.name, method.name)).collect();
    incompatible(env, format!("Conflicting default methods:{names}"))
}
