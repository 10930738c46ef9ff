//! The commands `GC.*`, which `jmap` uses too.

use std::cmp::Reverse;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use heap::Collector;
use rustc_hash::FxHashMap;
use vm::bindings::{finalizer, finalizer_histogram, finalizer_histogram_entry};
use vm::thread::stop_the_world;
use vm::{Class, Env, Link, Result, isolate};

use super::{Action, Arguments, Command, Parameter, refuse};

const WHOLE_HEAP: &str = "High: Depends on Java heap size and content.";
const ALL: Parameter = Parameter::switch("-all", "Includes unreachable objects, instead of collecting first");
const PARALLEL: Parameter = Parameter::option("-parallel", "The most threads to use; goblet uses one", "INT");

const fn plain(
    name: &'static str,
    description: &'static str,
    run: fn(&mut Env, &Arguments) -> Result<String>,
) -> Command {
    Command { name, description, impact: "Medium", is_in_bean: true, action: Action::Parsed(&[], run) }
}

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "GC.class_histogram",
        description: "Counts the objects and the bytes of each class.",
        impact: WHOLE_HEAP,
        is_in_bean: true,
        action: Action::Parsed(&[ALL, PARALLEL], |env, arguments| Ok(histogram(env, !arguments.is_on("-all")))),
    },
    Command {
        name: "GC.heap_dump",
        description: "Writes the heap to a file as HPROF.",
        impact: WHOLE_HEAP,
        is_in_bean: false,
        action: Action::Parsed(
            &[
                Parameter::positional("filename", "The file to write", "FILE"),
                ALL,
                Parameter::option("-gz", "Compresses the file with gzip, at a level from 1 to 9", "INT"),
                Parameter::switch("-overwrite", "Replaces the file if it exists"),
                PARALLEL,
            ],
            |env, it| {
                let dump =
                    Dump { only_live: !it.is_on("-all"), replaces: it.is_on("-overwrite"), level: it.number("-gz") };
                dump.write(env, it.or_empty("filename"))
            },
        ),
    },
    plain("GC.finalizer_info", "Counts the objects that wait for their finalizers.", finalizer_info),
    plain("GC.heap_info", "Prints how full each part of the heap is.", |_, _| {
        Ok(format!("{}\nMetaspace  {}\n", isolate().heap.statistics(), vm::metaspace::occupancy().now))
    }),
    plain("GC.run", "Runs a full collection.", |env, _| {
        vm::gc::collect(env);
        Ok(String::new())
    }),
    plain("GC.run_finalization", "Runs the finalizers that are due.", |env, _| {
        finalizer::RUN_FINALIZATION.call(env, &[]).map(|_| String::new())
    }),
];

/// The objects of an image count too.
pub(crate) fn histogram(env: &mut Env, only_live: bool) -> String {
    if only_live {
        vm::gc::collect(env);
    }
    let mut rows: Vec<_> = stop_the_world(env, |_, _| {
        let mut totals = FxHashMap::<Link<Class>, (u64, u64)>::default();
        isolate().heap.for_each_object(|object| {
            let (count, bytes) = totals.entry(Class::of(object)).or_default();
            (*count, *bytes) = (*count + 1, *bytes + object.size() as u64);
        });
        let name =
            |class| jdk::module_of(class).map_or_else(|| class.to_string(), |module| format!("{class} ({module})"));
        totals.into_iter().map(|(class, (count, bytes))| (Reverse(bytes), name(class), count)).collect()
    });
    rows.sort();
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{:-<55}\n", "");
    let (mut all_objects, mut all_bytes) = (0, 0);
    for ((Reverse(bytes), name, count), rank) in rows.into_iter().zip(1..) {
        text += &format!("{rank:4}: {count:13} {bytes:14}  {name}\n");
        (all_objects, all_bytes) = (all_objects + count, all_bytes + bytes);
    }
    text + &format!("Total {all_objects:13} {all_bytes:14}\n")
}

fn finalizer_info(env: &mut Env, _: &Arguments) -> Result<String> {
    let entries = finalizer_histogram::GET.call(env, &[])?.object().filter(|entries| entries.length() > 0);
    let Some(entries) = entries else { return Ok("No instances waiting for finalization found\n".to_owned()) };
    let mut text = format!("Unreachable instances waiting for finalization\n#instances  class name\n{:-<23}\n", "");
    for entry in (0..entries.length()).filter_map(|index| env.element(entries, index)) {
        let name = finalizer_histogram_entry::CLASS_NAME.get(env, entry).map(|name| env.string(name));
        text += &format!(
            "{:10}  {}\n",
            finalizer_histogram_entry::INSTANCE_COUNT.get(env, entry),
            name.unwrap_or_default()
        );
    }
    Ok(text)
}

pub(crate) struct Dump {
    pub(crate) only_live: bool,
    pub(crate) replaces: bool,
    /// Of gzip.
    pub(crate) level: Option<i64>,
}

impl Dump {
    pub(crate) fn write(&self, env: &mut Env, name: &str) -> Result<String> {
        if let Some(level @ (..1 | 10..)) = self.level {
            return Err(refuse(env, format!("Compression level out of range (1-9): {level}")));
        }
        let outcome = jdk::report_heap_dump(Path::new(name), || self.write_file(env, Path::new(name)));
        Ok(format!("Dumping heap to {name} ...\n{outcome}\n"))
    }

    /// The file gets its name once it is whole. Returns its size.
    fn write_file(&self, env: &mut Env, path: &Path) -> io::Result<u64> {
        if path.symlink_metadata().is_ok_and(|status| !self.replaces || !status.is_file()) {
            return Err(io::Error::from_raw_os_error(libc::EEXIST));
        }
        if self.only_live {
            vm::gc::collect(env);
        }
        let [plain, packed] =
            ["part", "gz-part"].map(|it| path.with_added_extension(format!("{}.{it}", std::process::id())));
        jdk::write_heap_dump(env, &plain)?;
        env.blocking(|| {
            let finished = match self.level {
                Some(level) => compress(&plain, &packed, level as u32).and_then(|()| fs::rename(&packed, path)),
                None => fs::rename(&plain, path),
            };
            [plain, packed].iter().for_each(|draft| _ = fs::remove_file(draft));
            finished.and_then(|()| path.metadata()).map(|status| status.len())
        })
    }
}

fn compress(from: &Path, to: &Path, level: u32) -> io::Result<()> {
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(to)?;
    let mut encoder = GzEncoder::new(file, Compression::new(level));
    io::copy(&mut File::open(from)?, &mut encoder)?;
    encoder.finish().map(drop)
}
