//! What an isolate is given when it is made.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use crate::{Class, Env, Handle, Link, Loader, Method, Natives, Result, Symbol, Value};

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

    /// The path of the jar or folder in which that finds a class of the unnamed module.
    fn added_class_location(&self, _internal_name: &[u8]) -> Option<String> {
        None
    }

    /// Runs a native method that no table has. `None` if no C library is loaded that could have it.
    fn call_foreign<'s>(&self, _: &mut Env<'s>, _: Link<Method>, _arguments: &[Value]) -> Option<Result<Value<'s>>> {
        None
    }

    /// The calling thread's `JNIEnv *`.
    fn jni_env(&self) -> usize {
        0
    }

    /// A stub's call of C has returned. Frees what `ThreadLocal::Excursion` then held, and throws the exception that C
    /// has left. Returns the object that `result` names, which is a `jobject`. This must reach no safepoint.
    fn end_excursion(&self, _: &mut Env, _excursion: u64, _result: u64) -> Result<u32> {
        Ok(0)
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
    pub extensions: Extensions,
    pub heap: heap::Config,
    /// The default for a thread's Java frames, in bytes.
    pub stack_size: usize,
    /// The most bytes of each beyond an image's, as far as their parts of the range have room.
    pub max_metadata: usize,
    pub max_code: usize,
    /// Whether this VM is to become an image. If so, only the main thread runs.
    pub building: bool,
    /// Whether the process is another's: a library's host, or the first isolate of an executable. A guest leaves the
    /// signals, limits and standard streams alone, runs on the stack that it is called on, and can be torn down.
    pub is_guest: bool,
    pub log: Arc<logging::Log>,
    pub enable_preview: bool,
}

/// What the crates above the class library add to an isolate.
#[derive(Clone, Copy, Default)]
pub struct Extensions {
    pub tiering: Option<&'static dyn Tiering>,
    pub transformer: Option<&'static dyn Transformer>,
    /// More groups of tables for the JDK's classes.
    pub jdk_natives: &'static [&'static [Natives]],
    /// The same for classes that are not the JDK's. An image is only good for the ones that it was made with.
    pub natives: &'static [&'static [Natives]],
    /// The classes that lose their `final`, so that goblet's own can extend them.
    pub opened_classes: &'static [&'static str],
}

/// A class that is about to be defined, and is not hidden.
#[derive(Clone, Copy)]
pub struct NewClass<'a> {
    pub loader: Link<Loader>,
    /// Absent if the program has left it to the class file.
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle<'a>>,
    pub bytes: &'a [u8],
}

/// May give a class other bytes before it is defined. Both methods may run Java.
pub trait Transformer: Sync {
    /// Sees bytes that nothing has checked yet.
    fn transform(&self, env: &mut Env, class: NewClass) -> Result<Option<Vec<u8>>>;

    /// Sees the outcome of that once its supertypes are loaded, which it must not change. It also sees the bytes of a
    /// redefinition, which nothing has checked yet.
    fn extend(&self, _: &mut Env, _: NewClass, _superclass: Link<Class>) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

/// What the VM tells the JIT, which decides from it what to compile. In each call, the thread's newest frame is the one
/// that has called the runtime.
pub trait Tiering: Sync {
    /// The interpreter enters a method whose counter has reached [`crate::stubs::set_hot_threshold`]. If the method's
    /// entry has changed on return, the call starts over there.
    fn hot_method(&self, env: &mut Env, method: Link<Method>);

    /// The same at the head of a loop. Returns the code that is to take over the frame, if there is any.
    fn hot_loop(&self, env: &mut Env) -> Option<u32>;

    /// Serves [`abi::RuntimeCall::BudgetSpent`].
    fn budget_spent(&self, env: &mut Env);

    /// A poll has fired, at the entry of a method or in a loop.
    fn polled(&self, env: &mut Env, at_entry: bool);

    /// A class loader searches for a resource, which a recorded profile lists.
    fn resource_wanted(&self, path: &str);
}

/// Fills the parts of an image that are stored compressed.
pub trait Pager: Send + Sync {
    /// Runs in the handler of each fault, and returns whether it has made `address` accessible.
    fn fill(&self, address: usize) -> bool;
}
