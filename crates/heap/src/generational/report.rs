//! What the collector logs. The words are those of HotSpot's serial collector, whose heap has the same parts, since log
//! viewers go by them.

use logging::{Level, ProcessorTime, Tags, log};

use crate::{Collector, Heap, LastCollection, MB, Pools, Usage};

/// A collection that has begun.
pub(super) struct Pause {
    number: u64,
    kind: &'static str,
    /// If the log wants it.
    processor: Option<ProcessorTime>,
}

impl Heap {
    #[cold]
    pub(super) fn log_creation(&self) {
        log!(self.log, Info, Gc, "Using Serial");
        log!(self.log, Info, GcInit, "CPUs: {} available", crate::available_processors());
        log!(self.log, Info, GcInit, "Heap Initial Capacity: {}M", self.statistics().committed / MB as u64);
        log!(self.log, Info, GcInit, "Heap Max Capacity: {}M", self.statistics().max / MB as u64);
    }

    pub(super) fn log_start(&self, number: u64, is_full: bool, cause: &str) -> Pause {
        let kind = if is_full { "Full" } else { "Young" };
        log!(self.log, Info, GcStart, "GC({number}) Pause {kind} ({cause})");
        Pause { number, kind, processor: self.log.wants(Tags::GcCpu, Level::Info).then(ProcessorTime::now) }
    }

    pub(super) fn log_end(&self, Pause { number, kind, processor }: Pause, collection: &LastCollection) {
        let &LastCollection { start, end, cause, before, after, .. } = collection;
        let sum = |pools: &[Usage]| pools.iter().copied().sum::<Usage>();
        let change = |part: fn(&Pools) -> &[Usage]| {
            let [before, after] = [before, after].map(|pools| sum(part(&pools)));
            let [a, b, c, d] = [before.used, before.committed, after.used, after.committed].map(|bytes| bytes >> 10);
            format!("{a}K({b}K)->{c}K({d}K)")
        };
        let [young, eden, survivors, old]: [fn(&Pools) -> &[Usage]; _] =
            [|all| &all[..2], |all| &all[..1], |all| &all[1..2], |all| &all[2..]];
        log!(
            self.log,
            Info,
            GcHeap,
            "GC({number}) DefNew: {} Eden: {} From: {}",
            change(young),
            change(eden),
            change(survivors)
        );
        log!(self.log, Info, GcHeap, "GC({number}) Tenured: {}", change(old));
        let [was, is, room] = [sum(&before).used, sum(&after).used, sum(&after).committed].map(|bytes| bytes >> 20);
        let real = (end - start).as_secs_f64();
        log!(self.log, Info, Gc, "GC({number}) Pause {kind} ({cause}) {was}M->{is}M({room}M) {:.3}ms", real * 1000.0);
        if let Some((earlier, now)) = processor.map(|earlier| (earlier, ProcessorTime::now())) {
            let [user, system] = [now.user.saturating_sub(earlier.user), now.system.saturating_sub(earlier.system)]
                .map(|time| time.as_secs_f64());
            log!(self.log, Info, GcCpu, "GC({number}) User={user:.2}s Sys={system:.2}s Real={real:.2}s");
        }
    }
}
