//! Copies a graph through a new [`Builder`], which optimizes it anew with all that is now known of its loops.
//! Lowering is the same copy, with a snippet in place of each high-level node.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::builder::{Builder, Effect, Label};
use crate::cfg::{Cfg, LoopId};
use crate::ir::{Block, Condition, Exit, Graph, Node, Op, State, Value, Values};
use crate::snippets;
use crate::vm::Vm;

/// Code that the parser left in one block has nothing to gain.
pub(super) fn optimize_branching(graph: &mut Graph, vm: &dyn Vm) {
    if graph.layout.len() > 1 {
        optimize(graph, vm);
    }
}

pub(super) fn optimize(graph: &mut Graph, vm: &dyn Vm) {
    *graph = Copier::new(graph, vm, |b, node, args| b.emit(node.op, node.ty, args, node.stamp)).run();
}

pub(super) fn lower(graph: &mut Graph, vm: &dyn Vm) {
    let mut copier = Copier::new(graph, vm, snippets::lower);
    copier.b.remembers_memory = false;
    *graph = copier.run();
}

/// The new edges that lead to an old block.
#[derive(Default)]
struct Target {
    pending: Label,
    /// Set once later edges must jump to this block: it heads a loop, or the graph is irreducible.
    header: Option<Block>,
    is_due: bool,
}

struct Copier<'a> {
    old: &'a Graph,
    cfg: Cfg,
    b: Builder<'a>,
    copy_node: fn(&mut Builder, &Node, &[Value]) -> Value,
    values: SecondaryMap<Value, Option<Value>>,
    /// By position in the order.
    targets: Vec<Target>,
    /// No block before this position is due.
    cursor: usize,
    loop_effects: SecondaryMap<LoopId, Vec<Effect>>,
}

impl<'a> Copier<'a> {
    fn new(old: &'a mut Graph, vm: &'a dyn Vm, copy_node: fn(&mut Builder, &Node, &[Value]) -> Value) -> Self {
        let cfg = Cfg::new(old);
        if !cfg.loops.is_empty() {
            cfg.estimate_frequencies(old);
        }
        let mut b = Builder::new(vm, old.nodes.len() * 3 / 2);
        b.graph.states = old.states.clone();
        b.graph.kernels = old.kernels.clone();
        b.graph.for_debugger = old.for_debugger;
        let mut values = SecondaryMap::new();
        values.resize(old.nodes.len());
        let targets = cfg.order.iter().map(|_| Target::default()).collect();
        Self { old, cfg, b, copy_node, values, targets, cursor: 0, loop_effects: SecondaryMap::new() }
    }

    fn run(mut self) -> Graph {
        if self.b.remembers_memory {
            self.summarize_loops();
        }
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

    fn summarize_loops(&mut self) {
        for &block in &self.cfg.order {
            for id in self.cfg.loops_of(block) {
                for effect in self.old[block].nodes.iter().map(|&node| Effect::of(self.old[node].op)) {
                    if !self.loop_effects[id].contains(&effect) {
                        self.loop_effects[id].push(effect);
                    }
                }
            }
        }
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
        if self.old.states[old].values.is_none() {
            return old;
        }
        let mut state = self.old.states[old].clone();
        state.caller = state.caller.map(|caller| self.state(caller));
        state.values.iter_mut().flat_map(|values| values.iter_mut()).for_each(|value| *value = self.value(*value));
        self.b.graph.states.push(state)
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
        if target.header.is_none() {
            target.is_due = true;
            self.cursor = self.cursor.min(position);
            let is_open = self.cfg.is_irreducible && self.cfg.predecessors(block).len() > 1;
            target.header = is_open.then(|| self.b.add_open_block(values));
        }
        match target.header {
            Some(header) => self.b.end(Exit::Jump(header, values.into())),
            None => self.b.goto(&mut target.pending, values),
        }
    }

    fn enter(&mut self, block: Block) {
        let inputs = self.inputs(block);
        let target = &mut self.targets[self.cfg.position(block)];
        self.b.resume(target.header);
        let mut values = Values::new();
        if target.header.is_none() {
            values = self.b.bind(std::mem::take(&mut target.pending)).unwrap_or_default();
            if let Some(id) = self.cfg.loop_headed_by(block) {
                let entry: SmallVec<[_; 8]> =
                    values.iter().zip(inputs).map(|(&new, &old)| (new, self.old[old].stamp)).collect();
                target.header = Some(self.b.begin_loop(&entry, self.loop_effects[id].iter().copied()));
            }
        }
        if let Some(header) = target.header {
            values = self.b.graph[header].params.clone();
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

    fn copy_block(&mut self, block: Block) {
        let data = &self.old[block];
        for (index, &value) in data.nodes.iter().enumerate() {
            let node = &self.old[value];
            if node.op != Op::CaughtException {
                let args = self.values(&node.args);
                self.b.state = node.state.map(|state| self.state(state));
                self.b.catching = index + 1 == data.nodes.len() && matches!(data.exit, Exit::Catch(_));
                self.b.likelihood = match data.exit {
                    Exit::Branch { condition: Condition::Ne, args, probability, .. } if args[0] == value => probability,
                    Exit::Branch { condition: Condition::Eq, args, probability, .. } if args[0] == value => {
                        1.0 - probability
                    }
                    _ => 0.5,
                };
                self.values[value] = Some((self.copy_node)(&mut self.b, node, &args));
            }
        }
        let args = self.values(data.exit.args());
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
