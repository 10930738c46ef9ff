//! Records each phase for the statistics, the tools and the log. The log has the words of G1, since viewers go by them.

use std::time::Instant;

use logging::{Level, ProcessorTime, Tags, log};

use super::State;
use crate::{Cause, Collector, Heap, MB, Phase, Pools, Report, Roots, Usage};

/// A pause that has begun.
pub(super) struct Pause {
    report: Report,
    /// If the log wants it.
    processor: Option<ProcessorTime>,
    pub(super) is_verified: bool,
}

fn title(report: &Report) -> String {
    let Report { number, phase, cause, .. } = *report;
    match phase.is_pause() && phase != Phase::Remark {
        true => format!("GC({number}) {} ({cause})", phase.name()),
        false => format!("GC({number}) {}", phase.name()),
    }
}

fn millis(report: &Report) -> f64 {
    (report.end - report.start).as_secs_f64() * 1000.0
}

impl Heap {
    #[cold]
    pub(super) fn log_creation(&self) {
        log!(self.log, Info, Gc, "Using G1's log format");
        log!(self.log, Info, GcInit, "CPUs: {} available", crate::available_processors());
        log!(self.log, Info, GcInit, "Heap Initial Capacity: {}M", self.statistics().committed / MB as u64);
        log!(self.log, Info, GcInit, "Heap Max Capacity: {}M", self.statistics().max / MB as u64);
        log!(self.log, Info, GcInit, "Pause Goal: {}ms", self.config.pause_goal().as_millis());
        log!(self.log, Info, GcInit, "Parallel Workers: {}", self.config.threads());
        log!(self.log, Info, GcInit, "Concurrent Workers: {}", self.config.concurrent_threads());
    }

    pub(super) fn begin(&self, state: &mut State, phase: Phase, cause: Cause, roots: &dyn Roots, at: Instant) -> Pause {
        let number = if phase == Phase::Remark { state.cycle.report.number } else { state.next_number() };
        let (start, before) = (at - self.created, self.pools(state));
        let report = Report { number, phase, start, end: start, cause: cause.name(), before, after: before };
        log!(self.log, Info, GcStart, "{}", title(&report));

        // Each kind is counted by itself, so that the rare ones are checked too.
        let count = &mut state.pauses[phase as usize];
        let is_verified = self.config.verify && count.is_multiple_of(self.config.verify_interval.max(1).into());
        *count += 1;
        if is_verified {
            self.verify_in_pause(state, roots, "before a collection");
        }
        Pause { report, processor: self.log.wants(Tags::GcCpu, Level::Info).then(ProcessorTime::now), is_verified }
    }

    pub(super) fn end(&self, state: &mut State, Pause { report, processor, is_verified }: Pause, roots: &dyn Roots) {
        if is_verified {
            self.verify_in_pause(state, roots, "after a collection");
        }
        let report = self.record(state, report);
        let totals = match report.phase {
            Phase::Full => &mut state.full_collections,
            Phase::Remark => &mut state.cycles,
            _ => &mut state.young_collections,
        };
        totals.time += report.end - report.start;
        if report.phase != Phase::Remark {
            (totals.count, totals.last) = (totals.count + 1, report);
        }
        self.log_pause(&report, processor);
    }

    pub(super) fn begin_concurrent(&self, state: &mut State, phase: Phase) -> Report {
        let number = if phase == Phase::Cycle { state.next_number() } else { state.cycle.report.number };
        let (start, before) = (self.age(), self.pools(state));
        // By this cause monitoring tools know that the time was no pause.
        let report = Report { number, phase, start, end: start, cause: "No GC", before, after: before };
        self.log_concurrent(phase, &title(&report));
        report
    }

    pub(super) fn end_concurrent(&self, state: &mut State, report: Report) {
        let report = self.record(state, report);
        if report.phase == Phase::Cycle {
            (state.cycles.count, state.cycles.last) = (state.cycles.count + 1, report);
        }
        self.log_concurrent(report.phase, &format!("{} {:.3}ms", title(&report), millis(&report)));
    }

    fn record(&self, state: &mut State, begun: Report) -> Report {
        let report = Report { end: self.age(), after: self.pools(state), ..begun };
        state.reports.push(report);
        report
    }

    fn log_concurrent(&self, phase: Phase, line: &str) {
        match phase {
            Phase::Cycle => log!(self.log, Info, Gc, "{line}"),
            _ => log!(self.log, Info, GcMarking, "{line}"),
        }
    }

    pub(super) fn log_abort(&self, number: u64) {
        log!(self.log, Info, GcMarking, "GC({number}) Concurrent Mark Abort");
    }

    fn log_pause(&self, report: &Report, processor: Option<ProcessorTime>) {
        let &Report { number, before, after, .. } = report;
        for (name, (before, after)) in ["Eden", "Survivor", "Old"].into_iter().zip(before.into_iter().zip(after)) {
            log!(
                self.log,
                Info,
                GcHeap,
                "GC({number}) {name}: {}K->{}K({}K)",
                before.used >> 10,
                after.used >> 10,
                after.committed >> 10
            );
        }
        let sum = |pools: Pools| pools.into_iter().sum::<Usage>();
        let [was, is, room] = [sum(before).used, sum(after).used, sum(after).committed].map(|bytes| bytes >> 20);
        log!(self.log, Info, Gc, "{} {was}M->{is}M({room}M) {:.3}ms", title(report), millis(report));
        if let Some((earlier, now)) = processor.map(|earlier| (earlier, ProcessorTime::now())) {
            let [user, system] = [now.user.saturating_sub(earlier.user), now.system.saturating_sub(earlier.system)]
                .map(|time| time.as_secs_f64());
            let real = millis(report) / 1000.0;
            log!(self.log, Info, GcCpu, "GC({number}) User={user:.2}s Sys={system:.2}s Real={real:.2}s");
        }
    }
}

impl State {
    fn next_number(&mut self) -> u64 {
        self.collections += 1;
        self.collections - 1
    }
}
