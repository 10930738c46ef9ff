//! Fails a build whose heap holds something that only makes sense in the build's process.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use heap::ObjRef;
use rustc_hash::FxHashMap;
use vm::{Class, Env, Kind, Link};

use super::graph::{Graph, references, slot_offset};
use crate::{Error, Result};

pub(super) fn check(env: &Env, graph: &Graph) -> Result<()> {
    let mut rules = FxHashMap::default();
    for &object in &graph.objects {
        let rule = *rules.entry(Class::of(object)).or_insert_with_key(|&class| jdk::resume::forbidden(class));
        if let Some(rule) = rule.filter(|rule| rule.applies_to(env, object)) {
            let classes: Vec<_> = graph.blocks.iter().filter_map(|block| block.downcast::<Class>()).collect();
            let (owner, path) = path_from(&classes, object);
            let hint = match owner {
                Some(owner) if owner.name.starts_with(b"goblet/") => {
                    "keep it out of the image singleton, or clear its field with a transformer".to_owned()
                }
                Some(owner) => format!("initialize the class later: `--initialize-at-run-time={owner}`"),
                None => "initialize the class that made it later, with `--initialize-at-run-time`".to_owned(),
            };
            let cause = format!("{}, a `{}`, is reachable:{path}", rule.what, Class::of(object));
            return Err(Error::new("the executable would hold a part of the build's process", cause, hint));
        }
    }
    Ok(())
}

/// Where a search came from.
#[derive(Clone, Copy)]
enum Origin {
    Statics(Link<Class>),
    Slot(ObjRef, u32),
}

/// The shortest way to `target` from a static field of `classes`, one step a line, and the class of that field. The program's own
/// fields are preferred, since those are the ones that a user can do something about.
pub(crate) fn path_from(classes: &[Link<Class>], target: ObjRef) -> (Option<Link<Class>>, String) {
    let classes = || classes.iter().copied();
    let origins =
        search(classes().filter(|class| !class.loader.is_boot()), target).or_else(|| search(classes(), target));
    let Some(origins) = origins else { return (None, " through the VM's own roots".to_owned()) };
    let (mut steps, mut owner, mut object) = (Vec::new(), None, target);
    while let Origin::Slot(holder, offset) = origins[&object] {
        let (class, is_static) = match origins[&holder] {
            Origin::Statics(class) => (*owner.insert(class), true),
            Origin::Slot(..) => (Class::of(holder), false),
        };
        let mut fields = class.ancestry().flat_map(|class| class.fields);
        let field = fields.find(|it| it.is_static() == is_static && it.kind == Kind::Reference && it.offset == offset);
        steps.push(match field {
            Some(field) => format!("\n    {}field {field}", if is_static { "static " } else { "" }),
            None => {
                format!("\n    element {} of an array", (offset - abi::object::array_base(2)) / abi::object::REF_SIZE)
            }
        });
        object = holder;
    }
    (owner, steps.into_iter().rev().collect())
}

fn search(classes: impl Iterator<Item = Link<Class>>, target: ObjRef) -> Option<FxHashMap<ObjRef, Origin>> {
    let statics: Vec<_> =
        classes.filter_map(|class| Some((class.static_references.get()?, Origin::Statics(class)))).collect();
    let mut pending: VecDeque<ObjRef> = statics.iter().map(|&(array, _)| array).collect();
    let mut origins: FxHashMap<_, _> = statics.into_iter().collect();
    while !origins.contains_key(&target) {
        let object = pending.pop_front()?;
        references(object, |slot, next| {
            if let Entry::Vacant(entry) = origins.entry(next) {
                entry.insert(Origin::Slot(object, slot_offset(object, slot)));
                pending.push_back(next);
            }
        });
    }
    Some(origins)
}
