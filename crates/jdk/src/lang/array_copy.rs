//! `System.arraycopy`, with `java`'s messages, and the cloning of arrays.
//!
//! A long copy goes in pieces. Each takes the arrays' addresses anew, and has the whole write barrier.
#![expect(unsafe_code, reason = "copies between arrays")]

use abi::object::REF_SIZE;
use heap::{ObjRef, ReferenceSlots};
use vm::{Class, Direction, Env, Handle, Link, Result, Throw};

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
    copy_unchecked(env, from, start, to, at, length)
}

/// `Object.clone` of an array. The copy is a valid array of zeros before any element is there.
pub(super) fn clone_array<'s>(env: &mut Env<'s>, array: Handle) -> Result<Handle<'s>> {
    let copy = env.new_array(array.class(), array.length())?;
    copy_unchecked(env, array, 0, copy, 0, array.length())?;
    Ok(copy)
}

/// Both ranges are inside their arrays, and the target accepts the source's elements.
fn copy_unchecked(env: &mut Env, from: Handle, start: usize, to: Handle, at: usize, length: usize) -> Result<()> {
    let (shift, has_references) = (from.class().shape.element_shift, from.class().is_reference_array());
    let direction = if from == to && at > start { Direction::Descending } else { Direction::Ascending };
    env.in_pieces(length << shift, direction, |_, piece| {
        // SAFETY: the caller has checked the ranges and the types, and no safepoint comes within a piece.
        unsafe {
            let [origin, destination] =
                [(from, start), (to, at)].map(|(array, first)| array.data().add((first << shift) + piece.start));
            if has_references {
                let count = piece.len() >> shift;
                ReferenceSlots::at(destination, count).copy_from(ReferenceSlots::at(origin, count));
            } else {
                destination.copy_from(origin, piece.len());
            }
        }
        Ok(())
    })
}

/// Copies up to the first element that the target refuses. The arrays differ in type, so they cannot overlap.
fn copy_checked(env: &mut Env, from: Handle, start: usize, to: Handle, at: usize, length: usize) -> Result<()> {
    const SIZE: usize = REF_SIZE as usize;
    /// An element's class may miss the caches, so a piece has fewer elements than its size allows.
    const COST: usize = 8 * SIZE;
    let (given, wanted) = (component(from.class()), component(to.class()));
    let accepts = |element: &Option<ObjRef>| element.is_none_or(|element| Class::of(element).is_subtype_of(wanted));
    env.in_pieces(length * COST, Direction::Ascending, |env, piece| {
        let (done, count) = (piece.start / COST, piece.len() / COST);
        // SAFETY: the ranges are inside their arrays, and no safepoint comes within a piece.
        let [source, destination] = [(from, start), (to, at)]
            .map(|(array, first)| unsafe { ReferenceSlots::at(array.data().add((first + done) * SIZE), count) });
        let copied = destination.fill_from(source.iter().take_while(accepts));
        if copied == count { Ok(()) } else { Err(refused(env, given, wanted)) }
    })
}

#[cold]
fn refused(env: &mut Env, given: Link<Class>, wanted: Link<Class>) -> Throw {
    let message = if wanted.is_subtype_of(given) {
        format!(
            "arraycopy: element type mismatch: can not cast one of the elements of {given}[] to the type of the \
             destination array, {wanted}"
        )
    } else {
        format!("arraycopy: type mismatch: can not copy {given}[] into {wanted}[]")
    };
    env.throw("java/lang/ArrayStoreException", message)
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
