//! Profiles as files: one run records what it did, and a build compiles with that.
//!
//! The file is lines of fields between tabs. Classes are in the order of their loading, and methods in that of their
//! first calls.
//!
//! ```text
//! goblet-profile  2
//! class      CLASS
//! resource   PATH
//! method     CLASS  NAME  DESCRIPTOR  HASH-OF-OPCODES  WORK
//! ways       BCI  COUNT...
//! receivers  BCI  OTHERS  [CLASS  COUNT]...
//! selected   BCI  CLASS  NAME  DESCRIPTOR  COUNT
//! ```
//!
//! A `selected` line names a method that some of the other receivers ran.
//! A profile affects only speed, so what no longer fits the program is passed over.

use std::fmt::Write as _;
use std::hash::{Hash, Hasher};
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{bytecode, opcode};
use compiler::vm::Counters;
use rustc_hash::{FxHashSet, FxHasher};
use vm::meta::Constant;
use vm::{Class, Env, Link, Method, world};

use super::code::{Tier, Unit};
use super::profile::{Profile, profiles};
use super::{full_budget, set_budget, tiers, worker};
use crate::settings;

const HEADER: &str = "goblet-profile\t2";
/// The calls after which a method is worth counting in.
const WARM: u32 = 16;
/// The work, in the units of a budget, from which a method is compiled for speed rather than size.
const HOT: u64 = 2000 * Counters::CALL_COST as u64;

/// A name that is the same in each run. A hidden class is told from its siblings by the members that it uses.
pub fn stable_name(class: Link<Class>) -> String {
    let name = class.name.to_string();
    let Some((prefix, _)) = name.rsplit_once('+').filter(|_| class.is_hidden()) else { return name };
    let mut hasher = FxHasher::default();
    class.interfaces.iter().for_each(|interface| interface.name.bytes().hash(&mut hasher));
    for index in 0..class.pool.len() as u16 {
        if let Constant::Field(it) | Constant::Method(it) | Constant::InterfaceMethod(it) = class.constant(index) {
            (it.name.bytes(), it.descriptor.bytes()).hash(&mut hasher);
        }
    }
    format!("{prefix}+{:x}", hasher.finish())
}

/// Operands do not count, since a change elsewhere in the class can renumber its constants.
fn code_hash(method: Link<Method>) -> u64 {
    let mut hasher = FxHasher::default();
    for (bci, _) in bytecode::instructions(&method.code).flatten() {
        (bci.0, method.code[bci.index()]).hash(&mut hasher);
    }
    hasher.finish()
}

fn counts_receivers(method: Link<Method>, bci: u16) -> bool {
    use opcode::{CHECKCAST, INSTANCEOF, INVOKEINTERFACE, INVOKEVIRTUAL};
    matches!(method.code.get(usize::from(bci)), Some(&(INVOKEVIRTUAL..=INVOKEINTERFACE | CHECKCAST | INSTANCEOF)))
}

/// An image's code counts nothing. None of it is running yet, so once no method leads there, none of it will.
pub(super) fn leave_image_code() {
    for code in vm::meta::List(world().image_code.get()).values() {
        code.method().compiled.clear();
        code.method().set_entry(world().stubs.interpreter_entry());
    }
}

/// While recording, the interpreter reports each call here.
pub(crate) fn hot_method(env: &mut Env, method: Link<Method>) {
    method.counter.store(0, Relaxed);
    let mut tiers = tiers();
    let status = tiers.status(Unit::whole(method));
    status.work += 1;
    let work = status.work;
    if work == 1 {
        tiers.executed.push(method);
    }
    if work >= WARM.into() {
        tiers.request(Unit::whole(method), Tier::Profiling);
        drop(tiers);
        worker::wait_if_batched(env);
    }
}

/// While recording, code goes on counting for good.
pub(crate) fn budget_spent(env: &mut Env) {
    let mut tiers = tiers();
    let method = super::running(env).2.method;
    tiers.status(Unit::whole(method)).work += u64::from(full_budget());
    set_budget(method, full_budget());
}

pub(crate) fn resource_wanted(path: &str) {
    if !path.contains('\n') {
        super::state().resources.lock().unwrap().insert(path.to_owned());
    }
}

pub(super) extern "C" fn save_at_exit() {
    // C may call `exit` on a thread of its own.
    if vm::Isolate::current().is_some()
        && let Some(path) = &settings().record_profile
        && let Err(error) = save(path)
    {
        eprintln!(
            "error: cannot write the profile `{}`: {error}; name a file in a folder that is writable",
            path.display()
        );
    }
}

fn save(path: &Path) -> io::Result<()> {
    let mut text = format!("{HEADER}\n");
    let (tiers, profiles) = (tiers(), profiles());
    // A small method may have been inlined wherever it ran.
    let mut profiled: Vec<_> = profiles.keys().copied().collect();
    profiled.sort_unstable_by_key(|method| (method.holder.number, method.slot));
    let mut listed = FxHashSet::default();
    let methods: Vec<_> = tiers.executed.iter().copied().chain(profiled).filter(|&it| listed.insert(it)).collect();
    for class in loaded_classes(&methods) {
        _ = writeln!(text, "class\t{}", class.name);
    }
    super::state().resources.lock().unwrap().iter().for_each(|path| _ = writeln!(text, "resource\t{path}"));
    for method in methods {
        let profile = profiles.get(&method);
        let spent = profile.and_then(Profile::budget).map_or(0, |left| full_budget().saturating_sub(left));
        let work = tiers.units.get(&Unit::whole(method)).map_or(0, |status| status.work) + u64::from(spent);
        let (class, hash) = (stable_name(method.holder), code_hash(method));
        _ = writeln!(text, "method\t{class}\t{}\t{}\t{hash}\t{work}", method.name, method.descriptor);
        for (profile, bci) in profile.iter().flat_map(|it| it.counted().into_iter().map(move |bci| (it, bci))) {
            if counts_receivers(method, bci) {
                let (seen, others) = profile.receivers(bci);
                _ = write!(text, "receivers\t{bci}\t{others}");
                seen.iter().for_each(|&(class, count)| _ = write!(text, "\t{}\t{count}", stable_name(class)));
                for (it, count) in profile.selected_by_others(bci) {
                    let class = stable_name(it.holder);
                    _ = write!(text, "\nselected\t{bci}\t{class}\t{}\t{}\t{count}", it.name, it.descriptor);
                }
            } else {
                _ = write!(text, "ways\t{bci}");
                profile.counts(bci).iter().for_each(|count| _ = write!(text, "\t{count}"));
            }
            text.push('\n');
        }
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// The classes of all the loaders whose code ran.
fn loaded_classes(methods: &[Link<Method>]) -> Vec<Link<Class>> {
    let loaders: FxHashSet<_> = methods.iter().map(|method| method.holder.loader).collect();
    let mut classes: Vec<_> = loaders.iter().flat_map(|loader| loader.classes.iter()).collect();
    classes.sort_unstable_by_key(|class| class.number);
    classes.dedup();
    classes
}

/// The profiles that a build was given.
#[derive(Default)]
pub struct Training {
    text: String,
}

/// A method of the program that a profile has, with its lines.
struct Entry<'a> {
    method: Link<Method>,
    work: u64,
    lines: &'a str,
}

impl Training {
    /// Adds the contents of a file. Returns whether they are a profile of this version.
    #[must_use]
    pub fn add(&mut self, file: &str) -> bool {
        let body = file.strip_prefix(HEADER).filter(|body| body.starts_with('\n'));
        self.text.extend(body);
        body.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The internal names of the classes that were loaded, in that order.
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(|line| line.strip_prefix("class\t"))
    }

    /// The paths that class loaders were asked for, found or not.
    pub fn resources(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(|line| line.strip_prefix("resource\t"))
    }

    /// `find` gives the class that has a [`stable_name`].
    fn entries(&self, mut find: impl FnMut(&str) -> Option<Link<Class>>) -> impl Iterator<Item = Entry<'_>> {
        self.text.split("\nmethod\t").filter_map(move |entry| {
            let (head, lines) = entry.split_once('\n').unwrap_or((entry, ""));
            let [class, name, descriptor, hash, work] = head.split('\t').collect::<Vec<_>>()[..] else { return None };
            let method = find(class)?.method_named(name, descriptor)?;
            let is_unchanged = hash.parse() == Ok(code_hash(method));
            Some(Entry { method, work: work.parse().ok()?, lines: if is_unchanged { lines } else { "" } })
        })
    }

    /// The methods that ran, in the order of their first calls.
    pub fn executed(&self, find: impl FnMut(&str) -> Option<Link<Class>>) -> Vec<Link<Method>> {
        self.entries(find).map(|entry| entry.method).collect()
    }

    /// Adds the counts to those that [`crate::Profiled`] answers from, and returns the hot methods.
    pub fn install(&self, find: impl Fn(&str) -> Option<Link<Class>>) -> FxHashSet<Link<Method>> {
        let (mut profiles, mut hot) = (profiles(), FxHashSet::default());
        for Entry { method, work, lines } in self.entries(&find) {
            hot.extend((work >= HOT).then_some(method));
            for line in lines.lines().take_while(|line| !line.starts_with("class\t")) {
                install_line(profiles.entry(method).or_default(), method, line, &find);
            }
        }
        hot
    }
}

fn install_line(
    profile: &mut Profile,
    method: Link<Method>,
    line: &str,
    find: &impl Fn(&str) -> Option<Link<Class>>,
) -> Option<()> {
    let fields: Vec<_> = line.split('\t').collect();
    let bci = fields.get(1)?.parse().ok()?;
    match (fields[0], &fields[2..], counts_receivers(method, bci)) {
        ("ways", counts, false) => {
            let counts = counts.iter().map(|count| count.parse().ok()).collect::<Option<Vec<_>>>()?;
            profile.add_counts(method, bci, &counts);
        }
        ("receivers", [others, rows @ ..], true) => {
            profile.add_receiver(method, bci, None, others.parse().ok()?);
            for [class, count] in rows.as_chunks().0 {
                profile.add_receiver(method, bci, find(class), count.parse().ok()?);
            }
        }
        ("selected", [class, name, descriptor, count], true) => {
            profile.name_selected(method, bci, find(class)?.method_named(name, descriptor)?, count.parse().ok()?);
        }
        _ => return None,
    }
    Some(())
}
