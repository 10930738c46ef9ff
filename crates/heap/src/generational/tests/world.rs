//! A stand-in for the VM: a few classes, an image heap, roots and a mutator.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use abi::object::{ARRAY_LENGTH, CLASS};
use abi::range::{HEAP_START, METADATA_START};

use crate::generational::blocks::{CANDIDATE, ranks};
use crate::generational::cycle::Step;
use crate::object::slot_at;
use crate::*;

pub(super) const LAYOUT: ReferenceLayout = ReferenceLayout { referent: 8, next: 12, discovered: 16, timestamp: 24 };
/// The reference fields of [`Class::Pair`].
pub(super) const LEFT: u32 = 8;
pub(super) const RIGHT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Empty,
    Pair,
    /// Has reference fields beyond the mask, and spans cards.
    Wide,
    Bytes,
    Objects,
    Soft,
    Weak,
    Final,
    Phantom,
    Unloadable,
}

impl Class {
    pub(super) fn offset(self) -> u32 {
        METADATA_START + 64 * self as u32
    }

    pub(super) fn shape(self) -> &'static Shape {
        Shape::of_class(self.offset())
    }

    fn define(self, instance_size: u32, kind: ShapeKind, element_shift: u32, references: u64, far: &[u32]) {
        let unloadable = u32::from(self == Self::Unloadable);
        let header = [
            instance_size,
            kind as u32 | element_shift << 8 | unloadable << 16,
            references as u32,
            (references >> 32) as u32,
            if far.is_empty() { 0 } else { self.offset() + 24 },
            0,
            far.len() as u32,
            0,
        ];
        for (index, &word) in header.iter().chain(far).enumerate() {
            slot_at(self.offset() as usize + 4 * index).store(word, Relaxed);
        }
    }

    fn size(self, length: u32) -> usize {
        let shape = self.shape();
        if shape.kind.is_array() { shape.array_size(length) } else { shape.instance_size as usize }
    }

    fn initialize(self, object: ObjRef, length: u32) {
        object.field(CLASS).store(self.offset(), Relaxed);
        if self.shape().kind.is_array() {
            object.field(ARRAY_LENGTH).store(length, Relaxed);
        }
    }
}

fn define_classes() {
    Class::Empty.define(8, ShapeKind::Instance, 0, 0, &[]);
    Class::Pair.define(24, ShapeKind::Instance, 0, 0b10100, &[]);
    Class::Wide.define(1200, ShapeKind::Instance, 0, 1 << 3 | 1 << 63, &[256, 700, 1196]);
    Class::Bytes.define(0, ShapeKind::PrimitiveArray, 0, 0, &[]);
    Class::Objects.define(0, ShapeKind::ReferenceArray, 2, 0, &[]);
    Class::Soft.define(32, ShapeKind::SoftReference, 0, 0b11100, &[]);
    Class::Weak.define(24, ShapeKind::WeakReference, 0, 0b11100, &[]);
    Class::Final.define(24, ShapeKind::FinalReference, 0, 0b11100, &[]);
    Class::Phantom.define(24, ShapeKind::PhantomReference, 0, 0b11100, &[]);
    Class::Unloadable.define(8, ShapeKind::Instance, 0, 0, &[]);
}

#[derive(Default)]
pub(super) struct Slots {
    pub(super) strong: Vec<u32>,
    pub(super) weak: Vec<u32>,
    /// Weak too, but cleared only by the sweep.
    pub(super) table: Vec<u32>,
    /// Indices into `strong`.
    pub(super) pinned: Vec<usize>,
    /// Pairs of a key and a value that lives as long as the key does.
    pub(super) dependents: Vec<[u32; 2]>,
}

fn visit_mirror(visit: &mut dyn FnMut(&mut u32)) {
    let mirror = &Class::Unloadable.shape().mirror;
    let mut bits = mirror.load(Relaxed);
    visit(&mut bits);
    mirror.store(bits, Relaxed);
}

impl Slots {
    fn visit_class_data(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.dependents.iter_mut().flatten().for_each(&mut *visit);
        visit_mirror(visit);
    }
}

/// The strong slots come in so many parts.
const PARTS: usize = 4;

struct Visited<'a>(Mutex<&'a mut Slots>);

impl Roots for Visited<'_> {
    fn parts(&self) -> usize {
        PARTS
    }

    fn strong(&self, part: usize, purpose: Purpose, visit: &mut dyn FnMut(&mut u32)) {
        let mut slots = self.0.lock().unwrap();
        slots.strong.iter_mut().skip(part).step_by(PARTS).for_each(&mut *visit);
        if part == 0 && purpose == Purpose::Evacuation {
            slots.visit_class_data(visit);
        }
    }

    fn pinned(&self, visit: &mut dyn FnMut(ObjRef)) {
        let slots = self.0.lock().unwrap();
        slots.pinned.iter().filter_map(|&root| ObjRef::from_bits(slots.strong[root])).for_each(visit);
    }

    fn start_marking(&mut self, _: &mut dyn Tracer) {}

    fn conditional(&mut self, tracer: &mut dyn Tracer) -> bool {
        let mut marked = false;
        for pair in &self.0.get_mut().unwrap().dependents {
            if let [Some(key), Some(value)] = pair.map(ObjRef::from_bits)
                && tracer.is_live(key)
                && !tracer.is_live(value)
            {
                tracer.mark(value);
                marked = true;
            }
        }
        marked
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        let Slots { weak, table, .. } = self.0.get_mut().unwrap();
        weak.iter_mut().chain(table.iter_mut().filter(|bits| ranks().of(**bits) >= CANDIDATE)).for_each(visit);
    }

    fn unload(&mut self) {
        let is_dead = |bits| !super::super::marker::has_reached(bits);
        self.0.get_mut().unwrap().visit_class_data(&mut |slot| *slot = if is_dead(*slot) { 0 } else { *slot });
    }

    fn sweep(&mut self, table: usize, visit: &mut dyn FnMut(&mut u32)) -> bool {
        self.0.get_mut().unwrap().table.iter_mut().skip(table).step_by(PARTS).for_each(visit);
        table + 1 < PARTS
    }

    fn relocate(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        let slots = self.0.get_mut().unwrap();
        slots.strong.iter_mut().chain(&mut slots.weak).chain(&mut slots.table).for_each(&mut *visit);
        slots.visit_class_data(visit);
    }
}

pub(super) struct World {
    pub(super) heap: Heap,
    pub(super) tlab: Tlab,
    pub(super) slots: Slots,
    pub(super) image: Vec<ObjRef>,
    /// The phases that have ended.
    pub(super) phases: Vec<Phase>,
    /// How often an allocation was told to wait. The collector works meanwhile.
    pub(super) delays: usize,
    _entered: range::Entered<'static>,
    /// Declared last, so that it is unmapped once the thread has left it.
    _range: AddressRange,
}

impl World {
    pub(super) fn new(config: Config, max: usize) -> Self {
        let range = AddressRange::reserve(Some(max as u64)).unwrap();
        let entered = range::Entered::at(range.base());
        define_classes();

        let mut starts = ObjectStartsBuilder::new();
        let mut image = Vec::new();
        let mut top = HEAP_START as usize;
        for (class, length, gap) in
            [(Class::Pair, 0, 0), (Class::Objects, 700, 1000), (Class::Wide, 0, 8), (Class::Objects, 3, 0)]
        {
            let object = ObjRef::at(top);
            class.initialize(object, length);
            starts.record(object.bits(), class.size(length));
            image.push(object);
            top += class.size(length) + gap;
        }
        let image_heap_bytes = top as u32 - HEAP_START;
        let config = Config { image_heap_bytes, image_object_starts: starts.finish(image_heap_bytes).leak(), ..config };
        let heap = Heap::new(&range, config, Default::default());
        heap.set_reference_layout(LAYOUT);
        Self {
            heap,
            tlab: Tlab::default(),
            slots: Slots::default(),
            image,
            phases: Vec::new(),
            delays: 0,
            _entered: entered,
            _range: range,
        }
    }

    pub(super) fn verified() -> Self {
        Self::new(Config { verify: true, ..Config::default() }, 64 * MB)
    }

    /// One whose cycles start on request however small it is, and evacuate every region.
    pub(super) fn restless() -> Self {
        Self::new(Config { verify: true, collect_continuously: true, ..Config::default() }, 64 * MB)
    }

    pub(super) fn collect(&mut self, cause: Cause) -> Collection {
        self.tlab = Tlab::default();
        let collection = self.heap.collect(cause, &mut Visited(Mutex::new(&mut self.slots)));
        self.phases.extend(self.heap.take_reports().iter().map(|report| report.phase));
        collection
    }

    /// Does the least concurrent work that can be done, and the pause that it asks for.
    pub(super) fn work(&mut self) -> Option<Collection> {
        match self.heap.work(&mut Visited(Mutex::new(&mut self.slots)), &|| true) {
            Next::Collect(cause) => return Some(self.collect(cause)),
            Next::Trim => self.heap.trim(),
            Next::Rest(_) if self.step() == Step::Evacuating => return Some(self.collect(Cause::Cycle)),
            Next::Poll | Next::Rest(_) => {}
        }
        None
    }

    pub(super) fn step(&self) -> Step {
        self.heap.state().cycle.step
    }

    /// Works until the present cycle has got to `step`. Returns the pauses.
    pub(super) fn work_until(&mut self, step: Step) -> Vec<Collection> {
        std::iter::from_fn(|| (self.step() != step).then(|| self.work())).flatten().collect()
    }

    pub(super) fn count(&self, phase: Phase) -> usize {
        self.phases.iter().filter(|&&it| it == phase).count()
    }

    pub(super) fn try_allocate(&mut self, class: Class, length: u32) -> Option<ObjRef> {
        let bytes = class.size(length);
        let mut causes = [Cause::Allocation(bytes), Cause::LastResort(bytes)].into_iter();
        let object = loop {
            match self.heap.allocate(&mut self.tlab, bytes, class != Class::Bytes) {
                Allocation::Ready(object) => break object,
                Allocation::Reserved(reservation) => {
                    reservation.zero();
                    break self.heap.publish(reservation);
                }
                Allocation::Delayed(_) => {
                    self.delays += 1;
                    self.work();
                    causes = [Cause::Allocation(bytes), Cause::LastResort(bytes)].into_iter();
                }
                Allocation::Refused => _ = self.collect(causes.next()?),
            };
        };
        assert!((0..bytes as u32).step_by(4).all(|offset| load(object, offset) == 0), "new memory is not zero");
        class.initialize(object, length);
        Some(object)
    }

    pub(super) fn allocate(&mut self, class: Class, length: u32) -> ObjRef {
        self.try_allocate(class, length).expect("out of memory")
    }

    /// Returns the index of a new strong root.
    pub(super) fn hold(&mut self, object: ObjRef) -> usize {
        self.slots.strong.push(object.bits());
        self.slots.strong.len() - 1
    }

    pub(super) fn root(&self, index: usize) -> ObjRef {
        ObjRef::from_bits(self.slots.strong[index]).unwrap()
    }
}

pub(super) fn load(object: ObjRef, field: u32) -> u32 {
    object.field(field).load(Relaxed)
}

#[expect(unsafe_code, reason = "stores as the VM does")]
pub(super) fn store(object: ObjRef, field: u32, bits: u32) {
    // SAFETY: the tests pass slots of live objects.
    unsafe { ReferenceSlot::at(object.field(field).as_ptr().cast()) }.store(ObjRef::from_bits(bits));
}
