//! Brings the objects of several edges into one form.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Objects, WHOLE, number_of};
use crate::builder::Builder;
use crate::cfg::Cfg;
use crate::ir::{Access, Base, Block, Graph, Op, Shape, Storage, Value, Values};

/// A field of the object with this number.
pub(super) type Field = (u32, Access);

/// An open block that leads to a merge.
pub(super) struct Edge {
    pub(super) block: Block,
    pub(super) values: Values,
    pub(super) objects: Objects,
}

impl Edge {
    /// Allocates what `value` stands for on this edge.
    fn allocate(&mut self, b: &mut Builder, value: Value) -> Value {
        b.resume(Some(self.block));
        let allocated = self.objects.allocate(b, value);
        b.suspend();
        allocated
    }
}

fn placeholder(b: &mut Builder, number: u32) -> Value {
    b.constant(crate::ir::Constant::Virtual(number))
}

/// Allocates objects until each that is live has one shape on all edges, and each virtual value is the same on all.
/// Returns the objects after the merge, and the fields whose values it has added to each edge.
pub(super) fn unify(b: &mut Builder, edges: &mut [Edge], is_live: impl Fn(u32) -> bool) -> (Objects, Vec<Field>) {
    for index in 0..edges[0].values.len() {
        if edges.iter().any(|edge| edge.values[index] != edges[0].values[index]) {
            edges.iter_mut().for_each(|edge| edge.values[index] = edge.allocate(b, edge.values[index]));
        }
    }
    let is_everywhere = |number: &u32| edges.iter().all(|edge| edge.objects.get(*number).is_some());
    let mut roots: Vec<_> =
        edges[0].objects.iter().map(|it| it.0).filter(|&it| is_live(it)).filter(is_everywhere).collect();
    roots.extend(edges[0].values.iter().filter_map(|&value| number_of(&b.graph, value)));
    let (live, fields) = loop {
        if let Some(outcome) = try_unify(b, edges, roots.clone()) {
            break outcome;
        }
    };
    for edge in edges.iter_mut() {
        for &(number, access) in &fields {
            let value = edge.objects.get(number).expect("a live object").clone().get(b, access);
            let value = edge.allocate(b, value);
            edge.values.push(value);
        }
    }
    let mut objects = edges[0].objects.clone();
    objects.retain(|number| live.contains(&number));
    (objects, fields)
}

/// The live objects, and their fields that differ. `None` if it had to allocate, which may concern any other object.
fn try_unify(b: &mut Builder, edges: &mut [Edge], mut work: Vec<u32>) -> Option<(FxHashSet<u32>, Vec<Field>)> {
    let (mut live, mut fields, mut has_allocated) = (FxHashSet::default(), Vec::new(), false);
    while let Some(number) = work.pop() {
        // An earlier run's objects are not listed.
        let Some(forms) = edges.iter().map(|edge| edge.objects.get(number).cloned()).collect::<Option<Vec<_>>>() else {
            continue;
        };
        if !live.insert(number) {
            continue;
        }
        if forms.iter().all(|form| Rc::ptr_eq(form, &forms[0])) {
            work.extend(forms[0].values().filter_map(|value| number_of(&b.graph, value)));
            continue;
        }
        let mut accesses: Vec<_> = forms.iter().flat_map(|form| form.accesses()).collect();
        accesses.sort_by_key(|access| access.offset);
        accesses.dedup_by_key(|access| (access.offset, access.storage));
        if forms
            .iter()
            .any(|form| form.shape != forms[0].shape || !accesses.iter().all(|&it| form.fits(it) && form.knows(it)))
        {
            let object = placeholder(b, number);
            edges.iter_mut().for_each(|edge| _ = edge.allocate(b, object));
            has_allocated = true;
            continue;
        }
        for access in accesses {
            let values: Values = forms.iter().map(|form| form.get(b, access)).collect();
            if values.iter().all(|&value| value == values[0]) {
                work.extend(number_of(&b.graph, values[0]));
                continue;
            }
            fields.push((number, access));
            for (edge, value) in edges.iter_mut().zip(values) {
                let shape = number_of(&b.graph, value).and_then(|it| edge.objects.get(it)).map(|it| it.shape);
                if matches!(shape, Some(Shape::Instance(_) | Shape::Array(..) | Shape::Borrowed(..))) {
                    edge.allocate(b, value);
                    has_allocated = true;
                }
            }
        }
    }
    (!has_allocated).then_some((live, fields))
}

/// What earlier attempts have found out about an object at a header.
#[derive(Default)]
struct Lesson {
    is_allocated: bool,
    /// Some edge does not have it.
    is_absent: bool,
    varying: Vec<Access>,
}

/// The objects at the start of a header, with the fields that are its last parameters.
struct Header {
    objects: Objects,
    fields: Vec<Field>,
}

/// A header is copied before its later edges are known. So each attempt guesses that they change nothing but what is
/// known to change, and a wrong guess costs another attempt.
#[derive(Default)]
pub(super) struct Headers {
    lessons: FxHashMap<(Block, u32), Lesson>,
    headers: FxHashMap<Block, Header>,
    is_irreducible: bool,
    /// Whether to allocate everything before each header, which needs no guess but that of absence.
    pub(super) is_cautious: bool,
    pub(super) has_guessed_wrong: bool,
}

impl Headers {
    /// Knows that a store in a loop changes its field. The exception is bytes: a frame's tags mostly get what they had.
    pub(super) fn new(graph: &Graph, cfg: &Cfg, number: impl Fn(Value) -> u32) -> Self {
        let mut this = Self { is_irreducible: cfg.is_irreducible, ..Self::default() };
        for &block in &cfg.order {
            for node in graph[block].nodes.iter().map(|&node| &graph[node]) {
                if let Op::Store(access @ Access { base: Base::Object, shift: None, .. }) = node.op
                    && access.storage != Storage::I8
                    && matches!(graph[node.args[0]].op, Op::New(_) | Op::NewArray | Op::Borrow)
                {
                    cfg.loops_of(block).for_each(|id| this.vary(cfg.loops[id].header, (number(node.args[0]), access)));
                }
            }
        }
        this
    }

    fn lesson(&mut self, header: Block, number: u32) -> &mut Lesson {
        self.has_guessed_wrong = true;
        self.lessons.entry((header, number)).or_default()
    }

    fn vary(&mut self, header: Block, (number, access): Field) {
        let varying = &mut self.lesson(header, number).varying;
        if !varying.iter().any(|it| (it.offset, it.storage) == (access.offset, access.storage)) {
            varying.push(access);
        }
    }

    /// `objects` holds only what is live.
    pub(super) fn open(&mut self, b: &mut Builder, header: Block, objects: &mut Objects, args: &mut Values) {
        let numbers: Vec<_> = objects.iter().map(|it| it.0).collect();
        let none = Lesson::default();
        let lesson = |number| self.lessons.get(&(header, number)).unwrap_or(&none);
        let mut fields = Vec::new();
        for &number in numbers.iter().filter(|&&number| !lesson(number).is_absent) {
            let mut object = (**objects.get(number).expect("a listed object")).clone();
            if matches!(object.shape, Shape::Box(_) | Shape::Allocated) {
                continue;
            }
            let mut fits = true;
            for &access in &lesson(number).varying {
                fits &= object.fits(access) && object.knows(access);
                let value = object.get(b, access);
                objects.allocate(b, value);
                object.set(access, value);
            }
            if !fits || self.is_cautious || lesson(number).is_allocated {
                let object = placeholder(b, number);
                objects.allocate(b, object);
            }
        }
        for &number in numbers.iter().filter(|&&number| !lesson(number).is_absent) {
            match objects.get(number).expect("a listed object").shape {
                // Without loops to tell, each edge may have allocated it for itself.
                Shape::Allocated if self.is_irreducible => fields.push((number, WHOLE)),
                Shape::Allocated | Shape::Box(_) => {}
                _ => fields.extend(lesson(number).varying.iter().map(|&access| (number, access))),
            }
        }
        for &(number, access) in &fields {
            let value = objects.get(number).expect("a listed object").clone().get(b, access);
            args.push(objects.allocate(b, value));
        }
        let mut objects = objects.clone();
        objects.retain(|number| !lesson(number).is_absent);
        self.headers.insert(header, Header { objects, fields });
    }

    pub(super) fn enter(&mut self, header: Block, params: &[Value]) -> Objects {
        let Header { objects, fields } = self.headers.get_mut(&header).expect("an open header");
        let mut inside = objects.clone();
        for (&(number, access), &param) in fields.iter().zip(&params[params.len() - fields.len()..]) {
            inside.get_mut(number).set(access, param);
        }
        inside
    }

    pub(super) fn close(&mut self, b: &mut Builder, header: Block, objects: &mut Objects, args: &mut Values) {
        let Header { objects: expected, fields } = &self.headers[&header];
        let (expected, fields) = (expected.clone(), fields.clone());
        let is_allocated =
            |objects: &Objects, number| objects.get(number).is_some_and(|it| it.shape == Shape::Allocated);
        for &(number, access) in &fields {
            let value = match objects.get(number).cloned() {
                Some(_) if access == WHOLE => placeholder(b, number),
                Some(object) if !is_allocated(objects, number) => object.get(b, access),
                _ if access == WHOLE => b.null(),
                _ => b.zero(access.storage.ty()),
            };
            args.push(objects.allocate(b, value));
        }
        for (number, before) in expected.iter() {
            match objects.get(number) {
                // In a loop, only a field that has changed can have let go of it.
                None if self.is_irreducible => self.lesson(header, number).is_absent = true,
                None => {}
                Some(now) if Rc::ptr_eq(now, before) || before.shape == Shape::Allocated => {}
                Some(now)
                    if now.shape != before.shape || !now.accesses().all(|it| before.fits(it) && before.knows(it)) =>
                {
                    self.lesson(header, number).is_allocated = true;
                }
                Some(now) => {
                    for access in now.accesses().chain(before.accesses()) {
                        let is_parameter = |it: &Field| {
                            it.0 == number && (it.1.offset, it.1.storage) == (access.offset, access.storage)
                        };
                        if now.get(b, access) != before.get(b, access) && !fields.iter().any(is_parameter) {
                            self.vary(header, (number, access));
                        }
                    }
                }
            }
        }
    }
}
