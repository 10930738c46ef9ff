//! What compilation cost, phase by phase.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

/// Prints as two tables. Times are zero unless [`crate::Settings::print_statistics`] is set.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub compiled: u64,
    pub failed: u64,
    pub code_bytes: u64,
    pub stack_maps: u64,
    /// All but the register allocator's.
    pub phases: Vec<(&'static str, Duration)>,
    pub allocator: regalloc::Statistics,
}

impl AddAssign<&Self> for Statistics {
    fn add_assign(&mut self, other: &Self) {
        self.compiled += other.compiled;
        self.failed += other.failed;
        self.code_bytes += other.code_bytes;
        self.stack_maps += other.stack_maps;
        self.allocator += &other.allocator;
        for (index, &(name, time)) in other.phases.iter().enumerate() {
            match self.phases.get_mut(index) {
                Some(phase) => phase.1 += time,
                None => self.phases.push((name, time)),
            }
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { compiled, failed, code_bytes, stack_maps, .. } = self;
        writeln!(f, "{compiled} methods compiled, {failed} not; {code_bytes} bytes of code, {stack_maps} stack maps")?;
        for (name, time) in &self.phases {
            writeln!(f, "{name:16}{:10.1} ms", time.as_secs_f64() * 1e3)?;
        }
        write!(f, "register allocation: {}", self.allocator)
    }
}
