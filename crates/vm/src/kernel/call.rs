//! Calls from Rust into Java.
#![expect(unsafe_code, reason = "enters generated code")]

use heap::range;
use smallvec::SmallVec;

use crate::bindings::{Constructor, JavaClass, JavaMethod, StaticMethod};
use crate::isolate::thread::Thread;
use crate::link::{find_method, select};
use crate::meta::note;
use crate::{Class, Env, Handle, Link, Method, Result, Symbol, Throw, Value, world};

/// The arguments of a call.
pub type Values<'s> = SmallVec<[Value<'s>; 8]>;

impl<'s> Env<'s> {
    /// Runs exactly `method`, whose class must be initialized if it is static. The receiver is the first argument.
    pub fn call(&mut self, method: Link<Method>, arguments: &[Value]) -> Result<Value<'s>> {
        assert_eq!(arguments.len(), usize::from(method.argument_count), "arguments for {method}");
        arguments.iter().enumerate().for_each(|(index, value)| self.thread().set_argument(index, value.bits()));
        // SAFETY: they are.
        let bits = unsafe { self.call_with_arguments_in_place(method) }?;
        Ok(Value::from_bits(self, method.result, bits))
    }

    /// The same, for the bits of the result.
    ///
    /// # Safety
    /// The thread's [arguments](Thread::set_argument) are the method's.
    #[inline]
    pub unsafe fn call_with_arguments_in_place(&mut self, method: Link<Method>) -> Result<u64> {
        debug_assert!(!self.has_exception(), "calling {method} with an exception pending");
        // SAFETY: the entry stub has this signature.
        let enter: extern "C" fn(&Thread, u64, usize) -> u64 =
            unsafe { std::mem::transmute(range::address(world().stubs.enter())) };
        let bits = enter(self.thread(), method.offset().into(), range::base());
        if self.has_exception() { Err(Throw) } else { Ok(bits) }
    }

    /// The method that `class` declares or inherits.
    pub fn method(&mut self, class: Link<Class>, name: &str, descriptor: &str) -> Result<Link<Method>> {
        let symbols = Symbol::existing(name).zip(Symbol::existing(descriptor));
        let found = symbols.and_then(|(name, descriptor)| find_method(class, name, descriptor));
        found.ok_or_else(|| self.throw("java/lang/NoSuchMethodError", format!("{class}.{name}{descriptor}")))
    }

    /// Calls the method of that name which `receiver` has, private or not. For the JDK's, see [`crate::bindings`].
    pub fn call_method(&mut self, receiver: Handle, name: &str, descriptor: &str, rest: &[Value]) -> Result<Value<'s>> {
        let method = self.method(receiver.class(), name, descriptor)?;
        self.call_virtual(method, receiver, rest)
    }

    /// Calls what `receiver` selects for `method`.
    pub fn call_virtual(&mut self, method: Link<Method>, receiver: Handle, rest: &[Value]) -> Result<Value<'s>> {
        let selected = select(self, receiver.class(), method)?;
        self.call(selected, &std::iter::once(receiver.into()).chain(rest.iter().copied()).collect::<Values>())
    }
}

impl JavaClass {
    /// Loads the class with the boot loader.
    pub fn load(self, env: &mut Env) -> Result<Link<Class>> {
        self.loaded().map_or_else(|| env.boot_class(self.name()), |class| Ok(note(class)))
    }

    /// Loads and initializes the class.
    pub fn initialize(self, env: &mut Env) -> Result<Link<Class>> {
        let class = self.load(env)?;
        env.initialize(class).map(|()| class)
    }
}

impl JavaMethod {
    /// Calls what `receiver` selects for the method.
    pub fn call<'s>(self, env: &mut Env<'s>, receiver: Handle, rest: &[Value]) -> Result<Value<'s>> {
        let (class, member) = (receiver.class(), self.member());
        assert!(member.class().is_supertype_of(class), "{class} has no {member}");
        env.call_virtual(self.link(), receiver, rest)
    }
}

impl StaticMethod {
    /// Initializes the class and calls the method.
    pub fn call<'s>(self, env: &mut Env<'s>, arguments: &[Value]) -> Result<Value<'s>> {
        self.member().class().initialize(env)?;
        env.call(self.link(), arguments)
    }
}

impl Constructor {
    /// Makes an instance.
    pub fn construct<'s>(self, env: &mut Env<'s>, arguments: &[Value]) -> Result<Handle<'s>> {
        let class = self.member().class().load(env)?;
        let object = env.new_instance(class)?;
        self.run(env, object, arguments).map(|()| object)
    }

    /// Throws a new instance, or what making it throws.
    #[cold]
    pub fn throw(self, env: &mut Env, arguments: &[Value]) -> Throw {
        self.construct(env, arguments).map_or_else(|throw| throw, |exception| env.throw_object(exception))
    }

    /// Runs the constructor on a new instance.
    pub fn run(self, env: &mut Env, object: Handle, arguments: &[Value]) -> Result<()> {
        env.call(self.link(), &[&[object.into()], arguments].concat()).map(drop)
    }
}
