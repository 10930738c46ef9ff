//! Loading, linking and initialization (JVMS 5).

pub mod access;
mod array;
mod call_site;
mod constants;
pub mod constraints;
mod define;
mod dispatch;
mod equivalence;
mod failures;
mod hierarchy;
mod initialize;
mod layout;
mod load;
mod lookup;
mod members;
pub mod messages;
mod mirror;
pub mod modules;
pub mod prepared;
mod reconstitute;
mod redefine;
mod resolve;
mod selection;
mod verify;

use std::sync::atomic::AtomicUsize;
use std::sync::{Condvar, Mutex};

use crate::Component;
use crate::LinkTable;

pub use call_site::{is_signature_polymorphic, link_call_site, linker, load_constant, method_type};
pub use define::{Definition, Hidden, Origin, define, derive_unloaded};
pub use dispatch::{select, selected};
pub(crate) use load::load_known_classes;
pub use load::{admit_loader, class_of_descriptor, find_boot_class, loader_of};
pub use lookup::{find_field, find_field_where, find_method};
pub use mirror::{all_classes, modifiers};
pub use reconstitute::class_file;
pub use redefine::{is_modifiable, redefine};
pub(crate) use resolve::check_special;
pub use resolve::{
    Callee, MethodReference, lookup_field, receiver_interface, resolve_class, resolve_field, resolve_method,
};
pub(crate) use selection::complete_call;
pub use selection::{OVERPASS_ACCESS, is_overpass};

/// What linking keeps outside the metadata.
#[derive(Default)]
struct Linking {
    constraints: LinkTable<Mutex<constraints::Promises>>,
    failures: LinkTable<Mutex<failures::Failures>>,
    initializers: LinkTable<Mutex<initialize::Initializers>>,
    /// Notified when a class's initialization ends.
    initialized: Condvar,
    overpasses: LinkTable<Mutex<selection::Overpasses>>,
    /// The lists of modules that name one which may be unloaded before them. It also guards changes to any list.
    fragile_edges: LinkTable<Mutex<modules::FragileEdges>>,
    /// The bytes of the class files that were refused once they had metadata, which then stays as long as their loader.
    refused_bytes: AtomicUsize,
}

impl Component for Linking {
    fn wake(&self) {
        self.initialized.notify_all();
    }
}

fn state() -> &'static Linking {
    crate::isolate().state()
}
