//! Fails a build whose heap holds something that only makes sense in the build's process.

use classpath::{Error, Result};
use rustc_hash::FxHashMap;
use vm::{Class, Env};

use super::graph::Graph;
use crate::nodes::path_from;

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
