//! Lets escape analysis see through merges of new objects with others of their class: a box that may come from the
//! cache, or an `Optional` that may be the empty one.
//!
//! The final fields are merged as well, and the parameter itself gets null in place of a new object. Only where the
//! frame is left is an object made of the two again. That leaves the new objects with nothing but loads and stores.
//!
//! ```text
//! b1: v1 = new; jump b3(v1)               b1: v1 = new; jump b3(null, load v1)
//! b2: jump b3(v0)                 =>      b2: jump b3(v0, load v0)
//! b3(v2: ref): ... load v2                b3(v2: ref, v3: int): ... v3
//! b4: return v2                           b4: v4 = new; store v4, v3; return (v2 == null ? v4 : v2)
//! ```
//!
//! Each jump must *hand over* its object, which then has no other name. So it is made at most once, and `==` cannot tell.
//!
//! It assumes that a final field of an object that is not new keeps its value from the edge to the load.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::escape::{MAX_PLACES, MAX_SHARE, Use, can_allocate_in, classify};
use crate::cfg::Cfg;
use crate::ir::{
    Access, Block, Condition, Constant, Exit, Graph, Location, Node, Op, Reference, Stamp, Type, Value, Values,
};

/// What is done with a new object, or with a parameter that one may reach.
struct Usage {
    home: Block,
    fields: Vec<Access>,
    /// Where it is used at all, and those of these blocks that leave the frame and need the whole object.
    blocks: Vec<Block>,
    exits: Vec<Block>,
    /// The parameters that it is passed to, each with the block that jumps.
    jumps: Vec<(Block, Value)>,
    escapes: bool,
}

type Usages = FxHashMap<Value, Usage>;

/// Returns whether it changed anything.
pub(super) fn split(graph: &mut Graph) -> bool {
    let mut usages = candidates(graph);
    if usages.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    if cfg.is_irreducible || !survey(graph, &mut usages) {
        return false;
    }
    usages.retain(|_, usage| !usage.escapes && is_handed_over(graph, &cfg, usage));
    while let Some((&value, _)) = usages.iter().find(|it| it.1.jumps.iter().any(|jump| !usages.contains_key(&jump.1))) {
        usages.remove(&value);
    }
    let mut loaded = SecondaryMap::new();
    let webs: Vec<_> = webs(graph, &usages).into_iter().filter(|web| web.is_profitable(graph, &usages)).collect();
    webs.iter().for_each(|web| web.split(graph, &cfg, &usages, &mut loaded));
    super::replace_uses(graph, |value| super::resolve(&loaded, value));
    !webs.is_empty()
}

/// Whether a parameter's fields can be read on each edge to it.
pub(super) fn has_fields(graph: &Graph, value: Value) -> bool {
    matches!(graph[value].stamp, Stamp::Reference(Reference { exact: true, non_null: true, .. }))
}

/// The new objects that jumps pass, and the parameters that they reach.
fn candidates(graph: &Graph) -> Usages {
    let mut homes = FxHashMap::default();
    let mut edges = Vec::new();
    for &block in &graph.layout {
        let news = graph[block].nodes.iter().filter(|&&node| matches!(graph[node].op, Op::New(_)));
        homes.extend(news.map(|&node| (node, block)));
        if let Exit::Jump(target, args) = &graph[block].exit {
            let pairs = args.iter().zip(&graph[*target].params).filter(|pair| has_fields(graph, *pair.1));
            edges.extend(pairs.map(|(&arg, &param)| (arg, param, *target)));
        }
    }
    let (mut usages, mut known) = (Usages::default(), usize::MAX);
    while std::mem::replace(&mut known, usages.len()) != usages.len() {
        for &(arg, param, target) in &edges {
            let Some(&home) = homes.get(&arg) else { continue };
            homes.insert(param, target);
            for (value, home) in [(arg, home), (param, target)] {
                let (fields, blocks, exits, jumps) = Default::default();
                usages.entry(value).or_insert(Usage { home, fields, blocks, exits, jumps, escapes: false });
            }
        }
    }
    usages
}

/// Fills in the usages. Returns whether final fields are written only in new objects, before anything else sees them.
fn survey(graph: &Graph, usages: &mut Usages) -> bool {
    // A moved allocation has no handler for `OutOfMemoryError`.
    let has_handlers = graph.has_handlers();
    let mut written_late = Vec::new();
    let mut passed = EntitySet::new();
    for &block in &graph.layout {
        let data = &graph[block];
        let leaves = matches!(data.exit, Exit::Unreachable) || (matches!(data.exit, Exit::Return(_)) && !has_handlers);
        let needs_object = |usage: &mut Usage, object| {
            if !usage.exits.contains(&block) {
                usage.exits.push(block);
                usage.escapes |= !leaves || !can_allocate_in(graph, block, object);
            }
        };
        for &node in &data.nodes {
            if let Op::Store(access @ Access { location: Location::Final, .. }) = graph[node].op
                && let object = graph[node].args[0]
                && (!matches!(graph[object].op, Op::New(_)) || passed.contains(object))
            {
                written_late.push(access);
            }
            graph.for_each_input(node, |input| {
                let Some(usage) = usages.get_mut(&input) else { return };
                usage.blocks.push(block);
                match classify(graph, node, input) {
                    Some(Use::Field(access)) if graph[input].op != Op::Param => usage.fields.push(access),
                    Some(Use::Field(access)) if graph[node].op == Op::Load(access.at(Location::Final)) => {
                        usage.fields.push(access);
                    }
                    _ => needs_object(usage, input),
                }
            });
        }
        for (index, &arg) in data.exit.args().iter().enumerate() {
            passed.insert(arg);
            let Some(usage) = usages.get_mut(&arg) else { continue };
            usage.blocks.push(block);
            match data.exit {
                Exit::Jump(target, _) => usage.jumps.push((block, graph[target].params[index])),
                _ => needs_object(usage, arg),
            }
        }
    }
    usages.values().all(|usage| usage.fields.iter().all(|field| !written_late.contains(field)))
}

/// Whether each jump passes the value just once, and it is dead afterwards.
fn is_handed_over(graph: &Graph, cfg: &Cfg, usage: &Usage) -> bool {
    let (mut live, mut work) = (EntitySet::new(), usage.blocks.clone());
    while let Some(block) = work.pop() {
        if block != usage.home && live.insert(block) {
            work.extend(cfg.predecessors(block));
        }
    }
    usage.jumps.array_windows().all(|[first, second]| first.0 != second.0)
        && usage.jumps.iter().all(|&(from, _)| !live.contains(graph[from].exit.successors()[0]))
}

/// Parameters that pass objects to each other, and the new objects that are passed to them.
#[derive(Default)]
struct Web {
    params: Vec<Value>,
    objects: Vec<Value>,
}

fn webs(graph: &Graph, usages: &Usages) -> Vec<Web> {
    let mut leaders = SecondaryMap::new();
    let mut members: Vec<_> = usages.keys().copied().collect();
    members.sort_unstable();
    for &member in &members {
        for &(_, param) in &usages[&member].jumps {
            let [a, b] = [member, param].map(|value| super::resolve(&leaders, value));
            leaders[a] = Some(b).filter(|_| a != b);
        }
    }
    let mut webs = std::collections::BTreeMap::<_, Web>::new();
    for member in members {
        let web = webs.entry(super::resolve(&leaders, member)).or_default();
        if graph[member].op == Op::Param { &mut web.params } else { &mut web.objects }.push(member);
    }
    webs.into_values().collect()
}

impl Web {
    fn is_profitable(&self, graph: &Graph, usages: &Usages) -> bool {
        let exits = || self.params.iter().chain(&self.objects).flat_map(|member| &usages[member].exits);
        let allocations: f32 = self.objects.iter().map(|object| graph[usages[object].home].frequency).sum();
        !self.objects.is_empty()
            && exits().count() <= MAX_PLACES
            && exits().map(|&block| graph[block].frequency).sum::<f32>() <= MAX_SHARE * allocations
    }

    /// `loaded` gets the value of each load that is gone.
    fn split(&self, graph: &mut Graph, cfg: &Cfg, usages: &Usages, loaded: &mut SecondaryMap<Value, Option<Value>>) {
        let fields_of = |members: &[Value]| members.iter().flat_map(|it| usages[it].fields.clone()).collect::<Vec<_>>();
        let read = fields_of(&self.params);
        let mut fields = [fields_of(&self.objects), read.clone()].concat();
        fields.sort_by_key(|field| field.offset);
        fields.dedup();

        let mut contents = FxHashMap::<Value, Values>::default();
        for &param in &self.params {
            let add = |field: &Access| graph.add_param(usages[&param].home, field.storage.ty(), Stamp::Any);
            contents.insert(param, fields.iter().map(add).collect());
        }
        let null = graph.constant(Constant::Null);
        for &param in &self.params {
            let merge = usages[&param].home;
            let index = graph[merge].params.iter().position(|&it| it == param).expect("a parameter of its home");
            for &from in cfg.predecessors(merge) {
                let object = graph[from].exit.args()[index];
                let is_new = self.objects.contains(&object);
                let load = |&field: &Access| match is_new || read.contains(&field) {
                    true => graph.append(from, Node::new(Op::Load(field), field.storage.ty(), &[object])),
                    false => graph.constant(Constant::zero(field.storage.ty())),
                };
                let values = contents.get(&object).cloned().unwrap_or_else(|| fields.iter().map(load).collect());
                if let Exit::Jump(_, args) = &mut graph[from].exit {
                    args[index] = if is_new { null } else { object };
                    args.extend(values);
                }
            }
        }
        for &param in &self.params {
            let parts = Parts { param, allocation: self.objects[0], fields: &fields, values: &contents[&param] };
            graph[param].stamp = Stamp::Reference(Reference { non_null: false, ..graph[param].stamp.reference() });
            let mut blocks = usages[&param].blocks.clone();
            blocks.dedup();
            blocks.into_iter().for_each(|block| parts.rewrite(graph, block, loaded));
        }
    }
}

/// What a parameter has become.
struct Parts<'a> {
    param: Value,
    allocation: Value,
    fields: &'a [Access],
    values: &'a [Value],
}

impl Parts<'_> {
    fn rewrite(&self, graph: &mut Graph, block: Block, loaded: &mut SecondaryMap<Value, Option<Value>>) {
        let mut whole = None;
        for node in std::mem::take(&mut graph[block].nodes) {
            match classify(graph, node, self.param) {
                Some(Use::Field(access)) if graph[node].op == Op::Load(access.at(Location::Final)) => {
                    loaded[node] = self.fields.iter().position(|&it| it == access).map(|index| self.values[index]);
                    continue;
                }
                Some(_) => {
                    let whole = *whole.get_or_insert_with(|| self.join(graph, block));
                    graph.map_inputs(node, |input| if input == self.param { whole } else { input });
                }
                None => {}
            }
            graph[block].nodes.push(node);
        }
        if matches!(graph[block].exit, Exit::Return(Some(value)) if value == self.param) {
            graph[block].exit = Exit::Return(Some(whole.unwrap_or_else(|| self.join(graph, block))));
        }
    }

    /// It allocates even if the object exists, which costs less code than a branch.
    fn join(&self, graph: &mut Graph, block: Block) -> Value {
        let object = graph.append(block, graph[self.allocation].clone());
        for (&field, &value) in self.fields.iter().zip(self.values) {
            graph.append(block, Node::new(Op::Store(field), Type::Void, &[object, value]));
        }
        let args = [self.param, graph.constant(Constant::Null), object, self.param];
        graph.append(block, Node::new(Op::Select(Condition::Eq), Type::Ref, &args))
    }
}
