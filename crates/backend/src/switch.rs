//! Finds a switch's case: the likely ones first, then by halving, and through a table where cases are dense.

use compiler::ir;

/// Up to this many cases are tried one by one.
const FEW_CASES: usize = 4;
/// Processors predict a few comparisons better than one indirect jump, so a table needs this many cases.
const TABLE_CASES: usize = 10;
/// A jump table may have this many entries for each case.
const TABLE_SPARSENESS: i64 = 4;
/// A case is tried ahead of the others if it takes more than this share of what comes to it.
const LIKELY_CASE: f32 = 0.5;

/// The cases to try first, in order. Each is the only one for its target.
fn likely_cases(switch: &ir::Switch) -> Vec<(i32, u32)> {
    let (mut likely, mut remaining) = (Vec::new(), 1.0);
    let share = |case: &(i32, u32)| switch.probabilities[case.1 as usize];
    while likely.len() < FEW_CASES
        && let Some(case) = switch.cases.iter().find(|it| share(it) > LIKELY_CASE * remaining && !likely.contains(*it))
        && switch.cases.iter().filter(|other| other.1 == case.1).count() == 1
    {
        likely.push(*case);
        remaining -= share(case);
    }
    likely
}

/// The jumps on the key of a switch.
pub trait Jumps {
    type Label: Copy;

    fn new_label(&mut self) -> Self::Label;
    fn bind(&mut self, label: Self::Label);
    fn always(&mut self, target: Self::Label);
    fn if_equal(&mut self, case: i32, target: Self::Label);
    fn if_at_least(&mut self, case: i32, target: Self::Label);
    /// The entries are for the keys from `first` on.
    fn through_table(&mut self, first: i32, entries: Vec<Self::Label>, default: Self::Label);
}

/// The first target is the default.
pub fn dispatch<J: Jumps>(jumps: &mut J, switch: &ir::Switch, targets: &[J::Label]) {
    let likely = likely_cases(switch);
    likely.iter().for_each(|&(key, index)| jumps.if_equal(key, targets[index as usize]));
    let others = switch.cases.iter().filter(|case| !likely.contains(case));
    search(jumps, &Vec::from_iter(others.map(|&(key, index)| (key, targets[index as usize]))), targets[0]);
}

fn search<J: Jumps>(jumps: &mut J, cases: &[(i32, J::Label)], default: J::Label) {
    if cases.len() <= FEW_CASES {
        cases.iter().for_each(|&(key, target)| jumps.if_equal(key, target));
        return jumps.always(default);
    }
    let first = cases[0].0;
    let span = i64::from(cases[cases.len() - 1].0) - i64::from(first) + 1;
    if cases.len() >= TABLE_CASES && span <= TABLE_SPARSENESS * cases.len() as i64 {
        let mut entries = vec![default; span as usize];
        cases.iter().for_each(|&(key, target)| entries[key.abs_diff(first) as usize] = target);
        return jumps.through_table(first, entries, default);
    }
    let ((below, rest), upper_half) = (cases.split_at(cases.len() / 2), jumps.new_label());
    jumps.if_at_least(rest[0].0, upper_half);
    search(jumps, below, default);
    jumps.bind(upper_half);
    search(jumps, rest, default);
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;

    #[test]
    fn tries_first_the_cases_that_take_most_of_what_is_left() {
        let likely = |probabilities: [f32; 4]| {
            let (value, cases) = (ir::Value::new(0), vec![(10, 1), (20, 2), (30, 3), (40, 3)]);
            likely_cases(&ir::Switch { value, cases, targets: Vec::new(), probabilities: probabilities.into() })
        };
        assert_eq!(likely([0.05, 0.2, 0.7, 0.05]), [(20, 2), (10, 1)]);
        assert_eq!(likely([0.25; 4]), []);
        assert_eq!(likely([0.0, 0.1, 0.1, 0.8]), []);
    }
}
