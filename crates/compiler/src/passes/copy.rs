//! Copies a graph through a new [`Builder`], which optimizes it anew with all that is now known of its loops.
//! Lowering is the same copy, with a snippet in place of each high-level node.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::builder::{Builder, Label};
use crate::cfg::Cfg;
use crate::ir::{Block, Condition, Description, Exit, Graph, Node, Op, Stamp, State, Value, Values};
use crate::loops::Loop;
use crate::snippets;
use crate::vm::Vm;

/// Code that the parser left in one block has nothing to gain.
pub(super) fn optimize_branching(graph: &mut Graph, vm: &dyn Vm) {
    if graph.layout.len() > 1 {
        optimize(graph, vm);
    }
}

pub(super) fn optimize(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = prepare(graph);
    *graph = Copier::new(graph, &cfg, vm, &mut Optimize).run();
}

pub(super) fn lower(graph: &mut Graph, vm: &dyn Vm) {
    let (cfg, mut lower) = (prepare(graph), Lower);
    let mut copier = Copier::new(graph, &cfg, vm, &mut lower);
    (copier.b.remembers_memory, copier.b.graph.is_lowered) = (false, true);
    copier.uses = (graph.is_hot && graph.has_handlers()).then(|| super::count_uses(graph));
    *graph = copier.run();
}

pub(super) fn prepare(graph: &mut Graph) -> Cfg {
    let cfg = Cfg::new(graph);
    if !cfg.loops.is_empty() {
        cfg.estimate_frequencies(graph);
    }
    cfg
}

/// What a copy does differently. Blocks are the old graph's, and values the new one's unless named `old`.
///
/// A *header* is a block that gets edges after it has been copied: it heads a loop, or the graph is irreducible.
pub(super) trait Rewrite {
    fn node(&mut self, b: &mut Builder, old: Value, node: &Node, args: &[Value]) -> Value;

    /// Sees the operands of an exit other than a jump.
    fn exit(&mut self, _b: &mut Builder, _exit: &Exit, _args: &mut [Value]) {}

    /// The current block is about to become an edge to a block that is not copied yet.
    fn leave(&mut self, _b: &Builder) {}

    /// Merges those edges. Returns the values of the block's `inputs`.
    fn merge(&mut self, b: &mut Builder, _block: Block, _inputs: &[Value], edges: Label) -> Option<Values> {
        b.bind(edges)
    }

    /// The old nodes of a loop that are to be computed in front of it too, operands first.
    fn invariants(&mut self, _header: Block) -> Vec<Value> {
        Vec::new()
    }

    /// Adds one of those in front of the loop, if it can. Otherwise those that use it are passed over.
    fn invariant(&mut self, _b: &mut Builder, _header: Block, _old: Value, _: &Node, _args: &[Value]) -> Option<Value> {
        None
    }

    /// Sees the arguments of the first edge to a header, and may add more.
    fn open_header(&mut self, _b: &mut Builder, _header: Block, _args: &mut Values) {}

    /// The header is about to be copied, with these parameters. They must become the values of the old ones.
    fn enter_header(&mut self, _b: &mut Builder, _header: Block, _params: &mut Values) {}

    /// Sees the arguments of each later edge, and must add as many as for the first.
    fn close_header(&mut self, _b: &mut Builder, _header: Block, _args: &mut Values) {}
}

struct Optimize;

impl Rewrite for Optimize {
    fn node(&mut self, b: &mut Builder, _: Value, node: &Node, args: &[Value]) -> Value {
        b.emit(node.op, node.ty, args, node.stamp)
    }
}

struct Lower;

impl Rewrite for Lower {
    fn node(&mut self, b: &mut Builder, _: Value, node: &Node, args: &[Value]) -> Value {
        snippets::lower(b, node, args)
    }
}

/// The new edges that lead to an old block.
#[derive(Default)]
struct Target {
    pending: Label,
    /// Set once later edges must jump to this block: it heads a loop, or the graph is irreducible.
    header: Option<Block>,
    is_due: bool,
}

pub(super) struct Copier<'a> {
    old: &'a Graph,
    cfg: &'a Cfg,
    b: Builder<'a>,
    rewrite: &'a mut dyn Rewrite,
    values: SecondaryMap<Value, Option<Value>>,
    states: SecondaryMap<State, Option<State>>,
    descriptions: SecondaryMap<Description, Option<Description>>,
    /// By position in the order.
    targets: Vec<Target>,
    /// No block before this position is due.
    cursor: usize,
    /// Those of the old values, if an exception that has none is not to be made.
    uses: Option<SecondaryMap<Value, u32>>,
}

impl<'a> Copier<'a> {
    pub(super) fn new(old: &'a Graph, cfg: &'a Cfg, vm: &'a dyn Vm, rewrite: &'a mut dyn Rewrite) -> Self {
        let mut b = Builder::new(vm, old.nodes.len() * 3 / 2);
        b.graph.inherit(old);
        let (mut values, mut states) = (SecondaryMap::new(), SecondaryMap::new());
        values.resize(old.nodes.len());
        states.resize(old.states.len());
        let targets = cfg.order.iter().map(|_| Target::default()).collect();
        let descriptions = SecondaryMap::new();
        Self { old, cfg, b, rewrite, values, states, descriptions, targets, cursor: 0, uses: None }
    }

    pub(super) fn run(mut self) -> Graph {
        for &param in &self.old[Graph::ENTRY].params {
            self.values[param] = Some(self.b.graph.add_param(Graph::ENTRY, self.old.ty(param), self.old[param].stamp));
        }
        self.copy_block(Graph::ENTRY);
        while let Some(&block) = self.cfg.order.get(self.cursor) {
            self.cursor += 1;
            if std::mem::take(&mut self.targets[self.cursor - 1].is_due) {
                self.enter(block);
                self.copy_block(block);
            }
        }
        self.b.finish()
    }

    fn value(&mut self, old: Value) -> Value {
        self.values[old].unwrap_or_else(|| {
            let new = self.b.constant(self.old.as_constant(old).expect("a definition is copied before its uses"));
            self.values[old] = Some(new);
            new
        })
    }

    fn values(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.value(value)).collect()
    }

    fn state(&mut self, old: State) -> State {
        if let Some(new) = self.states[old] {
            return new;
        }
        let mut state = self.old.states[old].clone();
        state.caller = state.caller.map(|caller| self.state(caller));
        if let Some(values) = &mut state.values {
            values.iter_mut().for_each(|value| *value = self.value(*value));
            values.objects.iter_mut().for_each(|object| *object = self.description(*object));
        }
        *self.states[old].insert(self.b.graph.states.push(state))
    }

    fn description(&mut self, old: Description) -> Description {
        self.descriptions[old].unwrap_or_else(|| {
            let mut object = self.old.descriptions[old].clone();
            object.values.iter_mut().for_each(|value| *value = self.value(*value));
            *self.descriptions[old].insert(self.b.graph.descriptions.push(object))
        })
    }

    /// What the edges to a block carry: its parameters, or the exception of a landing pad.
    fn inputs(&self, block: Block) -> &'a [Value] {
        let data = &self.old[block];
        match data.nodes.first() {
            Some(&first) if self.old[first].op == Op::CaughtException => &data.nodes[..1],
            _ => &data.params,
        }
    }

    fn goto(&mut self, block: Block, values: &[Value]) {
        if !self.b.is_reachable() {
            return;
        }
        let position = self.cfg.position(block);
        let target = &mut self.targets[position];
        let mut values = Values::from_slice(values);
        if target.header.is_some() {
            self.rewrite.close_header(&mut self.b, block, &mut values);
        } else {
            target.is_due = true;
            self.cursor = self.cursor.min(position);
            if self.cfg.is_irreducible && self.cfg.predecessors(block).len() > 1 {
                self.rewrite.open_header(&mut self.b, block, &mut values);
                target.header = Some(self.b.add_open_block(Graph::ENTRY, &values));
            }
        }
        match target.header {
            Some(header) => self.b.end(Exit::Jump(header, values)),
            None => {
                self.rewrite.leave(&self.b);
                self.b.goto(&mut target.pending, &values);
            }
        }
    }

    fn enter(&mut self, block: Block) {
        let (inputs, position) = (self.inputs(block), self.cfg.position(block));
        let target = &mut self.targets[position];
        self.b.resume(target.header);
        let mut values = Values::new();
        if target.header.is_none() {
            let edges = std::mem::take(&mut target.pending);
            values = self.rewrite.merge(&mut self.b, block, inputs, edges).unwrap_or_default();
            if let Some(id) = self.cfg.loop_headed_by(block) {
                self.copy_invariants(block);
                if !self.b.is_reachable() {
                    return;
                }
                self.rewrite.open_header(&mut self.b, block, &mut values);
                let stamps = inputs.iter().map(|&old| self.old[old].stamp).chain(std::iter::repeat(Stamp::Any));
                let entry: SmallVec<[_; 8]> = values.iter().copied().zip(stamps).collect();
                let body = self.b.remembers_memory.then(|| Loop::new(self.cfg, id));
                let effects = body.iter().flat_map(|body| body.effects(self.old)).copied();
                self.targets[position].header = Some(self.b.begin_loop(&entry, effects));
            }
        }
        if let Some(header) = self.targets[position].header {
            values = self.b.graph[header].params.clone();
            self.rewrite.enter_header(&mut self.b, block, &mut values);
        }
        // The builder cannot tell how often a loop will run before it has seen the exits.
        if !self.cfg.loops.is_empty() {
            self.b.set_frequency(self.old[block].frequency);
        }
        for (&old, new) in inputs.iter().zip(values) {
            self.values[old] = Some(new);
            self.b.refine(new, self.old[old].stamp);
        }
    }

    fn copy_invariants(&mut self, header: Block) {
        for value in self.rewrite.invariants(header) {
            let node = &self.old[value];
            let is_copied = |&arg: &Value| self.values[arg].is_some() || self.old.as_constant(arg).is_some();
            if self.b.is_reachable() && node.args.iter().all(is_copied) {
                let args = self.values(&node.args);
                (self.b.state, self.b.catching) = (node.state.map(|state| self.state(state)), false);
                self.values[value] = self.rewrite.invariant(&mut self.b, header, value, node, &args);
            }
        }
    }

    fn copy_block(&mut self, block: Block) {
        let data = &self.old[block];
        for (index, &value) in data.nodes.iter().enumerate() {
            let node = &self.old[value];
            if node.op != Op::CaughtException && self.b.is_reachable() {
                let args = self.values(&node.args);
                self.b.state = node.state.map(|state| self.state(state));
                self.b.catching = index + 1 == data.nodes.len() && matches!(data.exit, Exit::Catch(_));
                self.b.ignores_exception = match (&data.exit, &self.uses) {
                    (&Exit::Catch([_, pad]), Some(uses)) => uses[self.old[pad].nodes[0]] == 0,
                    _ => false,
                };
                self.b.likelihood = match data.exit {
                    Exit::Branch { condition: Condition::Ne, args, probability, .. } if args[0] == value => probability,
                    Exit::Branch { condition: Condition::Eq, args, probability, .. } if args[0] == value => {
                        1.0 - probability
                    }
                    _ => 0.5,
                };
                self.values[value] = Some(self.rewrite.node(&mut self.b, value, node, &args));
            }
        }
        if !self.b.is_reachable() && !matches!(data.exit, Exit::Catch(_)) {
            return;
        }
        let mut args = self.values(data.exit.args());
        if !matches!(data.exit, Exit::Jump(..)) {
            self.rewrite.exit(&mut self.b, &data.exit, &mut args);
        }
        match &data.exit {
            Exit::Jump(target, _) => self.goto(*target, &args),
            Exit::Branch { condition, targets, probability, .. } => {
                let blocks = self.b.branch(*condition, args[0], args[1], *probability);
                self.fan_out(&blocks, targets);
            }
            Exit::Switch(switch) => {
                let blocks = self.b.switch(args[0], &switch.cases, &switch.probabilities);
                self.fan_out(&blocks, &switch.targets);
            }
            Exit::Catch([normal, pad]) => {
                self.goto(*normal, &[]);
                for (block, exception) in std::mem::take(&mut self.b.thrown).into_edges() {
                    self.b.resume(Some(block));
                    self.goto(*pad, &exception);
                }
            }
            Exit::Return(_) => self.b.end(Exit::Return(args.first().copied())),
            Exit::Unreachable => self.b.end(Exit::Unreachable),
        }
    }

    fn fan_out(&mut self, blocks: &[Option<Block>], targets: &[Block]) {
        for (&block, &target) in blocks.iter().zip(targets) {
            self.b.resume(block);
            self.goto(target, &[]);
        }
    }
}
