//! What an isolate is given when it is made.

use std::any::Any;
use std::borrow::Cow;
use std::sync::OnceLock;

use crate::stack::interpreted::InterpretedFrame;
use crate::{Env, Link, Method, Natives, Result, Symbol, Value};

/// What the VM asks of the class library's native side. `Any` lets that find its own state again.
pub trait Library: Any + Send + Sync {
    /// The library's options, for its modules that lie below the type which implements this trait.
    fn options(&self) -> &dyn Any {
        &()
    }

    /// The name of the module that has a class of the boot loader, and its bytes.
    fn find_class(&self, internal_name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)>;

    /// The bytes of a class that the user has put into `module`, or else into the boot loader's unnamed module.
    fn find_added_class(&self, _module: Option<Symbol>, _internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        None
    }

    /// Runs a native method that no table has. `None` if no C library is loaded that could have it.
    fn call_foreign<'s>(&self, _: &mut Env<'s>, _: Link<Method>, _arguments: &[Value]) -> Option<Result<Value<'s>>> {
        None
    }

    /// A collection is about to run, whose findings the library's threads must then take.
    fn before_collection(&self, _: &mut Env) {}

    /// The heap or the metadata is full. `space` is the message of the error that is about to be thrown.
    fn out_of_memory(&self, _: &mut Env, _space: &str) {}

    /// A poll has fired, so the thread may now do what a signal handler could not.
    fn polled(&self) {}
}

pub struct Config {
    pub library: Box<dyn Library>,
    /// Groups of tables. An image is only good for the tables that it was made with.
    pub natives: &'static [&'static [Natives]],
    pub heap: heap::Config,
    /// The default for a thread's Java frames, in bytes.
    pub stack_size: usize,
    /// The most bytes of each beyond an image's, as far as their parts of the range have room.
    pub max_metadata: usize,
    pub max_code: usize,
    /// Whether this VM is to become an image. If so, only the main thread runs.
    pub building: bool,
    /// `-Xlog:exceptions`.
    pub log_exceptions: bool,
    /// `-Xlog:class+load`.
    pub log_class_loading: bool,
    pub enable_preview: bool,
}

/// What the crates above plug in.
#[derive(Default)]
pub struct Hooks {
    /// Called with each path that a class loader searches for a resource.
    pub resource_wanted: OnceLock<fn(&str)>,
    /// Called when the interpreter enters a method whose counter has reached [`crate::stubs::set_hot_threshold`]. If the
    /// method's entry has changed on return, the call starts over there.
    pub hot_method: OnceLock<fn(&mut Env, Link<Method>)>,
    /// The same at the head of a loop. It serves [`abi::RuntimeCall::HotLoop`].
    pub hot_loop: OnceLock<fn(&mut Env, InterpretedFrame) -> Option<u32>>,
    /// Serves the runtime call of its name.
    pub budget_spent: OnceLock<fn(&mut Env)>,
    pub deoptimizer: OnceLock<&'static dyn crate::dependencies::Deoptimizer>,
    /// Natives for classes that are not the JDK's. An image is only good for the ones that it was made with.
    pub library_natives: OnceLock<&'static [Natives]>,
    /// Called after each poll that fired, with whether it was the one at the entry of a method.
    pub polled: OnceLock<fn(&mut Env, bool)>,
    /// Sees a `RuntimeCall::LoopPoll` first, and returns whether it has moved the frame.
    pub leave_loop: OnceLock<fn(&mut Env) -> bool>,
}

pub trait Pager: Send + Sync {
    /// Runs in the handler of each fault, and returns whether it has made `address` accessible.
    fn fill(&self, address: usize) -> bool;
}
