//! Shows how a method is compiled, as text.

use std::fmt::Write;
use std::time::Duration;

use jit::Transcript;

use crate::units::{percent, time};

/// A method, and what the compiler made of it.
pub struct Compilation {
    /// Printable.
    pub name: String,
    /// Its part of the class's [`crate::Listing`].
    pub bytecode: String,
    /// Or why it is not compiled.
    pub transcript: Result<Transcript, String>,
}

/// Each pass with its graph, or with none if it left the graph as it was.
pub(crate) fn passes(transcript: &Transcript) -> impl Iterator<Item = (&str, Option<&str>)> {
    let before = std::iter::once(None).chain(transcript.graphs.iter().map(|(_, graph)| Some(graph)));
    let passes = transcript.graphs.iter().zip(before);
    passes.map(|((pass, graph), before)| (*pass, (before != Some(graph)).then_some(graph.as_str())))
}

pub(crate) fn total_time(transcript: &Transcript) -> Duration {
    transcript.times.iter().map(|(_, time)| *time).sum()
}

pub(crate) fn edits(Transcript { edits, .. }: &Transcript) -> String {
    format!(
        "moves: {}, spills: {}, reloads: {}, constants: {}",
        edits.moves, edits.spills, edits.reloads, edits.constants
    )
}

pub fn text(compilation: &Compilation) -> String {
    let mut text = format!("==== {}\n\n{}", compilation.name, compilation.bytecode);
    let transcript = match &compilation.transcript {
        Ok(transcript) => transcript,
        Err(reason) => return format!("{text}\nIt is not compiled, since {reason}.\n"),
    };
    if !transcript.inlined.is_empty() {
        _ = writeln!(text, "\n== Inlined\n{}", transcript.inlined.join("\n"));
    }
    for (pass, graph) in passes(transcript) {
        _ = match graph {
            Some(graph) => write!(text, "\n== IR after {pass}\n{graph}"),
            None => writeln!(text, "\n== IR after {pass}: no change"),
        };
    }
    _ = writeln!(text, "\n== Traces ({})", edits(transcript));
    for (number, trace) in transcript.traces.iter().enumerate() {
        _ = writeln!(text, "trace {number}: {}", trace.strategy.name());
        trace.text.lines().for_each(|line| _ = writeln!(text, "  {line}"));
    }
    let Transcript { code_size, frame_size, assembly, .. } = transcript;
    _ = write!(text, "\n== Machine code ({code_size} bytes, frame of {frame_size})\n{assembly}");
    let total = total_time(transcript);
    _ = writeln!(text, "\n== Time ({})", time(total));
    for (phase, spent) in &transcript.times {
        _ = writeln!(text, "{phase:24}{:>10} {:5.1}%", time(*spent), percent(spent.as_secs_f64(), total.as_secs_f64()));
    }
    text
}
