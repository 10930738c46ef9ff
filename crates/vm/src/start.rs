//! Brings an isolate up, from nothing or from an image, as far as it gets without running Java.

use std::sync::atomic::Ordering::Relaxed;

use heap::{AddressRange, Collector, ReferenceLayout};

use crate::bindings::{reference, soft_reference};
use crate::meta::{Arena, Loader, LoaderKind, Module};
use crate::{
    Config, Env, Global, Handle, Isolate, Known, Link, Pager, Result, Symbol, World, code, isolate, link, stubs,
    thread, world,
};

/// Prepares a new isolate with `set_up`, and attaches the calling thread.
fn start(isolate: &'static Isolate, set_up: impl FnOnce()) -> Env<'static> {
    {
        let _entered = isolate.enter();
        stubs::fill_process_page();
        if !isolate.config.is_guest {
            crate::runtime::install_fault_handler();
            crate::crash::report_signals();
        }
        set_up();
        isolate.threads.dispatch_table.store(world().stubs.dispatch_table(), Relaxed);
    }
    thread::attach_main(isolate)
}

/// Makes an isolate in `range`, with the calling thread attached. See [`thread::with_stack`].
pub fn create(range: AddressRange, config: Config) -> Env<'static> {
    let mut env = start(Isolate::new(range, config, None, None), || {
        World::install(None);
        let boot = Loader::create(LoaderKind::Boot, Arena::PERMANENT);
        world().boot_loader.set(boot);
        world().java_base.set(Module::create(Arena::PERMANENT, Some(Symbol::new("java.base")), boot));
        stubs::generate();
    });
    if env.scope(load_core).is_err() {
        crate::fatal("cannot start the VM: the JDK's core classes do not load");
    }
    env
}

fn load_core(env: &mut Env) -> Result<()> {
    link::load_known_classes(env)?;
    describe_references();
    stubs::generate_linkers(env)?;
    let globals = env.new_array(Known::ObjectArray.class(), Global::COUNT)?;
    world().globals.set(Arena::PERMANENT, globals.get());
    env.boot_class("java/lang/StackOverflowError")?;
    let spare: Handle = env.bare_error("java/lang/OutOfMemoryError", Some("Java heap space"))?;
    Global::OutOfMemoryError.set(env, Some(spare));
    Ok(())
}

fn describe_references() {
    isolate().heap.set_reference_layout(ReferenceLayout {
        referent: reference::REFERENT.offset(),
        discovered: reference::DISCOVERED.offset(),
        next: reference::NEXT.offset(),
        timestamp: soft_reference::TIMESTAMP.offset(),
    });
}

/// Where the parts of an image are, as offsets in the range.
pub struct ImageLayout {
    pub world: Link<World>,
    pub metadata_end: u32,
    pub code_end: u32,
    /// For an image whose pages are filled as they are first touched.
    pub pager: Option<Box<dyn Pager>>,
}

/// Takes up the isolate of an image that is mapped into `range`, with the calling thread attached.
pub fn resume(range: AddressRange, config: Config, image: ImageLayout) -> Env<'static> {
    let ImageLayout { world, metadata_end, code_end, pager } = image;
    start(Isolate::new(range, config, Some(metadata_end), pager), || {
        World::install(Some(world));
        code::start_after(code_end);
        describe_references();
    })
}
