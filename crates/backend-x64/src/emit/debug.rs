//! Collects what a debugger needs of a method while offsets are not yet known.

use compiler::ir::State;
use compiler::record::{self, Position};
use regalloc::Block;

use super::Emitter;
use asm_x64::encoder::{Code, Mark};

pub(super) struct Debug {
    positions: Vec<(Mark, Position)>,
    frame_sizes: Vec<(Mark, u32)>,
    current: Option<State>,
    /// By block: the last position of a predecessor.
    inherited: Vec<Option<State>>,
}

impl Debug {
    pub(super) fn new(blocks: usize) -> Self {
        Self { positions: Vec::new(), frame_sizes: Vec::new(), current: None, inherited: vec![None; blocks] }
    }

    pub(super) fn finish(self, code: &Code) -> record::Debug {
        let mut positions = Vec::<Position>::new();
        for (mark, position) in self.positions {
            let offset = code.offset(mark);
            positions.pop_if(|last| last.offset == offset);
            if position.starts_line || positions.last().is_none_or(|last| last.scope != position.scope) {
                positions.push(Position { offset, ..position });
            }
        }
        let frame_sizes = self.frame_sizes.into_iter().map(|(mark, size)| (code.offset(mark), size)).collect();
        record::Debug { positions, frame_sizes }
    }
}

impl Emitter<'_> {
    /// The code that follows belongs to `state`.
    pub(super) fn note_position(&mut self, state: State, starts_line: bool) {
        let Some(debug) = &mut self.debug else { return };
        let scope = self.stack_maps.scope(self.graph, state);
        debug.positions.push((self.code.mark(), Position { offset: 0, scope, starts_line }));
        debug.current = Some(state);
    }

    pub(super) fn note_frame_size(&mut self, size: u32) {
        if let Some(debug) = &mut self.debug {
            debug.frame_sizes.push((self.code.mark(), size));
        }
    }

    /// A block goes on where its predecessor ended, which is seldom where the code before it did.
    pub(super) fn note_start(&mut self, block: Block) {
        if let Some(state) = self.debug.as_ref().and_then(|debug| debug.inherited[block.index()]) {
            self.note_position(state, false);
        }
    }

    pub(super) fn note_end(&mut self, block: Block) {
        let Some(debug) = &mut self.debug else { return };
        for &successor in self.program.function.successors(block) {
            let inherited = &mut debug.inherited[self.flow.destination(successor).index()];
            *inherited = inherited.or(debug.current);
        }
    }
}
