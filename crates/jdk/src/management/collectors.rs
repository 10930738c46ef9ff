//! The collectors' beans: totals, the last collection, and notifications.

use std::sync::atomic::Ordering::Relaxed;

use heap::{Collector, CollectorTotals};
use vm::bindings::{garbage_collector_ext_impl, gc_info, memory_manager_impl};
use vm::{Env, Global, Handle, Natives, Persistent, Result, gc, isolate, natives, nothing, thread};

use super::memory::{ALL_POOLS, COLLECTORS, FULL_COLLECTOR, figures, manager_index, pool_usage};
use super::state::beans;
use super::thresholds;
use super::vm_management::start_millis;
use crate::reflect::new_array_of;

pub(super) const NATIVES: Natives = natives!(
    "sun/management/GarbageCollectorImpl",
    [
        ("getCollectionCount", "()J", |env: &mut Env, this| totals(manager_index(env, this)).count as i64),
        ("getCollectionTime", "()J", |env: &mut Env, this| totals(manager_index(env, this)).time.as_millis() as i64),
    ]
);

pub(super) const EXTENDED: Natives = natives!(
    "com/sun/management/internal/GarbageCollectorExtImpl",
    [("setNotificationEnabled", "(Lcom/sun/management/GarbageCollectorMXBean;Z)V", set_notifying),]
);

/// The collectors have no attributes beyond the standard ones.
pub(super) const INFO_BUILDER: Natives = natives!(
    "com/sun/management/internal/GcInfoBuilder",
    [
        (
            "fillGcAttributeInfo",
            "(Ljava/lang/management/GarbageCollectorMXBean;I[Ljava/lang/String;[C[Ljava/lang/String;)V",
            nothing,
        ),
        (
            "getLastGcInfo0",
            "(Ljava/lang/management/GarbageCollectorMXBean;I[Ljava/lang/Object;[C[Ljava/lang/management/MemoryUsage;\
         [Ljava/lang/management/MemoryUsage;)Lcom/sun/management/GcInfo;",
            last_info,
        ),
        ("getNumGcExtAttributes", "(Ljava/lang/management/GarbageCollectorMXBean;)I", |_: &mut Env| 0),
    ]
);

/// RMI collects when the heap has gone too long without a marking.
pub(super) const RMI: Natives =
    natives!("sun/rmi/transport/GC", [("maxObjectInspectionAge", "()J", millis_since_marking)]);

fn millis_since_marking(_: &mut Env) -> i64 {
    let end = (FULL_COLLECTOR..COLLECTORS).map(|collector| totals(collector).last.end).max().unwrap_or_default();
    (isolate().heap.age() - end).as_millis() as i64
}

fn totals(collector: usize) -> CollectorTotals {
    let heap = isolate().heap.statistics();
    [heap.young_collections, heap.full_collections, heap.cycles][collector]
}

fn last_info<'s>(
    env: &mut Env<'s>,
    builder: Handle,
    collector: Handle,
    _: i32,
    extras: Handle,
) -> Result<Option<Handle<'s>>> {
    let CollectorTotals { count: count @ 1.., last, .. } = totals(manager_index(env, collector)) else {
        return Ok(None);
    };
    let component = env.boot_class("java/lang/management/MemoryUsage")?;
    let mut usages =
        |pools| new_array_of(env, component, &ALL_POOLS, |env, &pool| pool_usage(env, pool, figures(pools, pool)));
    let (before, after) = (usages(last.before)?, usages(last.after)?);
    let [count, start, end] =
        [count as i64, last.start.as_millis() as i64, last.end.as_millis() as i64].map(Into::into);
    let arguments = [builder.into(), count, start, end, before.into(), after.into(), extras.into()];
    gc_info::NEW.construct(env, &arguments).map(Some)
}

fn set_notifying(env: &mut Env, collector: Handle, _: Handle, on: bool) -> Result<()> {
    beans().notifying.lock().unwrap()[manager_index(env, collector)] = on.then(|| Persistent::new(collector));
    start_notifying(env)
}

pub(super) fn start_notifying(env: &mut Env) -> Result<()> {
    if beans().has_notification_thread.swap(true, Relaxed) {
        return Ok(());
    }
    let seen = std::array::from_fn(|collector| totals(collector).count);
    let started = env.isolate().spawn(thread::os_thread(isolate().config.stack_size), move || notify_forever(seen));
    started.map_err(|error| env.throw("java/lang/OutOfMemoryError", format!("unable to create native thread: {error}")))
}

/// If collections come faster than the listeners take them, only the latest of each collector is reported.
fn notify_forever(mut seen: [u64; COLLECTORS]) {
    let mut env = thread::attach(isolate().config.stack_size, true);
    if crate::process::adopt(&mut env, Global::SystemThreadGroup, "Notification Thread").is_err() {
        return thread::detach(env);
    }
    while gc::wait_for_collection(&mut env, thresholds::next_test()).is_ok() {
        for (collector, seen) in seen.iter_mut().enumerate() {
            let totals = totals(collector);
            if std::mem::replace(seen, totals.count) != totals.count {
                // As on HotSpot, a listener that throws only loses its notification.
                env.scope(|env| {
                    notify(env, collector, totals).unwrap_or_else(|throw| _ = env.catch(throw));
                    thresholds::test_collection_usage(env, collector, totals.last.after)
                        .unwrap_or_else(|throw| _ = env.catch(throw));
                });
            }
        }
        env.scope(|env| thresholds::test_usage(env).unwrap_or_else(|throw| _ = env.catch(throw)));
    }
    thread::detach(env);
}

fn notify(env: &mut Env, collector: usize, totals: CollectorTotals) -> Result<()> {
    let Some(bean) = beans().notifying.lock().unwrap()[collector].as_ref().and_then(|bean| bean.get(env)) else {
        return Ok(());
    };
    let time = start_millis() + totals.last.end.as_millis() as i64;
    let name = memory_manager_impl::GET_NAME.call(env, bean, &[])?;
    let action = env.new_string(["end of minor GC", "end of major GC", "end of GC cycle"][collector])?;
    let cause = env.new_string(totals.last.cause)?;
    let info = garbage_collector_ext_impl::GET_LAST_GC_INFO.call(env, bean, &[])?;
    garbage_collector_ext_impl::CREATE_GC_NOTIFICATION
        .call(env, bean, &[time.into(), name, action.into(), cause.into(), info])
        .map(drop)
}
