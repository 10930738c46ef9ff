//! Links and initializes classes (JVMS 5.4, 5.5).

use std::sync::atomic::Ordering;

use super::{load_constant, state};
use crate::bindings::{exception_in_initializer_error, throwable};
use crate::meta::{ClassFlags, ClassState};
use crate::{Class, Env, Global, Handle, HoldsLinks, Known, Link, Persistent, Result, Throw};

#[derive(Default)]
pub(super) struct Initializers {
    /// The classes being initialized, with the address of the thread that does it.
    running: Vec<(Link<Class>, usize)>,
    /// Why each failed class failed.
    failures: Vec<(Link<Class>, Persistent)>,
}

impl HoldsLinks for Initializers {
    fn forget(&mut self, freed: &crate::meta::Freed) {
        self.failures.forget(freed);
    }
}

impl<'s> Env<'s> {
    /// Links `class` and its supertypes, which makes their code safe to run.
    pub fn link_class(&mut self, class: Link<Class>) -> Result<()> {
        if class.state() != ClassState::Loaded {
            return Ok(());
        }
        class.direct_supertypes().try_for_each(|supertype| self.link_class(supertype))?;
        // Threads may verify a class at the same time. They agree, and none holds a lock while a loader runs.
        super::verify::verify(self, class)?;
        super::constraints::check_overrides(self, class)?;
        let (loaded, linked) = (ClassState::Loaded as u8, ClassState::Linked as u8);
        if class.state.compare_exchange(loaded, linked, Ordering::AcqRel, Ordering::Acquire).is_ok() {
            self.isolate().listeners.each(|listener| listener.class_linked(self, class));
        }
        Ok(())
    }

    /// Returns once `class` is initialized, or is being initialized by this thread.
    #[inline]
    pub fn initialize(&mut self, class: Link<Class>) -> Result<()> {
        if class.is_initialized() { Ok(()) } else { self.scope(|env| env.initialize_slowly(class)) }
    }

    fn initialize_slowly(&mut self, class: Link<Class>) -> Result<()> {
        if let Some(observer) = self.observer() {
            return observer.initialize(self, class);
        }
        self.link_class(class)?;
        let me = std::ptr::from_ref(self.thread()).addr();
        let elsewhere =
            move |all: &mut Initializers| all.running.iter().any(|&(other, thread)| other == class && thread != me);
        loop {
            let mut all = state().initializers.lock().unwrap();
            match class.state() {
                ClassState::Initializing if elsewhere(&mut all) => {
                    drop(all);
                    let isolate = self.isolate();
                    let must_wait = |all: &mut Initializers| elsewhere(all) && !isolate.is_terminating();
                    self.blocking(|| {
                        drop(state().initialized.wait_while(state().initializers.lock().unwrap(), must_wait))
                    });
                    self.check_termination()?;
                }
                ClassState::Initializing | ClassState::Initialized => return Ok(()),
                ClassState::Failed => {
                    let cause =
                        all.failures.iter().find(|(other, _)| *other == class).and_then(|(_, why)| why.get(self));
                    drop(all);
                    let (error, message) =
                        ("java/lang/NoClassDefFoundError", format!("Could not initialize class {class}"));
                    return Err(match cause {
                        Some(cause) => self.throw_caused(error, message, cause),
                        None => self.throw(error, message),
                    });
                }
                ClassState::Loaded | ClassState::Linked => {
                    class.set_state(ClassState::Initializing);
                    all.running.push((class, me));
                    break;
                }
            }
        }
        let failure = self.run_initializers(class).err().map(|throw| self.catch(throw));
        let summary = failure.and_then(|exception| {
            self.summarize_failure(exception).map_or_else(|throw| self.summary_without_room(exception, throw), Some)
        });
        let mut all = state().initializers.lock().unwrap();
        class.set_state(if failure.is_some() { ClassState::Failed } else { ClassState::Initialized });
        all.running.retain(|&(other, _)| other != class);
        all.failures.extend(summary.map(|summary| (class, Persistent::new(summary))));
        drop(all);
        state().initialized.notify_all();
        failure.map_or(Ok(()), |exception| Err(self.throw_from_initializer(exception)))
    }

    /// Sets the constant fields, initializes the supertypes and runs `<clinit>`. The caller keeps the class's state.
    pub fn run_initializers(&mut self, class: Link<Class>) -> Result<()> {
        let fields = if class.flags.has(ClassFlags::HAS_CONSTANT_FIELDS) { class.fields } else { Default::default() };
        for field in fields.values().filter(|field| field.constant_value != 0) {
            let value = load_constant(self, class, field.constant_value as u16)?;
            self.set_field(None, field, value);
        }
        if let (Some(superclass), false) = (class.superclass, class.is_interface()) {
            self.initialize(superclass)?;
            self.initialize_interfaces(class)?;
        }
        self.isolate().listeners.each(|listener| listener.class_initializing(self, class));
        class.initializer.map_or(Ok(()), |initializer| self.call(initializer, &[]).map(drop))
    }

    /// Initializes the superinterfaces that declare default methods, depth first.
    fn initialize_interfaces(&mut self, class: Link<Class>) -> Result<()> {
        for &interface in &class.interfaces {
            self.initialize_interfaces(interface)?;
            if interface.flags.has(ClassFlags::DECLARES_DEFAULTS) {
                self.initialize(interface)?;
            }
        }
        Ok(())
    }

    /// The cause that later uses of a failed class get. It has the original's stack trace and holds no other object.
    fn summarize_failure(&mut self, exception: Handle) -> Result<Handle<'s>> {
        let detail = self.message_of(exception).map(|message| format!(": {message}")).unwrap_or_default();
        let thread = self.current_thread().map(|thread| self.thread_name(thread)).unwrap_or_default();
        let message = self.new_string(&format!("Exception {}{detail} [in thread \"{thread}\"]", exception.class()))?;
        let summary = exception_in_initializer_error::NEW.construct(self, &[message.into()])?;
        match throwable::GET_STACK_TRACE.call(self, exception, &[]) {
            Ok(trace) => throwable::STACK_TRACE.set(summary, trace.object()),
            Err(throw) => _ = self.catch(throw),
        }
        crate::backtrace::clear(summary);
        Ok(summary)
    }

    /// The cause when heap or stack is too short for a summary, which is then most often why the initializer failed.
    fn summary_without_room(&mut self, exception: Handle, throw: Throw) -> Option<Handle<'s>> {
        self.catch(throw);
        match exception.class().name.bytes() {
            b"java/lang/OutOfMemoryError" => Global::OutOfMemoryError.get(self),
            b"java/lang/StackOverflowError" => {
                let made = self.bare_error("java/lang/StackOverflowError", None).map_err(|throw| self.catch(throw));
                made.ok().inspect(|&error| crate::backtrace::clear(error))
            }
            _ => None,
        }
    }

    fn throw_from_initializer(&mut self, exception: Handle) -> Throw {
        if exception.is_instance_of(Known::Error.class()) {
            return self.throw_object(exception);
        }
        self.throw_new("java/lang/ExceptionInInitializerError", "(Ljava/lang/Throwable;)V", &[exception.into()])
    }
}
