//! The options that steer compilation.

use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;

/// When methods are compiled at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// `-Xint`: never.
    Interpreted,
    /// `-Xmixed`: in the background, once they are hot.
    #[default]
    Mixed,
    /// `-Xcomp`: at their first call.
    Compiled,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub mode: Mode,
    /// `-XX:CompileThreshold=N`: the calls after which a method is optimized. The other thresholds scale with it.
    pub threshold: Option<u32>,
    /// `-XX:CICompilerCount=N`: the most threads that compile Java at once.
    pub threads: Option<NonZero<usize>>,
    /// `-Xbatch`: a thread waits for the compilations that it asks for.
    pub batch: bool,
    /// `-XX:+DeoptimizeALot`: bets against the profile at each branch, until that has failed there once.
    /// Truffle's frames are sent to the interpreter all the time.
    pub deoptimize_a_lot: bool,
    /// `-XX:+VerifyCompiler`: verifies the graph after each pass, and proves each register allocation.
    pub verify: bool,
    /// `-XX:RecordProfile=FILE`: keeps counting instead of optimizing, and writes the counts at exit.
    pub record_profile: Option<PathBuf>,
    /// The machine that a build is for, by `-march` and `-XX:ImagePageSize=BYTES`.
    pub image_target: target::Target,
    /// `-XX:+FewRegisters`.
    pub few_registers: bool,
    /// `-XX:+PrintCompilation`: a line on stderr for each compilation.
    pub print_compilation: bool,
    /// `-XX:+CITime`: the time and the moves of each phase, on stderr at exit.
    pub print_statistics: bool,
    /// `-XX:+PerfMap`: names compiled code for `perf`, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// `goblet build -g`.
    pub for_debugger: bool,
    /// Whether the code is for a library, which handles no fault.
    pub for_library: bool,
    /// `-XX:PrintGraph=TEXT`: the graph after each pass, for methods with `TEXT` in `package/Class.name`.
    pub print_graph: Option<String>,
    /// `-XX:PrintAssembly=TEXT`: the same for their machine code.
    pub print_assembly: Option<String>,
    /// `-XX:CompileOnly=TEXT`: leaves all other methods to the interpreter.
    pub only: Option<String>,
    /// `-XX:CompileRange=FROM..TO`: performs only the compilations with these numbers, to bisect a fault.
    pub range: Option<Range<u32>>,
    /// `-XX:SkipPasses=NAME,NAME`, where `inline` counts as a pass.
    pub skip: Vec<String>,
}

impl Settings {
    /// Takes one of `java`'s options. Returns whether it was one of the above, and well formed.
    pub fn apply(&mut self, option: &str) -> bool {
        match option {
            "-Xint" => self.mode = Mode::Interpreted,
            "-Xmixed" => self.mode = Mode::Mixed,
            "-Xbatch" => self.batch = true,
            "-Xcomp" => self.mode = Mode::Compiled,
            _ => return option.strip_prefix("-XX:").and_then(|option| self.apply_extended(option)).is_some(),
        }
        true
    }

    fn apply_extended(&mut self, option: &str) -> Option<()> {
        let Some((name, value)) = option.split_once('=') else {
            let name = option.strip_prefix(['+', '-'])?;
            *self.switch(name)? = option.starts_with('+');
            return Some(());
        };
        match name {
            "CICompilerCount" => self.threads = Some(value.parse().ok()?),
            "CompileThreshold" => self.threshold = Some(value.parse().ok()?),
            "ImagePageSize" => self.image_target = self.image_target.with_page_size(value.parse().ok()?)?,
            "RecordProfile" => self.record_profile = Some(value.into()),
            "PrintGraph" => self.print_graph = Some(value.to_owned()),
            "PrintAssembly" => self.print_assembly = Some(value.to_owned()),
            "CompileOnly" => self.only = Some(value.to_owned()),
            "SkipPasses" => {
                let known = |name: &str| (name == "inline" || compiler::is_pass(name)).then(|| name.to_owned());
                self.skip = value.split(',').map(known).collect::<Option<_>>()?;
            }
            "CompileRange" => {
                let (from, to) = value.split_once("..")?;
                self.range = Some(from.parse().ok()?..to.parse().ok()?);
            }
            _ => return None,
        }
        Some(())
    }

    fn switch(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            "VerifyCompiler" => &mut self.verify,
            "DeoptimizeALot" => &mut self.deoptimize_a_lot,
            "FewRegisters" => &mut self.few_registers,
            "PrintCompilation" => &mut self.print_compilation,
            "CITime" => &mut self.print_statistics,
            "PerfMap" => &mut self.perf_map,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_its_own_options_and_no_others() {
        let mut settings = Settings::default();
        for option in [
            "-Xcomp",
            "-XX:+PerfMap",
            "-XX:+CITime",
            "-XX:-CITime",
            "-XX:CompileRange=3..70",
            "-XX:SkipPasses=inline,escape",
        ] {
            assert!(settings.apply(option), "{option}");
        }
        for option in [
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-XX:PerfMap",
            "-XX:CompileRange=3",
            "-XX:CompileRange=a..b",
            "-XX:SkipPasses=nonsense",
        ] {
            assert!(!settings.apply(option), "{option}");
        }
        assert_eq!((settings.mode, settings.perf_map, settings.print_statistics), (Mode::Compiled, true, false));
        assert_eq!(settings.range, Some(3..70));
    }
}
