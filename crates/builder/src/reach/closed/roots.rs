//! Where the search for needed files starts: the image's code and objects, and what was asked for by name.

use classpath::Result;
use vm::Symbol;

use super::classes::is_found_by_name;
use super::files::Place;
use super::policy::{ClosedWorld, Task};
use super::{InImage, unseen};
use crate::reach::analysis::Analysis;
use crate::reach::worklist::Distance;
use crate::requests::{Requests, ResourcePattern};

impl Analysis<ClosedWorld<'_>> {
    pub(super) fn add_image(&mut self, &InImage { classes, objects, roots, trained }: &InImage) {
        for &object in objects {
            // A method handle may also call its target without dispatch.
            self.scan_object(object, Distance::ZERO).inspect(|&target| self.add_root(target));
        }
        for &class in classes.iter().filter(|class| !class.is_array()) {
            if class.is_hidden() {
                // Linked call sites lead to its methods.
                self.take_methods(class);
            } else if self.policy.classes.is_of_program(class) {
                self.add_task(Task::TakeWhole(class));
                // Another instance of a custom loader would read the class's file again.
                if !is_found_by_name(class) {
                    self.load(class.name);
                }
            }
        }
        let main = roots.main.map(|main| main.method);
        roots.startup.iter().chain(&roots.likely).chain(trained).chain(&main).for_each(|&method| self.add_call(method));
        // Training also ran the JDK's own launcher, so only the dormant methods themselves count here.
        let ran = trained.iter().filter(|it| unseen::DORMANT.iter().any(|row| row.has(&it.holder.name, &it.name)));
        ran.for_each(|method| self.wake(method.holder.name, method.name));
        if self.policy.files.starting_with("META-INF/").iter().any(|path| path.ends_with(".SF")) {
            let [class, method] = unseen::JAR_VERIFIER.map(Symbol::new);
            self.wake(class, method);
        }
        unseen::ALWAYS.iter().for_each(|entry| self.add_unseen(entry));
    }

    pub(super) fn add_requests(&mut self, requests: &Requests) -> Result<()> {
        requests.classes.iter().for_each(|class| self.add_class(class));
        requests.bundles.iter().for_each(|bundle| self.add_bundle(bundle, &["_"]));
        for pattern in &requests.resources {
            if let ResourcePattern::Path(path) = pattern {
                self.add_resource(path);
                continue;
            }
            let regex = pattern.regex()?;
            // The JDK's classes are no resources, though a pattern such as `.*` would take them.
            let is_jdk_class = |path: &str, place: &_| matches!(place, Place::Jdk(_)) && path.ends_with(".class");
            let candidates = self.policy.files.places.iter().filter(|(path, place)| !is_jdk_class(path, *place));
            candidates.filter(|(path, _)| regex.is_match(path)).for_each(|(path, _)| self.add_resource(path));
        }
        Ok(())
    }
}
