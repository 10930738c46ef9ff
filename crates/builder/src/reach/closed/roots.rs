//! Where the search for needed files starts: the image's code and objects, and what was asked for by name.

use classfile::MemberRef;
use classpath::Result;
use heap::Collector;
use rustc_hash::FxHashSet;
use vm::bindings::{class, resolved_method_name};
use vm::meta::Constant;
use vm::{Class, Known, Link, Method, vm};

use super::files::Files;
use super::reach::{Reach, Step};
use super::unseen;
use crate::boot::Roots;
use crate::java::is_jdk;
use crate::requests::{Requests, ResourcePattern};

/// Returns the paths of the class files that the image makes needless. A full collection has just run.
pub(super) fn add<'a>(
    roots: &Roots,
    trained: &[Link<Method>],
    requests: &Requests,
    files: &'a Files,
    reach: &mut Reach<'a>,
) -> Result<FxHashSet<String>> {
    let (mut classes, mut instantiated) = (Vec::new(), FxHashSet::default());
    let mut methods = [&roots.startup[..], &roots.likely, trained].concat();
    methods.extend(roots.main.map(|main| main.method));
    vm().heap.for_each_object(|object| {
        let class = Class::of(object);
        instantiated.insert(class);
        if class == Known::Class.class() {
            classes.extend(class::METADATA.get(object));
        } else if class.name == "java/lang/invoke/ResolvedMethodName" {
            methods.extend(resolved_method_name::TARGET.get(object));
        }
    });

    let mut in_image = FxHashSet::default();
    for &class in &classes {
        if class.is_hidden() {
            add_hidden(class, reach);
            continue;
        }
        if class.loader.kind != vm::meta::LoaderKind::Custom {
            in_image.insert(format!("{}.class", class.name));
        }
        if class.is_initialized() {
            reach.skip_initializer(class.name.bytes());
        }
        if instantiated.contains(&class) || !is_jdk(class) {
            reach.add(&class.name, Step::Instantiate);
        }
    }
    methods.into_iter().for_each(|method| reach.add_method(member(method)));
    // Training also ran the JDK's own launcher, so only the dormant methods themselves count here.
    let ran = trained.iter().map(|&method| member(method));
    ran.filter(|it| unseen::DORMANT.iter().any(|row| row.has(it.class, it.name))).for_each(|it| reach.wake(it));
    if files.starting_with("META-INF/").iter().any(|path| path.ends_with(".SF")) {
        reach.wake(unseen::JAR_VERIFIER);
    }
    unseen::ALWAYS.iter().for_each(|entry| reach.add_unseen(entry));
    add_requests(requests, files, reach)?;
    Ok(in_image)
}

fn member(method: Link<Method>) -> MemberRef<'static> {
    MemberRef { class: method.holder.name.bytes(), name: method.name.bytes(), descriptor: method.descriptor.bytes() }
}

/// It has no class file, so all that it can call counts.
fn add_hidden(class: Link<Class>, reach: &mut Reach) {
    class.interfaces.iter().for_each(|interface| reach.add(&interface.name, Step::Instantiate));
    for constant in class.pool.iter().map(|entry| entry.decode()) {
        match constant {
            Constant::Class(name) => reach.add(&name, Step::Initialize),
            Constant::Method(it) | Constant::InterfaceMethod(it)
                if let Constant::Class(holder) = class.constant(it.class) =>
            {
                let (class, name, descriptor) = (holder.bytes(), it.name.bytes(), it.descriptor.bytes());
                reach.add_method(MemberRef { class, name, descriptor });
            }
            _ => {}
        }
    }
}

fn add_requests(requests: &Requests, files: &Files, reach: &mut Reach) -> Result<()> {
    requests.classes.iter().for_each(|class| reach.add(class.as_bytes(), Step::TakeWhole));
    requests.bundles.iter().for_each(|bundle| reach.add_bundle(bundle, &["_"]));
    for pattern in &requests.resources {
        if let ResourcePattern::Path(path) = pattern {
            reach.add_resource(path);
            continue;
        }
        let regex = pattern.regex()?;
        // The JDK's classes are no resources, though a pattern such as `.*` would take them.
        let is_jdk_class =
            |path: &str, place: &_| matches!(place, super::files::Place::Jdk(_)) && path.ends_with(".class");
        let candidates = files.places.iter().filter(|(path, place)| !is_jdk_class(path, *place));
        candidates.filter(|(path, _)| regex.is_match(path)).for_each(|(path, _)| _ = reach.add_resource(path));
    }
    Ok(())
}
