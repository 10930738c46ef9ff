//! `System.arraycopy`, with `java`'s messages.
#![expect(unsafe_code, reason = "copies between arrays")]

use abi::object::REF_SIZE;
use heap::{ObjRef, ReferenceSlots};
use vm::{Class, Env, Handle, Link, Result, Throw};

pub(super) fn array_copy(env: &mut Env, from: Handle, start: i32, to: Handle, at: i32, length: i32) -> Result<()> {
    let (source, target) = (from.class(), to.class());
    let alike = source == target || source.is_reference_array() && target.is_reference_array();
    if !alike || !source.is_array() {
        return Err(incompatible(env, source, target));
    }
    let fits = |index: i32, array: Handle| index as usize + length as usize <= array.length();
    if start | at | length < 0 || !fits(start, from) || !fits(at, to) {
        return Err(out_of_bounds(env, from, start, to, at, length));
    }
    let (start, at, length) = (start as usize, at as usize, length as usize);
    if !source.is_subtype_of(target) {
        return copy_checked(env, from, start, to, at, length);
    }
    let shift = source.shape.element_shift;
    // SAFETY: both ranges are inside their arrays, and the target accepts the source's elements.
    unsafe {
        let (destination, origin) = (to.data().add(at << shift), from.data().add(start << shift));
        if source.is_reference_array() {
            ReferenceSlots::at(destination, length).copy_from(ReferenceSlots::at(origin, length));
        } else {
            destination.copy_from(origin, length << shift);
        }
    }
    Ok(())
}

/// Copies up to the first element that the target refuses. The arrays differ in type, so they cannot overlap.
fn copy_checked(env: &mut Env, from: Handle, start: usize, to: Handle, at: usize, length: usize) -> Result<()> {
    let (given, wanted) = (component(from.class()), component(to.class()));
    // SAFETY: the ranges are inside their arrays, and no safepoint comes.
    let [source, destination] = [(from, start), (to, at)]
        .map(|(array, first)| unsafe { ReferenceSlots::at(array.data().add(first * REF_SIZE as usize), length) });
    let accepts = |element: &Option<ObjRef>| element.is_none_or(|element| Class::of(element).is_subtype_of(wanted));
    let copied = destination.fill_from(source.iter().take_while(accepts));
    if copied == length {
        return Ok(());
    }
    let message = if wanted.is_subtype_of(given) {
        format!(
            "arraycopy: element type mismatch: can not cast one of the elements of {given}[] to the type of the \
             destination array, {wanted}"
        )
    } else {
        format!("arraycopy: type mismatch: can not copy {given}[] into {wanted}[]")
    };
    Err(env.throw("java/lang/ArrayStoreException", message))
}

fn component(array: Link<Class>) -> Link<Class> {
    array.component.expect("an array class")
}

fn elements_name(array: Link<Class>) -> &'static str {
    if array.is_reference_array() { "object array" } else { component(array).kind.name() }
}

#[cold]
fn incompatible(env: &mut Env, source: Link<Class>, target: Link<Class>) -> Throw {
    let problem = match (source.is_array(), target.is_array()) {
        (false, _) => format!("source type {source} is not an array"),
        (_, false) => format!("destination type {target} is not an array"),
        _ => format!("type mismatch: can not copy {}[] into {}[]", elements_name(source), elements_name(target)),
    };
    env.throw("java/lang/ArrayStoreException", format!("arraycopy: {problem}"))
}

#[cold]
fn out_of_bounds(env: &mut Env, from: Handle, start: i32, to: Handle, at: i32, length: i32) -> Throw {
    let outside = |what: &str, index: i64, array: Handle| {
        format!("{what} index {index} out of bounds for {}[{}]", elements_name(array.class()), array.length())
    };
    let (start, at, length) = (i64::from(start), i64::from(at), i64::from(length));
    let problem = match () {
        () if start < 0 => outside("source", start, from),
        () if at < 0 => outside("destination", at, to),
        () if length < 0 => format!("length {length} is negative"),
        () if start + length > from.length() as i64 => outside("last source", start + length, from),
        () => outside("last destination", at + length, to),
    };
    env.throw("java/lang/ArrayIndexOutOfBoundsException", format!("arraycopy: {problem}"))
}
