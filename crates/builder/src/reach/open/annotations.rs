//! Reads in the build the annotations that the program looks for, so that a run finds them in reflection's caches.
//!
//! That spares a start the parsing, and the making of a proxy class for each type. It runs none of the program's code
//! but for initializers that no run could observe: an annotation with any other enum, or with an absent class, is left
//! to the run.

use classfile::renumber::{self, Contents};
use classfile::{access, annotation};
use rustc_hash::{FxHashMap, FxHashSet};
use vm::bindings::{annotated_element, class};
use vm::meta::{Constant, List, LoaderKind};
use vm::{Class, Env, Link, Loader, Symbol};

use super::Prediction;
use super::accessors::Member;
use crate::java::{attempt, is_proxy};
use crate::reach::analysis::Initialize;

/// A run reads only a part of more classes than this. Then the build reads just one with each type, for its proxy.
const MOST_CLASSES: usize = 100;

/// The texts in an attribute of `class`.
pub(super) fn texts(class: Link<Class>, contents: Contents, attribute: List<u8>) -> Vec<Symbol> {
    let mut texts = Vec::new();
    renumber::attribute(contents, &mut attribute.to_vec(), |index| {
        texts.extend(text(class, index));
        index
    });
    texts
}

/// The descriptors of the types of some annotations in `class`.
pub(super) fn types(class: Link<Class>, annotations: &List<u8>) -> impl Iterator<Item = Symbol> {
    annotation::type_indices(annotations).filter_map(move |index| text(class, index))
}

fn text(class: Link<Class>, index: u16) -> Option<Symbol> {
    if let Constant::Utf8(text) = class.constant(index) { Some(text) } else { None }
}

/// Those of the class itself, then those of each field and method.
fn annotations_in(class: Link<Class>) -> impl Iterator<Item = List<u8>> {
    let of_fields = class.fields.values().map(|field| field.annotations);
    let of_methods = class.methods.values().map(|method| method.info.annotations);
    [class.info.annotations].into_iter().chain(of_fields).chain(of_methods).map(|it| it.declaration)
}

struct Reader<'a, 'b, 's> {
    env: &'a mut Env<'s>,
    initialize: &'a mut Initialize<'b>,
    /// Whether the annotations in a class can be read unseen.
    verdicts: FxHashMap<Link<Class>, bool>,
}

impl Prediction {
    /// Reads those in each class that the program uses, and that has one of a type which the program names.
    pub(super) fn read_annotations(&mut self, env: &mut Env, loader: Link<Loader>, initialize: &mut Initialize) {
        let wanted: FxHashSet<_> = self.policy.annotation_types.iter().map(|it| format!("L{};", it.name)).collect();
        // The proxies of a fat jar's classes would belong to the stand-in for its loader.
        if wanted.is_empty() || loader.kind != LoaderKind::Application {
            return;
        }
        let mut used: Vec<_> = loader.classes.iter().filter(|class| class.loader == loader).collect();
        used.retain(|&class| self.uses(class) || self.policy.trained.as_ref().is_some_and(|it| it.contains(&class)));
        used.sort_unstable_by_key(|class| class.number);
        let has_wanted = |&class: &Link<Class>| {
            annotations_in(class).any(|all| types(class, &all).any(|it| wanted.contains(&it.to_string())))
        };
        used.retain(has_wanted);
        if used.len() > MOST_CLASSES {
            let mut seen = FxHashSet::default();
            let mut has_new_type =
                |class, all: List<u8>| types(class, &all).fold(false, |any, it| seen.insert(it) | any);
            used.retain(|&class| annotations_in(class).fold(false, |any, all| has_new_type(class, all) | any));
        }
        let mut reader = Reader { env, initialize, verdicts: FxHashMap::default() };
        let mut done = FxHashSet::default();
        for class in used {
            if reader.is_safe(class) {
                // Whoever reads a class's annotations mostly goes on to those of its superclasses.
                class.ancestry().filter(|&it| done.insert(it)).for_each(|it| reader.read(it));
                let fields = class.fields.values().filter(|it| !it.annotations.declaration.is_empty());
                let methods = class.methods.values().filter(|it| !it.info.annotations.declaration.is_empty());
                self.policy.reflected.extend(fields.map(Member::Field).chain(methods.map(Member::Method)));
            }
        }
        let loaders = [vm::world().boot_loader(), loader];
        let mut proxies: Vec<_> = loaders.iter().flat_map(|it| it.classes.iter()).filter(|&it| is_proxy(it)).collect();
        proxies.sort_unstable_by_key(|class| class.number);
        proxies.into_iter().for_each(|class| self.add_instance(class));
    }
}

impl Reader<'_, '_, '_> {
    fn is_safe(&mut self, class: Link<Class>) -> bool {
        if let Some(&verdict) = self.verdicts.get(&class) {
            return verdict;
        }
        // This also ends the search in an annotation type that is annotated with itself.
        self.verdicts.insert(class, true);
        let declared = annotations_in(class).map(|it| (Contents::Annotations, it));
        let defaults = class.methods.values().map(|it| (Contents::AnnotationDefault, it.info.annotation_default));
        let named: Vec<_> = declared.chain(defaults).flat_map(|(kind, it)| texts(class, kind, it)).collect();
        let verdict = named.iter().all(|text| self.is_safe_value(class, text))
            && class.superclass.is_none_or(|parent| self.is_safe(parent));
        self.verdicts.insert(class, verdict);
        verdict
    }

    fn is_safe_value(&mut self, user: Link<Class>, text: &[u8]) -> bool {
        let [b'L', name @ .., b';'] = &text[text.iter().take_while(|&&byte| byte == b'[').count()..] else {
            return true;
        };
        match attempt(self.env, |env| env.load_named(user.loader, name)) {
            Some(class) if class.access & access::ENUM != 0 => (self.initialize)(self.env, class),
            Some(class) if class.access & access::ANNOTATION != 0 => self.is_safe(class),
            other => other.is_some(),
        }
    }

    fn read(&mut self, class: Link<Class>) {
        let has_any = |annotations: List<u8>| !annotations.is_empty();
        let in_methods = |constructors: bool| {
            let methods = class.methods.values().filter(move |method| method.is_constructor() == constructors);
            methods.map(|method| method.info.annotations.declaration).any(has_any)
        };
        let lists = [
            (class::GET_DECLARED_FIELDS, class.fields.iter().any(|field| has_any(field.annotations.declaration))),
            (class::GET_DECLARED_METHODS, in_methods(false)),
            (class::GET_DECLARED_CONSTRUCTORS, in_methods(true)),
        ];
        attempt(self.env, |env| {
            annotated_element::GET_DECLARED_ANNOTATIONS.call(env, env.mirror(class), &[]).map(drop)
        });
        for (list, _) in lists.into_iter().filter(|&(_, is_annotated)| is_annotated) {
            attempt(self.env, |env| {
                let members = list.call(env, env.mirror(class), &[])?.object().expect("an array");
                (0..members.length()).try_for_each(|index| {
                    let member = env.element(members, index).expect("a member");
                    annotated_element::GET_DECLARED_ANNOTATIONS.call(env, member, &[]).map(drop)
                })
            });
        }
    }
}
