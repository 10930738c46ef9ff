//! Collects a record's stack maps and their scopes while offsets are not yet known.

use compiler::ir::{Graph, State};
use compiler::record::{Scope, StackMap};
use regalloc::{Class, ReferenceMap};
use rustc_hash::FxHashMap;

use asm_x64::encoder::{Code, Label, Mark};

#[derive(Default)]
pub(super) struct StackMaps {
    /// Each stack map's `return_offset` still counts from its mark.
    stack_maps: Vec<(Mark, Option<Label>, StackMap)>,
    scopes: Vec<Scope>,
    indices: FxHashMap<Scope, u32>,
}

impl StackMaps {
    pub(super) fn call(
        &mut self,
        graph: &Graph,
        end: Mark,
        state: State,
        map: ReferenceMap<'_>,
        pad: Option<Label>,
    ) -> &mut StackMap {
        let stack_map = StackMap {
            reference_slots: map.slots.iter().map(|slot| slot.index() as u16).collect(),
            reference_registers: map.registers.mask(Class::General),
            scope: self.scope(graph, state),
            ..StackMap::default()
        };
        &mut self.stack_maps.push_mut((end, pad, stack_map)).2
    }

    /// The fault unwinds the frame, so nothing in it is live.
    pub(super) fn null_check(&mut self, graph: &Graph, start: Mark, state: State) {
        let stack_map = StackMap { return_offset: 1, scope: self.scope(graph, state), ..StackMap::default() };
        self.stack_maps.push((start, None, stack_map));
    }

    pub(super) fn scope(&mut self, graph: &Graph, state: State) -> u32 {
        let frame = &graph.states[state];
        let caller = frame.caller.map(|caller| self.scope(graph, caller));
        let scope = Scope { method: frame.method, bci: frame.bci, caller };
        *self.indices.entry(scope).or_insert_with(|| {
            self.scopes.push(scope);
            self.scopes.len() as u32 - 1
        })
    }

    pub(super) fn finish(self, code: &Code) -> (Vec<StackMap>, Vec<Scope>) {
        let place = |(mark, pad, stack_map): (Mark, Option<Label>, StackMap)| StackMap {
            return_offset: code.offset(mark) + stack_map.return_offset,
            landing_pad: pad.map(|pad| code.offset_of(pad)),
            ..stack_map
        };
        (self.stack_maps.into_iter().map(place).collect(), self.scopes)
    }
}
