//! Calls: linking, devirtualization, guards and method handles.

use abi::RuntimeCall;
use abi::metadata::resolved;
use classfile::{Kind, descriptor, opcode};
use smallvec::SmallVec;

use super::{Parser, value_type};
use crate::builder::Label;
use crate::cfg::RARELY;
use crate::ir::{Condition, Constant, Op, Stamp, Storage, Type, Value, Values};
use crate::plugins::{self, Call, Returns};
use crate::vm::{Callee, ClassId, ClassKind, Dispatch, LikelyTarget, MethodId, MethodInfo, ObjectId};
use crate::{Bailout, types};

/// What the box holds, if the method gives one that may come from a cache.
pub(super) fn cached_boxing(info: &MethodInfo) -> Option<Storage> {
    let is_box = matches!(
        info.descriptor,
        b"(I)Ljava/lang/Integer;" | b"(J)Ljava/lang/Long;" | b"(C)Ljava/lang/Character;" | b"(S)Ljava/lang/Short;"
    );
    (is_box && info.is_boot && info.name == b"valueOf").then(|| Storage::of_descriptor(info.descriptor[1]))
}

impl Parser<'_, '_> {
    /// Pops the arguments of the call that a constant describes.
    fn pop_arguments(&mut self, index: u16, has_receiver: bool) -> (Values, Returns) {
        let descriptor = self.b.vm.descriptor_at(self.info.constants, index);
        let args = self.pop_many(descriptor::parameters(descriptor).count() + usize::from(has_receiver));
        let result = descriptor::return_type(descriptor);
        (
            args,
            Returns { ty: value_type(Kind::of(result)), stamp: types::declared(self.b.vm, self.info.holder, result) },
        )
    }

    fn push_result(&mut self, result: Value, returns: Returns) {
        self.attach_states();
        if returns.ty != Type::Void {
            self.b.refine(result, returns.stamp);
            self.stack.push(result);
        }
    }

    pub(super) fn invoke(&mut self, index: u16, opcode: u8) -> Result<(), Bailout> {
        let has_receiver = opcode != opcode::INVOKESTATIC;
        let (args, returns) = self.pop_arguments(index, has_receiver);
        let callee = self.b.vm.callee_at(self.info.constants, index, opcode);
        match callee {
            Some(Callee::CallSite) => {}
            Some(_) if has_receiver => self.b.null_check(args[0]),
            Some(Callee::Direct(method)) => self.initialize(self.b.vm.method(method).holder),
            _ => {}
        }
        let interface = self.b.vm.receiver_interface(self.info.constants, index, opcode);
        let result = match callee {
            Some(Callee::Direct(method)) => {
                self.check_receiver(&args, interface, opcode == opcode::INVOKESPECIAL);
                if opcode == opcode::INVOKEVIRTUAL {
                    self.profile_vector(method, args[0]);
                }
                self.call(method, &args, returns)?
            }
            Some(Callee::Dispatched(method, dispatch)) => {
                if self.unit.options.instrument {
                    self.check_receiver(&args, interface, false);
                }
                self.count_receiver(args[0], |b| b.emit(Op::SelectMethod(dispatch), Type::Int, &args[..1], Stamp::Any));
                self.dispatch(method, dispatch, interface, &args, returns)?
            }
            Some(Callee::CallSite) => self.call_site(index, args, true, returns)?,
            None => {
                self.reached_unresolved();
                let receiver = if has_receiver { args[0] } else { self.b.null() };
                let query =
                    [self.b.class(self.info.constants), self.b.int(index.into()), self.b.int(opcode.into()), receiver];
                let method = self.b.call_runtime(RuntimeCall::ResolveCallee, Type::Int, &query);
                if has_receiver {
                    self.b.null_check(receiver);
                }
                // Profiling code is often made before a later part of its method has run.
                if matches!(opcode, opcode::INVOKEVIRTUAL | opcode::INVOKEINTERFACE) {
                    self.count_receiver(receiver, |_| method);
                }
                self.call_indirect(method, &args, returns)
            }
        };
        self.push_result(result, returns);
        Ok(())
    }

    /// Throws unless the receiver, which is not null, implements the interface.
    fn check_receiver(&mut self, args: &[Value], interface: Option<ClassId>, is_special: bool) {
        let Some(interface) = interface else { return };
        let interface = self.b.class(interface);
        let (implements, zero) = (self.b.instance_of(args[0], interface), self.b.int(0));
        let [passed, failed] = self.b.branch(Condition::Ne, implements, zero, 1.0 - RARELY);
        self.b.resume(failed);
        if self.b.guarding {
            self.deoptimize();
        }
        let error = if is_special { RuntimeCall::ThrowIllegalReceiver } else { RuntimeCall::ThrowIncompatibleReceiver };
        self.b.call_runtime(error, Type::Void, &[args[0], interface]);
        self.b.resume(passed);
    }

    pub(super) fn invoke_dynamic(&mut self, constant: u16, entry: u16) -> Result<(), Bailout> {
        let (args, returns) = self.pop_arguments(constant, false);
        let result = self.call_site(entry, args, false, returns)?;
        self.push_result(result, returns);
        Ok(())
    }

    /// A failure to link comes before a null receiver.
    fn call_site(
        &mut self,
        entry: u16,
        mut args: Values,
        has_receiver: bool,
        returns: Returns,
    ) -> Result<Value, Bailout> {
        if let Some(site) = self.b.vm.call_site(self.info.constants, entry) {
            if has_receiver {
                self.b.null_check(args[0]);
            }
            if descriptor::parameters(self.b.vm.method(site.target).descriptor).count() > args.len() {
                args.push(self.b.constant(site.appendix.map_or(Constant::Null, Constant::Object)));
            }
            return self.call(site.target, &args, returns);
        }
        self.reached_unresolved();
        let mut linked = Label::default();
        let target = self.load_resolved(entry, Storage::I32, resolved::LINK);
        self.b.goto_if_constant(Condition::Ne, target, 0, 1.0 - RARELY, &mut linked);
        self.resolve(RuntimeCall::LinkCallSite, Type::Void, entry);
        self.b.join(linked);
        if has_receiver {
            self.b.null_check(args[0]);
        }
        let target = self.load_resolved(entry, Storage::I32, resolved::LINK);
        args.push(self.load_resolved(entry, Storage::Ref, resolved::OBJECT));
        Ok(self.call_indirect(target, &args, returns))
    }

    fn call_indirect(&mut self, method: Value, args: &[Value], returns: Returns) -> Value {
        let args: Values = std::iter::once(method).chain(args.iter().copied()).collect();
        self.b.emit(Op::CallIndirect, returns.ty, &args, returns.stamp)
    }

    /// Calls a known method, whose receiver is not null, in the best way that there is.
    fn call(&mut self, method: MethodId, args: &[Value], returns: Returns) -> Result<Value, Bailout> {
        let method = self.b.vm.current(method);
        let info = self.b.vm.method(method);
        if !self.b.is_reachable() {
            return Ok(self.b.zero(returns.ty));
        }
        if let Some(result) = self.call_through_handle(&info, args, returns)? {
            return Ok(result);
        }
        let call = Call { method, info: &info, args, returns };
        if let Some(result) = self.call_vector_support(&call) {
            return Ok(result);
        }
        if let Some(specialization) = self.b.specialization {
            return self.call_specialized(specialization, &call);
        }
        if let Some(result) = self.speculate_in_handle(&call) {
            return Ok(result);
        }
        if let Some(result) = plugins::find(self.b.vm, &info).and_then(|plugin| plugin(self.b, &call)) {
            return Ok(result);
        }
        if self.should_inline(method, &info, args, self.b.frequency()) {
            let result = self.inline(method, args)?.unwrap_or_else(|| self.b.zero(returns.ty));
            if let Some(storage) = cached_boxing(&info) {
                let primitive = self.b.narrow(storage, args[0]);
                self.b.record_boxed(result, primitive);
            }
            return Ok(result);
        }
        Ok(call.invoke(self.b))
    }

    pub(super) fn as_object(&self, value: Value) -> Option<ObjectId> {
        match self.b.graph.as_constant(value)? {
            Constant::Object(object) => Some(object),
            _ => None,
        }
    }

    /// Turns `invokeBasic` on a constant handle, or `linkTo…` of a constant member, into a call of its target.
    fn call_through_handle(
        &mut self,
        info: &MethodInfo,
        args: &[Value],
        returns: Returns,
    ) -> Result<Option<Value>, Bailout> {
        let vm = self.b.vm;
        if !info.code.is_empty() || vm.class(info.holder).name != b"java/lang/invoke/MethodHandle" {
            return Ok(None);
        }
        let member = || vm.member_target(self.as_object(*args.last()?)?);
        let (callee, args) = match info.name {
            b"invokeBasic" => {
                (self.as_object(args[0]).and_then(|it| vm.method_handle_target(it)).map(Callee::Direct), args)
            }
            b"linkToStatic" | b"linkToSpecial" => match member() {
                Some(Callee::Dispatched(method, _)) => (Some(Callee::Direct(method)), &args[..args.len() - 1]),
                callee => (callee, &args[..args.len() - 1]),
            },
            b"linkToVirtual" | b"linkToInterface" => (member(), &args[..args.len() - 1]),
            _ => return Ok(None),
        };
        let Some(callee @ (Callee::Direct(method) | Callee::Dispatched(method, _))) = callee else { return Ok(None) };
        // A handle's signature is erased, but its type checks have made the target's own hold.
        let target = vm.method(method);
        if !target.is_static {
            self.b.null_check(args[0]);
        }
        for (&arg, parameter) in
            args[usize::from(!target.is_static)..].iter().zip(descriptor::parameters(target.descriptor))
        {
            self.b.refine(arg, types::declared_reference(vm, target.holder, parameter));
        }
        let stamp = types::declared(vm, target.holder, descriptor::return_type(target.descriptor));
        let returns = Returns { stamp, ..returns };
        match callee {
            Callee::Dispatched(method, dispatch) => self.dispatch(method, dispatch, None, args, returns).map(Some),
            _ => self.call(method, args, returns).map(Some),
        }
    }

    /// The one method that a receiver can select, if its stamp tells.
    fn devirtualize(&self, method: MethodId, receiver: Value) -> Option<MethodId> {
        let (vm, receiver) = (self.b.vm, self.b.reference(receiver));
        let class = receiver.class.filter(|&class| vm.class(class).kind != ClassKind::Interface)?;
        let selected = vm.is_subtype(class, vm.method(method).holder).then(|| vm.select(class, method))??;
        (receiver.exact || vm.is_final(selected)).then_some(selected)
    }

    /// Inlines the likely targets behind guards, and leaves the rest to a real call. The test for `interface` comes
    /// after a guard on the class, which decides it.
    fn dispatch(
        &mut self,
        method: MethodId,
        dispatch: Dispatch,
        interface: Option<ClassId>,
        args: &[Value],
        returns: Returns,
    ) -> Result<Value, Bailout> {
        let receiver = args[0];
        let known = self.devirtualize(method, receiver);
        if let Some(target) = known.or_else(|| self.devirtualize_by_hierarchy(method, dispatch, receiver)) {
            self.check_receiver(args, interface, false);
            return self.call(target, args, returns);
        }
        let mut done = Label::default();
        let mut remaining = 1.0;
        let select = |this: &mut Self| {
            this.check_receiver(args, interface, false);
            this.b.emit(Op::SelectMethod(dispatch), Type::Int, &[receiver], Stamp::Any)
        };
        let (targets, is_exhaustive) = self.targets_worth_a_guard(method, args);
        for target in targets {
            let (actual, expected) = match target.receiver {
                Some(class) => (self.b.class_of(receiver), self.b.class(class)),
                None => (select(self), self.b.constant(Constant::Method(target.method))),
            };
            let probability = (target.probability / remaining).min(1.0 - 10.0 * RARELY);
            remaining = (remaining - target.probability).max(RARELY);
            let [hit, miss] = self.b.branch(Condition::Eq, actual, expected, probability);
            self.b.resume(hit);
            self.check_receiver(args, interface, false);
            self.b.refine(receiver, types::instance(self.b.vm, self.b.vm.method(target.method).holder, true));
            let result = self.call(target.method, args, returns)?;
            self.b.goto(&mut done, &[result][..usize::from(returns.ty != Type::Void)]);
            self.b.resume(miss);
        }
        if is_exhaustive {
            self.deoptimize();
        }
        let selected = select(self);
        let result = self.call_indirect(selected, args, returns);
        if returns.ty == Type::Void {
            self.b.join(done);
            return Ok(result);
        }
        Ok(self.b.join_with(done, result))
    }

    /// Also says whether any other target is left to the interpreter.
    fn targets_worth_a_guard(&mut self, method: MethodId, args: &[Value]) -> (SmallVec<[LikelyTarget; 2]>, bool) {
        if self.b.is_cold() || self.unit.options.instrument {
            return (SmallVec::new(), false);
        }
        let vm = self.b.vm;
        let mut targets = vm.likely_targets(self.method, self.bci.0, method, self.b.reference(args[0]).class);
        if targets.iter().map(|target| target.probability).sum::<f32>() >= 1.0 - 4.0 * f32::EPSILON
            && self.may_speculate()
        {
            return (targets, true);
        }
        if self.b.specialization.is_some() {
            return (SmallVec::new(), false);
        }
        // Many classes override `hashCode`, but for those that do not, a real call would go through the runtime.
        if targets.iter().all(|target| target.method != method) && plugins::find(vm, &vm.method(method)).is_some() {
            let rest = 1.0 - targets.iter().map(|target| target.probability).sum::<f32>();
            targets.push(LikelyTarget { method, receiver: None, probability: 0.3 * rest.max(RARELY) });
        }
        targets.retain(|target| {
            let info = vm.method(target.method);
            plugins::find(vm, &info).is_some()
                || self.should_inline(target.method, &info, args, self.b.frequency() * target.probability)
        });
        (targets, false)
    }
}
