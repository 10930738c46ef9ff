//! Bytecode, with what the code's tables say of each instruction written above it.
//!
//! ```text
//! L1:
//!   // line 12
//!   // StackMap (append): locals [int[], int], stack []
//!      4  iload_1          // i
//!      5  ifle             L2
//! ```

use std::collections::{BTreeMap, BTreeSet};

use classfile::bytecode::instructions;
use classfile::{Bci, Code, Instruction, LocalVariable, Method, opcode};

use super::Lister;

/// The places that are jumped to or that bound a handler's range, numbered in order.
struct Labels(Vec<Bci>);

impl Labels {
    fn of(code: &Code<'_>) -> Self {
        let mut places: BTreeSet<_> =
            code.exception_table.iter().flat_map(|it| [it.start, it.end, it.handler]).collect();
        instructions(code.bytes).flatten().for_each(|(_, instruction)| places.extend(instruction.targets()));
        Self(places.into_iter().collect())
    }

    fn at(&self, bci: Bci) -> Option<String> {
        self.0.binary_search(&bci).ok().map(|number| format!("L{number}"))
    }

    fn name(&self, bci: Bci) -> String {
        self.at(bci).unwrap_or_else(|| bci.to_string())
    }
}

impl Lister<'_> {
    pub(super) fn code(&mut self, method: &Method<'_>, code: &Code<'_>) {
        let Code { max_stack, max_locals, bytes, .. } = code;
        let labels = &Labels::of(code);
        self.section(format_args!("Code: {} bytes, stack {max_stack}, locals {max_locals}", bytes.len()), |this| {
            this.bytecode(method, code, labels);
            if !code.exception_table.is_empty() {
                this.section("Exception table:", |this| this.exception_table(code, labels));
            }
            let pool = this.pool.0;
            let is_woven_in = |name| matches!(pool.utf8(name), Ok(b"LineNumberTable" | b"StackMapTable"));
            this.attributes(code.attributes.iter().filter(|attribute| !is_woven_in(attribute.name_index)), None);
        });
    }

    fn bytecode(&mut self, method: &Method<'_>, code: &Code<'_>, labels: &Labels) {
        let variables: Vec<_> = code.local_variables().collect();
        let mut notes = self.notes(method, code, &variables).into_iter().peekable();
        // `usize::MAX` takes the notes that are left, which a valid class has only at the end of its code.
        let mut write_notes = |this: &mut Self, index: usize| {
            while let Some((_, lines)) = notes.next_if(|&(at, _)| at <= index) {
                lines.iter().for_each(|line| this.line(format_args!("  // {line}")));
            }
        };
        for decoded in instructions(code.bytes) {
            match decoded {
                Ok((bci, instruction)) => {
                    labels.at(bci).inspect(|label| self.line(format_args!("{label}:")));
                    write_notes(self, bci.index());
                    self.instruction(&code.bytes[bci.index()..], bci, instruction, labels, &variables);
                }
                Err(error) => self.fault(format!("{error} in {}", super::text(method.name))),
            }
        }
        labels.at(Bci(code.bytes.len() as u16)).inspect(|label| self.line(format_args!("{label}:")));
        write_notes(self, usize::MAX);
    }

    /// By the index of the instruction that they come before.
    fn notes(
        &mut self,
        method: &Method<'_>,
        code: &Code<'_>,
        variables: &[LocalVariable],
    ) -> BTreeMap<usize, Vec<String>> {
        let (mut notes, pool) = (BTreeMap::<usize, Vec<String>>::new(), self.pool);
        let mut note = |index, text| notes.entry(index).or_default().push(text);
        for variable in variables.iter().filter(|it| it.length > 0 && end(it) < code.bytes.len()) {
            note(end(variable), format!("{} ends", pool.utf8(variable.name)));
        }
        code.line_numbers().for_each(|row| note(row.start.index(), format!("line {}", row.line)));
        for LocalVariable { start, name, descriptor, slot, .. } in variables.iter().filter(|it| it.length > 0) {
            note(
                start.index(),
                format!("{} {} starts, in slot {slot}", pool.source_type(*descriptor), pool.utf8(*name)),
            );
        }
        if let Some(Err(error)) = code.stack_map_table.map(|table| self.frames(method, table, note)) {
            self.fault(format!("a StackMapTable attribute is malformed: {error}"));
        }
        notes
    }

    /// `bytes` start with the instruction.
    fn instruction(
        &mut self,
        bytes: &[u8],
        bci: Bci,
        decoded: Instruction<'_>,
        labels: &Labels,
        variables: &[LocalVariable],
    ) {
        use Instruction::*;
        let name = |opcode| opcode::name(opcode).unwrap_or_default();
        let (mnemonic, length) = match *bytes {
            [opcode::WIDE, widened, ..] => (format!("{}_w", name(widened)), None),
            _ => (name(bytes[0]).to_owned(), opcode::length(bytes[0])),
        };
        let operands = match decoded {
            _ if length == Some(1) => String::new(),
            Int(value) => value.to_string(),
            Load { local, .. } | Store { local, .. } | Ret { local } => local.to_string(),
            Increment { local, by } => format!("{local}, {by}"),
            NewPrimitiveArray(kind) => kind.name().to_owned(),
            NewMultiArray { class, dimensions } => format!("{}, {dimensions}", self.pool.class(class)),
            New(class) | NewReferenceArray(class) | CheckCast(class) | InstanceOf(class) => self.pool.class(class),
            Ldc(index) | Ldc2(index) | Invoke(_, index) | InvokeDynamic { constant: index, .. } => self.pool.any(index),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => self.pool.any(index),
            Switch(switch) => format!("default {}", labels.name(switch.default)),
            _ => decoded.targets().map(|target| labels.name(target)).collect(),
        };
        // A variable that a store begins is live only after it.
        let after = bci.index() + length.unwrap_or(4);
        let variable = match decoded {
            Load { local, .. } | Increment { local, .. } => variable_at(variables, local, bci.index()),
            Store { local, .. } => variable_at(variables, local, after).or(variable_at(variables, local, bci.index())),
            _ => None,
        };
        let comment = variable.map(|it| format!("// {}", self.pool.utf8(it.name))).unwrap_or_default();
        self.line(format!("  {:5}  {mnemonic:15} {operands:7} {comment}", bci.0).trim_end());
        if let Switch(switch) = decoded {
            switch
                .cases()
                .for_each(|(key, target)| self.line(format_args!("{:25}case {key} {}", "", labels.name(target))));
        }
    }

    fn exception_table(&mut self, code: &Code<'_>, labels: &Labels) {
        for row in code.exception_table.iter() {
            let [start, end, handler] = [row.start, row.end, row.handler].map(|bci| labels.name(bci));
            let caught = if row.catch_type == 0 { "anything".to_owned() } else { self.pool.class(row.catch_type) };
            self.line(format_args!("{start}..{end} catches {caught} at {handler}"));
        }
    }
}

fn end(variable: &LocalVariable) -> usize {
    variable.start.index() + usize::from(variable.length)
}

fn variable_at(variables: &[LocalVariable], slot: u16, index: usize) -> Option<&LocalVariable> {
    variables.iter().find(|variable| variable.slot == slot && (variable.start.index()..end(variable)).contains(&index))
}
