//! The thresholds of memory pools, which the notification thread tests: all of them after a collection, and those of
//! usage also when one is set, and at short intervals while one is.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use heap::{Collector, Usage};
use vm::bindings::{JavaField, Object, memory_pool_impl, sensor};
use vm::{Env, Handle, Natives, Result, gc, isolate, natives};

use super::collectors::start_notifying;
use super::memory::{LASTING_POOLS, POOL_CLASS, figures, pool_bean, pool_index, pool_usage, pools_of_collector};
use super::state::beans;

pub(super) const NATIVES: Natives = natives!(
    POOL_CLASS,
    [
        ("setCollectionThreshold0", "(JJ)V", |env: &mut Env, pool, _: i64, bytes| COLLECTION_USAGE
            .set(env, pool, bytes)),
        ("setPoolCollectionSensor", "(Lsun/management/Sensor;)V", start_notifying),
        ("setPoolUsageSensor", "(Lsun/management/Sensor;)V", start_notifying),
        ("setUsageThreshold0", "(JJ)V", |env: &mut Env, pool, _: i64, bytes| USAGE.set(env, pool, bytes)),
    ]
);

const INTERVAL: Duration = Duration::from_millis(50);

struct Threshold {
    /// Its position among the beans' thresholds.
    kind: usize,
    sensor: JavaField<Object>,
    /// Whether it counts each time that it is found exceeded, and not only each crossing.
    repeats: bool,
}

const USAGE: Threshold = Threshold { kind: 0, sensor: memory_pool_impl::USAGE_SENSOR, repeats: false };

const COLLECTION_USAGE: Threshold = Threshold { kind: 1, sensor: memory_pool_impl::GC_SENSOR, repeats: true };

impl Threshold {
    fn set(&self, env: &Env, pool: Handle, bytes: i64) {
        beans().thresholds[self.kind][pool_index(env, pool)].store(bytes as u64, Relaxed);
        gc::wake_collection_waiter(env);
    }

    fn test(&self, env: &mut Env, pool: usize, usage: Usage) -> Result<()> {
        let (bytes, bean) = (beans().thresholds[self.kind][pool].load(Relaxed), pool_bean(env, pool)?);
        let sensor = self.sensor.get(env, bean).expect("each pool has both");
        let is_exceeded = bytes > 0 && usage.used >= bytes;
        let was_exceeded = sensor::IS_ON.call(env, sensor, &[])?.int() != 0;
        if is_exceeded && (self.repeats || !was_exceeded) {
            let arguments = [1i32.into(), pool_usage(env, pool, usage)?.into()];
            sensor::TRIGGER.call(env, sensor, &arguments)?;
        } else if was_exceeded && !is_exceeded {
            sensor::CLEAR.call(env, sensor, &[])?;
        }
        Ok(())
    }
}

/// `after` is what the collection left.
pub(super) fn test_collection_usage(env: &mut Env, collector: usize, after: heap::Pools) -> Result<()> {
    pools_of_collector(collector).iter().try_for_each(|&pool| COLLECTION_USAGE.test(env, pool, after[pool]))
}

pub(super) fn test_usage(env: &mut Env) -> Result<()> {
    let pools = isolate().heap.statistics().pools;
    LASTING_POOLS.into_iter().try_for_each(|pool| USAGE.test(env, pool, figures(pools, pool)))
}

/// When to call [`test_usage`] again, if no collection comes first.
pub(super) fn next_test() -> Option<Instant> {
    beans().thresholds[USAGE.kind].iter().any(|bytes| bytes.load(Relaxed) > 0).then(|| Instant::now() + INTERVAL)
}
