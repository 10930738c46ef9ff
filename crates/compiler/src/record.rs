//! A compiled method before linking. It holds no address, so it can be cached and placed anywhere.

use abi::RuntimeCall;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use target::Target;

use crate::ir::{Constant, Description, FrameState, Graph, Node, Op, State, Type, Value, VirtualObject};
use crate::vm::{ClassId, MethodId, ObjectId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The machine that the code is for. Registers go by its numbers.
    pub target: Target,
    /// The entry point is at offset 0.
    pub code: Vec<u8>,
    /// As `abi::frame` counts it: without the return address.
    pub frame_size: u32,
    pub relocations: Vec<Relocation>,
    /// In ascending order of `return_offset`.
    pub stack_maps: Vec<StackMap>,
    /// The positions that stack maps name. A caller comes before its callees.
    pub scopes: Vec<Scope>,
    /// What the stack maps' snapshots refer to, if there are any.
    pub layouts: Option<Box<Layouts>>,
    /// See [`Graph::can_be_invalidated`].
    pub can_be_invalidated: bool,
    pub dependencies: Vec<Dependency>,
    /// The callees whose bytecode it holds a copy of, or relies on.
    pub inlined: Vec<MethodId>,
    /// If a call or poll that returns has a snapshot: the offset of the code that a frame can be made to return to
    /// instead. That puts the result of the call in the thread's first argument, and calls `RuntimeCall::Deoptimize`.
    /// The highest word of the frame is then left to the runtime.
    pub deoptimization_entry: Option<u32>,
    /// In code that is entered at a loop: the locals that are its arguments, in order.
    pub entry_locals: Vec<u16>,
    /// In code for a debugger.
    pub debug: Option<Box<Debug>>,
}

/// Both lists are in ascending order of their offsets, and each entry holds until the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Debug {
    pub positions: Vec<Position>,
    /// Each offset at which the frame is made or gone, with its size from there on.
    pub frame_sizes: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub offset: u32,
    /// An index into [`Record::scopes`].
    pub scope: u32,
    pub starts_line: bool,
}

/// Four bytes of code that the linker fills with the symbol's value plus the addend, or that are the slot of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Symbol,
    pub addend: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The method's code or trampoline, which [`Target::aim`] aims the call at.
    Call(MethodId),
    /// The same for the stub.
    Runtime(RuntimeCall),
    /// The class's link.
    Class(ClassId),
    /// The method's link.
    Method(MethodId),
    ClassHash(ClassId),
    /// The compressed reference.
    Object(ObjectId),
    /// The offset in the range of an object that never moves.
    ObjectOffset(ObjectId),
}

/// A return address at which the stack can be walked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackMap {
    pub return_offset: u32,
    /// The 8-byte slots that hold references, counted up from the stack pointer, in ascending order.
    pub reference_slots: smallvec::SmallVec<[u16; 8]>,
    /// One bit for each register that holds a reference, by its number in the instruction set.
    pub reference_registers: u32,
    /// The innermost position, as an index into [`Record::scopes`].
    pub scope: u32,
    /// The offset of the code that takes an exception thrown here.
    pub landing_pad: Option<u32>,
    /// Present if the interpreter can take over here, or the frames can be looked into.
    pub snapshot: Option<Snapshot>,
}

/// Where a stack map keeps what interpreted frames would hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// The innermost frame, in the record's [`Layouts`].
    pub state: State,
    /// Each of its values that is no constant, in ascending order.
    pub homes: Box<[(Value, Home)]>,
    pub resumption: Resumption,
}

/// How the interpreter goes on with the innermost frame of a snapshot, if the call there has not thrown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumption {
    /// It executes the instruction.
    Execute,
    /// The same, once the monitor that the call has entered is released.
    Unlock,
    /// It pushes the result of the call, and goes on after the instruction.
    Return(Type),
}

impl Resumption {
    pub fn of(node: &Node) -> Self {
        match node.op {
            op if op.completes_instruction() => Self::Return(node.ty),
            Op::CallRuntime(RuntimeCall::MonitorEnter) => Self::Unlock,
            _ => Self::Execute,
        }
    }
}

/// The states of a graph, which most stack maps share most of.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layouts {
    pub states: PrimaryMap<State, FrameState>,
    pub descriptions: PrimaryMap<Description, VirtualObject>,
    pub constants: FxHashMap<Value, Constant>,
}

impl Layouts {
    pub fn of(graph: Graph) -> Self {
        let in_frames = graph.states.values().flat_map(|state| &state.values).flat_map(|values| values.iter());
        let values = in_frames.chain(graph.descriptions.values().flat_map(|object| object.values.iter().copied()));
        let constants = values.filter_map(|value| Some((value, graph.as_constant(value)?))).collect();
        Self { states: graph.states, descriptions: graph.descriptions, constants }
    }

    /// A state and those of its callers, innermost first.
    pub fn frames(&self, state: State) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self.states[state]), |frame| frame.caller.map(|caller| &self.states[caller]))
    }
}

/// Where a value is. Registers go by their numbers in the instruction set, and slots count up from the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Register(Type, u8),
    Slot(Type, u16),
}

/// A bytecode position in a method that may be inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub method: MethodId,
    pub bci: u16,
    /// An index into [`Record::scopes`].
    pub caller: Option<u32>,
}

/// A fact that code relies on without testing it. Whoever changes it deoptimizes the code first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependency {
    /// See [`Vm::is_overridden`](crate::vm::Vm::is_overridden).
    NotOverridden(MethodId),
    /// See [`Vm::has_one_concrete_subtype`](crate::vm::Vm::has_one_concrete_subtype).
    OneConcreteSubtype(ClassId),
    CallSiteTarget {
        site: ObjectId,
        target: ObjectId,
    },
    /// No shared arena is closed between two calls of one frame, so the code may reuse a test that one is open.
    ArenasStayOpen,
}
