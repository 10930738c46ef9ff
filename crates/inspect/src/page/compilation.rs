//! The page about how methods are compiled.

use jit::Transcript;

use super::{Text, figures, page, put, tabs, timeline};
use crate::compilation::{Compilation, edits, passes, total_time};
use crate::units::{count, size, time};

pub fn compilations(title: &str, compilations: &[Compilation]) -> String {
    page(title, |html| {
        for (position, compilation) in compilations.iter().enumerate() {
            put!(html, "<header><p class=kind>goblet compilation</p><h1 class=name>{}</h1>", Text(&compilation.name));
            match &compilation.transcript {
                Ok(transcript) => compiled(html, &format!("method{position}"), compilation, transcript),
                Err(reason) => {
                    put!(html, "<p>It is not compiled, since {}.</p></header>\n", Text(reason));
                    listing(html, &compilation.bytecode, "//");
                }
            }
        }
    })
}

fn compiled(html: &mut String, group: &str, compilation: &Compilation, transcript: &Transcript) {
    put!(html, "</header>\n");
    figures(
        html,
        &[
            (size(transcript.code_size as u64), "machine code"),
            (size(transcript.frame_size.into()), "frame"),
            (count(transcript.inlined.len()), "methods inlined"),
            (count(transcript.traces.len()), "traces"),
            (time(total_time(transcript)), "to compile"),
        ],
    );
    let bytecode = |html: &mut String| {
        listing(html, &compilation.bytecode, "//");
        if !transcript.inlined.is_empty() {
            put!(html, "<h2>Inlined</h2>\n");
            listing(html, &transcript.inlined.join("\n"), "//");
        }
    };
    tabs(
        html,
        group,
        &[
            ("IR after each pass", &|html| graphs(html, &format!("{group}-passes"), transcript)),
            ("Bytecode", &bytecode),
            ("Traces", &|html| traces(html, transcript)),
            ("Machine code", &|html| listing(html, &transcript.assembly, " ; ")),
            ("Time", &|html| timeline(html, &transcript.times)),
        ],
    );
}

/// A list of the passes, beside the graph after the one that is chosen.
fn graphs(html: &mut String, group: &str, transcript: &Transcript) {
    put!(html, "<div class=\"tabs passes\" style=\"--rows:{}\">\n", transcript.graphs.len());
    for (position, (pass, graph)) in passes(transcript).enumerate() {
        let Some(graph) = graph else {
            put!(html, "<span>{pass} <small>no change</small></span>\n");
            continue;
        };
        let (checked, nodes) = (if position == 0 { " checked" } else { "" }, graph.matches("\n  ").count());
        put!(html, "<label><input type=radio name={group}{checked}>{pass} <small>{nodes} nodes</small></label>\n<div>");
        listing(html, graph, " @");
        put!(html, "</div>\n");
    }
    put!(html, "</div>\n");
}

fn traces(html: &mut String, transcript: &Transcript) {
    put!(html, "<p>In the order of their allocation. The allocator added {}.</p>\n", edits(transcript));
    for (number, trace) in transcript.traces.iter().enumerate() {
        let blocks: Vec<_> = trace.blocks.iter().map(|block| format!("b{block}")).collect();
        let (open, strategy) = (if number == 0 { " open" } else { "" }, trace.strategy);
        put!(
            html,
            "<details{open}><summary>Trace {number} <mark class=c{}>{}</mark>",
            strategy as usize,
            strategy.name()
        );
        put!(html, " <small>{}</small></summary>\n", blocks.join(" → "));
        listing(html, &trace.text, " (");
        put!(html, "</details>\n");
    }
}

/// Labels stand out, and what follows `comment` in a line recedes.
fn listing(html: &mut String, text: &str, comment: &str) {
    put!(html, "<pre>");
    for line in text.lines() {
        let (code, remark) = line.split_at(line.find(comment).unwrap_or(line.len()));
        let is_label = matches!(code.trim_start().as_bytes(), [b'b' | b'L', b'0'..=b'9', ..]);
        match is_label {
            true => put!(html, "<b>{}</b>", Text(code)),
            false => put!(html, "{}", Text(code)),
        }
        if !remark.is_empty() {
            put!(html, "<i>{}</i>", Text(remark));
        }
        put!(html, "\n");
    }
    put!(html, "</pre>\n");
}
