//! Stands in for training: finds what a framework will call by reflection, from what the program itself declares.
//!
//! A class is *managed* if an index lists it, if it is annotated and in or below the package of an annotated main
//! class, or if a managed class has it as an annotated member or names it in an annotation. Its constructors and
//! annotated methods are roots. An annotation that names an absent class is taken for a condition that does not hold.

use classfile::renumber::Contents;
use classpath::Source;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vm::meta::{Constant, List};
use vm::{Class, Env, Link, Loader, Method, Symbol};

use super::accessors::Member;
use super::{Prediction, annotations};
use crate::java::{attempt, is_jdk};
use crate::reach::causes::How;
use crate::requests::declarations::{self, Calls, Declaration, is_class_name};

pub(crate) struct Declared {
    /// Those whose conditions do not hold yet.
    waiting: Vec<Declaration>,
    main: String,
    /// The classes in the main class's package or below.
    own: Vec<String>,
    managed: FxHashSet<Link<Class>>,
}

impl Declared {
    /// `files` are those of the jar or folder that has the `main` class.
    pub(super) fn read(sources: &[&Source], main: &str, files: Vec<String>) -> Self {
        let package = main.rfind('/').map_or("", |slash| &main[..=slash]);
        let own = files.iter().filter_map(|file| file.strip_suffix(".class")).filter(|it| it.starts_with(package));
        let own = own.map(str::to_owned).collect();
        let waiting: Vec<_> = sources.par_iter().flat_map_iter(|source| declarations::read(source)).collect();
        Self { waiting, main: main.to_owned(), own, managed: FxHashSet::default() }
    }

    /// Adds the roots whose conditions now hold, and returns whether there were any.
    pub(super) fn add_roots(&mut self, env: &mut Env, loader: Link<Loader>, analysis: &mut Prediction) -> bool {
        let mut roots = Roots { env, loader, analysis, managed: &mut self.managed, pending: Vec::new() };
        let (waiting, ready): (Vec<_>, Vec<_>) = std::mem::take(&mut self.waiting)
            .into_iter()
            .partition(|it| it.condition.as_ref().is_some_and(|condition| !roots.is_used(condition)));
        self.waiting = waiting;
        // Only a program that has an annotated main class leaves its parts to a framework.
        let mut own = std::mem::take(&mut self.own);
        if own.is_empty() || !roots.load(&self.main).is_some_and(is_annotated) {
            own.clear();
        }
        for name in &own {
            let class = roots.load(name).filter(|&class| is_annotated(class));
            roots.pending.extend(class);
        }
        ready.iter().for_each(|declaration| _ = roots.add(declaration));
        while let Some(class) = roots.pending.pop() {
            roots.manage(class);
        }
        !ready.is_empty() || !own.is_empty()
    }
}

fn is_annotated(class: Link<Class>) -> bool {
    !class.info.annotations.declaration.is_empty()
}

struct Roots<'a, 's> {
    env: &'a mut Env<'s>,
    loader: Link<Loader>,
    analysis: &'a mut Prediction,
    managed: &'a mut FxHashSet<Link<Class>>,
    pending: Vec<Link<Class>>,
}

impl Roots<'_, '_> {
    fn load(&mut self, name: impl AsRef<[u8]>) -> Option<Link<Class>> {
        attempt(self.env, |env| env.load_class(self.loader, Symbol::new(name)))
    }

    fn is_used(&self, name: &str) -> bool {
        Symbol::existing(name).and_then(|name| self.loader.find(name)).is_some_and(|it| self.analysis.uses(it))
    }

    fn call(&mut self, method: Link<Method>) {
        if !method.is_abstract() && method.name != "<clinit>" {
            self.analysis.add_root_by(How::Declared, method);
            self.analysis.policy.reflected.push(Member::Method(method));
        }
    }

    fn add(&mut self, Declaration { class, calls, .. }: &Declaration) -> Option<()> {
        let class = self.load(class)?;
        attempt(self.env, |env| env.link_class(class))?;
        self.analysis.policy.note_annotation_type(class);
        self.analysis.policy.listed.push(class);
        let is_called = |method: &Link<Method>| match calls {
            Calls::Managed => false,
            Calls::Named(names) => names.iter().any(|name| method.name == name.as_str()),
            Calls::All => true,
        };
        class.methods.values().filter(is_called).for_each(|method| self.call(method));
        self.pending.extend((*calls == Calls::Managed).then_some(class));
        Some(())
    }

    fn manage(&mut self, class: Link<Class>) -> Option<()> {
        if is_jdk(class) || !self.managed.insert(class) {
            return None;
        }
        self.follow_annotations(class, class.info.annotations.declaration)?;
        attempt(self.env, |env| env.link_class(class))?;
        self.analysis.policy.listed.push(class);
        for method in class.ancestry().filter(|&class| !is_jdk(class)).flat_map(|class| class.methods.values()) {
            let annotations = method.info.annotations.declaration;
            let is_entry = method.is_constructor() && method.holder == class || !annotations.is_empty();
            if is_entry && self.follow_annotations(method.holder, annotations).is_some() {
                self.call(method);
            }
        }
        for row in class.info.inner_classes.iter().filter(|row| row.outer == class.info.this_index) {
            if let Constant::Class(name) = class.constant(row.inner) {
                let member = self.load(name).filter(|&member| is_annotated(member));
                self.pending.extend(member);
            }
        }
        Some(())
    }

    /// Manages the types of these annotations of `class`, and the classes among their values, unless one is absent.
    fn follow_annotations(&mut self, class: Link<Class>, annotations: List<u8>) -> Option<()> {
        let mut named = Vec::new();
        for text in annotations::texts(class, Contents::Annotations, annotations) {
            // Reflection passes over an annotation whose own type is absent, and a string may be any text.
            let is_type = annotations::types(class, &annotations).any(|it| it == text);
            match text.bytes() {
                [b'L', name @ .., b';'] if is_type => named.extend(self.load(name)),
                [b'L', name @ .., b';'] => named.push(self.load(name)?),
                _ if is_class_name(&text.to_string()) => named.extend(self.load(text.to_string().replace('.', "/"))),
                _ => {}
            }
        }
        self.pending.append(&mut named);
        Some(())
    }
}
