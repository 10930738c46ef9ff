//! Decides which call sites can be linked ahead: those whose bootstrap methods are known to have no visible effect.

use classfile::descriptor;
use vm::meta::{ClassFlags, Constant, MemberRef};
use vm::{Class, Link};

use crate::initialize::PURE_BOOTSTRAPS;
use crate::java::attempt;

const LAMBDAS: &str = "java/lang/invoke/LambdaMetafactory";
/// A pattern switch describes an enum constant by calls of these.
const DESCRIPTORS: &[&str] = &["java/lang/constant/ClassDesc", "java/lang/Enum$EnumDesc"];

/// The member behind a method handle constant.
fn member_of(class: Link<Class>, handle: u16) -> Option<MemberRef> {
    let Constant::MethodHandle { member, .. } = class.constant(handle) else { return None };
    match class.constant(member) {
        Constant::Method(member) | Constant::InterfaceMethod(member) => Some(member),
        _ => None,
    }
}

fn is_handle_into(class: Link<Class>, handle: u16, holders: &[&str]) -> bool {
    let holder = member_of(class, handle).map(|member| class.constant(member.class));
    matches!(holder, Some(Constant::Class(name)) if holders.iter().any(|holder| name == *holder))
}

/// `depth` ends the search in constants that name themselves.
fn is_pure_argument(class: Link<Class>, index: u16, depth: u32) -> bool {
    let Constant::Dynamic { bootstrap, .. } = class.constant(index) else { return true };
    let bootstrap = &class.info.bootstraps[usize::from(bootstrap)];
    let handle = bootstrap.method_handle as u16;
    depth > 0
        && is_handle_into(class, handle, &["java/lang/invoke/ConstantBootstraps"])
        && member_of(class, handle).is_some_and(|member| member.name == "invoke")
        && bootstrap.arguments.split_first().is_some_and(|(&target, rest)| {
            is_handle_into(class, target, DESCRIPTORS)
                && rest.iter().all(|&index| is_pure_argument(class, index, depth - 1))
        })
}

/// `None` if the `invokedynamic` site must wait for run time. Otherwise the classes that linking it would initialize.
pub(crate) fn prerequisites(env: &mut vm::Env, class: Link<Class>, site: u16) -> Option<Vec<Link<Class>>> {
    let Constant::InvokeDynamic { bootstrap, descriptor, .. } = class.constant(site) else { return None };
    let bootstrap = &class.info.bootstraps[usize::from(bootstrap)];
    let handle = bootstrap.method_handle as u16;
    if !is_handle_into(class, handle, PURE_BOOTSTRAPS)
        || !bootstrap.arguments.iter().all(|&at| is_pure_argument(class, at, 2))
    {
        return None;
    }
    if !is_handle_into(class, handle, &[LAMBDAS]) {
        return Some(Vec::new());
    }
    // A lambda's class is initialized as it is made, and with it those of its interfaces that have default methods.
    attempt(env, |env| {
        let mut interfaces =
            vec![vm::link::class_of_descriptor(env, class.loader, descriptor::return_type(&descriptor))?];
        for &index in &bootstrap.arguments {
            if let Constant::Class(_) = class.constant(index) {
                interfaces.push(vm::link::resolve_class(env, class, index)?);
            }
        }
        let all = interfaces.into_iter().flat_map(|interface| interface.all_interfaces().chain([interface]));
        Ok(all.filter(|interface| interface.flags.has(ClassFlags::DECLARES_DEFAULTS)).collect())
    })
}
