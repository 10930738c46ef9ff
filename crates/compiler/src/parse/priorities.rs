//! Spends the room in a graph on the calls that gain most, over the whole call tree.
//!
//! The parser meets calls in no order of merit. So it lists those that it would inline, and inlines them until the
//! graph is full. If it then had to pass over much better ones, the method is parsed again. That parse inlines as many
//! bytes as the first, but only of the calls with the highest priority.

/// What a call costs beside its bytecode, in bytes of it.
const OVERHEAD: f32 = 20.0;
/// A second parse must save this many times the calls that the first has.
const WORTHWHILE: f32 = 1.1;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// How often it runs for one call of the root.
    pub(super) frequency: f32,
    /// The bytes of bytecode that inlining would parse.
    pub(super) size: u32,
}

impl Candidate {
    fn priority(self) -> f32 {
        self.frequency / (self.size as f32 + OVERHEAD)
    }
}

#[derive(Default)]
pub(super) struct Priorities {
    /// The lowest priority that is inlined, once a parse has found it.
    least: Option<f32>,
    /// Until then, each candidate and whether it was inlined.
    met: Vec<(Candidate, bool)>,
}

impl Priorities {
    /// Whether to inline the call, where `has_room` says that the graph is not full.
    pub(super) fn admit(&mut self, call: Candidate, has_room: bool) -> bool {
        let Some(least) = self.least else {
            self.met.push((call, has_room));
            return has_room;
        };
        call.priority() >= least
    }

    /// Whether the parse that has just ended should be repeated.
    pub(super) fn is_outdated(&mut self) -> bool {
        let mut met = std::mem::take(&mut self.met);
        if met.iter().all(|&(_, is_inlined)| is_inlined) {
            return false;
        }
        let inlined = || met.iter().filter(|it| it.1).map(|it| it.0);
        let (mut room, saved) =
            (inlined().map(|it| it.size).sum::<u32>(), inlined().map(|it| it.frequency).sum::<f32>());
        met.sort_by(|a, b| b.0.priority().total_cmp(&a.0.priority()));
        let fits = |call: &Candidate| room.checked_sub(call.size).map(|left| room = left).is_some();
        let best: Vec<_> = met.iter().map(|it| it.0).take_while(fits).collect();
        let is_worthwhile = best.iter().map(|it| it.frequency).sum::<f32>() > WORTHWHILE * saved;
        self.least = best.last().filter(|_| is_worthwhile).map(|it| it.priority());
        self.least.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::{Candidate, Priorities};

    fn call(frequency: f32) -> Candidate {
        Candidate { frequency, size: 100 }
    }

    /// Of these calls, the first two find room.
    fn after_parsing(frequencies: [f32; 4]) -> Priorities {
        let mut priorities = Priorities::default();
        frequencies.into_iter().enumerate().for_each(|(index, it)| _ = priorities.admit(call(it), index < 2));
        priorities
    }

    #[test]
    fn late_hot_calls_take_the_place_of_early_cool_ones() {
        let frequencies = [0.2, 1.0, 0.5, 30.0];
        let mut priorities = after_parsing(frequencies);
        assert!(priorities.is_outdated());
        assert_eq!(frequencies.map(|it| priorities.admit(call(it), false)), [false, true, false, true]);
        assert!(!priorities.is_outdated());
    }

    #[test]
    fn a_parse_that_chose_well_stands() {
        assert!(!after_parsing([1.0, 0.9, 0.95, 0.2]).is_outdated());
    }
}
