//! Code that the JIT made, with what it takes to move a frame into it and out of it.

use compiler::ir::Constant;
use compiler::record::{self, Home, Record};
use compiler::vm::ObjectId;
use vm::frame::{Frame, FrameKind};
use vm::interpreter::{self, FrameContents, InterpretedFrame};
use vm::meta::{CompiledMethod, Root};
use vm::{Env, Link, Method};

use crate::view::Objects;

/// What is compiled as one: a method from its start or, for on-stack replacement, from the head of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Unit {
    pub(super) method: Link<Method>,
    pub(super) entry: Option<u16>,
}

impl Unit {
    pub(super) fn whole(method: Link<Method>) -> Self {
        Self { method, entry: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tier {
    /// Counts what it does.
    Profiling,
    /// Bets that the future is like the profile.
    Optimized,
}

pub(super) struct Code {
    pub(super) unit: Unit,
    pub(super) tier: Tier,
    pub(super) compiled: Link<CompiledMethod>,
    /// The locals that the entry at a loop takes as its arguments.
    entry_locals: Vec<u16>,
    /// The sites at which the interpreter can take over, by their return offsets.
    exits: Vec<(u32, Vec<record::Frame>)>,
    /// The objects that those name as constants.
    objects: Vec<(ObjectId, Link<Root>)>,
}

impl Code {
    /// The thread is in the heap.
    pub(super) fn new(
        (unit, tier): (Unit, Tier),
        compiled: Link<CompiledMethod>,
        record: Record,
        objects: &Objects<'_>,
    ) -> Self {
        let sites = record.sites.into_iter().filter(|site| !site.frames.is_empty());
        let exits: Vec<_> = sites.map(|site| (site.return_offset, site.frames)).collect();
        let frames = exits.iter().flat_map(|exit| &exit.1);
        let homes = frames.flat_map(|frame| frame.locals.iter().chain(&frame.stack).flatten().chain(&frame.locks));
        let mut named: Vec<_> = homes
            .filter_map(|home| if let &Home::Constant(Constant::Object(id)) = home { Some(id) } else { None })
            .collect();
        named.sort_unstable();
        named.dedup();
        let objects = named.into_iter().map(|id| (id, unit.method.holder.arena.root(objects.get(id)))).collect();
        Self { unit, tier, compiled, entry_locals: record.entry_locals, exits, objects }
    }

    /// Passes the frame's locals as arguments, and returns where they are expected. No safepoint may come between.
    pub(super) fn enter(&self, env: &Env, frame: InterpretedFrame) -> u32 {
        for (position, &local) in self.entry_locals.iter().enumerate() {
            env.thread().set_argument(position, frame.slots()[usize::from(local)]);
        }
        self.compiled.start
    }

    fn exit(&self, frame: Frame) -> Option<&[record::Frame]> {
        let FrameKind::Compiled(_, site) = frame.kind else { return None };
        let index = self.exits.binary_search_by_key(&site.return_offset, |exit| exit.0).ok()?;
        Some(&self.exits[index].1)
    }

    pub(super) fn can_leave(&self, frame: Frame) -> bool {
        self.exit(frame).is_some()
    }

    /// Has the thread's newest frame, which runs this code, go on in the interpreter. No safepoint may come between.
    pub(super) fn leave(&self, env: &Env, frame: Frame) {
        let bits = |home: &Home| self.read(frame, *home);
        let slots = |homes: &[Option<Home>]| homes.iter().map(|home| home.as_ref().map_or(0, bits)).collect();
        let layouts = self.exit(frame).expect("the site has the values of its frames");
        let contents = frame.activations().zip(layouts).map(|(activation, layout)| FrameContents {
            activation,
            locals: slots(&layout.locals),
            stack: slots(&layout.stack),
            locked: layout.locks.first().filter(|_| activation.method.is_synchronized()).map_or(0, bits) as u32,
        });
        interpreter::take_over(env, frame, &contents.collect::<Vec<_>>());
    }

    fn read(&self, frame: Frame, home: Home) -> u64 {
        let (ty, word) = match home {
            Home::Register(ty, number) if ty.is_floating() => (ty, frame.saved_float(number)),
            Home::Register(ty, number) => (ty, frame.saved_general(number)),
            Home::Slot(ty, slot) => (ty, frame.slot(slot)),
            Home::Constant(constant) => (constant.ty(), self.constant(constant)),
        };
        if ty.is_wide() { word } else { (word as u32).into() }
    }

    fn constant(&self, constant: Constant) -> u64 {
        match constant {
            Constant::Int(value) => value as u64,
            Constant::Long(value) => value as u64,
            Constant::Float(bits) => bits.into(),
            Constant::Double(bits) => bits,
            Constant::Null => 0,
            Constant::Object(id) => {
                let index = self.objects.binary_search_by_key(&id, |object| object.0).expect("each object is rooted");
                Root::get(&self.objects[index].1).map_or(0, |object| object.bits().into())
            }
            Constant::Class(_) | Constant::Method(_) | Constant::ClassHash(_) => unreachable!("Java sees no link"),
        }
    }
}
