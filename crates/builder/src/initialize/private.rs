//! Proves from the bytecode of its nest that a private static field, or the table in it, never changes.
//!
//! It assumes that only the nest can name the field. Reflection from outside is for [`crate::embed::ReflectiveWrites`]
//! to find, and the native methods of other classes go unseen.

use classfile::{Bci, access, bytecode, descriptor, opcode as op};
use vm::meta::Constant;
use vm::{Class, Env, Field, Link, Method, link};

use crate::java::attempt;

/// What the code that can name a field does with it, once its class is initialized.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    pub(super) never_assigned: bool,
    /// It only loads the array's elements, takes its length or clones it.
    pub(super) only_read: bool,
}

/// Whether a proof about the field could tell more than its declaration does.
pub(super) fn is_candidate(field: Link<Field>) -> bool {
    field.is_static()
        && field.access & access::PRIVATE != 0
        && (!field.is_truly_final() || field.descriptor.starts_with(b"["))
}

/// Loads the nest of a candidate, and reads its code.
pub(super) fn uses(env: &mut Env, field: Link<Field>) -> Uses {
    let Some(nest) = attempt(env, |env| nest_of(env, field.holder)) else { return Uses::default() };
    let is_its_name =
        |class: Link<Class>, index| matches!(class.constant(index), Constant::String(it) if it == field.name);
    // Whoever has the name as a string may have a `VarHandle` or a `Field`.
    if nest.iter().any(|&class| (0..class.pool.len()).any(|index| is_its_name(class, index as u16))) {
        return Uses::default();
    }
    let mut uses = Uses { never_assigned: true, only_read: descriptor::dimensions(&field.descriptor) == 1 };
    let methods = nest.iter().flat_map(|class| class.methods.as_slice());
    for &method in methods.filter(|method| method.holder != field.holder || method.name != "<clinit>") {
        uses.never_assigned &= !method.is_native();
        let starts: Vec<Bci> = bytecode::instructions(&method.code).map_while(Result::ok).map(|(bci, _)| bci).collect();
        for (position, &bci) in starts.iter().enumerate() {
            let names_field = || matches!(operand(method, bci), Constant::Field(member) if member.name == field.name);
            match method.code[bci.index()] {
                op::PUTSTATIC if names_field() => uses.never_assigned = false,
                op::GETSTATIC if uses.only_read && names_field() => {
                    uses.only_read = is_consumed_by_read(method, &starts[position..]);
                }
                _ => {}
            }
        }
    }
    uses
}

fn nest_of(env: &mut Env, class: Link<Class>) -> vm::Result<Vec<Link<Class>>> {
    let host = if class.info.nest_host == 0 { class } else { link::resolve_class(env, class, class.info.nest_host)? };
    let members = host.info.nest_members.iter().map(|&index| link::resolve_class(env, host, index));
    members.chain([Ok(host)]).collect()
}

fn operand(method: Link<Method>, bci: Bci) -> Constant {
    let at = bci.index();
    method.holder.constant(u16::from_be_bytes([method.code[at + 1], method.code[at + 2]]))
}

/// Follows the array that the first of `starts` pushes, through straight code that computes above it.
fn is_consumed_by_read(method: Link<Method>, starts: &[Bci]) -> bool {
    let maps = vm::interpreter::reference_maps(method);
    let depth = |bci| maps.at(bci).map_or(0, |map| map.stack_depth());
    let with_array = depth(starts[0]) + 1;
    for pair in starts[1..].windows(2) {
        let (above, after) = (depth(pair[0]).saturating_sub(with_array), depth(pair[1]));
        let stays = match (method.code[pair[0].index()], above) {
            (op::IALOAD..=op::SALOAD, 1) | (op::ARRAYLENGTH, 0) => return true,
            (op::INVOKEVIRTUAL, 0) => {
                return matches!(operand(method, pair[0]), Constant::Method(member) if member.name == "clone");
            }
            (op::INVOKEVIRTUAL..=op::INVOKEINTERFACE, _) => match operand(method, pair[0]) {
                Constant::Method(member) | Constant::InterfaceMethod(member) => {
                    after >= with_array + descriptor::return_kind(&member.descriptor).slots()
                }
                _ => false,
            },
            (op::NOP..=op::SALOAD | op::IADD..=op::I2S | op::GETSTATIC | op::GETFIELD | op::ARRAYLENGTH, _) => true,
            _ => false,
        };
        if !stays {
            return false;
        }
    }
    false
}
