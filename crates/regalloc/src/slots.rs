//! Gives a slot to each value that needs one, and lists the slots that hold references at each safepoint.
//!
//! A value's slot is live from a write to the reads that it reaches, which is often far less than the value's own life.
//! A copy in a slot is therefore either in the reference map or never read again. Values whose slots are never live at
//! once may share one. A block parameter shares with its arguments where it can, so that its edges need no copy.
//!
//! Vectors share only with each other. Their slots come after the rest, each as wide as the widest vector.

use crate::function::Span;
use crate::plan::{Context, Place, Plan, Point, Time};
use crate::{Block, Inst, Kind, Location, Slot, Value, reset};

/// How many of the lowest slots, and how many of the others, are tried before a new one is made. Low slots have short
/// encodings, and a limit keeps huge functions linear.
const PROBES: usize = 24;

/// Both ends are included.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Range {
    start: Time,
    end: Time,
}

/// Disjoint ranges in ascending order.
#[derive(Default)]
struct Timeline(Vec<Range>);

impl Timeline {
    fn has_room_for(&self, ranges: &[Range]) -> bool {
        ranges.iter().all(|range| {
            let next = self.0.partition_point(|taken| taken.end < range.start);
            self.0.get(next).is_none_or(|taken| range.end < taken.start)
        })
    }

    fn add(&mut self, ranges: &[Range]) {
        // A merge from the back, which touches only what lies after the first new range.
        let mut old = self.0.len();
        self.0.extend_from_slice(ranges);
        for (new, &range) in ranges.iter().enumerate().rev() {
            let cut = self.0[..old].partition_point(|&taken| taken < range);
            self.0.copy_within(cut..old, cut + new + 1);
            self.0[cut + new] = range;
            old = cut;
        }
    }
}

/// A read or a write of a value's slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    value: Value,
    /// For a write, the index of its transfer. Reads sort first.
    write: Option<u32>,
    time: Time,
}

/// A value whose slot is read.
#[derive(Clone, Copy)]
struct Tenant {
    value: Value,
    ranges: Span,
}

/// Slots of one size.
#[derive(Default)]
struct Pool {
    /// By slot. Those from `count` on are spare.
    timelines: Vec<Timeline>,
    count: usize,
    next_probe: usize,
}

impl Pool {
    fn place(&mut self, ranges: &[Range]) -> Slot {
        let low = self.count.min(PROBES);
        let high = self.count - low;
        let rotating = (0..high.min(PROBES)).map(|probe| low + (self.next_probe + probe) % high);
        let found = (0..low).chain(rotating).find(|&slot| self.timelines[slot].has_room_for(ranges));
        let slot = found.unwrap_or(self.count);
        if slot >= low {
            self.next_probe = found.map_or(self.next_probe + PROBES, |_| slot - low + 1);
        }
        if slot == self.count {
            self.count += 1;
            self.timelines.resize_with(self.count.max(self.timelines.len()), Timeline::default);
            self.timelines[slot].0.clear();
        }
        self.timelines[slot].add(ranges);
        Slot::new(slot)
    }
}

#[derive(Default)]
pub(crate) struct SlotAssigner {
    accesses: Vec<Access>,
    /// By transfer: whether it writes a slot that nothing reads.
    useless: Vec<bool>,
    /// By block: the last value whose slot was found live at its start.
    visited: Vec<Value>,
    pending: Vec<(Block, Time)>,
    ranges: Vec<Range>,
    tenants: Vec<Tenant>,
    /// By value: a union-find forest that joins parameters with the arguments that are copied from slot to slot.
    webs: Vec<Value>,
    web: Timeline,
    loners: Vec<Tenant>,
    /// For scalars and for vectors.
    pools: [Pool; 2],
    count: usize,
    slots: Vec<Slot>,
    safepoints: Vec<Inst>,
    references: Vec<(Inst, Slot)>,
}

impl SlotAssigner {
    /// Also drops the writes that no read needs, and fills in the locations of slot operands.
    pub(crate) fn run(&mut self, cx: Context<'_>, plan: &mut Plan) {
        self.count = 0;
        self.pools.iter_mut().for_each(|pool| (pool.count, pool.next_probe) = (0, 0));
        self.references.clear();
        self.collect_accesses(cx, plan);
        if self.accesses.is_empty() {
            return;
        }
        self.find_ranges(cx);
        let mut useless = self.useless.iter();
        plan.transfers.retain(|_| useless.next() == Some(&false));
        self.join_webs(cx, plan);
        self.assign(cx);
        for operand in &plan.slot_operands {
            plan.locations[operand.operand as usize] = Location::Slot(self.slot(operand.value));
        }
        self.list_references(cx);
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn slot(&self, value: Value) -> Slot {
        self.slots[value.index()]
    }

    /// Each safepoint with each slot that holds a reference there, in ascending order.
    pub(crate) fn references(&self) -> &[(Inst, Slot)] {
        &self.references
    }

    fn collect_accesses(&mut self, cx: Context<'_>, plan: &Plan) {
        self.accesses.clear();
        reset(&mut self.useless, plan.transfers.len(), false);
        for (index, transfer) in (0..).zip(&plan.transfers) {
            if transfer.from.is_none() && !cx.function.is_constant(transfer.value) {
                self.accesses.push(Access { value: transfer.value, write: None, time: transfer.point.early() });
            }
            if let Place::Home(value) = transfer.to {
                self.accesses.push(Access { value, write: Some(index), time: transfer.point.late() });
                self.useless[index as usize] = true;
            }
        }
        let reads = plan.slot_operands.iter().map(|read| Access { value: read.value, write: None, time: read.time });
        self.accesses.extend(reads);
        self.accesses.sort_unstable_by_key(|access| (access.value, access.write.is_some(), access.time));
    }

    /// Walks back from each read to the writes that reach it.
    fn find_ranges(&mut self, cx: Context<'_>) {
        let function = cx.function;
        reset(&mut self.visited, function.block_count(), Value::NONE);
        self.ranges.clear();
        self.tenants.clear();
        for accesses in self.accesses.chunk_by(|a, b| a.value == b.value) {
            let value = accesses[0].value;
            let (reads, writes) = accesses.split_at(accesses.partition_point(|access| access.write.is_none()));
            let first = self.ranges.len();
            self.pending.extend(reads.iter().map(|read| (cx.liveness.block_of(read.time.point().inst()), read.time)));
            while let Some((block, end)) = self.pending.pop() {
                let top = Point::arrival(function.first_inst(block)).early();
                let earlier = &writes[..writes.partition_point(|write| write.time <= end)];
                if let Some(&Access { write: Some(transfer), time, .. }) = earlier.last().filter(|at| at.time >= top) {
                    self.useless[transfer as usize] = false;
                    self.ranges.push(Range { start: time, end });
                    continue;
                }
                self.ranges.push(Range { start: top, end });
                if std::mem::replace(&mut self.visited[block.index()], value) != value {
                    let bottom = |&block: &Block| (block, Point::during(function.last_inst(block)).late());
                    self.pending.extend(cx.cfg.predecessors(block).iter().map(bottom));
                }
            }
            if !reads.is_empty() {
                fuse(&mut self.ranges, first);
                self.tenants
                    .push(Tenant { value, ranges: Span { start: first as u32, end: self.ranges.len() as u32 } });
            }
        }
    }

    fn join_webs(&mut self, cx: Context<'_>, plan: &Plan) {
        self.webs.clear();
        self.webs.extend((0..cx.function.value_count()).map(Value::new));
        for transfer in plan.transfers.iter().filter(|transfer| transfer.from.is_none()) {
            if let (Place::Home(param), false) = (transfer.to, cx.function.is_constant(transfer.value)) {
                let (a, b) = (root(&mut self.webs, param), root(&mut self.webs, transfer.value));
                self.webs[a.max(b).index()] = a.min(b);
            }
        }
        for tenant in &self.tenants {
            self.webs[tenant.value.index()] = root(&mut self.webs, tenant.value);
        }
        self.tenants.sort_unstable_by_key(|tenant| (self.webs[tenant.value.index()], tenant.value));
    }

    fn assign(&mut self, cx: Context<'_>) {
        reset(&mut self.slots, cx.function.value_count(), Slot::new(0));
        let (tenants, ranges) = (std::mem::take(&mut self.tenants), std::mem::take(&mut self.ranges));
        let (webs, mut web) = (std::mem::take(&mut self.webs), std::mem::take(&mut self.web));
        let is_vector = |tenant: &Tenant| matches!(cx.function.kind(tenant.value), Kind::Vector(_));
        for members in tenants.chunk_by(|a, b| webs[a.value.index()] == webs[b.value.index()]) {
            web.0.clear();
            for member in members {
                let own = &ranges[member.ranges.range()];
                if web.has_room_for(own) { web.add(own) } else { self.loners.push(*member) }
            }
            let pool = &mut self.pools[usize::from(is_vector(&members[0]))];
            let shared = pool.place(&web.0);
            for member in members {
                self.slots[member.value.index()] = shared;
            }
            while let Some(loner) = self.loners.pop() {
                self.slots[loner.value.index()] = pool.place(&ranges[loner.ranges.range()]);
            }
        }
        let ([scalars, vectors], width) = (self.pools.each_ref().map(|pool| pool.count), cx.function.vector_slots());
        for tenant in tenants.iter().filter(|tenant| is_vector(tenant)) {
            let slot = &mut self.slots[tenant.value.index()];
            *slot = Slot::new(scalars + width * slot.index());
        }
        self.count = scalars + width * vectors;
        (self.tenants, self.ranges, self.webs, self.web) = (tenants, ranges, webs, web);
    }

    fn list_references(&mut self, cx: Context<'_>) {
        let function = cx.function;
        self.safepoints.clear();
        let insts = (0..function.inst_count()).map(Inst::new);
        self.safepoints.extend(insts.filter(|&inst| function.effects(inst).safepoint));
        let collection = |inst| Point::during(inst).late();
        for tenant in self.tenants.iter().filter(|tenant| function.kind(tenant.value) == Kind::Reference) {
            let slot = self.slots[tenant.value.index()];
            for range in &self.ranges[tenant.ranges.range()] {
                let from = self.safepoints.partition_point(|&inst| collection(inst) < range.start);
                let covered = self.safepoints[from..].iter().take_while(|&&inst| collection(inst) <= range.end);
                self.references.extend(covered.map(|&inst| (inst, slot)));
            }
        }
        self.references.sort_unstable();
    }
}

/// Sorts the ranges from `first` on, and fuses those that touch.
fn fuse(ranges: &mut Vec<Range>, first: usize) {
    ranges[first..].sort_unstable();
    let mut last = first;
    for index in first + 1..ranges.len() {
        let range = ranges[index];
        if range.start <= ranges[last].end.next() {
            ranges[last].end = ranges[last].end.max(range.end);
        } else {
            last += 1;
            ranges[last] = range;
        }
    }
    ranges.truncate(last + 1);
}

fn root(parents: &mut [Value], mut value: Value) -> Value {
    while parents[value.index()] != value {
        let grandparent = parents[parents[value.index()].index()];
        parents[value.index()] = grandparent;
        value = grandparent;
    }
    value
}
