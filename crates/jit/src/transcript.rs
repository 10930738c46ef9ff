//! Keeps every step of one compilation as text, with names in place of the compiler's ids.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use backend::{Backend, Trace};
use classfile::printable;
use compiler::record::{Record, Symbol};
use compiler::vm::{ClassId, MethodId, ObjectId};
use heap::ObjRef;
use regalloc::{EditCounts, Phase};
use vm::{Class, Env, Known, Link, Method};

use crate::{Compiler, Failure, Linked, Objects, Oracle, Settings, View};

/// A longer string constant is cut short.
const SHOWN_CHARACTERS: usize = 40;

/// How a method was compiled. All of its text is [`printable`], line by line.
#[derive(Clone, Debug)]
pub struct Transcript {
    /// Each pass that ran, with the graph that it left.
    pub graphs: Vec<(&'static str, String)>,
    pub traces: Vec<Trace>,
    /// The moves that the register allocator added.
    pub edits: EditCounts,
    pub assembly: String,
    pub code_size: usize,
    pub frame_size: u32,
    pub inlined: Vec<String>,
    /// The phases that ran: the passes, then the back end's.
    pub times: Vec<(String, Duration)>,
}

impl Transcript {
    /// Compiles `method` and throws the code away. Nothing may be collected meanwhile.
    pub fn of(env: &Env, oracle: &dyn Oracle, method: Link<Method>, is_hot: bool) -> Result<Self, Failure> {
        let new_compiler = || {
            let settings = Settings { print_statistics: true, image_target: oracle.target(), ..Settings::default() };
            let mut compiler = Compiler::for_image(settings);
            compiler.set_hot(is_hot);
            compiler
        };
        // A first compilation takes the page faults, which would outweigh the passes.
        new_compiler().compile(&View::frozen(oracle), method)?;
        let (mut compiler, graphs) = (new_compiler(), Arc::new(Mutex::new(Vec::new())));
        compiler.options.graphs = Some(graphs.clone());
        let record = compiler.compile(&View::frozen(oracle), method)?;

        let statistics = compiler.statistics();
        let mut times: Vec<_> = statistics.phases.iter().map(|&(name, time)| (name.to_owned(), time)).collect();
        let allocation =
            Phase::ALL.map(|it| (format!("registers: {}", it.name()), statistics.allocator.phase(it).time));
        let emission = times.len() - 1;
        times.splice(emission..emission, allocation);
        times.retain(|(_, time)| !time.is_zero());
        let inlined = record.inlined.iter().filter(|callee| callee.link() != method).map(|&callee| method_name(callee));
        let graphs = graphs.lock().unwrap();
        Ok(Self {
            graphs: graphs.iter().map(|(pass, graph)| (*pass, with_names(env, Objects::Frozen, graph))).collect(),
            traces: compiler.backend.traces(),
            edits: statistics.allocator.edits,
            assembly: listing(&*compiler.backend, &record),
            code_size: record.code.len(),
            frame_size: record.frame_size,
            inlined: inlined.collect(),
            times,
        })
    }
}

/// The machine code, with the names that it refers to.
pub(crate) fn listing(backend: &dyn Backend, record: &Record) -> String {
    backend.listing(record, &|target| match target {
        Symbol::Call(method) | Symbol::Method(method) => method_name(method),
        Symbol::Runtime(call) => format!("{call:?}"),
        Symbol::Class(class) => class_name(class.link()),
        Symbol::ClassHash(class) => format!("hash of {}", class_name(class.link())),
        Symbol::Object(object) | Symbol::ObjectOffset(object) => format!("object {:#x}", object.0),
    })
}

fn class_name(class: Link<Class>) -> String {
    class.component.map_or_else(|| printable(&class.java_name()).into_owned(), |it| class_name(it) + "[]")
}

fn method_name(method: MethodId) -> String {
    printable(&format!("{}.{}", method.link().holder, method.link().name)).into_owned()
}

/// Names the id in each `class#N`, `hash#N`, `method#N`, `object#N` and `@N` of a graph's text. That text holds nothing
/// of the program's, so each is an id that the view gave out.
pub fn with_names(env: &Env, objects: Objects<'_>, graph: &str) -> String {
    let mut text = String::new();
    let mut rest = graph;
    while let Some(mark) = rest.find(['#', '@']) {
        let (before, after) = rest.split_at(mark + 1);
        let (digits, after) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        let name = digits.parse().ok().and_then(|id| match before {
            _ if before.ends_with("class#") || before.ends_with("hash#") => Some(class_name(ClassId(id).link())),
            _ if before.ends_with("method#") => Some(method_name(MethodId(id))),
            _ if before.ends_with("object#") => Some(object_name(env, objects.get(ObjectId(id)))),
            _ if before.ends_with('@') => Some(without_package(&method_name(MethodId(id))).to_owned()),
            _ => None,
        });
        text.extend([before, name.as_deref().unwrap_or(digits)]);
        rest = after;
    }
    text + rest
}

/// `String.length` for `java.lang.String.length`.
fn without_package(method: &str) -> &str {
    method.rmatch_indices('.').nth(1).map_or(method, |(dot, _)| &method[dot + 1..])
}

fn object_name(env: &Env, object: ObjRef) -> String {
    if Class::of(object) != Known::String.class() {
        return class_name(Class::of(object));
    }
    let text = env.string(env.handle(object));
    let shown: String = text.chars().take(SHOWN_CHARACTERS).collect();
    format!("\"{}{}\"", printable(&shown), if shown.len() < text.len() { "..." } else { "" })
}
