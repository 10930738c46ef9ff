//! Continuations, which run on their carrier's stack and wait in the heap.
//!
//! `stack/segment.rs` has the form of frozen frames.
//! `monitor/unmounted.rs` freezes a virtual thread that waits for a monitor or in one.
//!
//! - The thread's entries of the lock stack are frozen with its frames, so it can unmount inside `synchronized`.
//! - The runtime enters and leaves a continuation through the exception handler stub. So no Rust frame lies under one,
//!   and a Rust frame inside one (a class initializer, a native that calls Java) pins it.
//! - Compiled code must keep no address of the thread in a register or a slot across a call, since the thread may
//!   change.
#![expect(unsafe_code, reason = "copies frames")]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::{LastJavaFrame, StackLimit};
use abi::frame::{MIN_SIZE, return_slot_into, sp_above};
use heap::range;
use smallvec::SmallVec;
use target::Target;

use crate::bindings::{continuation, stack_chunk, thread};
use crate::dependencies::deoptimizer;
use crate::frame::{Activation, Frame, FrameKind, OnStack};
use crate::meta::Root;
use crate::stack::segment::{self, Gap, Segment, Sizes};
use crate::sync::lock;
use crate::{Env, Handle, Kind, Known, Link, Result, world};

/// The least bytes of frames in the newest segment. Walking and copying so many takes about as long as the rest of a
/// switch. The older ones have twice that.
const SEGMENT_SIZE: usize = 256;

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
    current(env)
        .filter(|_| env.thread().is_in_continuation())
        .map_or(0, |continuation| continuation::OUTER_LOCKS.get(env, continuation) as usize)
}

/// Makes the running call of the runtime go on at `stub` instead of returning. No safepoint may follow.
fn jump(env: &Env, sp: usize, stub: u32, object: Handle, operands: &[usize]) {
    let words = [sp, range::address(stub).addr()].into_iter().chain(operands.iter().copied());
    words.enumerate().for_each(|(index, word)| env.thread().set_argument(index, word as u64));
    env.throw_object(object);
}

/// The frame of the native that is running.
fn native_frame(env: &Env) -> usize {
    sp_above(env.thread().word(LastJavaFrame).load(Relaxed) as usize)
}

/// `Continuation.enterSpecial`.
pub fn enter(env: &mut Env, continuation: Handle, is_started: bool) -> Result<()> {
    let own_frame = native_frame(env);
    continuation::OUTER_LOCKS.set(continuation, env.thread().locks().len() as i32);
    if is_started {
        return thaw(env, continuation::TAIL.get(env, continuation).expect("it was frozen"), own_frame);
    }
    let method = continuation::ENTER.link();
    jump(env, own_frame, world().stubs.continuation_start(), continuation, &[method.offset() as usize]);
    Ok(())
}

fn as_segment(references: Handle) -> Segment {
    // SAFETY: the callers pass what `Freezer::prepare` has made, and only the continuation's thread changes it.
    unsafe { Segment::new(references.get()) }
}

fn newest_segment(chunk: Handle) -> Segment {
    // SAFETY: as in `as_segment`.
    unsafe { Segment::new(stack_chunk::SEGMENT.peek(chunk.get()).expect("it was frozen")) }
}

fn thaw(env: &mut Env, chunk: Handle, entry_frame: usize) -> Result<()> {
    let sp = return_slot_into(entry_frame) - 8 * stack_chunk::FRAME_WORDS.get(env, chunk) as usize;
    if sp as u64 <= env.thread().word(StackLimit).load(Relaxed) {
        return Err(env.throw_stack_overflow());
    }
    let subject = stack_chunk::SUBJECT.get(env, chunk).expect("it was frozen");
    let frozen_at = stack_chunk::FROZEN_AT.get(env, chunk).cast_unsigned();
    let segment = newest_segment(chunk);
    if let Some(deoptimizer) = deoptimizer().filter(|it| it.has_marked_since(frozen_at)) {
        frozen_frames(env, chunk).for_each(|frame| deoptimizer.catch_up(frame, frozen_at));
        segment.forget_layout();
    }
    let (words, locks) = segment.restore();
    segment.clear();
    locks.iter().for_each(|&entry| env.thread().push_lock(entry));
    stack_chunk::FRAME_WORDS.set(chunk, 0);
    stack_chunk::SUBJECT.set(chunk, None);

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
    let operands = [words.as_ptr().expose_provenance(), size_of_val(words), range::address(next).addr(), entry_frame];
    jump(env, sp, stubs.continuation_thaw(), subject, &operands);
    Ok(())
}

/// The running continuation's entries of the lock stack, unless they or a critical section pin it.
#[inline]
fn own_locks<'a>(env: &'a Env, continuation: Handle) -> std::result::Result<&'a [u64], Pinned> {
    if continuation::PINS.get(env, continuation) > 0 {
        return Err(Pinned::CriticalSection);
    }
    let locks = &env.thread().locks()[continuation::OUTER_LOCKS.get(env, continuation) as usize..];
    if !locks.is_empty() && env.current_thread() == env.carrier_thread() { Err(Pinned::Monitor) } else { Ok(locks) }
}

/// Visits the running continuation's frames that are on the stack, without the calling native's. Returns the address
/// where its frames end, and the gap among them.
fn walk(
    env: &Env,
    continuation: Handle,
    mut visit: impl FnMut(Frame),
) -> std::result::Result<(usize, Option<Gap>), Pinned> {
    own_locks(env, continuation)?;
    for found in env.thread().on_stack() {
        match found {
            OnStack::Gap(gap) => return Ok((gap.room().end, Some(gap))),
            OnStack::Frame(frame) => match frame.kind {
                FrameKind::Entry => break,
                FrameKind::Native(_) if frame.enters_continuation() => return Ok((return_slot_into(frame.sp), None)),
                FrameKind::Native(_) => {}
                FrameKind::Interpreted(_) | FrameKind::Compiled(..) => visit(frame),
            },
        }
    }
    Err(Pinned::Native)
}

/// Where a new segment starts: on the stack, and in the lists of a [`Survey`].
#[derive(Clone, Copy)]
struct Cut {
    address: usize,
    references: usize,
    owners: usize,
}

/// What the frames on the stack hold, newest first.
#[derive(Default)]
struct Survey {
    /// The last is where the frames end.
    cuts: SmallVec<[Cut; 2]>,
    /// The addresses of the references.
    references: SmallVec<[usize; 20]>,
    owners: SmallVec<[Link<Root>; 4]>,
    /// The addresses of the newest segment's return addresses.
    returns: SmallVec<[usize; 8]>,
    /// The first frame whose return address does not decide its layout.
    irregular: Option<usize>,
}

impl Survey {
    fn cut(&mut self, address: usize) {
        self.cuts.push(Cut { address, references: self.references.len(), owners: self.owners.len() });
    }

    fn add(&mut self, frame: Frame, suspension: Suspension) {
        let start = return_slot_into(frame.sp);
        match self.cuts.last() {
            None => self.cut(start - suspension.bytes_below()),
            Some(last) if start - last.address >= SEGMENT_SIZE * self.cuts.len().min(2) => self.cut(start),
            Some(_) => {}
        }
        if self.cuts.len() <= 2 {
            self.returns.push(start);
        }
        if !matches!(frame.kind, FrameKind::Compiled(..)) || frame.is_marked() {
            self.irregular.get_or_insert(start);
        }
        frame.owners().for_each(|owner| self.owners.push(owner));
        frame.visit_roots(&mut |slot| {
            if *slot != 0 {
                self.references.push(std::ptr::from_mut(slot).addr());
            }
        });
    }

    /// A small rest joins the segment before it, so that a thread which yields at much the same depth makes no new
    /// ones.
    fn finish(&mut self, end: usize, suspension: Suspension) {
        if matches!(self.cuts[..], [_, .., last] if end - last.address < SEGMENT_SIZE) {
            self.cuts.pop();
        }
        self.cut(end);
        let newest_end = self.cuts[1].address;
        let is_regular = suspension == Suspension::Yield && self.irregular.is_none_or(|it| it >= newest_end);
        self.returns.truncate(if is_regular { self.returns.partition_point(|&it| it < newest_end) } else { 0 });
    }
}

/// The running continuation's part of the stack, when the heap has room for it.
pub(crate) struct Freezer<'s> {
    suspension: Suspension,
    chunk: Handle<'s>,
    /// From the newest word to the return address into the frame of `enterSpecial`.
    frames: Range<usize>,
    outer_locks: usize,
    survey: Survey,
    /// One for each part of the survey, and then that of the gap if there is one.
    segments: SmallVec<[Handle<'s>; 2]>,
}

/// A segment whose arrays have these lengths or a little more. One deep call must not make a thread large for good.
fn segment_for<'s>(env: &mut Env<'s>, former: Option<Handle<'s>>, lengths: [usize; 2]) -> Result<Handle<'s>> {
    let fits = |array: &Handle, length: usize| (length..4 * length).contains(&array.length());
    let references = match former.filter(|it| fits(it, lengths[1])) {
        Some(array) => array,
        None => env.new_array(Known::ObjectArray.class(), lengths[1])?,
    };
    if !env.element(references, segment::WORDS).is_some_and(|it| fits(&it, lengths[0])) {
        let longs = env.array_class(world().primitive(Kind::Long))?;
        let words = env.new_array(longs, lengths[0])?;
        env.set_element(references, segment::WORDS, words);
    }
    Ok(references)
}

impl<'s> Freezer<'s> {
    /// Does all that can fail.
    pub(crate) fn prepare(
        env: &mut Env<'s>,
        continuation: Handle,
        suspension: Suspension,
    ) -> Result<std::result::Result<Self, Pinned>> {
        let mut survey = Survey::default();
        let (end, gap) = match walk(env, continuation, |frame| survey.add(frame, suspension)) {
            Ok(found) => found,
            Err(pinned) => return Ok(Err(pinned)),
        };
        survey.finish(gap.map_or(end, |gap| gap.room().start), suspension);
        let in_gap = gap.and_then(|gap| env.nullable(*gap.root()));
        let chunk = match continuation::TAIL.get(env, continuation) {
            Some(chunk) => chunk,
            None => stack_chunk::CLASS.load(env).and_then(|class| env.allocate(class))?,
        };
        let (frames, outer_locks) =
            (survey.cuts[0].address..end, continuation::OUTER_LOCKS.get(env, continuation) as usize);
        let mut this = Self { suspension, chunk, frames, outer_locks, survey, segments: SmallVec::new() };
        let mut former = stack_chunk::SEGMENT.get(env, chunk);
        for (index, &[from, to]) in this.survey.cuts.array_windows().enumerate() {
            let lengths = this.sizes(env, index).lengths(to.references - from.references);
            this.segments.push(segment_for(env, former.take(), lengths)?);
        }
        this.segments.extend(in_gap);
        stack_chunk::SEGMENT.set(chunk, this.segments[0]);
        continuation::TAIL.set(continuation, chunk);
        Ok(Ok(this))
    }

    /// The newest segment has the locks.
    fn sizes(&self, env: &Env, segment: usize) -> Sizes {
        let [from, to] = [segment, segment + 1].map(|index| self.survey.cuts[index]);
        let newest = (env.thread().locks().len() - self.outer_locks, self.survey.returns.len());
        let (locks, returns) = if segment == 0 { newest } else { (0, 0) };
        Sizes { frames: (to.address - from.address) / 8, locks, owners: to.owners - from.owners, returns }
    }

    /// Makes the running call of the runtime return from `enterSpecial` instead. No safepoint may follow.
    pub(crate) fn freeze(&self, env: &mut Env, subject: Handle) {
        let Self { chunk, frames, survey, segments, .. } = self;
        let locks = &env.thread().locks()[self.outer_locks..];
        for (index, &[from, to]) in survey.cuts.array_windows().enumerate() {
            let (segment, offset) = (as_segment(segments[index]), |address: &usize| address - from.address);
            let references = survey.references[from.references..to.references].iter().map(offset);
            let owners = &survey.owners[from.owners..to.owners];
            segment.describe(self.sizes(env, index), references, owners, survey.returns.iter().map(offset));
            let older = segments.get(index + 1).copied().map(as_segment);
            // SAFETY: the frames are on this thread's stack.
            unsafe { segment.freeze(from.address, locks, older, (frames.end - to.address) / 8) };
        }
        if let Some(&in_gap) = segments.get(survey.cuts.len() - 1) {
            // SAFETY: a walk may have thawed some since the survey. They lie as they did.
            unsafe { as_segment(in_gap).freeze_again(survey.cuts[survey.cuts.len() - 1].address) };
        }
        leave(env, *chunk, frames.clone(), locks.len(), self.suspension, subject);
    }
}

/// Ends the running call of the runtime as a return from `enterSpecial`, once the `frames` and the locks are frozen.
#[inline]
fn leave(env: &Env, chunk: Handle, frames: Range<usize>, locks: usize, suspension: Suspension, subject: Handle) {
    stack_chunk::FRAME_WORDS.set(chunk, (frames.len() / 8) as i32);
    stack_chunk::FROZEN_AT.set(chunk, deoptimizer().map_or(0, |it| it.epoch()).cast_signed());
    stack_chunk::SUBJECT.set(chunk, subject);
    stack_chunk::SUSPENSION.set(chunk, suspension as i32);
    env.thread().drop_locks(locks);
    jump(env, sp_above(frames.end), world().stubs.continuation_return(), subject, &[]);
}

/// Yields without a stack walk, if the frames on the stack are those of the last yield.
fn yield_as_before(env: &Env, continuation: Handle) -> Option<()> {
    let chunk = continuation::TAIL.get(env, continuation)?;
    let (segment, start, locks) = (newest_segment(chunk), native_frame(env), own_locks(env, continuation).ok()?);
    // SAFETY: that is the frame of this yield, and a return address follows the frames that fit.
    let (end, gap) = unsafe { segment.fit(start, locks.len()).map(|end| (end, Gap::at(end)))? };
    if gap.is_none() && !Frame::enters_continuation_at(end) {
        return None;
    }
    let older = gap.map_or(end..end, Gap::room);
    // SAFETY: the frames fit.
    unsafe { segment.freeze(start, locks, gap.map(Gap::segment), older.len() / 8) };
    leave(env, chunk, start..older.end, locks.len(), Suspension::Yield, continuation);
    Some(())
}

/// `Continuation.doYield`. Unless it is pinned, the native returns zero only once the continuation runs again.
pub fn suspend(env: &mut Env) -> Result<Option<Pinned>> {
    let continuation = current(env).expect("the library has checked the scope");
    if yield_as_before(env, continuation).is_some() {
        return Ok(None);
    }
    Ok(match &Freezer::prepare(env, continuation, Suspension::Yield)? {
        Ok(freezer) => {
            freezer.freeze(env, continuation);
            None
        }
        Err(pinned) => Some(*pinned),
    })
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
    let awaited = stack_chunk::SUBJECT.get(env, chunk).filter(|_| Suspension::of(chunk, env) != Suspension::Yield);
    Some((newest_segment(chunk).locks(), awaited))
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
        newest_segment(chunk).chain().for_each(|segment| _ = segment.restore());
    }
    frames(env, continuation).collect()
}

/// The frames of a frozen continuation, which are good until the next safepoint.
pub(crate) fn frames(env: &Env, continuation: Handle) -> impl Iterator<Item = Frame> {
    frozen_chunk(env, continuation).into_iter().flat_map(move |chunk| {
        // SAFETY: a native frame is the link to its method.
        let waiting = || unsafe { Frame::native_at(newest_segment(chunk).frames().start) };
        (Suspension::of(chunk, env) == Suspension::Wait).then(waiting).into_iter().chain(frozen_frames(env, chunk))
    })
}

/// The Java frames where they lie in the heap, newest first. They are good until the next safepoint.
fn frozen_frames(env: &Env, chunk: Handle) -> impl Iterator<Item = Frame> {
    let mut below = Suspension::of(chunk, env).bytes_below();
    newest_segment(chunk).chain().flat_map(move |segment| {
        let Range { start, end } = segment.frames();
        let newest = Frame::returning_at(start + std::mem::take(&mut below));
        std::iter::successors(newest, move |frame| (frame.sp + frame.size() < end).then(|| frame.caller())?)
    })
}
