//! Continuations, which run on their carrier's stack and wait in the heap.
//!
//! Frames hold no address of the stack, so freezing them is a copy into a `long[]`. Their references go into an
//! `Object[]` beside it, and the collector needs to know nothing of this. The words of a frozen continuation are its
//! frames, then its entries of the lock stack, then one bit for each half of those words that is a reference.
//!
//! `monitor/unmounted.rs` freezes a virtual thread that waits for a monitor or in one.
//!
//! - The thread's entries of the lock stack are frozen with its frames, so it can unmount inside `synchronized`.
//! - The runtime enters and leaves a continuation through the exception handler stub. So no Rust frame lies under one,
//!   and a Rust frame inside one (a class initializer, a native that calls Java) pins it.
//! - Compiled code must keep no address of the thread in a register or a slot across a call, since the thread may
//!   change.
#![expect(unsafe_code, reason = "copies frames")]

use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::StackLimit;
use abi::frame::{MIN_SIZE, return_slot_into};
use heap::{ObjRef, ReferenceSlots, range};
use smallvec::SmallVec;
use target::Target;

use crate::bindings::{continuation, stack_chunk, thread};
use crate::dependencies::deoptimizer;
use crate::frame::{Activation, Frame, FrameKind};
use crate::meta::Root;
use crate::sync::lock;
use crate::{Env, Handle, Kind, Known, Link, Result, world};

/// The call in which a continuation is frozen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspension {
    Yield,
    /// The call is made again.
    MonitorEnter,
    /// The same.
    Wait,
}

impl Suspension {
    fn of(chunk: Handle, env: &Env) -> Self {
        [Self::Yield, Self::MonitorEnter, Self::Wait][stack_chunk::SUSPENSION.get(env, chunk) as usize]
    }

    /// The bytes below the return address into the newest Java frame: a native frame, or saved registers.
    fn bytes_below(self) -> usize {
        (if self == Self::MonitorEnter { Target::HOST.frame().save_area_size } else { MIN_SIZE }) as usize
    }
}

/// Why a continuation cannot leave its carrier, as the library numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// The innermost continuation that runs on this thread.
pub(crate) fn current<'s>(env: &Env<'s>) -> Option<Handle<'s>> {
    thread::CONT.get(env, env.carrier_thread()?)
}

/// How many entries of the lock stack belong to what runs the current continuation.
pub(crate) fn outer_locks(env: &Env) -> usize {
    let is_entered = || env.thread().frames().any(|frame| frame.enters_continuation());
    current(env)
        .filter(|_| is_entered())
        .map_or(0, |continuation| continuation::OUTER_LOCKS.get(env, continuation) as usize)
}

/// Makes the running call of the runtime go on at `stub` instead of returning. No safepoint may follow.
fn jump(env: &Env, sp: usize, stub: u32, object: Handle, operands: &[usize]) {
    let words = [sp, range::address(stub).addr()].into_iter().chain(operands.iter().copied());
    words.enumerate().for_each(|(index, word)| env.thread().set_argument(index, word as u64));
    env.throw_object(object);
}

/// `Continuation.enterSpecial`.
pub fn enter(env: &mut Env, continuation: Handle, is_started: bool) -> Result<()> {
    let own_frame = env.thread().frames().next().expect("the native's own frame").sp;
    continuation::OUTER_LOCKS.set(continuation, env.thread().locks().len() as i32);
    if is_started {
        return thaw(env, continuation::TAIL.get(env, continuation).expect("it was frozen"), own_frame);
    }
    let method = continuation::ENTER.link();
    jump(env, own_frame, world().stubs.continuation_start(), continuation, &[method.offset() as usize]);
    Ok(())
}

fn thaw(env: &mut Env, chunk: Handle, entry_frame: usize) -> Result<()> {
    let (frame_words, all_words) =
        (stack_chunk::FRAME_WORDS.get(env, chunk) as usize, stack_chunk::ALL_WORDS.get(env, chunk) as usize);
    let sp = entry_frame - 8 * frame_words;
    if sp as u64 <= env.thread().word(StackLimit).load(Relaxed) {
        return Err(env.throw_stack_overflow());
    }
    let (array, references) =
        stack_chunk::WORDS.get(env, chunk).zip(stack_chunk::REFERENCES.get(env, chunk)).expect("it was frozen");
    let subject = env.element(references, 0).expect("it was frozen");
    let frozen_at = stack_chunk::FROZEN_AT.get(env, chunk).cast_unsigned();
    if let Some(deoptimizer) = deoptimizer().filter(|it| it.has_marked_since(frozen_at)) {
        frozen_frames(env, chunk).for_each(|frame| deoptimizer.catch_up(frame, frozen_at));
    }
    restore_references(array, references, all_words).clear();
    let locks = &env.elements::<i64>(array)[frame_words..all_words];
    locks.iter().for_each(|&entry| env.thread().push_lock(entry.cast_unsigned()));
    stack_chunk::FRAME_WORDS.set(chunk, 0);

    let stubs = &world().stubs;
    let suspension = Suspension::of(chunk, env);
    if suspension != Suspension::Yield {
        lock::withdraw(env, subject);
    }
    let next = match suspension {
        Suspension::Yield => stubs.continuation_return(),
        Suspension::MonitorEnter => stubs.repeat_monitor_enter(),
        Suspension::Wait => stubs.repeat_wait(),
    };
    let operands = [array.data().expose_provenance(), 8 * frame_words, range::address(next).addr()];
    jump(env, sp, stubs.continuation_thaw(), subject, &operands);
    Ok(())
}

/// Puts the references back among the words, where they are good until the next safepoint. Returns their slots.
fn restore_references<'a>(array: Handle, references: Handle<'a>, all_words: usize) -> ReferenceSlots<'a> {
    // SAFETY: these are the elements of two arrays that nobody else uses, and no safepoint follows.
    let (halves, bitmap, references) = unsafe {
        let words = array.data().cast::<u64>();
        (
            std::slice::from_raw_parts_mut(words.cast::<u32>(), 2 * all_words),
            std::slice::from_raw_parts(words.add(all_words), bitmap_words(all_words)),
            ReferenceSlots::at(references.data(), references.length()),
        )
    };
    set_bits(bitmap)
        .zip(references.iter().skip(1))
        .for_each(|(half, object)| halves[half] = object.map_or(0, ObjRef::bits));
    references
}

type Bitmap = SmallVec<[u64; 6]>;

fn set_bit(bitmap: &mut Bitmap, index: usize) {
    if index / 64 >= bitmap.len() {
        bitmap.resize(index / 64 + 1, 0);
    }
    bitmap[index / 64] |= 1 << (index % 64);
}

fn bitmap_words(words: usize) -> usize {
    (2 * words).div_ceil(64)
}

fn set_bits(bitmap: &[u64]) -> impl Iterator<Item = usize> {
    bitmap.iter().enumerate().flat_map(|(index, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| 64 * index + rest.trailing_zeros() as usize)
    })
}

/// The running continuation's part of the stack, when the heap has room for it.
pub(crate) struct Freezer<'s> {
    suspension: Suspension,
    chunk: Handle<'s>,
    /// The stack from the newest word to the frame of `enterSpecial`.
    frames: std::ops::Range<usize>,
    outer_locks: usize,
    bitmap: Bitmap,
    owners: SmallVec<[Link<Root>; 4]>,
}

/// Visits the frames of the running continuation without the calling native's. Returns the address where they end.
fn walk(env: &Env, continuation: Handle, mut visit: impl FnMut(Frame)) -> std::result::Result<usize, Pinned> {
    if continuation::PINS.get(env, continuation) > 0 {
        return Err(Pinned::CriticalSection);
    }
    let has_locks = env.thread().locks().len() > continuation::OUTER_LOCKS.get(env, continuation) as usize;
    if has_locks && env.current_thread() == env.carrier_thread() {
        return Err(Pinned::Monitor);
    }
    for frame in env.thread().frames() {
        match frame.kind {
            FrameKind::Entry => break,
            FrameKind::Native(_) if frame.enters_continuation() => return Ok(frame.sp),
            FrameKind::Native(_) => {}
            FrameKind::Interpreted(_) | FrameKind::Compiled(..) => visit(frame),
        }
    }
    Err(Pinned::Native)
}

impl<'s> Freezer<'s> {
    /// Does all that can fail.
    pub(crate) fn prepare(
        env: &mut Env<'s>,
        continuation: Handle,
        suspension: Suspension,
    ) -> Result<std::result::Result<Self, Pinned>> {
        let (mut start, mut bitmap, mut owners) = (None, Bitmap::new(), SmallVec::new());
        let walked = walk(env, continuation, |frame| {
            let start = *start.get_or_insert(return_slot_into(frame.sp) - suspension.bytes_below());
            frame.owners().for_each(|owner| owners.push(owner));
            frame.visit_roots(&mut |slot| {
                if *slot != 0 {
                    set_bit(&mut bitmap, (std::ptr::from_mut(slot).addr() - start) / 4);
                }
            });
        });
        let (start, end) = match walked {
            Ok(end) => (start.expect("Java code has called"), end),
            Err(pinned) => return Ok(Err(pinned)),
        };
        let outer_locks = continuation::OUTER_LOCKS.get(env, continuation) as usize;
        let frame_words = (end - start) / 8;
        let all_words = frame_words + env.thread().locks().len() - outer_locks;
        bitmap.resize(bitmap_words(all_words), 0);
        (frame_words..all_words).for_each(|lock| set_bit(&mut bitmap, 2 * lock));

        let chunk = match continuation::TAIL.get(env, continuation) {
            Some(chunk) => chunk,
            None => stack_chunk::CLASS.load(env).and_then(|class| env.allocate(class))?,
        };
        let references = 1 + bitmap.iter().map(|word| word.count_ones() as usize).sum::<usize>() + owners.len();
        let longs = env.array_class(world().primitive(Kind::Long))?;
        for (field, class, length) in [
            (stack_chunk::WORDS, longs, all_words + bitmap.len()),
            (stack_chunk::REFERENCES, Known::ObjectArray.class(), references),
        ] {
            // One deep call must not make a thread large for good.
            if field.get(env, chunk).is_none_or(|array| !(length..4 * length).contains(&array.length())) {
                field.set(chunk, env.new_array(class, length)?);
            }
        }
        continuation::TAIL.set(continuation, chunk);
        Ok(Ok(Self { suspension, chunk, frames: start..end, outer_locks, bitmap, owners }))
    }

    /// Makes the running call of the runtime return from `enterSpecial` instead. No safepoint may follow.
    pub(crate) fn freeze(self, env: &mut Env, subject: Handle) {
        let Self { suspension, chunk, frames, outer_locks, bitmap, owners } = self;
        let (array, references) = stack_chunk::WORDS
            .get(env, chunk)
            .zip(stack_chunk::REFERENCES.get(env, chunk))
            .expect("they were prepared");
        // SAFETY: the frames are on this thread's stack, above those of the runtime.
        let stack = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance::<u64>(frames.start), frames.len() / 8)
        };
        let thread = env.thread();
        let locks = &thread.locks()[outer_locks..];
        let words = env.elements_mut::<i64>(array);
        let mut rest = &mut words[..];
        for part in [stack, locks, &bitmap] {
            let filled = rest.split_off_mut(..part.len()).expect("it was prepared for them");
            filled.iter_mut().zip(part).for_each(|(to, from)| *to = from.cast_signed());
        }
        let found = set_bits(&bitmap).map(|half| ObjRef::from_bits((words[half / 2] >> (32 * (half % 2))) as u32));
        let found = found.chain(owners.iter().map(|owner| owner.get()));
        // SAFETY: these are the array's elements, and no safepoint follows.
        let slots = unsafe { ReferenceSlots::at(references.data(), references.length()) };
        slots.fill_from(std::iter::once(Some(subject.get())).chain(found));

        stack_chunk::FRAME_WORDS.set(chunk, stack.len() as i32);
        stack_chunk::ALL_WORDS.set(chunk, (stack.len() + locks.len()) as i32);
        stack_chunk::FROZEN_AT.set(chunk, deoptimizer().map_or(0, |it| it.epoch()).cast_signed());
        stack_chunk::SUSPENSION.set(chunk, suspension as i32);
        thread.drop_locks(locks.len());
        jump(env, frames.end, world().stubs.continuation_return(), subject, &[]);
    }
}

/// `Continuation.doYield`. Unless it is pinned, the native returns zero only once the continuation runs again.
pub fn suspend(env: &mut Env) -> Result<Option<Pinned>> {
    let continuation = current(env).expect("the library has checked the scope");
    Ok(Freezer::prepare(env, continuation, Suspension::Yield)?.map(|freezer| freezer.freeze(env, continuation)).err())
}

/// Why the innermost continuation could not yield now.
pub fn pinned(env: &Env) -> Option<Pinned> {
    walk(env, current(env)?, |_| {}).err()
}

/// Opens or closes critical sections of the running continuation, if there is one.
pub fn pin(env: &mut Env, change: i32) -> Result<()> {
    let Some(continuation) = current(env) else { return Ok(()) };
    match continuation::PINS.get(env, continuation).checked_add(change) {
        Some(pins @ 0..) => continuation::PINS.set(continuation, pins),
        Some(_) => return Err(env.throw("java/lang/IllegalStateException", "Pin underflow")),
        None => return Err(env.throw("java/lang/IllegalStateException", "Pin overflow")),
    }
    Ok(())
}

/// The lock stack of a continuation and the monitor that it waits for or in, if it is frozen.
pub(crate) fn monitors<'s>(env: &Env<'s>, continuation: Handle) -> Option<(Vec<u64>, Option<Handle<'s>>)> {
    let chunk = frozen_chunk(env, continuation)?;
    let (frame_words, all_words) =
        (stack_chunk::FRAME_WORDS.get(env, chunk) as usize, stack_chunk::ALL_WORDS.get(env, chunk) as usize);
    let (words, references) = stack_chunk::WORDS.get(env, chunk).zip(stack_chunk::REFERENCES.get(env, chunk))?;
    let bitmap = &env.elements::<i64>(words)[all_words..][..bitmap_words(all_words)];
    // The locks have the last bits.
    let end = 1 + bitmap.iter().map(|word| word.count_ones() as usize).sum::<usize>();
    let objects = (end - (all_words - frame_words)..end).map(|index| Handle::bits(env.element(references, index)));
    let entries = env.elements::<i64>(words)[frame_words..].iter().map(|entry| entry.cast_unsigned());
    let locks = entries.zip(objects).map(|(entry, object)| entry >> 32 << 32 | u64::from(object));
    Some((locks.collect(), env.element(references, 0).filter(|_| Suspension::of(chunk, env) != Suspension::Yield)))
}

fn frozen_chunk<'s>(env: &Env<'s>, continuation: Handle) -> Option<Handle<'s>> {
    continuation::TAIL.get(env, continuation).filter(|&chunk| stack_chunk::FRAME_WORDS.get(env, chunk) > 0)
}

/// The methods of a frozen continuation, newest first.
pub fn activations(env: &Env, continuation: Handle) -> Vec<Activation> {
    frames(env, continuation).flat_map(Frame::activations).collect()
}

/// Its frames, with references that can be read until the next safepoint. The world is stopped.
pub fn readable_frames(env: &Env, continuation: Handle) -> Vec<Frame> {
    if let Some(chunk) = frozen_chunk(env, continuation) {
        let (array, references) =
            stack_chunk::WORDS.get(env, chunk).zip(stack_chunk::REFERENCES.get(env, chunk)).expect("it is frozen");
        restore_references(array, references, stack_chunk::ALL_WORDS.get(env, chunk) as usize);
    }
    frames(env, continuation).collect()
}

/// The frames of a frozen continuation, which are good until the next safepoint.
pub(crate) fn frames(env: &Env, continuation: Handle) -> impl Iterator<Item = Frame> {
    frozen_chunk(env, continuation).into_iter().flat_map(move |chunk| {
        // SAFETY: a native frame is the link to its method.
        let waiting = || unsafe { Frame::native_at(first_word(env, chunk)) };
        (Suspension::of(chunk, env) == Suspension::Wait).then(waiting).into_iter().chain(frozen_frames(env, chunk))
    })
}

fn first_word(env: &Env, chunk: Handle) -> usize {
    stack_chunk::WORDS.get(env, chunk).expect("it is frozen").data().expose_provenance()
}

/// The Java frames where they lie in the heap, newest first. They are good until the next safepoint.
fn frozen_frames(env: &Env, chunk: Handle) -> impl Iterator<Item = Frame> {
    let start = first_word(env, chunk);
    let last_word = start + 8 * (stack_chunk::FRAME_WORDS.get(env, chunk) as usize - 1);
    let newest = Frame::returning_at(start + Suspension::of(chunk, env).bytes_below());
    std::iter::successors(newest, move |frame| (frame.sp + frame.size() < last_word).then(|| frame.caller())?)
}
