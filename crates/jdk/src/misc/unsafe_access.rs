//! The loads, stores and memory blocks of `jdk.internal.misc.Unsafe`.
//!
//! Its callers vouch for every address, as those of an `unsafe fn` would. A static field is an element of an ordinary
//! array, so a base and an offset always name either a place in an object or, with no base, raw memory.
#![expect(unsafe_code, reason = "Java code asks for raw access")]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use abi::PIECE_SIZE;
use vm::{Direction, Env, Handle, JavaType, Natives, Result, natives};

use crate::sys::holdings;

/// A reference that may be null, such as the base of an access.
type Object<'s> = Option<Handle<'s>>;

macro_rules! table {
    ($($name:literal $letter:literal $type:ty),*; $($rest:tt)*) => {
        natives!("jdk/internal/misc/Unsafe", [
            $(
                (concat!("get", $name), concat!("(Ljava/lang/Object;J)", $letter), get::<$type>),
                (concat!("get", $name, "Volatile"), concat!("(Ljava/lang/Object;J)", $letter), get_volatile::<$type>),
                (concat!("put", $name), concat!("(Ljava/lang/Object;J", $letter, ")V"), put::<$type>),
                (concat!("put", $name, "Volatile"), concat!("(Ljava/lang/Object;J", $letter, ")V"), put_volatile::<$type>),
            )*
            $($rest)*
        ])
    };
}

pub(crate) const NATIVES: Natives = table! {
    "Boolean" "Z" bool, "Byte" "B" i8, "Char" "C" u16, "Short" "S" i16, "Int" "I" i32, "Long" "J" i64,
    "Float" "F" f32, "Double" "D" f64, "Reference" "Ljava/lang/Object;" Object;
    ("allocateMemory0", "(J)J", allocate_memory),
    ("compareAndExchangeInt", "(Ljava/lang/Object;JII)I", compare_and_exchange::<i32>),
    ("compareAndExchangeLong", "(Ljava/lang/Object;JJJ)J", compare_and_exchange::<i64>),
    (
        "compareAndExchangeReference",
        "(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        compare_and_exchange::<Object>,
    ),
    ("compareAndSetInt", "(Ljava/lang/Object;JII)Z", compare_and_set::<i32>),
    ("compareAndSetLong", "(Ljava/lang/Object;JJJ)Z", compare_and_set::<i64>),
    ("compareAndSetReference", "(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Z", compare_and_set::<Object>),
    ("copyMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJ)V", copy_memory),
    ("copySwapMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJJ)V", copy_swap_memory),
    ("freeMemory0", "(J)V", free_memory),
    ("fullFence", "()V", |_: &mut Env| fence(SeqCst)),
    ("reallocateMemory0", "(JJ)J", reallocate_memory),
    ("setMemory0", "(Ljava/lang/Object;JJB)V", set_memory),
};

/// The result goes stale at the next safepoint.
#[inline]
fn address(base: Object, offset: i64) -> *mut u8 {
    heap::raw_address(base.map(|it| it.get()), offset as usize)
}

/// Room for any value that is not aligned where it lies.
type Scratch = u64;

fn is_aligned<'s, T: JavaType<'s>>(address: *mut u8) -> bool {
    address.addr().is_multiple_of(T::KIND.size())
}

fn get<'s, T: JavaType<'s>>(env: &mut Env<'s>, _: Handle, base: Object, offset: i64) -> Result<T> {
    let (mut from, mut scratch) = (address(base, offset), Scratch::default());
    // SAFETY: the caller vouches for the address.
    env.access_raw(|env| unsafe {
        if !is_aligned::<T>(from) {
            let aligned = (&raw mut scratch).cast::<u8>();
            aligned.copy_from_nonoverlapping(from, T::KIND.size());
            from = aligned;
        }
        T::read(env, from)
    })
}

fn put<'s, T: JavaType<'s>>(env: &mut Env<'s>, _: Handle, base: Object, offset: i64, value: T) -> Result<()> {
    let (to, mut scratch) = (address(base, offset), Scratch::default());
    // SAFETY: the caller vouches for the address. A reference is always aligned, so its barrier sees the real slot.
    env.access_raw(|_| unsafe {
        if is_aligned::<T>(to) {
            value.write(to);
        } else {
            let aligned = (&raw mut scratch).cast::<u8>();
            value.write(aligned);
            to.copy_from_nonoverlapping(aligned, T::KIND.size());
        }
    })
}

fn get_volatile<'s, T: JavaType<'s>>(env: &mut Env<'s>, this: Handle, base: Object, offset: i64) -> Result<T> {
    target::host::load_volatile(|| get(env, this, base, offset))
}

fn put_volatile<'s, T: JavaType<'s>>(
    env: &mut Env<'s>,
    this: Handle,
    base: Object,
    offset: i64,
    value: T,
) -> Result<()> {
    fence(std::sync::atomic::Ordering::Release);
    put(env, this, base, offset, value).map(|()| fence(SeqCst))
}

trait Exchange<'s>: Copy + PartialEq {
    /// Stores `new` if the slot holds `expected`, and returns what it held.
    ///
    /// # Safety
    /// As for [`JavaType::write`].
    unsafe fn exchange(env: &Env<'s>, address: *mut u8, expected: Self, new: Self) -> Self;
}

macro_rules! exchange {
    ($($type:ty: $atomic:ty),*) => {
        $(impl Exchange<'_> for $type {
            unsafe fn exchange(_: &Env, address: *mut u8, expected: Self, new: Self) -> Self {
                // SAFETY: by the contract.
                let slot = unsafe { <$atomic>::from_ptr(address.cast()) };
                let (Ok(old) | Err(old)) = slot.compare_exchange(expected, new, SeqCst, SeqCst);
                old
            }
        })*
    };
}

exchange!(i32: AtomicI32, i64: AtomicI64);

impl<'s> Exchange<'s> for Object<'s> {
    unsafe fn exchange(env: &Env<'s>, address: *mut u8, expected: Self, new: Self) -> Self {
        // SAFETY: by the contract.
        let slot = unsafe { heap::ReferenceSlot::at(address) };
        slot.compare_and_exchange(expected.map(Handle::get), new.map(Handle::get)).map(|old| env.handle(old))
    }
}

fn compare_and_exchange<'s, T: Exchange<'s>>(
    env: &mut Env<'s>,
    _: Handle,
    base: Object,
    offset: i64,
    expected: T,
    new: T,
) -> Result<T> {
    // SAFETY: the caller vouches for the address.
    env.access_raw(|env| unsafe { T::exchange(env, address(base, offset), expected, new) })
}

fn compare_and_set<'s, T: Exchange<'s>>(
    env: &mut Env<'s>,
    this: Handle,
    base: Object,
    offset: i64,
    expected: T,
    new: T,
) -> Result<bool> {
    Ok(compare_and_exchange(env, this, base, offset, expected, new)? == expected)
}

fn allocate_memory(env: &mut Env, this: Handle, bytes: i64) -> i64 {
    reallocate_memory(env, this, 0, bytes)
}

/// Runs `work` on a block of the C heap, in native state if the block is large. Unmapping one takes time for each page.
fn on_block<T>(env: &mut Env, block: i64, work: impl FnOnce(*mut libc::c_void) -> T) -> T {
    let block = address(None, block).cast();
    // SAFETY: the caller vouches for the block.
    let is_large = unsafe { libc::malloc_usable_size(block) } > PIECE_SIZE as usize;
    if is_large { env.blocking(|| work(block)) } else { work(block) }
}

fn reallocate_memory(env: &mut Env, _: Handle, block: i64, bytes: i64) -> i64 {
    holdings::forget(block as usize);
    // SAFETY: the caller vouches for the block.
    let new = on_block(env, block, |block| unsafe { libc::realloc(block, bytes as usize) }).expose_provenance();
    // SAFETY: it is given this block.
    holdings::hold(if new == 0 { block as usize } else { new }, 0, |block, _| unsafe { libc::free(block as _) });
    new as i64
}

fn free_memory(env: &mut Env, _: Handle, block: i64) {
    holdings::forget(block as usize);
    // SAFETY: the caller vouches for the block.
    on_block(env, block, |block| unsafe { libc::free(block) });
}

fn set_memory(env: &mut Env, _: Handle, base: Object, offset: i64, bytes: i64, value: i8) -> Result<()> {
    env.in_pieces(bytes as usize, Direction::Ascending, |env, piece| {
        // SAFETY: the caller vouches for the range.
        env.access_raw(|_| unsafe { address(base, offset).add(piece.start).write_bytes(value as u8, piece.len()) })
    })
}

/// Copies between a base and an offset and another such pair, and runs `finish` on each piece of the copy.
fn copy(env: &mut Env, from: (Object, i64), to: (Object, i64), bytes: i64, finish: impl Fn(*mut [u8])) -> Result<()> {
    let direction = if from.0 == to.0 && to.1 > from.1 { Direction::Descending } else { Direction::Ascending };
    env.in_pieces(bytes as usize, direction, |env, piece| {
        let [from, to] = [from, to].map(|(base, offset)| address(base, offset).wrapping_add(piece.start));
        env.access_raw(|_| {
            // SAFETY: the caller vouches for both ranges.
            unsafe { to.copy_from(from, piece.len()) };
            finish(std::ptr::slice_from_raw_parts_mut(to, piece.len()));
        })
    })
}

fn copy_memory(env: &mut Env, _: Handle, from: Object, start: i64, to: Object, at: i64, bytes: i64) -> Result<()> {
    copy(env, (from, start), (to, at), bytes, |_| {})
}

#[expect(clippy::too_many_arguments, reason = "the Java signature")]
fn copy_swap_memory(
    env: &mut Env,
    _: Handle,
    from: Object,
    start: i64,
    to: Object,
    at: i64,
    bytes: i64,
    size: i64,
) -> Result<()> {
    // SAFETY: the caller vouches for the range.
    let swap = |piece: *mut [u8]| unsafe { &mut *piece }.chunks_exact_mut(size as usize).for_each(<[u8]>::reverse);
    copy(env, (from, start), (to, at), bytes, swap)
}
