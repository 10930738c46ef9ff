//! Collects all of a record but its code, while offsets are not yet known: relocations, stack maps and their scopes,
//! and what a debugger needs. `M` is the encoder's mark of a place in the code, and `L` its label.

use std::fmt::Write;
use std::ops::Range;

use compiler::ir::{self, Graph, State};
use compiler::record::{self, Home, Position, Record, Relocation, Resumption, Scope, Snapshot, StackMap, Symbol};
use regalloc::{Block, Class, Location, ReferenceMap, Register, Slot};
use rustc_hash::FxHashMap;

use crate::Namer;
use crate::nodes::frame_values;

pub struct Recorder<'a, M, L> {
    graph: &'a Graph,
    relocations: Vec<(M, Symbol, i32)>,
    /// Each stack map's `return_offset` still counts from its mark.
    stack_maps: Vec<(M, Option<L>, StackMap)>,
    scopes: Vec<Scope>,
    indices: FxHashMap<Scope, u32>,
    debug: Option<Debug<M>>,
}

struct Debug<M> {
    positions: Vec<(M, Position)>,
    frame_sizes: Vec<(M, u32)>,
    current: Option<State>,
    /// By block: the last position of a predecessor.
    inherited: Vec<Option<State>>,
}

/// A call, as the allocator has left it.
pub struct Safepoint<'a, L> {
    pub node: ir::Value,
    /// Those of its operands.
    pub locations: &'a [Location],
    pub references: ReferenceMap<'a>,
    pub saved_vectors: &'a [(Register, Slot)],
    pub landing_pad: Option<L>,
}

impl<'a, M: Copy, L> Recorder<'a, M, L> {
    pub fn new(graph: &'a Graph, blocks: usize) -> Self {
        let debug =
            || Debug { positions: Vec::new(), frame_sizes: Vec::new(), current: None, inherited: vec![None; blocks] };
        let (relocations, stack_maps, scopes, indices) = Default::default();
        Self { graph, relocations, stack_maps, scopes, indices, debug: graph.for_debugger.then(debug) }
    }

    pub fn relocate(&mut self, slot: M, symbol: Symbol, addend: i32) {
        self.relocations.push((slot, symbol, addend));
    }

    /// The call's node has a state.
    pub fn call(&mut self, end: M, call: Safepoint<'_, L>) {
        let state = self.graph[call.node].state.expect("a safepoint has a state");
        let stack_map = StackMap {
            reference_slots: call.references.slots.iter().map(|slot| slot.index() as u16).collect(),
            reference_registers: call.references.registers.mask(Class::General),
            scope: self.scope(state),
            snapshot: self.snapshot(state, &call),
            ..StackMap::default()
        };
        self.stack_maps.push((end, call.landing_pad, stack_map));
    }

    /// Reads the homes of a state's values off the call's leading operands, if it has such.
    fn snapshot(&self, state: State, call: &Safepoint<'_, L>) -> Option<Snapshot> {
        self.graph.states[state].values.as_ref()?;
        let home = |(value, &location)| match location {
            Location::Register(register) if self.graph.ty(value).is_vector() => {
                let (_, slot) = call.saved_vectors.iter().find(|it| it.0 == register).expect("a live vector is saved");
                (value, Home::Slot(self.graph.ty(value), slot.index() as u16))
            }
            Location::Register(register) => (value, Home::Register(self.graph.ty(value), register.number())),
            Location::Slot(slot) => (value, Home::Slot(self.graph.ty(value), slot.index() as u16)),
            Location::Constant => unreachable!("{value} is no constant"),
        };
        let homes = frame_values(self.graph, Some(state)).into_iter().zip(call.locations).map(home).collect();
        Some(Snapshot { state, homes, resumption: Resumption::of(&self.graph[call.node]) })
    }

    /// The fault unwinds the frame, so nothing in it is live.
    pub fn null_check(&mut self, start: M, state: State) {
        let stack_map = StackMap { return_offset: 1, scope: self.scope(state), ..StackMap::default() };
        self.stack_maps.push((start, None, stack_map));
    }

    fn scope(&mut self, state: State) -> u32 {
        let frame = &self.graph.states[state];
        let caller = frame.caller.map(|caller| self.scope(caller));
        let scope = Scope { method: frame.method, bci: frame.bci, caller };
        *self.indices.entry(scope).or_insert_with(|| {
            self.scopes.push(scope);
            self.scopes.len() as u32 - 1
        })
    }

    /// The code that follows belongs to `state`.
    pub fn position(&mut self, mark: M, state: State, starts_line: bool) {
        let scope = self.debug.is_some().then(|| self.scope(state));
        if let Some((debug, scope)) = self.debug.as_mut().zip(scope) {
            debug.positions.push((mark, Position { offset: 0, scope, starts_line }));
            debug.current = Some(state);
        }
    }

    pub fn frame_size(&mut self, mark: M, size: u32) {
        self.debug.iter_mut().for_each(|debug| debug.frame_sizes.push((mark, size)));
    }

    /// A block goes on where its predecessor ended, which is seldom where the code before it did.
    pub fn start_block(&mut self, mark: M, block: Block) {
        if let Some(state) = self.debug.as_ref().and_then(|debug| debug.inherited[block.index()]) {
            self.position(mark, state, false);
        }
    }

    pub fn end_block(&mut self, destinations: impl Iterator<Item = Block>) {
        let Some(debug) = &mut self.debug else { return };
        for destination in destinations {
            let inherited = &mut debug.inherited[destination.index()];
            *inherited = inherited.or(debug.current);
        }
    }

    pub fn finish(self, offset: impl Fn(M) -> u32, offset_of: impl Fn(L) -> u32) -> Record {
        let relocate = |(mark, symbol, addend)| Relocation { offset: offset(mark), symbol, addend };
        let place = |(mark, pad, stack_map): (M, Option<L>, StackMap)| StackMap {
            return_offset: offset(mark) + stack_map.return_offset,
            landing_pad: pad.map(&offset_of),
            ..stack_map
        };
        Record {
            relocations: self.relocations.into_iter().map(relocate).collect(),
            stack_maps: self.stack_maps.into_iter().map(place).collect(),
            scopes: self.scopes,
            debug: self.debug.map(|debug| Box::new(debug.finish(&offset))),
            ..Record::default()
        }
    }
}

impl<M> Debug<M> {
    fn finish(self, offset_of: impl Fn(M) -> u32) -> record::Debug {
        let mut positions = Vec::<Position>::new();
        for (mark, position) in self.positions {
            let offset = offset_of(mark);
            positions.pop_if(|last| last.offset == offset);
            if position.starts_line || positions.last().is_none_or(|last| last.scope != position.scope) {
                positions.push(Position { offset, ..position });
            }
        }
        let frame_sizes = self.frame_sizes.into_iter().map(|(mark, size)| (offset_of(mark), size)).collect();
        record::Debug { positions, frame_sizes }
    }
}

/// Adds to a line of a listing what the record says of these bytes.
pub fn annotate(line: &mut String, record: &Record, Range { start, end }: Range<u32>, name: Namer<'_>) {
    for relocation in record.relocations.iter().filter(|it| (start..end).contains(&it.offset)) {
        _ = write!(line, " ; {}", name(relocation.symbol));
        if relocation.addend != 0 {
            _ = write!(line, " + {}", relocation.addend);
        }
    }
    for stack_map in record.stack_maps.iter().filter(|it| (start + 1..=end).contains(&it.return_offset)) {
        let scope = record.scopes[stack_map.scope as usize];
        _ = write!(line, " ; at {} {}", name(Symbol::Method(scope.method)), scope.bci);
        if stack_map.reference_registers != 0 || !stack_map.reference_slots.is_empty() {
            _ = write!(line, ", references {:#x} {:?}", stack_map.reference_registers, stack_map.reference_slots);
        }
        if let Some(pad) = stack_map.landing_pad {
            _ = write!(line, ", lands at {pad:#x}");
        }
    }
}
