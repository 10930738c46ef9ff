//! Lays out the code of an image: the stubs and the interpreter, then the compiled methods.

use std::sync::atomic::Ordering::Relaxed;

use abi::RuntimeCall;
use abi::range::CODE_START;
use classpath::{Error, Result};
use compiler::record::Record;
use compiler::vm::ObjectId;
use heap::ObjRef;
use jit::link::{self, CODE_ALIGNMENT, Reference};
use rustc_hash::FxHashMap;
use target::Target;
use vm::meta::{Arena, Block};
use vm::stubs::ImageStubs;
use vm::{Class, Link, Method, world};

use super::debug::{CodeSymbol, DebugInfo, Placed};
use super::layout::Layout;
use crate::compile::Compiled;
use crate::nodes::Node;

/// The JIT keeps this much of the range's code.
const LEFT_TO_JIT: u32 = 32 << 20;

pub(super) struct Code<'a> {
    compiled: &'a [Compiled],
    target: Target,
    stubs: ImageStubs,
    /// Where a direct call of each method goes, as an offset in the range.
    callees: FxHashMap<Link<Method>, u32>,
    /// The callees that are not compiled. The trampoline of each follows its first caller.
    trampolines: Vec<Link<Method>>,
    /// Where the compressed code starts, if there is any.
    packed_start: Option<u32>,
    end: u32,
}

fn object(id: ObjectId) -> ObjRef {
    ObjRef::from_bits(id.0).expect("an id is never zero")
}

/// What the code of `record` needs in the image.
pub(super) fn targets(record: &Record) -> impl Iterator<Item = Node> {
    link::references(record).map(|reference| match reference {
        Reference::Callee(method) | Reference::Method(method) => Node::Block(Block::of(method)),
        Reference::Class(class) => Node::Block(Block::of(class)),
        Reference::Object(id) => Node::Object(object(id)),
    })
}

impl<'a> Code<'a> {
    /// Gives each method its place, and describes it in the build's metadata. Those after the first `stored` are to be
    /// compressed.
    pub(super) fn place(compiled: &'a [Compiled], target: Target, stored: usize) -> Result<Self> {
        let callees = compiled.iter().map(|compiled| (compiled.method, 0)).collect();
        let stubs = vm::stubs::for_image(target);
        let mut code = Self {
            compiled,
            target,
            stubs,
            callees,
            trampolines: Vec::new(),
            packed_start: None,
            end: world().stubs.end(),
        };
        let mut described = Vec::with_capacity(compiled.len());
        for Compiled { method, record, tables, is_hot } in compiled {
            if described.len() == stored {
                code.end = code.end.next_multiple_of(target.page_size());
                code.packed_start = Some(code.end);
            }
            let start = code.take(*method, record.code.len())?;
            if *is_hot {
                world().trained_code_end.store(code.end, Relaxed);
            }
            described.push(tables.describe(start, record.code.len(), &jit::Objects::Frozen, Arena::PERMANENT));
            for reference in link::references(record) {
                if let Reference::Callee(callee) = reference
                    && !code.callees.contains_key(&callee)
                {
                    code.take(callee, target.code().trampoline_size)?;
                    code.trampolines.push(callee);
                }
            }
        }
        described.iter().for_each(|&description| description.method().compiled.set(description));
        let starts = Arena::PERMANENT.list(described.iter().map(|description| description.start));
        if let (Some(descriptions), Some(starts)) = (Arena::PERMANENT.copy(&described).0, starts.0) {
            world().image_code.set(descriptions);
            world().image_code_starts.set(starts);
        }
        Ok(code)
    }

    fn take(&mut self, method: Link<Method>, size: usize) -> Result<u32> {
        let start = self.end.next_multiple_of(CODE_ALIGNMENT);
        self.end = start + size as u32;
        let limit = self.target.code().end - LEFT_TO_JIT;
        if self.end > limit {
            let cause = format!("its compiled code exceeds {} MB", (limit - CODE_START) >> 20);
            return Err(Error::new("the image is too large", cause, "compile fewer methods ahead"));
        }
        self.callees.insert(method, start);
        Ok(start)
    }

    /// How many of the linked bytes are not to be compressed.
    pub(super) fn stored_size(&self) -> u32 {
        self.packed_start.unwrap_or(self.end) - CODE_START
    }

    pub(super) fn packed_size(&self) -> u32 {
        self.end - CODE_START - self.stored_size()
    }

    /// The value for the method's entry cell.
    pub(super) fn entry(&self, method: Link<Method>) -> u32 {
        let stub = || *self.stubs.moved.get(&method.entry.load(Relaxed)).expect("a build runs no code but the stubs");
        method.compiled.get().map_or_else(stub, |code| code.start)
    }

    pub(super) fn link(&self, layout: &Layout) -> Vec<u8> {
        let mut bytes = self.stubs.code.clone();
        bytes.resize((self.end - CODE_START) as usize, self.target.code().filler);
        let place = |method, size| {
            let start = (self.callees[&method] - CODE_START) as usize;
            start..start + size
        };
        for Compiled { method, record, .. } in self.compiled {
            let symbols = &mut ImageSymbols { code: self, layout };
            link::relocate(record, &mut bytes[place(*method, record.code.len())], self.callees[method], symbols);
        }
        for &method in &self.trampolines {
            let trampoline = self.target.trampoline(layout.block(method.offset()));
            bytes[place(method, trampoline.len())].copy_from_slice(&trampoline);
        }
        bytes
    }

    pub(super) fn describe(&self) -> DebugInfo {
        let place =
            |Compiled { method, record, .. }: &'a _| Placed { method: *method, record, start: self.callees[method] };
        let size = self.target.code().trampoline_size as u32;
        let name = |to| CodeSymbol { name: format!("{to}@trampoline"), start: self.callees[to], size };
        let methods: Vec<_> = self.compiled.iter().map(place).collect();
        DebugInfo::new(self.target, &methods, self.trampolines.iter().map(name).collect())
    }
}

struct ImageSymbols<'a> {
    code: &'a Code<'a>,
    layout: &'a Layout,
}

impl link::Symbols for ImageSymbols<'_> {
    fn callee(&mut self, method: Link<Method>, _: u32) -> u32 {
        self.code.callees[&method]
    }

    fn stub(&mut self, call: RuntimeCall) -> u32 {
        world().stubs.runtime_call(call)
    }

    fn class(&mut self, class: Link<Class>) -> u32 {
        self.layout.block(class.offset())
    }

    fn method(&mut self, method: Link<Method>) -> u32 {
        self.layout.block(method.offset())
    }

    fn object(&mut self, id: ObjectId, _: u32) -> u32 {
        self.layout.object(object(id))
    }
}
