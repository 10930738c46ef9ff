//! `System.arraycopy`, with `java`'s messages.
#![expect(unsafe_code, reason = "copies between arrays")]

use heap::ObjRef;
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
    let (destination, bytes) = (to.data().wrapping_add(at << shift), length << shift);
    // SAFETY: both ranges are inside their arrays, and the target accepts the source's elements.
    unsafe { destination.copy_from(from.data().add(start << shift), bytes) };
    if source.is_reference_array() {
        heap::dirty_cards(destination, bytes);
    }
    Ok(())
}

/// Copies up to the first element that the target refuses. The arrays differ in type, so they cannot overlap.
fn copy_checked(env: &mut Env, from: Handle, start: usize, to: Handle, at: usize, length: usize) -> Result<()> {
    let (given, wanted) = (component(from.class()), component(to.class()));
    let (source, destination) =
        (from.data().cast::<u32>().wrapping_add(start), to.data().cast::<u32>().wrapping_add(at));
    let accepts = |bits: &u32| ObjRef::from_bits(*bits).is_none_or(|element| Class::of(element).is_subtype_of(wanted));
    // SAFETY: the range is inside the array, and no safepoint comes. Each element is read once, whatever other threads do.
    let elements = (0..length).map(|index| unsafe { source.add(index).read_volatile() });
    let mut copied = 0;
    for bits in elements.take_while(accepts) {
        // SAFETY: the range is inside the array, which accepts the element.
        unsafe { destination.add(copied).write(bits) };
        copied += 1;
    }
    heap::dirty_cards(destination.cast(), copied * size_of::<u32>());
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
