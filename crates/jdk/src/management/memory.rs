//! `sun.management.MemoryImpl` and its pools and managers. A bean's name says which one it is.
//!
//! The pools and the two stopping collectors have the names of HotSpot's serial ones, which monitoring tools go by.

use heap::{Collector, Usage};
use vm::bindings::{
    StaticMethod, garbage_collector_ext_impl, garbage_collector_impl, memory_impl, memory_manager_impl,
    memory_pool_impl, memory_usage,
};
use vm::{Env, Handle, Natives, Occupancy, Result, code, isolate, metaspace, natives};

use crate::reflect::new_array_of;

const CLASS: &str = "sun/management/MemoryImpl";
pub(super) const POOL_CLASS: &str = "sun/management/MemoryPoolImpl";
const MANAGER_CLASS: &str = "sun/management/MemoryManagerImpl";
const POOLS: &str = "()[Ljava/lang/management/MemoryPoolMXBean;";
const MANAGERS: &str = "()[Ljava/lang/management/MemoryManagerMXBean;";

pub(super) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("getMemoryManagers0", MANAGERS, new_managers),
        ("getMemoryPools0", POOLS, new_pools),
        ("getMemoryUsage0", "(Z)Ljava/lang/management/MemoryUsage;", total_usage),
        ("setVerboseGC", "(Z)V", |_: &mut Env, _: Handle, on| isolate().config.log.set_verbose(logging::Tags::Gc, on)),
    ]
);

pub(super) const POOL: Natives = natives!(
    POOL_CLASS,
    [
        ("getCollectionUsage0", "()Ljava/lang/management/MemoryUsage;", collection_usage),
        ("getMemoryManagers0", MANAGERS, managers_of),
        ("getPeakUsage0", "()Ljava/lang/management/MemoryUsage;", peak_usage),
        ("getUsage0", "()Ljava/lang/management/MemoryUsage;", usage),
        ("resetPeakUsage0", "()V", reset_peak),
    ]
);

pub(super) const MANAGER: Natives = natives!(MANAGER_CLASS, [("getMemoryPools0", POOLS, pools_of)]);

/// The heap's pools in its own order, then the others.
pub const POOL_NAMES: [&str; 5] = ["Eden Space", "Survivor Space", "Tenured Gen", "Metaspace", "CodeCache"];
pub(super) const OLD: usize = 2;
const METADATA: usize = 3;
const CODE: usize = 4;
/// Those that take a usage threshold. The young ones fill up and empty all the time.
pub(super) const LASTING_POOLS: [usize; 3] = [OLD, METADATA, CODE];
pub(super) const ALL_POOLS: [usize; 5] = [0, 1, OLD, METADATA, CODE];

/// The young, the full and the concurrent collector, then what manages the others; each with its pools.
const MANAGER_POOLS: [(&str, &[usize]); 5] = [
    ("Copy", &[0, 1]),
    ("MarkSweepCompact", &[0, 1, OLD]),
    ("Concurrent Cycles", &[OLD]),
    ("Metaspace Manager", &[METADATA]),
    ("CodeCacheManager", &[CODE]),
];
pub(super) const FULL_COLLECTOR: usize = 1;
pub(super) const COLLECTORS: usize = 3;

const UNDEFINED: i64 = -1;

pub(super) fn pool_index(env: &Env, pool: Handle) -> usize {
    let name = memory_pool_impl::NAME.get(env, pool).map(|name| env.string(name)).unwrap_or_default();
    POOL_NAMES.iter().position(|&known| known == name).expect("`new_pools` made it")
}

pub(super) fn manager_index(env: &Env, manager: Handle) -> usize {
    let name = memory_manager_impl::NAME.get(env, manager).map(|name| env.string(name)).unwrap_or_default();
    MANAGER_POOLS.iter().position(|&(known, _)| known == name).expect("`new_managers` made it")
}

fn new_pools<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let component = env.boot_class("java/lang/management/MemoryPoolMXBean")?;
    new_array_of(env, component, &ALL_POOLS, |env, &pool| {
        // Undefined thresholds tell Java that the pool has none.
        let (is_heap, threshold) = (pool < METADATA, |has| if has { 0 } else { UNDEFINED }.into());
        let name = env.new_string(POOL_NAMES[pool])?;
        let arguments = [name.into(), is_heap.into(), threshold(LASTING_POOLS.contains(&pool)), threshold(is_heap)];
        memory_pool_impl::NEW.construct(env, &arguments)
    })
}

fn new_managers<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    // `jdk.management` may not be among the program's modules.
    let is_extended =
        vm::link::find_boot_class(env, vm::Symbol::new(garbage_collector_ext_impl::CLASS.name()))?.is_some();
    let collector = if is_extended { garbage_collector_ext_impl::NEW } else { garbage_collector_impl::NEW };
    let component = env.boot_class("java/lang/management/MemoryManagerMXBean")?;
    new_array_of(env, component, &MANAGER_POOLS, |env, &(name, pools)| {
        let name = env.new_string(name)?;
        let constructor = if pools[0] >= METADATA { memory_manager_impl::NEW } else { collector };
        constructor.construct(env, &[name.into()])
    })
}

/// Picks from the beans that Java keeps.
fn select<'s>(env: &mut Env<'s>, getter: StaticMethod, indices: &[usize]) -> Result<Handle<'s>> {
    let all = getter.call(env, &[])?.object().expect("the natives return arrays");
    let beans: Vec<_> = indices.iter().map(|&index| env.element(all, index)).collect();
    env.new_object_array(all.class().component.expect("an array"), &beans)
}

fn pools_of<'s>(env: &mut Env<'s>, manager: Handle) -> Result<Handle<'s>> {
    select(env, memory_impl::GET_MEMORY_POOLS, MANAGER_POOLS[manager_index(env, manager)].1)
}

pub(super) fn pools_of_collector(collector: usize) -> &'static [usize] {
    MANAGER_POOLS[collector].1
}

pub(super) fn pool_bean<'s>(env: &mut Env<'s>, pool: usize) -> Result<Handle<'s>> {
    select(env, memory_impl::GET_MEMORY_POOLS, &[pool])
        .map(|beans| env.element(beans, 0).expect("each pool has a bean"))
}

fn managers_of<'s>(env: &mut Env<'s>, pool: Handle) -> Result<Handle<'s>> {
    let pool = pool_index(env, pool);
    let managers: Vec<_> = (0..MANAGER_POOLS.len()).filter(|&index| MANAGER_POOLS[index].1.contains(&pool)).collect();
    select(env, memory_impl::GET_MEMORY_MANAGERS, &managers)
}

fn outside_heap(pool: usize) -> Occupancy {
    if pool == CODE { code::occupancy() } else { metaspace::occupancy() }
}

/// A pool of the heap as it is in `pools`, or another as it is now.
pub(super) fn figures(pools: heap::Pools, pool: usize) -> Usage {
    pools.get(pool).copied().unwrap_or_else(|| outside_heap(pool).now)
}

fn new_usage<'s>(env: &mut Env<'s>, initial: u64, usage: Usage, max: Option<u64>) -> Result<Handle<'s>> {
    let max = max.map_or(UNDEFINED, |max| max.max(usage.committed) as i64);
    let figures = [initial as i64, usage.used as i64, usage.committed as i64, max];
    memory_usage::NEW.construct(env, &figures.map(Into::into))
}

pub(super) fn pool_usage<'s>(env: &mut Env<'s>, pool: usize, usage: Usage) -> Result<Handle<'s>> {
    let max = match pool {
        OLD => Some(isolate().heap.statistics().max),
        METADATA | CODE => Some(outside_heap(pool).max),
        // The young pools have no limit of their own: the old one can grow to the whole heap.
        _ => None,
    };
    new_usage(env, 0, usage, max)
}

fn total_usage<'s>(env: &mut Env<'s>, _: Handle, of_heap: bool) -> Result<Handle<'s>> {
    if of_heap {
        let heap = isolate().heap.statistics();
        let usage = Usage { used: heap.used, committed: heap.committed };
        return new_usage(env, isolate().config.heap.initial_bytes.unwrap_or(0), usage, Some(heap.max));
    }
    let [metadata, code] = [METADATA, CODE].map(outside_heap);
    let sum = Usage { used: metadata.now.used + code.now.used, committed: metadata.now.committed + code.now.committed };
    new_usage(env, 0, sum, Some(metadata.max + code.max))
}

fn usage<'s>(env: &mut Env<'s>, pool: Handle) -> Result<Handle<'s>> {
    let pool = pool_index(env, pool);
    pool_usage(env, pool, figures(isolate().heap.statistics().pools, pool))
}

fn peak_usage<'s>(env: &mut Env<'s>, pool: Handle) -> Result<Handle<'s>> {
    let pool = pool_index(env, pool);
    pool_usage(
        env,
        pool,
        isolate().heap.statistics().peaks.get(pool).copied().unwrap_or_else(|| outside_heap(pool).peak),
    )
}

fn reset_peak(env: &mut Env, pool: Handle) {
    match pool_index(env, pool) {
        METADATA => metaspace::reset_peak(),
        CODE => code::reset_peak(),
        pool => isolate().heap.reset_peak(pool),
    }
}

/// As the latest collection that covered the pool left it.
fn collection_usage<'s>(env: &mut Env<'s>, pool: Handle) -> Result<Option<Handle<'s>>> {
    let (pool, heap) = (pool_index(env, pool), isolate().heap.statistics());
    let other = if pool == OLD { heap.cycles.last } else { heap.young_collections.last };
    let latest = std::cmp::max_by_key(other, heap.full_collections.last, |report| report.end);
    (pool < METADATA).then(|| pool_usage(env, pool, latest.after[pool])).transpose()
}
