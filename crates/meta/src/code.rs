//! What the VM needs to know about compiled code to walk, scan and unwind its frames.

use crate::{Class, Link, List, Method, Root, links, metadata, plain};

#[repr(C)]
pub struct CompiledMethod {
    /// The offset in the range of the first instruction, which is the entry.
    pub start: u32,
    pub size: u32,
    /// The bytes from the stack pointer to the return address.
    pub frame_size: u32,
    /// Sorted by `return_offset`.
    pub stack_maps: List<StackMap>,
    /// Scope 0 is the method itself.
    pub scopes: List<Scope>,
    /// The reference maps that do not fit in their stack maps: each is a count of words, then the words.
    pub large_maps: List<u32>,
    /// If the code has an arena of its own: the object that a frame holds to keep it. An image's code has none.
    pub keeper: Root,
    /// The methods whose bytecode the code relies on, and that have no scope.
    pub inlined: List<Link<Method>>,
    pub snapshots: Option<Link<Snapshots>>,
}

metadata!(CompiledMethod { stack_maps, scopes, large_maps, inlined, snapshots });

/// What it takes to deoptimize the frames of some code. Only the JIT reads it.
#[repr(C)]
pub struct Snapshots {
    pub encoded: List<u8>,
    /// What that names by an index.
    pub classes: List<Link<Class>>,
    pub objects: List<Root>,
}

metadata!(Snapshots { encoded, classes, objects });

/// A return address into compiled code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StackMap {
    /// From the start of the code.
    pub return_offset: u32,
    /// From the start of the code, or zero if exceptions unwind the frame.
    pub landing_pad: u32,
    /// What holds references: a bit for each of the target's general registers, then one for each slot from the stack
    /// pointer up. With [`StackMap::LARGE_MAP`], the other bits are instead the index of a longer map of that form in
    /// `large_maps`.
    pub map: u32,
    pub scope: u16,
    pub bci: u16,
}

plain!(StackMap);

impl StackMap {
    pub const LARGE_MAP: u32 = 1 << 31;
}

/// A method that was inlined, and where.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scope {
    pub method: Link<Method>,
    /// The calling scope and the call's bytecode index. Both are unused in scope 0.
    pub caller: u16,
    pub caller_bci: u16,
}

links!(Scope { method });

impl CompiledMethod {
    pub fn method(&self) -> Link<Method> {
        self.scopes[0].method
    }

    /// Every method whose bytecode the code relies on, with repeats.
    pub fn methods(&self) -> impl Iterator<Item = Link<Method>> + use<> {
        self.scopes.values().map(|scope| scope.method).chain(self.inlined.values())
    }

    /// The stack map of a return address, given as an offset in the range.
    pub fn stack_map(&self, pc: u32) -> Option<Link<StackMap>> {
        let stack_maps = self.stack_maps.as_slice();
        stack_maps
            .binary_search_by_key(&(pc - self.start), |stack_map| stack_map.return_offset)
            .ok()
            .map(|index| Link::to(&stack_maps[index]))
    }

    /// The positions of the bits that are set in the reference map of `stack_map`.
    pub fn references<'a>(&'a self, stack_map: &'a StackMap) -> impl Iterator<Item = usize> + use<'a> {
        let words = if stack_map.map & StackMap::LARGE_MAP == 0 {
            std::slice::from_ref(&stack_map.map)
        } else {
            let map = &self.large_maps.as_slice()[(stack_map.map & !StackMap::LARGE_MAP) as usize..];
            &map[1..=map[0] as usize]
        };
        words.iter().enumerate().flat_map(|(index, &word)| {
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0).map(move |word| 32 * index + word.trailing_zeros() as usize)
        })
    }
}
