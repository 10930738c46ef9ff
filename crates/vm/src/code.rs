//! The code part of the range: allocates in it, and finds the compiled method at an address.
//!
//! Code is freed with the arena that describes it. That is its class's, or else one of its own, which lives while the
//! code is *current* and while a frame runs it. Current code does not keep the classes that it names loaded: it goes
//! with them. So a speculation on a plug-in's class in the library's code does not hold the plug-in.
#![expect(unsafe_code, reason = "writes machine code")]

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, RwLock};

use abi::range::{CODE_LOOKUP_CACHE, CODE_START, PROCESS_PAGE};
use heap::{ObjRef, range};
use rustc_hash::FxHashMap;

use crate::meta::{Arena, CompiledMethod, Freed, List, Room, StackMap};
use crate::{Class, Link, Occupancy, isolate, world};

/// That of each piece of code beyond an image's: a cache line, within which the compiler keeps a short loop.
pub const ALIGNMENT: u32 = 64;
/// An isolate's code part.
struct CodeSpace {
    room: Mutex<Room>,
    /// What the last full collection left in it.
    survived: AtomicUsize,
    /// How often code was freed.
    epoch: AtomicUsize,
    /// Whether a compilation has failed for lack of room.
    has_run_out: AtomicBool,
    /// The methods installed since the start, sorted by address.
    installed: RwLock<Vec<(u32, Link<CompiledMethod>)>>,
    /// The current code that has an arena of its own.
    current: Mutex<FxHashMap<Link<CompiledMethod>, Current>>,
}

impl Default for CodeSpace {
    fn default() -> Self {
        let (survived, epoch, has_run_out, installed, current) = Default::default();
        let room = Mutex::new(Room::new(CODE_START..target::Target::HOST.code().end));
        Self { room, survived, epoch, has_run_out, installed, current }
    }
}

impl crate::Component for CodeSpace {}

fn state() -> &'static CodeSpace {
    crate::isolate().state()
}

/// The stack maps that were found, each above the link to its code. A marked frame's entry has only the code.
fn recent() -> &'static [AtomicU64] {
    let (first, length) = (range::address(CODE_LOOKUP_CACHE).cast(), (PROCESS_PAGE - CODE_LOOKUP_CACHE) as usize / 8);
    // SAFETY: that part of the range starts as zeros, and has no other use.
    unsafe { std::slice::from_raw_parts(first, length) }
}

struct Current {
    arena: Arena,
    /// The classes that it names, as far as they can be unloaded.
    classes: Vec<Link<Class>>,
}

/// Leaves the code below `end` to an image.
pub(crate) fn start_after(end: u32) {
    state().room.lock().unwrap().start_after(heap::code::start_after(end));
}

/// Room for code that nothing runs yet.
pub struct Space {
    /// The offset in the range.
    pub start: u32,
    size: usize,
}

/// `None` once the code part is full, and where the kernel forbids new code.
pub fn allocate(size: usize) -> Option<Space> {
    let (taken, mut room) = (size.next_multiple_of(ALIGNMENT as usize), state().room.lock().unwrap());
    let start = (room.used() + taken <= limit(&room)).then(|| room.take(taken as u32)).flatten();
    state().has_run_out.fetch_or(start.is_none(), Relaxed);
    let start = start?;
    let prepared =
        heap::code::prepare(start + taken as u32).inspect_err(|_| room.give_back(start..start + taken as u32));
    prepared.ok().map(|()| Space { start, size })
}

/// Notes that a compilation has failed for lack of room for its metadata.
pub(crate) fn note_lack_of_room() {
    state().has_run_out.store(true, Relaxed);
}

/// Says, once, that compilations have failed for lack of room, and that an eighth of it is free again.
pub fn has_regained_room() -> bool {
    let room = state().room.lock().unwrap();
    room.used() <= limit(&room) / 8 * 7 && state().has_run_out.swap(false, Relaxed)
}

fn limit(room: &Room) -> usize {
    room.capacity().min(isolate().config.max_code)
}

/// The bytes of code beyond an image's.
pub(crate) fn used() -> usize {
    state().room.lock().unwrap().used()
}

pub fn occupancy() -> Occupancy {
    let room = state().room.lock().unwrap();
    room.occupancy(limit(&room))
}

pub fn reset_peak() {
    state().room.lock().unwrap().reset_peak();
}

pub(crate) fn is_nearly_full() -> bool {
    let room = state().room.lock().unwrap();
    room.used() > limit(&room) / 8 * 7
}

/// Only a marking frees code. So one is due once half the room that the last one left is gone.
pub(crate) fn is_collection_due() -> bool {
    let room = state().room.lock().unwrap();
    let (used, limit) = (room.used(), limit(&room));
    used.saturating_sub(state().survived.load(Relaxed)) > (limit - used).max(limit / 16)
}

pub(crate) fn after_collection() {
    state().survived.store(used(), Relaxed);
}

/// Undoes [`allocate`]. No thread runs the code, or will.
pub fn free(start: u32, size: u32) {
    state().room.lock().unwrap().give_back(start..start + size.next_multiple_of(ALIGNMENT));
}

/// Makes each frame of `code` keep the owner of `arena` alive.
pub fn keep_while_running(code: Link<CompiledMethod>, arena: Arena) {
    code.keeper.set(arena, arena.owner().expect("an arena for code has an owner"));
}

/// Keeps `code`, which has an arena of its own, until it is retired or one of `classes` is unloaded.
pub fn make_current(code: Link<CompiledMethod>, arena: Arena, classes: Vec<Link<Class>>) {
    state().current.lock().unwrap().insert(code, Current { arena, classes });
}

/// Says that nothing calls `code` any more. In an arena of its own, it is freed once no frame runs it.
pub fn retire(code: Link<CompiledMethod>) {
    state().current.lock().unwrap().remove(&code);
}

/// The arenas of current code, each with the objects that must all be alive for it to stay so.
pub(crate) fn conditions() -> FxHashMap<Arena, Vec<ObjRef>> {
    let mirrors = |code: &Current| code.classes.iter().filter_map(|class| class.mirror_root().get()).collect();
    state().current.lock().unwrap().values().map(|code| (code.arena, mirrors(code))).collect()
}

impl Space {
    pub fn fill(self, code: &[u8]) {
        assert!(code.len() <= self.size);
        // SAFETY: the space is ours alone.
        unsafe { heap::code::write(self.start, code) };
    }
}

/// Lets stack walks find `code`. It must be called before the code runs.
pub fn register(code: Link<CompiledMethod>) {
    let mut installed = state().installed.write().unwrap();
    let position = installed.partition_point(|&(start, _)| start < code.start);
    installed.insert(position, (code.start, code));
}

/// An image's code, and all that was installed since and is not freed.
pub fn all() -> Vec<Link<CompiledMethod>> {
    let installed = state().installed.read().unwrap();
    List(world().image_code.get()).values().chain(installed.iter().map(|&(_, code)| code)).collect()
}

/// The compiled method that the return address `pc`, an offset in the range, is in.
pub fn find(pc: u32) -> Option<Link<CompiledMethod>> {
    // A call may be the last instruction, so the method that starts exactly at `pc` is not the one.
    let contains = |code: &Link<CompiledMethod>| pc <= code.start + code.size;
    let in_image = || {
        let index = world().image_code_starts.get()?.as_slice().partition_point(|&start| start < pc).checked_sub(1)?;
        Some(world().image_code.get()?.as_slice()[index])
    };
    let since_start = || {
        let installed = state().installed.read().unwrap();
        Some(installed[installed.partition_point(|&(start, _)| start < pc).checked_sub(1)?].1)
    };
    in_image().filter(contains).or_else(|| since_start().filter(contains))
}

/// The same with the stack map of the return address, unless its frame is marked.
#[inline]
pub(crate) fn find_with_map(pc: u32) -> Option<(Link<CompiledMethod>, Option<Link<StackMap>>)> {
    let recent = &recent()[pc as usize % recent().len()];
    let entry = recent.load(Acquire);
    // SAFETY: the entry was made from links below, and is cleared before those are freed.
    let known = unsafe { (Link::<CompiledMethod>::from_offset(entry as u32), Link::from_offset((entry >> 32) as u32)) };
    if let (Some(code), Some::<Link<StackMap>>(map)) = known
        && code.start + map.return_offset == pc
    {
        return Some((code, Some(map)));
    }
    let code = known.0.filter(|code| pc.wrapping_sub(code.start + 1) < code.size).or_else(|| find(pc))?;
    let map = code.stack_map(pc);
    let found = u64::from(map.map_or(0, Link::offset)) << 32 | u64::from(code.offset());
    if found != entry {
        recent.store(found, Release);
    }
    Some((code, map))
}

/// While this stays the same, an address in code means what it did.
#[inline]
pub(crate) fn epoch() -> usize {
    state().epoch.load(Relaxed)
}

/// Frees the code that `freed` describes, and returns where it was.
pub(crate) fn free_described(freed: &Freed) -> Vec<Range<u32>> {
    state().current.lock().unwrap().retain(|&code, _| !freed.has(code));
    let mut installed = state().installed.write().unwrap();
    recent().iter().for_each(|entry| entry.store(0, Relaxed));
    state().epoch.fetch_add(1, Relaxed);
    let dead = installed.extract_if(.., |&mut (_, code)| freed.has(code)).map(|(_, code)| code);
    dead.inspect(|code| free(code.start, code.size)).map(|code| code.start..code.start + code.size).collect()
}
