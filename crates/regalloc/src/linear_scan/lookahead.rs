//! What lies ahead in a trace, up to the next call: where values will be wanted, and which registers are in demand.

use crate::liveness::NextUse;
use crate::plan::{Context, Plan};
use crate::{Block, Constraint, Function, Inst, Register, RegisterSet, Value, reset};

/// The register that would save a value a move later.
#[derive(Clone, Copy, Default)]
enum Wish {
    #[default]
    None,
    Fixed(Register),
    /// That of this value in the block that the trace ends by jumping to. For a loop's own trace it is not known until
    /// the scan has passed the header.
    AtJoin(Value),
}

/// The registers that later instructions name.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// Fixed or clobbered by an instruction other than a call.
    pub(super) disturbed: RegisterSet,
    /// The arguments of the next call.
    pub(super) arguments: RegisterSet,
    /// How often the next call runs, if the trace has one.
    pub(super) call_frequency: Option<f32>,
}

#[derive(Default)]
pub(super) struct Lookahead {
    join: Option<Block>,
    /// By value, with the stretch between two calls that the wish belongs to. A parameter keeps its first wish.
    values: Vec<(u32, Wish)>,
    stretch: u32,
    /// By operand: the value's wish after the instruction.
    operands: Vec<Wish>,
    /// By instruction, itself included.
    demands: Vec<Demand>,
}

impl Lookahead {
    pub(super) fn start(&mut self, function: &Function) {
        self.stretch = 0;
        reset(&mut self.values, function.value_count(), (0, Wish::None));
        reset(&mut self.operands, function.operand_count(), Wish::None);
        reset(&mut self.demands, function.inst_count(), Demand::default());
    }

    pub(super) fn compute(&mut self, cx: Context<'_>, trace: &[Block]) {
        let Context { function, liveness, .. } = cx;
        let last = trace[trace.len() - 1];
        self.stretch += 1;
        self.join = function.jump_target(last);
        if let Some(join) = self.join {
            for &(value, _) in liveness.live_in(join) {
                self.set(liveness.across_edge(function, last, join, value), Wish::AtJoin(value));
            }
        }
        let mut demand = Demand::default();
        for (position, &block) in trace.iter().enumerate().rev() {
            for inst in function.insts(block).rev() {
                self.visit(cx, block, inst, &mut demand);
            }
            let arguments = position.checked_sub(1).map_or(&[][..], |previous| function.arguments(trace[previous]));
            for (&param, &argument) in function.params(block).iter().zip(arguments) {
                let wish = self.get(param);
                self.set(param, wish);
                if matches!(self.get(argument), Wish::None) {
                    self.set(argument, wish);
                }
            }
        }
    }

    pub(super) fn demand(&self, inst: Inst) -> Demand {
        self.demands[inst.index()]
    }

    /// The wish of the operand with this index among all of the function's.
    pub(super) fn operand_wish(&self, plan: &Plan, operand: usize) -> Option<Register> {
        self.resolve(plan, self.operands[operand])
    }

    pub(super) fn param_wish(&self, plan: &Plan, param: Value) -> Option<Register> {
        self.resolve(plan, self.values[param.index()].1)
    }

    /// The free register that is least likely to be wanted by another value.
    pub(super) fn quietest(&self, plan: &Plan, inst: Inst, free: RegisterSet) -> Option<Register> {
        let demand = self.demand(inst);
        let reserved = match demand.call_frequency {
            Some(_) => demand.arguments,
            None => self.join.and_then(|join| plan.known_entry(join)).map_or(RegisterSet::EMPTY, |at| at.occupied()),
        };
        let calm = free - demand.disturbed;
        (calm - reserved).first().or((free - reserved).first()).or(calm.first()).or(free.first())
    }

    fn resolve(&self, plan: &Plan, wish: Wish) -> Option<Register> {
        match wish {
            Wish::None => None,
            Wish::Fixed(register) => Some(register),
            Wish::AtJoin(value) => plan.known_entry(self.join?)?.find(value),
        }
    }

    fn get(&self, value: Value) -> Wish {
        let (stretch, wish) = self.values[value.index()];
        if stretch == self.stretch { wish } else { Wish::None }
    }

    fn set(&mut self, value: Value, wish: Wish) {
        self.values[value.index()] = (self.stretch, wish);
    }

    fn visit(&mut self, cx: Context<'_>, block: Block, inst: Inst, demand: &mut Demand) {
        let function = cx.function;
        let operands = function.operands(inst);
        let base = function.operand_range(inst).start;
        let effects = function.effects(inst);
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_def()) {
            self.operands[base + index] = self.get(operand.value);
        }
        let fixed = operands.iter().filter_map(|operand| operand.fixed_register()).collect();
        if effects.is_call(cx.allocatable) {
            self.stretch += 1;
            let call_frequency = Some(function.frequency(block));
            *demand = Demand { disturbed: RegisterSet::EMPTY, arguments: fixed, call_frequency };
        } else {
            demand.disturbed |= fixed | effects.clobbers;
        }
        self.demands[inst.index()] = *demand;
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_use()) {
            self.operands[base + index] = self.get(operand.value);
        }
        for (index, operand) in operands.iter().enumerate() {
            let input = match operand.constraint {
                Constraint::Fixed(register) if operand.is_use() => {
                    self.set(operand.value, Wish::Fixed(register));
                    continue;
                }
                Constraint::Reuse(input) | Constraint::ReuseEither(input, _) | Constraint::Prefer(input) => input,
                _ => continue,
            };
            // An input that hands its register on should be where the result is wanted.
            let source = operands[usize::from(input)];
            if cx.liveness.after(function, inst)[usize::from(input)] >= NextUse::IN_MEMORY
                && function.class(source) == function.class(*operand)
            {
                self.set(source.value, self.operands[base + index]);
            }
        }
    }
}
