//! Copies what the VM's [`World`] reaches, and links compiled code to the copy.
//!
//! `graph.rs` finds the metadata and objects, `layout.rs` gives each its place, and this module copies them, rewriting
//! every link and reference. No Java runs and nothing is collected meanwhile, so references stay valid throughout.
#![expect(unsafe_code, reason = "reads objects as bytes")]

use std::mem::offset_of;

use abi::object::{CLASS, HASH_SHIFT, REF_SHIFT, STATUS};
use abi::range::{HEAP_START, METADATA_START};
use classpath::Result;
use heap::{ObjRef, ObjectStartsBuilder};
use image_format::{Links, Snapshot};
use vm::bindings::metadata_link;
use vm::meta::{Array, Block, Visitor};
use vm::{Class, Env, Link, Method, World};

use super::code::{self, Code};
use super::debug::DebugInfo;
use super::graph::Graph;
use super::layout::Layout;
use super::{forbidden, shelves, startup};
use crate::boot::Roots;
use crate::compile::Compilation;
use crate::nodes::{Node, references, slot_offset};
use crate::options::Packing;

pub(crate) struct Written {
    pub(crate) snapshot: Snapshot,
    pub(crate) classes: Vec<Link<Class>>,
    pub(crate) objects: Vec<ObjRef>,
    pub(crate) debug: Option<DebugInfo>,
}

/// Copies the suspended VM. `searched` is the metadata that a start reads, and `symbols` asks for debug information.
pub(crate) fn snapshot(
    env: &Env,
    roots: &Roots,
    compilation: &Compilation,
    searched: &[Block],
    symbols: bool,
    packing: Packing,
) -> Result<Written> {
    let (compiled, target) = (&compilation.methods, compilation.target);
    vm::strings::freeze(env);
    let code = Code::place(compiled, target, compilation.stored)?;
    let world = Block::of(World::link());
    let named = compiled.iter().flat_map(|compiled| code::targets(&compiled.record));
    let names = searched.iter().copied().filter(|block| block.is::<Array<u8>>());
    let mut graph = Graph::reachable_from(names.chain([world]).map(Node::Block).chain(named));
    forbidden::check(env, &graph)?;
    graph.index_symbols();
    let touched = startup::working_set(env, roots, compilation, searched);
    let cold = (packing != Packing::Nothing).then(|| shelves::cold_blocks(&graph, &touched, compilation));
    let layout = Layout::new(&graph, &touched, &cold.unwrap_or_default(), packing, target.page_size())?;

    let mut metadata = copy_metadata(&graph, &layout, &code);
    let packer = packing.packer(target, (layout.metadata_end - layout.packed_start + code.packed_size()) as usize);
    let pieces = |bytes: &[u8]| bytes.len().div_ceil(packer.piece_size) as u32;
    let cold_metadata = metadata.split_off((layout.packed_start - METADATA_START) as usize);
    let packed_metadata = packer.pack_metadata(&cold_metadata, &layout.packed_blocks);
    let writable_metadata = metadata.split_off((layout.writable_start - METADATA_START) as usize);
    let (heap, object_starts) = copy_objects(&graph, &layout);
    let mut code_bytes = code.link(&layout);
    let cold_code = code_bytes.split_off(code.stored_size() as usize);
    let debug = symbols.then(|| code.describe());
    let main = roots.main.map(|main| [main.class.offset(), main.method.offset()].map(|offset| layout.block(offset)));
    let [main_class, main_method] = main.unwrap_or_default();
    let (world, target) = (layout.block(world.offset), target.to_bits());
    let (metadata_pieces, code_pieces) = (pieces(&cold_metadata), pieces(&cold_code));
    let piece_size = (packer.piece_size >> 10) as u16;
    let snapshot = Snapshot {
        links: Links { world, main_class, main_method, metadata_pieces, code_pieces, target, piece_size },
        read_only_metadata: metadata,
        writable_metadata,
        code: code_bytes,
        packed_metadata,
        packed_code: packer.pack_code(&cold_code),
        heap,
        object_starts,
    };
    let mut classes: Vec<Link<Class>> = graph.blocks.iter().filter_map(|block| block.downcast()).collect();
    classes.sort_unstable_by_key(|class| class.offset());
    Ok(Written { snapshot, classes, objects: graph.objects, debug })
}

fn put(bytes: &mut [u8], offset: u32, value: u32) {
    bytes[offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
}

/// Rewrites the slots in the copy of one block.
struct Rewriter<'a> {
    copy: &'a mut [u8],
    original: u32,
    layout: &'a Layout,
}

impl Visitor for Rewriter<'_> {
    fn link(&mut self, slot: u32, target: Block) {
        put(self.copy, slot - self.original, self.layout.block(target.offset));
    }

    fn object(&mut self, slot: u32, object: ObjRef) {
        put(self.copy, slot - self.original, self.layout.object(object));
    }
}

fn copy_metadata(graph: &Graph, layout: &Layout, code: &Code) -> Vec<u8> {
    let mut metadata = vec![0; (layout.metadata_end - METADATA_START) as usize];
    for &block in &graph.blocks {
        let copy = &mut metadata[(layout.block(block.offset) - METADATA_START) as usize..][..block.size as usize];
        copy.copy_from_slice(block.bytes());
        if let Some(method) = block.downcast::<Method>() {
            put(copy, offset_of!(Method, entry) as u32, code.entry(method));
            put(copy, offset_of!(Method, counter) as u32, 0);
        }
        block.visit(&mut Rewriter { copy, original: block.offset, layout });
    }
    metadata
}

/// Returns the image heap and its table of object starts.
fn copy_objects(graph: &Graph, layout: &Layout) -> (Vec<u8>, Vec<u8>) {
    let (mut heap, mut starts) = (vec![0; layout.heap_size as usize], ObjectStartsBuilder::new());
    for &object in &graph.objects {
        let (bits, size) = (layout.object(object), object.size());
        starts.record(bits, size);
        let copy = &mut heap[((bits as usize) << REF_SHIFT) - HEAP_START as usize..][..size];
        // SAFETY: the object is live, and nothing changes it meanwhile.
        copy.copy_from_slice(unsafe { std::slice::from_raw_parts(object.address(), size) });
        put(copy, CLASS, layout.block(object.class_offset()));
        let hash = object.status().load(std::sync::atomic::Ordering::Relaxed) >> HASH_SHIFT;
        put(copy, STATUS, hash << HASH_SHIFT);
        references(object, |slot, target| put(copy, slot_offset(object, slot), layout.object(target)));
        if let Some((offset, target)) = metadata_link(object) {
            put(copy, offset, layout.block(target.offset));
        }
    }
    (heap, starts.finish(layout.heap_size))
}
