//! Decides where a step ends.
//!
//! A thread that steps is shown the instructions of the frame that it began in, and of that frame's callers. Its
//! callees run unseen and, unless it steps into them, as compiled code. An end that the request's filters then reject
//! is the beginning of another step.

use classfile::opcode;
use vm::frame::Activation;
use vm::{Link, Method};

use super::stack::Level;
use super::threads::ThreadId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Into,
    Over,
    Out,
}

pub(super) struct Step {
    pub(super) thread: ThreadId,
    pub(super) depth: Depth,
    is_by_line: bool,
    /// How many frames the thread had at the beginning.
    height: usize,
    /// The method, which is only compared, and the instruction and its line.
    origin: Option<(Link<Method>, u16, Option<u16>)>,
    /// A thread that was held at a poll is yet to be shown the instruction that it begins at.
    has_moved: bool,
    /// Whether the frame that it began in is making a call, or is being left.
    is_away: bool,
    has_passed_over: bool,
    /// The frames below this address need not be shown. Zero is always right, and is how a stack that has moved or
    /// been deoptimized is dealt with.
    pub(super) shown_from: usize,
}

impl Step {
    pub(super) fn new(thread: ThreadId, depth: Depth, is_by_line: bool, levels: &[Level]) -> Self {
        let (height, origin, has_moved, is_away, has_passed_over, shown_from) = Default::default();
        let mut step =
            Self { thread, depth, is_by_line, height, origin, has_moved, is_away, has_passed_over, shown_from };
        step.begin(levels);
        step
    }

    pub(super) fn begin(&mut self, levels: &[Level]) {
        let place = |Activation { method, bci }| (method, bci, method.line_at(bci));
        (self.height, self.origin, self.shown_from) = (levels.len(), levels.first().map(|it| place(it.at)), 0);
        self.note_instruction(levels.first());
    }

    fn note_instruction(&mut self, own: Option<&Level>) {
        let opcode = own.and_then(|own| own.at.method.code.get(usize::from(own.at.bci)).copied());
        self.is_away =
            self.depth == Depth::Out || matches!(opcode, Some(opcode::INVOKEVIRTUAL..=opcode::INVOKEDYNAMIC));
    }

    /// Whether it may end in a callee, if the filters admit that one's class.
    pub(super) fn enters(&self, method: Link<Method>) -> bool {
        self.depth == Depth::Into && !(self.is_by_line && method.info.lines.is_empty())
    }

    /// The newest level is at an instruction. `is_admitted` says whether the filters admit its class.
    pub(super) fn ends_at(&mut self, levels: &[Level], is_admitted: bool) -> bool {
        let Activation { method, bci } = levels[0].at;
        let is_first = !std::mem::replace(&mut self.has_moved, true);
        let callees = levels.len().saturating_sub(self.height);
        let ends = match self.origin {
            _ if levels.len() < self.height => true,
            _ if callees > 0 => is_admitted && self.enters(method) && !is_linking(levels, callees),
            // The runtime has called one method after another.
            Some((origin, ..)) if origin != method => true,
            Some((_, start, line)) if self.depth != Depth::Out => {
                !(is_first && start == bci) && (!self.is_by_line || line.is_none() || line != method.line_at(bci))
            }
            _ => false,
        };
        // `java` passes over the first instruction after code that ran unseen, unless that has returned. So it does not
        // stop at a `catch`, and debuggers' users expect as much.
        let is_handler = || method.info.handlers.iter().any(|handler| handler.target == bci);
        let is_sudden = if callees > 0 { callees > 1 && bci == 0 } else { self.is_away && is_handler() };
        self.has_passed_over = ends && is_sudden && !self.has_passed_over;
        if self.has_passed_over {
            self.shown_from = 0;
            return false;
        } else if ends {
            self.begin(levels);
        } else {
            self.note_instruction(levels.get(callees));
            let nearest = callees + usize::from(self.depth == Depth::Out);
            self.shown_from = levels.get(nearest).map_or(usize::MAX, |level| level.frame.sp);
        }
        ends
    }
}

/// Whether the newest of so many callees runs for the VM, as it links or fails an instruction of the step's own frame.
/// As on `java`, the initializer that `new` runs counts as the program's.
fn is_linking(levels: &[Level], callees: usize) -> bool {
    let (callee, Some(own)) = (levels[callees - 1], levels.get(callees)) else { return false };
    let initializes =
        own.at.method.code.get(usize::from(own.at.bci)) == Some(&opcode::NEW) && callee.at.method.name == "<clinit>";
    own.position != callee.position + 1 && own.at.method.has_bytecode() && !initializes
}
