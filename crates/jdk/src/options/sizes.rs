//! The options that size the heap, the stacks, metadata and code.

use std::ops::RangeInclusive;

use super::{OptionError, Options};

pub(super) const DEFAULT_STACK: usize = 1 << 20;

/// The sizes that `java` accepts, and their description.
type Limits = (RangeInclusive<u64>, &'static str);

const STACKS: Limits = (136 << 10..=1 << 30, "from `136k` to `1g`");
const MAXIMUM_HEAPS: Limits = (2 << 20..=u64::MAX, "of at least `2m`");
const FROM_ONE_MB: Limits = (1 << 20..=u64::MAX, "of at least `1m`");
const POSITIVE: Limits = (1..=u64::MAX, "above zero");
/// More threads than this would not help a collection.
const MAX_THREADS: u32 = 1024;

impl Options {
    /// Returns whether `option` is one of these.
    pub(super) fn apply_size(&mut self, option: &str) -> Result<bool, OptionError> {
        const SHORT: [&str; 7] = ["-Xmx", "-mx", "-Xms", "-ms", "-Xmn", "-Xss", "-ss"];
        let short = SHORT.into_iter().find_map(|name| Some((name, option.strip_prefix(name)?)));
        let Some((name, text)) = short.or_else(|| option.strip_prefix("-XX:")?.split_once('=')) else {
            return Ok(false);
        };
        let size = || parse_size(text).ok_or_else(|| OptionError::BadSize(option.into()));
        let within = |bytes, (range, description): Limits| match range.contains(&bytes) {
            true => Ok(bytes),
            false => Err(OptionError::OutOfRange(option.into(), description)),
        };
        // Zero asks for the default.
        let optional = |bytes, limits| (bytes != 0).then(|| within(bytes, limits)).transpose();
        let stack = |bytes| optional(bytes, STACKS).map(|bytes| bytes.map_or(DEFAULT_STACK, |bytes| bytes as usize));
        let percent = || {
            let percent = text.parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
            percent.ok_or_else(|| OptionError::BadNumber(option.into()))
        };
        let count = |least| {
            let count = text.parse().ok().filter(|count| (least..=u32::MAX >> 1).contains(count));
            count.ok_or_else(|| OptionError::BadNumber(option.into()))
        };
        let threads = || count(0).map(|count| Some(count.min(MAX_THREADS) as usize).filter(|&count| count > 0));
        let heap = &mut self.heap;
        match name {
            "-Xmx" | "-mx" | "MaxHeapSize" => {
                let (bytes, largest) = (within(size()?, MAXIMUM_HEAPS)?, heap::range::largest_max() as u64);
                if bytes > largest {
                    self.warnings
                        .push(format!("`{option}` gives {} MB, the largest heap that goblet has", largest >> 20));
                }
                self.max_heap = Some(bytes);
            }
            "-Xms" | "-ms" => {
                heap.initial_bytes = optional(size()?, FROM_ONE_MB)?;
                heap.min_bytes = heap.initial_bytes;
            }
            "InitialHeapSize" => heap.initial_bytes = optional(size()?, FROM_ONE_MB)?,
            "MinHeapSize" => heap.min_bytes = optional(size()?, FROM_ONE_MB)?,
            "-Xmn" => heap.young_bytes = Some(within(size()?, POSITIVE)?),
            "MaxGCPauseMillis" => heap.pause_millis = Some(count(1)?),
            "ParallelGCThreads" => heap.workers = threads()?,
            "ConcGCThreads" => heap.concurrent_workers = threads()?,
            "MaxRAM" => heap.shares.memory = Some(within(size()?, MAXIMUM_HEAPS)?),
            "MaxRAMPercentage" => heap.shares.max_percent = percent()?,
            // GraalVM's option, which holds for a machine of any size.
            "MaximumHeapSizePercent" => (heap.shares.max_percent, heap.shares.min_percent) = (percent()?, percent()?),
            "MinRAMPercentage" => heap.shares.min_percent = percent()?,
            "InitialRAMPercentage" => heap.shares.initial_percent = percent()?,
            "-Xss" | "-ss" => self.stack_size = stack(size()?)?,
            "ThreadStackSize" => self.stack_size = stack(size()?.saturating_mul(1 << 10))?,
            "MaxMetaspaceSize" => self.max_metadata = within(size()?, FROM_ONE_MB)? as usize,
            "ReservedCodeCacheSize" => self.max_code = within(size()?, FROM_ONE_MB)? as usize,
            "MaxDirectMemorySize" => self.set_property("sun.nio.MaxDirectMemorySize", size()?.to_string()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Checks the options against one another, once the last has been applied.
    pub fn check(&self) -> Result<(), OptionError> {
        let sizes =
            [("minimum", self.heap.min_bytes), ("initial", self.heap.initial_bytes), ("maximum", self.max_heap)];
        for (smaller, larger) in [(1, 2), (0, 1), (0, 2)].map(|(smaller, larger)| (sizes[smaller], sizes[larger])) {
            if larger.1.is_some() && smaller.1 > larger.1 {
                return Err(OptionError::HeapSizes(smaller.0, larger.0));
            }
        }
        Ok(())
    }
}

/// A decimal or hexadecimal number, with a unit or without.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let unit = "kmgt".find(text.chars().last()?);
    let number = &text[..text.len() - usize::from(unit.is_some())];
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    let count = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    count.checked_mul(1 << unit.map_or(0, |unit| 10 * (unit + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::tests::parse;

    #[test]
    fn reads_sizes() {
        let options = parse("-Xmx2G -Xms0x10m -Xss262144").unwrap();
        assert_eq!((options.max_heap, options.heap.initial_bytes), (Some(2 << 30), Some(16 << 20)));
        assert_eq!(options.stack_size, 256 << 10);
        for bad in ["-Xmx", "-Xmxm", "-Xmx1.5g", "-Xmx+1g", "-Xmx1gb", "-Xmx99999999999t", "-Xmx1é"] {
            assert_eq!(parse(bad).unwrap_err(), OptionError::BadSize(bad.into()));
        }
    }

    #[test]
    fn zero_asks_for_the_default() {
        let options = parse("-Xss8m -Xss0 -Xms9m -Xms0").unwrap();
        assert_eq!((options.stack_size, options.heap.initial_bytes), (DEFAULT_STACK, None));
    }

    #[test]
    fn refuses_what_java_refuses() {
        let lines = "-Xmx0,-Xmx512,-Xms1k,-Xmn0,-Xss100k,-Xss2g,-XX:MaxRAM=0,-XX:MaxRAMPercentage=101,\
                     -Xms9m -Xmx8m,-Xms8m -XX:MinHeapSize=9m";
        lines.split(',').for_each(|line| assert!(parse(line).is_err(), "{line}"));
        assert!(parse("-XX:MinHeapSize=9m -Xms8m -Xmx4m -Xmx8m").is_ok());
    }
}
