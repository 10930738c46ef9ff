//! The intermediate representation: SSA over a control-flow graph with block parameters.
//!
//! A [`Node`] and the value that it yields share one id. These rules hold between all passes:
//!
//! - Constants are interned and belong to no block. Every other node runs where its block lists it.
//! - Only a [`Exit::Jump`] passes arguments. A target of any other exit has one predecessor and no parameters, so no
//!   edge is critical.
//! - The entry block's parameters are the method's arguments, and it has no predecessor.
//! - A node that throws to a handler in this graph is the last of a block that ends in [`Exit::Catch`]. Any other node
//!   that throws unwinds the frame.
//! - An `int` in a register is zero-extended, and a `ref` is compressed. Links to metadata are `int`s.
//! - No address in an object lives across a safepoint, and neither does a new object that is still an `int`.
//! - Each access and fence states its memory order, and each allocation ends in the fence that publishes its header.
//!   Only the back end knows which orders the processor keeps anyway.
//! - Monitors nest, and a frame state lists those that are held.

mod access;
mod condition;
mod op;
mod print;
mod read;
mod stamp;
mod state;
mod vector;
mod verify;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::vm::MethodId;

pub use abi::{Fence, Order};
pub use access::{Access, Base, Location, Storage};
pub use condition::Condition;
pub use op::{Binary, Constant, Op, Unary};
pub use read::parse;
pub use stamp::{Range, Reference, Stamp};
pub use state::{Description, FrameState, FrameValues, Reason, Shape, State, VirtualObject};
pub use vector::{Lanewise, VectorOp, converts_directly};
pub use verify::verify;

/// Defines an enum without fields whose variants have names in the text form.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|it| it.name() == name)
            }
        }
    };
}
use named_enum;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Values = SmallVec<[Value; 4]>;

named_enum! {
    Type {
        Void = "void",
        Int = "int",
        Long = "long",
        Float = "float",
        Double = "double",
        Ref = "ref",
        /// Vectors of so many bits. No local, field, argument or result is one.
        V64 = "v64",
        V128 = "v128",
        V256 = "v256",
    }
}

impl Type {
    pub const fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    /// Whether a value takes 64 bits, and so two slots of a JVM frame.
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// Whether a value lives in the registers for floating point.
    pub const fn is_floating_or_vector(self) -> bool {
        self.is_floating() || self.is_vector()
    }

    /// In bytes.
    pub const fn size(self) -> u32 {
        match self {
            Self::Void | Self::Int | Self::Float | Self::Ref => 4,
            Self::Long | Self::Double | Self::V64 => 8,
            Self::V128 => 16,
            Self::V256 => 32,
        }
    }

    pub const fn bits(self) -> u32 {
        8 * self.size()
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
    /// Present on every node that can throw or reach a safepoint. On a memory access it marks an implicit null
    /// check: the base may be null, and the fault throws out of the frame.
    pub state: Option<State>,
    /// What is known of the value wherever it is available.
    pub stamp: Stamp,
}

impl Node {
    /// A node without a state, of whose value nothing is known.
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self { op, ty, args: Values::from_slice(args), state: None, stamp: Stamp::Any }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Values,
    pub nodes: Vec<Value>,
    pub exit: Exit,
    /// The expected executions for each call of the method.
    pub frequency: f32,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Block, Values),
    /// Goes to `targets[0]` if the condition holds, which it does with the given probability.
    Branch {
        condition: Condition,
        args: [Value; 2],
        targets: [Block; 2],
        probability: f32,
    },
    Switch(Box<Switch>),
    /// Goes to the first block if the last node completes, and to the second, a landing pad, if it throws. The pad
    /// starts with [`Op::CaughtException`], and the node's value is not available there.
    Catch([Block; 2]),
    Return(Option<Value>),
    /// Follows a call that never returns.
    #[default]
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub value: Value,
    /// Keys in ascending order, each with an index into `targets`.
    pub cases: Vec<(i32, u32)>,
    /// Distinct blocks. The first is the default.
    pub targets: Vec<Block>,
    /// One for each target.
    pub probabilities: Vec<f32>,
}

impl Exit {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_ref(target),
            Self::Branch { targets, .. } | Self::Catch(targets) => targets,
            Self::Switch(switch) => &switch.targets,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(target, _) => std::slice::from_mut(target),
            Self::Branch { targets, .. } | Self::Catch(targets) => targets,
            Self::Switch(switch) => &mut switch.targets,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch { args, .. } => args,
            Self::Switch(switch) => std::slice::from_ref(&switch.value),
            Self::Return(value) => value.as_slice(),
            Self::Catch(_) | Self::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch { args, .. } => args,
            Self::Switch(switch) => std::slice::from_mut(&mut switch.value),
            Self::Return(value) => value.as_mut_slice(),
            Self::Catch(_) | Self::Unreachable => &mut [],
        }
    }
}

/// One compilation unit. The arenas may hold dead entries: only what `layout` lists is part of the program.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub states: PrimaryMap<State, FrameState>,
    pub descriptions: PrimaryMap<Description, VirtualObject>,
    /// Every `Constant::Virtual` so far has a lower number.
    pub virtual_numbers: u32,
    /// The reachable blocks, entry first. After the last pass this is the order to emit them in, with cold ones last.
    pub layout: Vec<Block>,
    /// These two are as in [`crate::Options`].
    pub is_hot: bool,
    pub for_debugger: bool,
    pub explicit_null_checks: bool,
    /// See [`crate::Options::is_inspected`].
    pub is_inspected: bool,
    /// Whether some of its bytecode has a handler or holds a monitor, even if nothing there throws any more.
    pub has_try_blocks: bool,
    /// How many monitors the frame holds at the entry, after on-stack replacement.
    pub entry_locks: usize,
    /// The callees that were not inlined, but whose bytecode a pass has relied on.
    pub consulted: Vec<MethodId>,
    /// Whether its frames can be deoptimized from outside wherever they are: see [`Op::needs_values`].
    pub can_be_invalidated: bool,
    /// Whether snippets have replaced the high-level operations.
    pub is_lowered: bool,
    constants: FxHashMap<Constant, Value>,
}

impl Graph {
    pub const ENTRY: Block = Block(0);

    /// Takes over what holds of another graph as a whole, to become its copy.
    pub(crate) fn inherit(&mut self, old: &Self) {
        self.virtual_numbers = old.virtual_numbers;
        (self.is_hot, self.for_debugger, self.is_lowered) = (old.is_hot, old.for_debugger, old.is_lowered);
        self.explicit_null_checks = old.explicit_null_checks;
        self.is_inspected = old.is_inspected;
        (self.has_try_blocks, self.entry_locks) = (old.has_try_blocks, old.entry_locks);
        (self.can_be_invalidated, self.consulted) = (old.can_be_invalidated, old.consulted.clone());
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type, stamp: Stamp) -> Value {
        let param = self.nodes.push(Node { op: Op::Param, ty, args: Values::new(), state: None, stamp });
        self.blocks[block].params.push(param);
        param
    }

    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.nodes.push(node);
        self.blocks[block].nodes.push(value);
        value
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        *self.constants.entry(constant).or_insert_with(|| {
            let (op, stamp) = (Op::Const(constant), Stamp::of_constant(constant));
            self.nodes.push(Node { op, ty: constant.ty(), args: Values::new(), state: None, stamp })
        })
    }

    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match self.nodes[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of an `int` or `long` constant, sign-extended.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        self.as_constant(value)?.as_integer()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    /// Visits a node's operands, and the values in its states.
    pub fn for_each_input(&self, value: Value, mut visit: impl FnMut(Value)) {
        let node = &self.nodes[value];
        node.args.iter().copied().for_each(&mut visit);
        if let Some(state) = node.state {
            self.for_each_in_state(state, visit);
        }
    }

    /// Replaces a node's operands and the values in its states. States are shared, so it gets new ones.
    pub(crate) fn map_inputs(&mut self, value: Value, map: impl Fn(Value) -> Value) {
        self.nodes[value].args.iter_mut().for_each(|arg| *arg = map(*arg));
        self.nodes[value].state = self.nodes[value].state.map(|state| self.map_state(state, &map));
    }

    /// The nodes of the program in the order of the layout, each with its block.
    pub(crate) fn listed_nodes(&self) -> impl Iterator<Item = (Block, Value)> {
        self.layout.iter().flat_map(|&block| self[block].nodes.iter().map(move |&node| (block, node)))
    }

    pub(crate) fn has_handlers(&self) -> bool {
        self.layout.iter().any(|&block| matches!(self[block].exit, Exit::Catch(_)))
    }

    /// Whether what a node of the block throws goes to a handler in this graph.
    pub(crate) fn is_caught(&self, block: Block, node: Value) -> bool {
        matches!(self[block].exit, Exit::Catch(_)) && self[block].nodes.last() == Some(&node)
    }

    /// Whether some edge goes back in the layout, which is in reverse postorder until the last pass.
    pub(crate) fn has_cycle(&self) -> bool {
        let mut seen = cranelift_entity::EntitySet::with_capacity(self.blocks.len());
        self.layout.iter().any(|&block| {
            seen.insert(block);
            matches!(self[block].exit, Exit::Jump(target, _) if seen.contains(target))
        })
    }
}

impl std::ops::Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl std::ops::IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value]
    }
}

impl std::ops::Index<Block> for Graph {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl std::ops::IndexMut<Block> for Graph {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
