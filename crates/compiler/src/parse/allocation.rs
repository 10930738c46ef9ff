//! The instructions that make objects and arrays.

use abi::RuntimeCall;
use classfile::Kind;

use super::Parser;
use crate::builder::{ARRAY_CLASS, Effect, Label};
use crate::cfg::{LOOP_TRIPS, RARELY};
use crate::ir::{Access, Binary, Condition, Exit, Op, Stamp, Storage, Type, Value};

impl Parser<'_, '_> {
    pub(super) fn new_instance(&mut self, index: u16) -> Value {
        let link = self.resolve_class(index);
        match self.b.as_class(link).filter(|&class| !self.b.vm.class(class).slow_allocation) {
            Some(class) => {
                if self.b.guarding && self.b.specialization.is_some_and(|it| it.is_library_exception(class)) {
                    self.deoptimize();
                }
                self.initialize(class);
                self.b.emit(Op::New(class), Type::Ref, &[], Stamp::Any)
            }
            None => self.b.allocate_in_runtime(RuntimeCall::NewInstance, &[link]),
        }
    }

    pub(super) fn primitive_array_class(&mut self, kind: Kind) -> Value {
        let class = self.b.vm.class_named(self.info.holder, &[b'[', kind.letter()]);
        self.b.class(class.expect("the VM knows the arrays of primitives"))
    }

    pub(super) fn reference_array_class(&mut self, index: u16) -> Value {
        let component = self.resolve_class(index);
        if let Some(class) = self.b.as_class(component).and_then(|class| self.b.vm.array_class(class)) {
            return self.b.class(class);
        }
        let cached = self.b.load(ARRAY_CLASS, &[component]);
        self.or_else(cached, |this| this.b.call_runtime(RuntimeCall::ResolveArrayClass, Type::Int, &[component]))
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Value {
        let class = self.resolve_class(index);
        let (lengths, [mut slow, mut done]) = (self.pop_many(dimensions.into()), [Label::default(), Label::default()]);
        if let [rows, columns] = lengths[..]
            && self.b.graph.is_hot
            && self.b.specialization.is_none()
            && !self.b.is_cold()
        {
            self.b.goto_if_constant(Condition::Le, rows, 0, RARELY, &mut slow);
            self.b.goto_if_constant(Condition::Lt, columns, 0, RARELY, &mut slow);
            self.new_matrix(class, rows, columns, &mut done);
            self.b.bind(slow);
        }
        let (ints, count) = (self.primitive_array_class(Kind::Int), self.b.int(dimensions.into()));
        let list = self.b.new_array(ints, count);
        for (dimension, length) in (0..).zip(lengths) {
            let dimension = self.b.int(dimension);
            self.b.store(Access::element(Storage::I32), &[list, dimension], length);
        }
        let array = self.b.allocate_in_runtime(RuntimeCall::NewMultiArray, &[class, list]);
        self.b.join_with(done, array)
    }

    /// Goes to `done` with an array of at least one row.
    fn new_matrix(&mut self, class: Value, rows: Value, columns: Value, done: &mut Label) {
        let (matrix, row_class, zero) = (self.b.new_array(class, rows), self.b.component(class), self.b.int(0));
        if !self.b.is_reachable() {
            return;
        }
        let indices = Stamp::between(0, i64::from(i32::MAX) - 1);
        let header = self.b.begin_loop(&[(zero, indices)], [Effect::Element(Storage::Ref)]);
        // A frame that is deoptimized here executes the instruction again, and drops the rows so far.
        self.b.effect(Op::Poll, &[]);
        let (index, row) = (self.b.graph[header].params[0], self.b.new_array(row_class, columns));
        self.b.store(Access::element(Storage::Ref), &[matrix, index], row);
        let next = self.b.binary_with(Binary::Add, index, 1);
        let [more, finished] = self.b.branch(Condition::Lt, next, rows, 1.0 - 1.0 / LOOP_TRIPS);
        self.b.resume(more);
        self.b.end(Exit::Jump(header, [next][..].into()));
        self.b.resume(finished);
        self.b.set_frequency(self.b.graph[header].frequency / LOOP_TRIPS);
        self.b.goto(done, &[matrix]);
    }
}
