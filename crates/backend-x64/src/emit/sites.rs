//! Collects a record's sites and their scopes while offsets are not yet known.

use compiler::ir::{Graph, State};
use compiler::record::{Scope, Site};
use regalloc::{Class, ReferenceMap};
use rustc_hash::FxHashMap;

use asm_x64::encoder::{Code, Label, Mark};

#[derive(Default)]
pub(super) struct Sites {
    /// Each site's `return_offset` still counts from its mark.
    sites: Vec<(Mark, Option<Label>, Site)>,
    scopes: Vec<Scope>,
    indices: FxHashMap<Scope, u32>,
}

impl Sites {
    pub(super) fn call(
        &mut self,
        graph: &Graph,
        end: Mark,
        state: State,
        map: ReferenceMap<'_>,
        pad: Option<Label>,
    ) -> &mut Site {
        let site = Site {
            reference_slots: map.slots.iter().map(|slot| slot.index() as u16).collect(),
            reference_registers: map.registers.mask(Class::General),
            scope: self.scope(graph, state),
            ..Site::default()
        };
        &mut self.sites.push_mut((end, pad, site)).2
    }

    /// The fault leaves the frame, so nothing in it is live.
    pub(super) fn null_check(&mut self, graph: &Graph, start: Mark, state: State) {
        let site = Site { return_offset: 1, scope: self.scope(graph, state), ..Site::default() };
        self.sites.push((start, None, site));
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

    pub(super) fn finish(self, code: &Code) -> (Vec<Site>, Vec<Scope>) {
        let place = |(mark, pad, site): (Mark, Option<Label>, Site)| Site {
            return_offset: code.offset(mark) + site.return_offset,
            landing_pad: pad.map(|pad| code.offset_of(pad)),
            ..site
        };
        (self.sites.into_iter().map(place).collect(), self.scopes)
    }
}
