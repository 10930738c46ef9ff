//! Installs code at run time, and keeps the direct calls in it aimed at each callee's current code.
#![expect(unsafe_code, reason = "changes calls in code that may be running")]

use std::fs::File;
use std::io::Write;
use std::sync::{Mutex, MutexGuard};

use abi::RuntimeCall;
use compiler::record::Record;
use compiler::vm::ObjectId;
use heap::range;
use rustc_hash::{FxHashMap, FxHashSet};
use target::{Target, host};
use vm::meta::{Arena, CompiledMethod, Root};
use vm::unload::Freed;
use vm::{Class, HoldsLinks, Link, LinkTable, Method, code, world};

use crate::link::{self, Symbols};
use crate::view::Objects;
use crate::{Failure, settings};

const TRAMPOLINE_SIZE: usize = Target::HOST.code().trampoline_size;

/// How installed code calls one method.
struct Callee {
    trampoline: u32,
    /// The slots of the calls that follow the method's code.
    calls: Vec<u32>,
}

/// No thread reaches a safepoint while it holds the cache.
pub(crate) struct CodeCache {
    callees: FxHashMap<Link<Method>, Callee>,
    perf_map: Option<File>,
    /// See [`interpret_calls`].
    interprets_calls: bool,
}

#[derive(Default)]
struct Locked(LinkTable<Mutex<CodeCache>>);

impl vm::Component for Locked {}

pub(crate) fn code_cache() -> MutexGuard<'static, CodeCache> {
    vm::isolate().state::<Locked>().0.lock().unwrap()
}

impl Default for CodeCache {
    fn default() -> Self {
        let mut cache = Self { callees: FxHashMap::default(), perf_map: None, interprets_calls: false };
        if settings().perf_map {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            // The folder is shared, so a link that someone left under this name must not be followed.
            _ = std::fs::remove_file(&path);
            cache.perf_map = File::create_new(&path).inspect_err(|error| eprintln!("warning: {path}: {error}")).ok();
            let stubs = &world().stubs;
            let (start, end) = (stubs.interpreter_entry(), stubs.interpreter_end());
            cache.name_for_perf(abi::range::CODE_START, start - abi::range::CODE_START, &"stubs");
            cache.name_for_perf(start, end - start, &"interpreter");
            cache.name_for_perf(end, stubs.end() - end, &"method handle linkers");
            for code in vm::meta::List(world().image_code.get()).values() {
                cache.name_for_perf(code.start, code.size, &format_args!("{} [image]", code.method()));
            }
        }
        cache
    }
}

impl HoldsLinks for CodeCache {
    fn forget(&mut self, freed: &Freed) {
        for (_, callee) in self.callees.extract_if(|&method, _| freed.has(method)) {
            code::free(callee.trampoline, TRAMPOLINE_SIZE as u32);
        }
        self.callees.values_mut().for_each(|callee| callee.calls.retain(|&slot| !freed.has_offset(slot)));
    }
}

impl CodeCache {
    fn name_for_perf(&mut self, start: u32, size: u32, name: &dyn std::fmt::Display) {
        if let Some(file) = &mut self.perf_map {
            // A profile without names is no reason to stop the program.
            _ = file.write_all(format!("{:x} {size:x} {name}\n", range::address(start).addr()).as_bytes());
        }
    }

    /// Places the code, which nothing calls yet. The thread is not in native state. `kind` is for profilers.
    pub(crate) fn install(
        &mut self,
        record: &Record,
        method: Link<Method>,
        objects: &Objects<'_>,
        kind: &str,
    ) -> Result<Link<CompiledMethod>, Failure> {
        self.install_in(method.holder.arena, record, method, objects, kind)
    }

    /// The same, for code in a [`code::own_arena`], which lives until it is retired.
    pub(crate) fn install_current(
        &mut self,
        arena: Arena,
        record: &Record,
        method: Link<Method>,
        objects: &Objects<'_>,
        kind: &str,
    ) -> Result<Link<CompiledMethod>, Failure> {
        let compiled = self.install_in(arena, record, method, objects, kind)?;
        code::make_current(compiled, arena, unloadable_classes(record, compiled).into_iter().collect());
        Ok(compiled)
    }

    /// The same, for code that lives as long as `arena`.
    fn install_in(
        &mut self,
        arena: Arena,
        record: &Record,
        method: Link<Method>,
        objects: &Objects<'_>,
        kind: &str,
    ) -> Result<Link<CompiledMethod>, Failure> {
        for reference in link::references(record) {
            if let link::Reference::Callee(callee) = reference {
                self.add_callee(callee)?;
            }
        }
        let space = code::allocate(record.code.len()).ok_or(Failure::CodeCacheFull)?;
        let start = space.start;
        let mut bytes = vec![0; record.code.len()];
        link::relocate(record, &mut bytes, start, &mut Installation { cache: self, objects, arena });
        space.fill(&bytes);
        let compiled = link::Tables::of(record, method).describe(start, record.code.len(), objects, arena);
        unloadable_classes(record, compiled).into_iter().for_each(|class| arena.retain(class));
        if arena != method.holder.arena {
            code::keep_while_running(compiled, arena);
        }
        code::register(compiled);
        self.name_for_perf(start, compiled.size, &format_args!("{method}{kind}"));
        Ok(compiled)
    }

    fn add_callee(&mut self, method: Link<Method>) -> Result<(), Failure> {
        if !self.callees.contains_key(&method) {
            let space = code::allocate(TRAMPOLINE_SIZE).ok_or(Failure::CodeCacheFull)?;
            self.name_for_perf(space.start, TRAMPOLINE_SIZE as u32, &"trampoline");
            self.callees.insert(method, Callee { trampoline: space.start, calls: Vec::new() });
            space.fill(&Target::HOST.trampoline(method.offset()));
        }
        Ok(())
    }

    /// Makes `code` what new calls of its method run.
    pub(crate) fn activate(&mut self, code: Link<CompiledMethod>) {
        code.method().compiled.set(code);
        self.lead_calls(code.method());
    }

    /// Makes new calls of the method interpret it.
    pub(crate) fn deactivate(&mut self, method: Link<Method>) {
        method.compiled.clear();
        self.lead_calls(method);
    }

    /// The start of the code that calls of the method are to run, unless they interpret it.
    fn start_of(&self, method: Link<Method>) -> Option<u32> {
        method.compiled.get().filter(|_| !self.interprets_calls).map(|code| code.start)
    }

    fn lead_calls(&self, method: Link<Method>) {
        let start = self.start_of(method);
        method.set_entry(start.unwrap_or(world().stubs.interpreter_entry()));
        self.callees.get(&method).inspect(|callee| self.aim_calls(method, start.unwrap_or(callee.trampoline)));
    }

    fn aim_calls(&self, method: Link<Method>, destination: u32) {
        for &slot in self.callees.get(&method).map_or(&[][..], |callee| &callee.calls) {
            // SAFETY: the slot is that of an installed call, within one atomic block, and either destination is good.
            let aimed = unsafe {
                let mut bytes = range::address(slot).cast::<[u8; 4]>().read();
                Target::HOST.aim(&mut bytes, slot, destination);
                heap::code::edit(slot, bytes.len(), |slot| host::replace_slot(slot, bytes))
            };
            aimed.expect("a call must not lead to code that is about to be freed");
        }
    }
}

/// Those that the code names.
fn unloadable_classes(record: &Record, compiled: Link<CompiledMethod>) -> FxHashSet<Link<Class>> {
    let named = link::references(record).filter_map(|reference| match reference {
        link::Reference::Callee(method) | link::Reference::Method(method) => Some(method.holder),
        link::Reference::Class(class) => Some(class),
        link::Reference::Object(_) => None,
    });
    let named = named.chain(compiled.methods().map(|method| method.holder));
    let named = named.chain(compiled.snapshots.into_iter().flat_map(|snapshots| snapshots.classes.values()));
    named.map(|class| class.this).filter(|class| class.arena != Arena::PERMANENT).collect()
}

/// Places code that is not a method's own, and that lives as long as `arena`. The thread is not in native state.
pub fn install(
    arena: Arena,
    record: &Record,
    method: Link<Method>,
    objects: &Objects<'_>,
    kind: &str,
) -> Result<Link<CompiledMethod>, Failure> {
    code_cache().install_in(arena, record, method, objects, kind)
}

/// For a debugger: has every new call interpreted, or no longer. No code is lost. The thread is not in native state.
pub fn interpret_calls(are_interpreted: bool) {
    let mut cache = code_cache();
    if std::mem::replace(&mut cache.interprets_calls, are_interpreted) != are_interpreted {
        let current = code::all().into_iter().filter(|&code| code.method().compiled.get() == Some(code));
        current.for_each(|code| cache.lead_calls(code.method()));
    }
}

/// The offset of code that calls `method` in whatever way is current. It lives as long as the method.
pub fn trampoline_to(method: Link<Method>) -> Result<u32, Failure> {
    let mut cache = code_cache();
    cache.add_callee(method).map(|()| cache.callees[&method].trampoline)
}

pub(crate) fn is_in_image(code: Link<CompiledMethod>) -> bool {
    world()
        .image_code_starts
        .get()
        .and_then(|starts| starts.as_slice().last().copied())
        .is_some_and(|last| code.start <= last)
}

/// Makes an image's code jump to its method's current code: nothing lists the calls bound to it. The world is stopped.
pub(crate) fn forward_image_code(old: Link<CompiledMethod>) {
    let (mut cache, method) = (code_cache(), old.method());
    let mut jump = Target::HOST.code().forwarding_jump.to_vec();
    let slot = old.start + jump.len() as u32 - 4;
    if cache.add_callee(method).is_err() || cache.callees[&method].calls.contains(&slot) {
        return;
    }
    let callee = cache.callees.get_mut(&method).expect("just added");
    let destination = method.compiled.get().map_or(callee.trampoline, |code| code.start);
    Target::HOST.aim(jump.last_chunk_mut().expect("it ends in its slot"), slot, destination);
    // SAFETY: every thread is at a safepoint, and no safepoint or jump leads into the first bytes of a method.
    let changed = unsafe { heap::code::edit(old.start, jump.len(), |to| to.copy_from(jump.as_ptr(), jump.len())) };
    // Otherwise the old code serves its callers on.
    callee.calls.extend(changed.ok().map(|()| slot));
}

struct Installation<'a, 'o> {
    cache: &'a mut CodeCache,
    objects: &'a Objects<'o>,
    arena: Arena,
}

impl Symbols for Installation<'_, '_> {
    fn callee(&mut self, method: Link<Method>, slot: u32) -> u32 {
        let callee = self.cache.callees.get_mut(&method).expect("each callee was added");
        let block = Target::HOST.code().atomic_block;
        if slot % block > block - 4 {
            return callee.trampoline;
        }
        callee.calls.push(slot);
        let trampoline = callee.trampoline;
        self.cache.start_of(method).unwrap_or(trampoline)
    }

    fn stub(&mut self, call: RuntimeCall) -> u32 {
        world().stubs.runtime_call(call)
    }

    fn class(&mut self, class: Link<Class>) -> u32 {
        class.offset()
    }

    fn method(&mut self, method: Link<Method>) -> u32 {
        method.offset()
    }

    fn object(&mut self, object: ObjectId, slot: u32) -> u32 {
        let object = self.objects.get(object);
        Root::register(self.arena, slot, object);
        object.bits()
    }
}
