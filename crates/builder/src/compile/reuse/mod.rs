//! Lets a build reuse the code of the program's last build.
//!
//! The compiler knows the program only through the answers of its [`Vm`]. So a build notes what
//! each compilation asks, and keeps that with the code and a digest of the answers. The next build asks the same
//! questions of its own VM. If the digest is the same, so would the code be, whatever else has changed.
//!
//! - Ids differ between builds. So each is stored as its position among those that the answers have given.
//! - The compiler's output must not depend on the values of ids, or a rebuild's bytes would differ from a first
//!   build's. `tests/executables/rebuild.rs` compares them.
//! - One file for each program holds the entries, in groups that are compressed apart.

mod answers;
mod code;
mod questions;

use std::thread::JoinHandle;

use classfile::streams::{put_number, take_number};
use classpath::Jdk;
use classpath::frames::{Compressor, Decompressor};
use compiler::Inlining;
use compiler::record::Record;
use compiler::vm::Vm;
use jit::Settings;
use jit::link::Tables;
use rustc_hash::FxHashMap;
use vm::{Link, Method};

pub(super) use self::questions::Recorder;
use self::questions::Session;
use crate::cache::{self, Cache};

/// Fewer methods compile in about the time that it takes to keep their code.
const LEAST_METHODS: usize = 3000;
const SUFFIX: &str = ".code";
/// The cache keeps the code of so many programs.
const KEPT: usize = 4;
const GROUP_SIZE: usize = 256;
const LEVEL: i32 = 1;

/// Names a method and how it is compiled. Two may have the same, since the digest decides.
type Key = [u8; 8];
type Digest = [u8; 16];

/// What is kept of one compilation: its key, its digest, its questions and its code.
pub(super) type Entry = Vec<u8>;

/// The place of a program's code in the cache.
#[derive(Clone)]
pub(crate) struct Store {
    cache: Cache,
    name: String,
}

/// The entries of the last build.
#[derive(Default)]
pub(super) struct Previous(FxHashMap<Key, Entry>);

/// A store whose file a thread is reading.
pub(crate) struct Reuse {
    store: Store,
    reader: JoinHandle<Previous>,
}

impl Reuse {
    /// `program` is any name that stays the same between its builds. `None` if the settings ask to see the compiler at
    /// work, or for more than the code.
    pub(crate) fn start(jdk: &Jdk, program: &str, settings: &Settings) -> Option<Self> {
        let is_watched =
            settings.print_graph.is_some() || settings.print_assembly.is_some() || settings.print_statistics;
        let key = cache::key(&[launcher::RUNTIME_MARK, program, &format!("{settings:?}")].map(str::as_bytes));
        let store = Store { cache: Cache::of(jdk), name: key + SUFFIX };
        (!is_watched && !settings.verify && !settings.for_debugger).then(|| {
            let source = store.clone();
            Self { store, reader: std::thread::spawn(move || source.read().unwrap_or_default()) }
        })
    }

    /// `None` if so many methods are not worth it.
    pub(super) fn finish_reading(self, methods: usize) -> Option<(Store, Previous)> {
        let previous = self.reader.join().expect("a panic ends the process");
        (methods >= LEAST_METHODS && self.store.cache.is_writable()).then_some((self.store, previous))
    }
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u32);
    out.extend_from_slice(bytes);
}

fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_number(bytes)?;
    bytes.split_off(..length as usize)
}

impl Store {
    fn read(&self) -> Option<Previous> {
        let file = self.cache.read(&self.name)?;
        let (mut rest, mut decompressor, mut group) = (&file[..], Decompressor::default(), Vec::new());
        let mut previous = Previous::default();
        while let Some(frame) = take_bytes(&mut rest) {
            decompressor.decompress(frame, usize::MAX, &mut group)?;
            let mut entries = &group[..];
            while let Some(entry) = take_bytes(&mut entries) {
                previous.0.insert(*entry.first_chunk()?, entry.to_vec());
            }
        }
        Some(previous)
    }

    /// Replaces the file, on a thread of its own.
    pub(super) fn write(self, entries: Vec<Entry>) -> JoinHandle<()> {
        std::thread::spawn(move || {
            let (mut compressor, mut file) = (Compressor::new(LEVEL), Vec::new());
            let mut entries = entries.into_iter().peekable();
            while entries.peek().is_some() {
                let mut group = Vec::new();
                entries.by_ref().take(GROUP_SIZE).for_each(|entry| put_bytes(&mut group, &entry));
                put_bytes(&mut file, &compressor.compress(&[group]));
            }
            self.cache.store(&self.name, &file);
            self.cache.trim(SUFFIX, KEPT);
        })
    }
}

/// The options that are not named here follow from the settings.
pub(super) fn key(method: Link<Method>, options: &compiler::Options, lists_inlined: bool) -> Key {
    let (holder, Inlining { size, usual_size, loop_size, .. }) = (jit::stable_name(method.holder), options.inlining);
    let flags = [options.is_hot.into(), options.states as u32, lists_inlined.into()];
    let options = [[size, usual_size, loop_size], flags].map(|words| words.map(u32::to_le_bytes));
    let parts = [holder.as_bytes(), &method.name, &method.descriptor, options.as_flattened().as_flattened()];
    *blake3::hash(&parts.join(&0)).as_bytes().first_chunk().expect("a hash is longer")
}

impl Previous {
    /// The last build's code for `method` and its entry, if compiling the method now would give the same.
    pub(super) fn find(&self, key: Key, method: Link<Method>, view: &dyn Vm) -> Option<((Record, Tables), Entry)> {
        let entry = self.0.get(&key)?;
        let (digest, mut rest) = entry[size_of::<Key>()..].split_first_chunk::<{ size_of::<Digest>() }>()?;
        let mut session = Session::new(view, method);
        session.replay(take_bytes(&mut rest)?)?;
        (session.digest() == *digest).then_some(())?;
        Some((code::read(&mut rest, &session.ids, view.target())?, entry.clone()))
    }
}

/// `None` if the code names something that no answer gave.
pub(super) fn entry(
    key: Key,
    method: Link<Method>,
    asked: Recorder,
    record: &Record,
    tables: &Tables,
) -> Option<Entry> {
    let mut session = Session::new(asked.view, method);
    let questions = session.transcribe(asked)?;
    let mut entry = [&key[..], &session.digest()].concat();
    put_bytes(&mut entry, &questions);
    code::write(record, tables, &session.ids, &mut entry)?;
    entry.shrink_to_fit();
    Some(entry)
}
