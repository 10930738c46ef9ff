//! The thresholds of memory pools. Java keeps their values, and the notification thread tests them after a collection.

use vm::{Env, Handle, JavaField, Natives, Result, natives, nothing, vm};

use super::collectors::start_notifying;
use super::memory::{FULL_COLLECTOR, OLD, POOL_CLASS, pool_usage, pools_of_collector};

pub(super) const NATIVES: Natives = natives!(
    POOL_CLASS,
    [
        ("setCollectionThreshold0", "(JJ)V", nothing),
        ("setPoolCollectionSensor", "(Lsun/management/Sensor;)V", start_notifying),
        ("setPoolUsageSensor", "(Lsun/management/Sensor;)V", start_notifying),
        ("setUsageThreshold0", "(JJ)V", nothing),
    ]
);

struct Threshold {
    /// Zero turns it off.
    bytes: JavaField<i64>,
    sensor: JavaField<Option<Handle>>,
    /// Whether it counts each time that it is found exceeded, and not only each crossing.
    repeats: bool,
}

static USAGE: Threshold = Threshold {
    bytes: JavaField::new(POOL_CLASS, "usageThreshold"),
    sensor: JavaField::new(POOL_CLASS, "usageSensor"),
    repeats: false,
};

static COLLECTION_USAGE: Threshold = Threshold {
    bytes: JavaField::new(POOL_CLASS, "collectionThreshold"),
    sensor: JavaField::new(POOL_CLASS, "gcSensor"),
    repeats: true,
};

impl Threshold {
    fn test(&self, env: &mut Env, (pool, bean): (usize, Handle), figures: heap::Pools) -> Result<()> {
        let (bytes, sensor) = (self.bytes.get(env, bean), self.sensor.get(env, bean).expect("each pool has both"));
        let is_exceeded = bytes > 0 && figures[pool].used >= bytes as u64;
        let was_exceeded = env.call_method(sensor, "isOn", "()Z", &[])?.int() != 0;
        if is_exceeded && (self.repeats || !was_exceeded) {
            let arguments = [1i32.into(), pool_usage(env, figures, pool)?.into()];
            env.call_method(sensor, "trigger", "(ILjava/lang/management/MemoryUsage;)V", &arguments)?;
        } else if was_exceeded && !is_exceeded {
            env.call_method(sensor, "clear", "()V", &[])?;
        }
        Ok(())
    }
}

/// `after` is what the collection left.
pub(super) fn test_all(env: &mut Env, collector: usize, after: heap::Pools) -> Result<()> {
    let old = pools_of_collector(env, FULL_COLLECTOR)?[OLD];
    USAGE.test(env, old, vm().heap.statistics().pools)?;
    pools_of_collector(env, collector)?.into_iter().try_for_each(|pool| COLLECTION_USAGE.test(env, pool, after))
}
