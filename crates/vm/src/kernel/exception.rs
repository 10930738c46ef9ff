//! Makes, throws and catches exceptions in Rust.

use std::fmt::Display;

use crate::bindings::{invocation_target_exception, throwable};
use crate::{Env, Global, Handle, Result, Throw, Value, backtrace};

/// Exceptions nest this deep only if making one throws another, without end.
const MAX_NESTING: u32 = 32;

/// An exception that is its own cause has none yet.
pub(crate) fn set_cause(exception: Handle, cause: Handle) {
    throwable::CAUSE.set(exception, cause);
}

impl<'s> Env<'s> {
    /// Catches the pending exception if it is an instance of the boot loader's class `name`, else leaves it pending.
    pub fn catch_only(&self, throw: Throw, name: &str) -> Result<Handle<'s>> {
        let exception = self.catch(throw);
        let matches = exception.class().ancestry().any(|class| class.name == name && class.loader.is_boot());
        if matches { Ok(exception) } else { Err(self.throw_object(exception)) }
    }

    fn new_exception(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Result<Handle<'s>> {
        let class = self.boot_class(class)?;
        let exception = self.new_instance(class)?;
        let constructor = self.method(class, "<init>", descriptor)?;
        self.call(constructor, &[&[exception.into()], arguments].concat())?;
        Ok(exception)
    }

    /// Throws a new instance of the boot loader's class `class`, made by the constructor that has `descriptor`.
    #[cold]
    pub fn throw_new(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Throw {
        let nesting = &self.thread().exception_nesting;
        if nesting.replace(nesting.get() + 1) == MAX_NESTING {
            crate::fatal(&format!("cannot make a {class}: doing so keeps failing"));
        }
        let made = self.new_exception(class, descriptor, arguments);
        nesting.set(nesting.get() - 1);
        made.map_or_else(|throw| throw, |exception| self.throw_object(exception))
    }

    /// Throws a new instance of the boot loader's class `class`, with `message`.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl Display) -> Throw {
        if crate::world().globals.get().is_none() {
            crate::fatal(&format!("cannot start the VM: {class}: {message}"));
        }
        match self.new_string(&message.to_string()) {
            Ok(message) => self.throw_new(class, "(Ljava/lang/String;)V", &[message.into()]),
            Err(throw) => throw,
        }
    }

    /// Throws an exception that has no message.
    #[cold]
    pub fn throw_bare(&mut self, class: &str) -> Throw {
        self.throw_new(class, "()V", &[])
    }

    #[cold]
    pub fn throw_null_pointer(&mut self) -> Throw {
        self.throw_bare("java/lang/NullPointerException")
    }

    #[cold]
    pub fn throw_caused(&mut self, class: &str, message: impl Display, cause: Handle) -> Throw {
        let throw = self.throw(class, message);
        let exception = self.catch(throw);
        throwable::CAUSE.set(exception, cause);
        self.throw_object(exception)
    }

    /// Makes an error without running Java, for when there is no stack or little heap to run it in.
    pub(crate) fn bare_error(&mut self, class: &str, message: Option<&str>) -> Result<Handle<'s>> {
        let class = self.boot_class(class)?;
        let error = self.allocate(class)?;
        if let Some(message) = message {
            let message = self.new_string(message)?;
            throwable::DETAIL_MESSAGE.set(error, message);
        }
        backtrace::fill_in(self, error)?;
        Ok(error)
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Throw {
        let made = self.bare_error("java/lang/StackOverflowError", None);
        made.map_or_else(|throw| throw, |error| self.throw_object(error))
    }

    /// Throws an `OutOfMemoryError` with a stack trace if there is room for one, and otherwise the spare.
    #[cold]
    pub(crate) fn throw_out_of(&mut self, space: &str) -> Throw {
        if crate::world().globals.get().is_some() {
            self.isolate().config.library.out_of_memory(self, space);
        }
        let failing = &self.thread().out_of_memory;
        if !failing.replace(true) {
            let made = self.bare_error("java/lang/OutOfMemoryError", Some(space));
            failing.set(false);
            return made.map_or_else(|throw| throw, |error| self.throw_object(error));
        }
        match crate::world().globals.get().and_then(|_| Global::OutOfMemoryError.get(self)) {
            Some(spare) => self.throw_object(spare),
            None => crate::fatal("the heap is too small to start the VM: raise -Xmx"),
        }
    }

    /// The message of an exception, read without running Java.
    pub fn message_of(&self, exception: Handle) -> Option<String> {
        throwable::DETAIL_MESSAGE.get(self, exception).map(|message| self.string(message))
    }

    pub fn cause_of(&self, exception: Handle) -> Option<Handle<'s>> {
        if invocation_target_exception::CLASS.is_supertype_of(exception.class()) {
            return invocation_target_exception::TARGET.get(self, exception);
        }
        throwable::CAUSE.get(self, exception).filter(|&cause| cause != exception)
    }

    /// The exception with its stack trace and causes, written without running Java.
    pub fn describe(&self, exception: Handle) -> String {
        let chain = std::iter::successors(Some(exception), |&exception| self.cause_of(exception)).take(16);
        let parts = chain.map(|exception| {
            let message = self.message_of(exception).map(|message| format!(": {message}")).unwrap_or_default();
            let frames = backtrace::of(self, exception).into_iter().map(|frame| format!("\n\tat {frame}"));
            format!("{}{message}{}", exception.class(), frames.collect::<String>())
        });
        parts.collect::<Vec<_>>().join("\nCaused by: ")
    }
}
