//! Puts the moves of a parallel move into an order in which none overwrites what another still reads.

use crate::{Edit, Function, Location, Register, RegisterSet, Slot, Value, reset};

/// A move whose source is [`Location::Constant`] materializes its value.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub(crate) value: Value,
    pub(crate) from: Location,
    pub(crate) to: Location,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    /// How many moves have yet to read the location.
    readers: u32,
    /// The move that has yet to write it.
    writer: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Sequencer {
    moves: Vec<Move>,
    /// By location.
    cells: Vec<Cell>,
    slot_count: usize,
    spare_slots: usize,
}

impl Sequencer {
    pub(crate) fn start(&mut self, slot_count: usize) {
        self.slot_count = slot_count;
        self.spare_slots = 0;
        reset(&mut self.cells, 1 + Register::COUNT + slot_count + 1, Cell::default());
    }

    /// The slots given to [`start`](Self::start), and more if a cycle had to be broken in memory.
    pub(crate) fn slot_count(&self) -> usize {
        self.slot_count + self.spare_slots
    }

    /// No two moves have the same destination. `idle` registers hold nothing before or after.
    pub(crate) fn sequence(
        &mut self,
        function: &Function,
        moves: impl Iterator<Item = Move>,
        idle: RegisterSet,
        edits: &mut Vec<Edit>,
    ) {
        self.moves.clear();
        for step in moves.filter(|step| step.from != step.to) {
            self.cell(step.from).readers += 1;
            self.cell(step.to).writer = Some(self.moves.len() as u32);
            self.moves.push(step);
        }
        let mut out = Output { function, idle, edits };
        for index in 0..self.moves.len() {
            self.unwind(self.moves[index].to, &mut out);
        }
        // Only cycles are left. One with a slot in it is best broken at a register.
        for at_register in [true, false] {
            for index in 0..self.moves.len() {
                let step = self.moves[index];
                if self.cell(step.to).writer.is_some() && step.from.register().is_some() == at_register {
                    self.break_cycle(index, &mut out);
                }
            }
        }
    }

    fn cell(&mut self, location: Location) -> &mut Cell {
        &mut self.cells[match location {
            Location::Constant => 0,
            Location::Register(register) => 1 + register.index(),
            Location::Slot(slot) => 1 + Register::COUNT + slot.index(),
        }]
    }

    /// Takes the move into `location` off the books.
    fn retire(&mut self, location: Location) -> Option<Move> {
        let index = self.cell(location).writer.take()?;
        let step = self.moves[index as usize];
        self.cell(step.from).readers -= 1;
        Some(step)
    }

    /// Writes `location` if nothing needs its contents, then the location that this frees, and so on.
    fn unwind(&mut self, mut location: Location, out: &mut Output<'_>) {
        while self.cell(location).readers == 0
            && let Some(step) = self.retire(location)
        {
            out.emit(step);
            location = step.from;
        }
    }

    fn break_cycle(&mut self, index: usize, out: &mut Output<'_>) {
        let first = self.moves[index];
        if self.is_register_cycle(first) {
            // Each swap completes one move, and carries the first destination's old contents one step back.
            let mut location = first.to;
            while let Some(Move { from: Location::Register(from), to: Location::Register(to), .. }) =
                self.retire(location)
            {
                location = Location::Register(from);
                if location != first.to {
                    out.edits.push(Edit::Swap(from, to));
                }
            }
        } else {
            self.spare_slots = out.function.vector_slots().max(1);
            let spare = Location::Slot(Slot::new(self.slot_count));
            out.emit(Move { to: spare, ..first });
            self.cell(first.from).readers -= 1;
            self.cell(spare).readers += 1;
            self.moves[index].from = spare;
            self.unwind(first.from, out);
        }
    }

    fn is_register_cycle(&mut self, first: Move) -> bool {
        let mut location = first.from;
        while location.register().is_some() {
            if location == first.to {
                return true;
            }
            let writer = self.cell(location).writer.expect("each location of a cycle is written");
            location = self.moves[writer as usize].from;
        }
        false
    }
}

struct Output<'a> {
    function: &'a Function,
    idle: RegisterSet,
    edits: &'a mut Vec<Edit>,
}

impl Output<'_> {
    fn emit(&mut self, Move { value, from, to }: Move) {
        if from.register().is_none()
            && to.register().is_none()
            && let Some(relay) = (self.idle & RegisterSet::of_class(self.function.kind(value).class())).first()
        {
            self.emit(Move { value, from, to: Location::Register(relay) });
            self.emit(Move { value, from: Location::Register(relay), to });
        } else if from == Location::Constant {
            self.edits.push(Edit::Materialize { value, to });
        } else {
            self.edits.push(Edit::Move { value, from, to });
        }
    }
}
