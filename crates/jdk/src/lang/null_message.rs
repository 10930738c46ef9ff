//! Says what a `NullPointerException` was about (JEP 358), in the words that `java` uses.
//!
//! A data-flow pass finds which instruction pushed each operand. Following those back spells the null expression.

use std::collections::BTreeMap;

use classfile::bytecode::{self, InvokeKind};
use classfile::{Bci, Instruction, Kind, descriptor, stack_effect};
use vm::meta::{Constant, MemberRef, Method};

/// How many steps of a chain such as `a.b[i].c` are spelled out.
const DETAIL: u32 = 5;
/// How deep indices may nest in it, which `java` does not limit.
const NESTING: u32 = 100;

/// The message for a null reference at `bci`, unless the instruction there dereferences nothing.
pub(super) fn describe(method: &Method, bci: Bci) -> Option<String> {
    let code = Code { method };
    let (action, depth) = code.failed_action(code.at(bci)?)?;
    let flow = Flow::of(code);
    let Some(expression) = flow.operand(bci, depth, DETAIL, NESTING) else { return Some(action) };
    let is_result = matches!(code.at(flow.source(bci, depth)?)?, Instruction::Invoke(..));
    let lead = if is_result { "the return value of " } else { "" };
    Some(format!("{action} because {lead}\"{expression}\" is null"))
}

#[derive(Clone, Copy)]
struct Code<'a> {
    method: &'a Method,
}

impl<'a> Code<'a> {
    fn at(self, bci: Bci) -> Option<Instruction<'a>> {
        Some(bytecode::decode(self.method.code.as_slice(), bci).ok()?.0)
    }

    fn member(self, index: u16) -> Option<MemberRef> {
        self.method.constants.constant(index).member()
    }

    /// `String.length`: the class and the name.
    fn qualified_name(self, member: MemberRef) -> Option<String> {
        let Constant::Class(class) = self.method.constants.constant(member.class) else { return None };
        let class = class.dotted();
        let is_familiar = class == "java.lang.Object" || class == "java.lang.String";
        Some(format!("{}.{}", if is_familiar { abbreviate(&class) } else { &class }, member.name))
    }

    fn callee(self, index: u16) -> Option<String> {
        let member = self.member(index)?;
        let parameters = descriptor::parameters(&member.descriptor).map(descriptor::source_name);
        let parameters: Vec<_> = parameters.map(|name| abbreviate(&name).to_owned()).collect();
        Some(format!("{}({})", self.qualified_name(member)?, parameters.join(", ")))
    }

    /// What the instruction could not do, and how many stack slots lie above the reference that it needed.
    fn failed_action(self, instruction: Instruction) -> Option<(String, usize)> {
        let elements = |kind: Kind| if kind == Kind::Byte { "byte/boolean" } else { kind.name() };
        Some(match instruction {
            Instruction::ArrayLoad(kind) => (format!("Cannot load from {} array", elements(kind)), 1),
            Instruction::ArrayStore(kind) => (format!("Cannot store to {} array", elements(kind)), 1 + kind.slots()),
            Instruction::ArrayLength => ("Cannot read the array length".into(), 0),
            Instruction::Throw => ("Cannot throw exception".into(), 0),
            Instruction::MonitorEnter => ("Cannot enter synchronized block".into(), 0),
            Instruction::MonitorExit => ("Cannot exit synchronized block".into(), 0),
            Instruction::GetField(index) => (format!("Cannot read field \"{}\"", self.member(index)?.name), 0),
            Instruction::PutField(index) => {
                let field = self.member(index)?;
                (format!("Cannot assign field \"{}\"", field.name), Kind::of(&field.descriptor).slots())
            }
            Instruction::Invoke(kind, index) if kind != InvokeKind::Static => {
                // A constructor call on top of the trace is the program's own `new NullPointerException()`.
                let callee = self.member(index).filter(|callee| callee.name != "<init>")?;
                (format!("Cannot invoke \"{}\"", self.callee(index)?), descriptor::parameter_slots(&callee.descriptor))
            }
            _ => return None,
        })
    }

    fn local_name(self, bci: Bci, slot: u16, is_unassigned: bool) -> String {
        let method = self.method;
        let mut variables = method.info.local_variables.into_iter();
        let variable = variables.find(|v| v.slot == slot && bci.0.checked_sub(v.start).is_some_and(|n| n <= v.length));
        if let Some(Constant::Utf8(name)) = variable.map(|variable| method.constants.constant(variable.name)) {
            return name.to_string();
        }
        let ends = method.arguments().scan(0, |end, kind| {
            *end += kind.slots();
            Some(*end)
        });
        let argument = ends.take_while(|&end| end <= usize::from(slot)).count();
        match argument + usize::from(method.is_static()) {
            _ if !is_unassigned || slot >= method.argument_slots => format!("<local{slot}>"),
            0 => "this".into(),
            number => format!("<parameter{number}>"),
        }
    }
}

fn abbreviate(name: &str) -> &str {
    name.strip_prefix("java.lang.")
        .filter(|rest| rest.starts_with("Object") || rest.starts_with("String"))
        .unwrap_or(name)
}

/// What is known before an instruction.
#[derive(Clone, Default, PartialEq)]
struct State {
    /// The instruction that pushed each slot, where all paths agree.
    sources: Vec<Option<Bci>>,
    /// A bit for each of the first 64 locals that some path has stored to.
    assigned: u64,
}

struct Flow<'a> {
    code: Code<'a>,
    states: BTreeMap<Bci, State>,
    changed: Vec<Bci>,
}

impl<'a> Flow<'a> {
    fn of(code: Code<'a>) -> Self {
        let mut flow = Self { code, states: BTreeMap::new(), changed: Vec::new() };
        flow.merge(Bci(0), &State::default());
        for handler in &code.method.info.handlers {
            flow.merge(Bci(handler.target), &State { sources: vec![None], assigned: 0 });
        }
        while let Some(bci) = flow.changed.pop() {
            flow.step(bci);
        }
        flow
    }

    fn merge(&mut self, bci: Bci, incoming: &State) {
        let mut merged = incoming.clone();
        if let Some(known) = self.states.get(&bci) {
            let slots = known.sources.iter().zip(&incoming.sources);
            merged.sources = slots.map(|(a, b)| a.filter(|_| a == b)).collect();
            merged.assigned |= known.assigned;
            if merged == *known {
                return;
            }
        }
        self.states.insert(bci, merged);
        self.changed.push(bci);
    }

    fn step(&mut self, bci: Bci) -> Option<()> {
        let (instruction, next) = bytecode::decode(self.code.method.code.as_slice(), bci).ok()?;
        let mut state = self.states[&bci].clone();
        if let Instruction::Jsr(_) = instruction {
            self.merge(next, &state);
        }
        let (pops, pushed) = stack_effect(&instruction, |index| self.code.method.constants.descriptor_of(index));
        let sources = &mut state.sources;
        match instruction {
            // A cast passes its operand on, so the operand keeps its source.
            Instruction::CheckCast(_) => {}
            Instruction::Shuffle(shuffle) => {
                let popped = sources.split_off(sources.len().checked_sub(shuffle.effect().0)?);
                sources.extend(shuffle.effect().1.iter().map(|&slot| popped[slot]));
            }
            _ => {
                sources.truncate(sources.len().checked_sub(pops)?);
                sources.extend(std::iter::repeat_n(Some(bci), pushed.slots()));
            }
        }
        if let Instruction::Store { local, .. } = instruction {
            state.assigned |= 1u64.checked_shl(local.into()).unwrap_or(0);
        }
        for successor in instruction.targets().chain(instruction.falls_through().then_some(next)) {
            self.merge(successor, &state);
        }
        Some(())
    }

    fn source(&self, bci: Bci, depth: usize) -> Option<Bci> {
        *self.states.get(&bci)?.sources.iter().nth_back(depth)?
    }

    /// The expression that gave the slot `depth` below the top of the stack at `bci`.
    fn operand(&self, bci: Bci, depth: usize, detail: u32, nesting: u32) -> Option<String> {
        let (source, less_detail) = (self.source(bci, depth)?, detail.checked_sub(1)?);
        Some(match self.code.at(source)? {
            Instruction::Null => "null".into(),
            Instruction::Int(value) => value.to_string(),
            Instruction::Load { kind: Kind::Int | Kind::Reference, local } => {
                self.code.local_name(source, local, local < 64 && self.states[&bci].assigned >> local & 1 == 0)
            }
            Instruction::ArrayLoad(Kind::Int | Kind::Reference) => {
                let array = self.operand(source, 1, less_detail, nesting);
                let index = nesting.checked_sub(1).and_then(|nesting| self.operand(source, 0, detail, nesting));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => self.code.qualified_name(self.code.member(index)?)?,
            Instruction::GetField(index) => {
                let name = self.code.member(index)?.name;
                self.operand(source, 0, less_detail, nesting)
                    .map_or(name.to_string(), |object| format!("{object}.{name}"))
            }
            Instruction::Invoke(_, index) => self.code.callee(index)?,
            _ => return None,
        })
    }
}
