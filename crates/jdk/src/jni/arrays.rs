//! Arrays.

use std::ops::Range;

use vm::{Direction, Env, Handle, Primitive, Result, world};

use super::{
    CType, Interface, Reference, Word, enter, enter_nullable, enter_object, lend_copy, perform, release_copy, tell,
};
use crate::foreign::crossing::call_back;

const OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";

pub(super) extern "C" fn length(_: Interface, array: Reference) -> i32 {
    enter(|env| Ok(array.require(env)?.length() as i32))
}

pub(super) extern "C" fn new_objects(_: Interface, length: i32, component: Reference, initial: Reference) -> Reference {
    enter_object(|env| {
        let (length, component) = (env.array_length(length)?, component.class(env)?);
        let array = env.array_class(component).and_then(|class| env.new_array(class, length))?;
        if let Some(initial) = initial.get(env) {
            let size = abi::object::REF_SIZE as usize;
            env.in_pieces(length * size, Direction::Ascending, |env, piece| {
                (piece.start / size..piece.end / size).for_each(|index| env.set_element(array, index, initial));
                Ok(())
            })?;
        }
        Ok(array)
    })
}

fn index_in(env: &mut Env, array: Handle, index: i32) -> Result<usize> {
    let length = array.length();
    Some(index as usize)
        .filter(|&index| index < length)
        .ok_or_else(|| env.throw(OUT_OF_BOUNDS, format!("Index {index} out of bounds for length {length}")))
}

pub(super) extern "C" fn element(_: Interface, array: Reference, index: i32) -> Reference {
    enter_nullable(|env| {
        array.require(env).and_then(|array| index_in(env, array, index).map(|index| env.element(array, index)))
    })
}

pub(super) extern "C" fn set_element(_: Interface, array: Reference, index: i32, value: Reference) {
    perform(|env| {
        let array = array.require(env)?;
        let (index, value) = (index_in(env, array, index)?, value.get(env));
        let component = array.class().component.expect("an array has a component");
        if let Some(misfit) = value.filter(|value| !value.is_instance_of(component)) {
            let message = format!("type mismatch: can not store {} to {component}[{index}]", misfit.class());
            return Err(env.throw("java/lang/ArrayStoreException", message));
        }
        env.set_element(array, index, value);
        Ok(())
    });
}

pub(super) extern "C" fn new<T: CType>(_: Interface, length: i32) -> Reference {
    enter_object(|env| {
        let length = env.array_length(length)?;
        env.array_class(world().primitive(T::KIND)).and_then(|class| env.new_array(class, length))
    })
}

pub(super) extern "C" fn elements<T: Primitive + Default>(
    _: Interface,
    array: Reference,
    is_copy: Option<&mut u8>,
) -> Word {
    tell(is_copy, true);
    enter(|env| array.require(env).and_then(|array| lend_copy(env, array, |env, &array| env.elements::<T>(array))))
}

pub(super) extern "C" fn release_elements<T: Primitive>(jni: Interface, array: Reference, copy: *mut T, mode: i32) {
    const COMMIT: i32 = 1;
    const ABORT: i32 = 2;
    if mode != ABORT {
        set_region(jni, array, 0, length(jni, array), copy);
    }
    if mode != COMMIT {
        release_copy(jni, array, copy.cast());
    }
}

fn region_in(env: &mut Env, array: Handle, start: i32, length: i32) -> Result<Range<usize>> {
    let (end, size) = (i64::from(start) + i64::from(length), array.length());
    if length < 0 {
        Err(env.throw(OUT_OF_BOUNDS, format!("Length {length} is negative")))
    } else if start < 0 || end > size as i64 {
        Err(env.throw(OUT_OF_BOUNDS, format!("Array region {start}..{end} out of bounds for length {size}")))
    } else {
        Ok(start as usize..end as usize)
    }
}

/// Hands each piece of a part of an array to `copy`, with its offset in C's buffer. An empty part has no piece, so the
/// buffer may then be null.
fn with_region<T: Primitive>(array: Reference, start: i32, length: i32, copy: impl Fn(usize, &mut [T])) {
    perform(|env| {
        let array = array.require(env)?;
        let region = region_in(env, array, start, length)?;
        env.in_pieces(region.len() * size_of::<T>(), Direction::Ascending, |env, piece| {
            let elements = piece.start / size_of::<T>()..piece.end / size_of::<T>();
            copy(piece.start, &mut env.elements_mut(array)[region.start..][elements]);
            Ok(())
        })
    });
}

pub(super) extern "C" fn region<T: Primitive>(_: Interface, array: Reference, start: i32, length: i32, buffer: *mut T) {
    // SAFETY: see the parent module. Bytes are copied, since C does not always align its buffers.
    with_region(array, start, length, |offset, part: &mut [T]| unsafe {
        buffer.cast::<u8>().add(offset).copy_from(part.as_ptr().cast(), size_of_val(part))
    });
}

pub(super) extern "C" fn set_region<T: Primitive>(
    _: Interface,
    array: Reference,
    start: i32,
    length: i32,
    buffer: *const T,
) {
    // SAFETY: as in `region`.
    with_region(array, start, length, |offset, part: &mut [T]| unsafe {
        buffer.cast::<u8>().add(offset).copy_to(part.as_mut_ptr().cast(), size_of_val(part))
    });
}

pub(super) extern "C" fn critical(_: Interface, array: Reference, is_copy: Option<&mut u8>) -> *mut u8 {
    tell(is_copy, false);
    call_back(|env, _| {
        env.scope(|env| {
            let array = array.get(env).expect("a native library asked for the elements of null");
            env.thread().pin(array);
            array.data()
        })
    })
}

pub(super) extern "C" fn release_critical(_: Interface, array: Reference) {
    call_back(|env, _| {
        env.scope(|env| {
            // HotSpot lets another thread release it.
            if let Some(array) = array.get(env).filter(|&array| !env.thread().unpin(array)) {
                _ = vm::thread::all_threads().iter().any(|thread| thread.unpin(array));
            }
        });
    });
}
