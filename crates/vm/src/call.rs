//! Calls from Rust into Java.
#![expect(unsafe_code, reason = "enters generated code")]

use heap::range;

use crate::link::{find_method, select};
use crate::thread::Thread;
use crate::{Class, Env, Handle, Link, Method, Result, Symbol, Throw, Value, world};

impl Env {
    /// Runs exactly `method`, whose class must be initialized if it is static. The receiver is the first argument.
    pub fn call(&mut self, method: Link<Method>, arguments: &[Value]) -> Result<Value> {
        assert_eq!(arguments.len(), usize::from(method.argument_count), "arguments for {method}");
        debug_assert!(!self.has_exception(), "calling {method} with an exception pending");
        let thread = self.thread();
        arguments.iter().enumerate().for_each(|(index, value)| thread.set_argument(index, value.bits()));
        // SAFETY: the entry stub has this signature, and the method's arguments are in place.
        let bits = unsafe {
            let enter: extern "C" fn(&Thread, u64, usize) -> u64 =
                std::mem::transmute(range::address(world().stubs.enter()));
            enter(thread, method.offset().into(), range::base())
        };
        if self.has_exception() { Err(Throw) } else { Ok(Value::from_bits(self, method.result, bits)) }
    }

    /// The method that `class` declares or inherits.
    pub fn method(&mut self, class: Link<Class>, name: &str, descriptor: &str) -> Result<Link<Method>> {
        let symbols = Symbol::existing(name).zip(Symbol::existing(descriptor));
        let found = symbols.and_then(|(name, descriptor)| find_method(class, name, descriptor));
        found.ok_or_else(|| self.throw("java/lang/NoSuchMethodError", format!("{class}.{name}{descriptor}")))
    }

    /// Initializes a class of the boot loader and calls one of its static methods.
    pub fn call_static(&mut self, class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        let class = self.initialized_class(class)?;
        let method = self.method(class, name, descriptor)?;
        self.call(method, arguments)
    }

    /// Calls the method of that name which `receiver` has, private or not.
    pub fn call_method(&mut self, receiver: Handle, name: &str, descriptor: &str, rest: &[Value]) -> Result<Value> {
        let method = self.method(receiver.class(), name, descriptor)?;
        self.call_virtual(method, receiver, rest)
    }

    /// Calls what `receiver` selects for `method`.
    pub fn call_virtual(&mut self, method: Link<Method>, receiver: Handle, rest: &[Value]) -> Result<Value> {
        let selected = select(self, receiver.class(), method)?;
        self.call(selected, &[&[receiver.into()], rest].concat())
    }

    /// Makes an instance of a class of the boot loader with the constructor that has `descriptor`.
    pub fn construct(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Result<Handle> {
        let class = self.boot_class(class)?;
        let object = self.new_instance(class)?;
        let constructor = self.method(class, "<init>", descriptor)?;
        self.call(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }
}
