//! Tables outside the range that hold links across safepoints.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::sync::{Arc, Mutex, RwLock, Weak};

use super::{Component, isolate};
use crate::Link;
use crate::meta::Freed;

/// A key that names metadata. Of a tuple, the first part does, and the rest lives at least as long.
pub trait LinkKey {
    fn is_freed(&self, freed: &Freed) -> bool;
}

impl<T: 'static> LinkKey for Link<T> {
    fn is_freed(&self, freed: &Freed) -> bool {
        freed.has(*self)
    }
}

impl<K: LinkKey, A> LinkKey for (K, A) {
    fn is_freed(&self, freed: &Freed) -> bool {
        self.0.is_freed(freed)
    }
}

impl<K: LinkKey, A, B> LinkKey for (K, A, B) {
    fn is_freed(&self, freed: &Freed) -> bool {
        self.0.is_freed(freed)
    }
}

/// The contents of a [`LinkTable`]. A collection whose values link only to what their keys keep loaded has this
/// already.
pub trait HoldsLinks {
    /// Drops the links to classes and code that were unloaded. The world is stopped.
    fn forget(&mut self, freed: &Freed);
}

impl<K: LinkKey, V, S> HoldsLinks for HashMap<K, V, S> {
    fn forget(&mut self, freed: &Freed) {
        self.retain(|key, _| !key.is_freed(freed));
    }
}

impl<K: LinkKey, S> HoldsLinks for HashSet<K, S> {
    fn forget(&mut self, freed: &Freed) {
        self.retain(|key| !key.is_freed(freed));
    }
}

impl<K: LinkKey> HoldsLinks for Vec<K> {
    fn forget(&mut self, freed: &Freed) {
        self.retain(|key| !key.is_freed(freed));
    }
}

/// A `Mutex` or an `RwLock` around something that holds links.
pub trait LockedLinks: Send + Sync + 'static {
    fn forget(&self, freed: &Freed);
}

impl<T: HoldsLinks + Send + 'static> LockedLinks for Mutex<T> {
    fn forget(&self, freed: &Freed) {
        self.lock().unwrap().forget(freed);
    }
}

impl<T: HoldsLinks + Send + Sync + 'static> LockedLinks for RwLock<T> {
    fn forget(&self, freed: &Freed) {
        RwLock::write(self).unwrap().forget(freed);
    }
}

/// A locked table from which the current isolate removes what it unloads, for as long as the table exists. No thread
/// may reach a safepoint while it holds the lock.
///
/// ```
/// # use std::{collections::HashMap, sync::Mutex};
/// # use goblet_vm::{Link, LinkTable, Method};
/// #[derive(Default)]
/// struct Counts(LinkTable<Mutex<HashMap<Link<Method>, u32>>>);
/// ```
///
/// The contents must say where their links are:
///
/// ```compile_fail,E0277
/// # use std::{collections::HashMap, sync::Mutex};
/// # use goblet_vm::{Link, LinkTable, Method};
/// #[derive(Default)]
/// struct Methods(LinkTable<Mutex<HashMap<u32, Link<Method>>>>);
/// ```
pub struct LinkTable<L>(Arc<L>);

impl<L: LockedLinks + Default> Default for LinkTable<L> {
    fn default() -> Self {
        let table = Arc::new(L::default());
        let weak: Weak<L> = Arc::downgrade(&table);
        isolate().state::<AllTables>().0.lock().unwrap().push(weak);
        Self(table)
    }
}

impl<L> Deref for LinkTable<L> {
    type Target = L;

    fn deref(&self) -> &L {
        &self.0
    }
}

/// Oldest first.
#[derive(Default)]
struct AllTables(Mutex<Vec<Weak<dyn LockedLinks>>>);

impl Component for AllTables {}

pub(crate) fn forget_in_all_tables(freed: &Freed) {
    let mut all = isolate().state::<AllTables>().0.lock().unwrap();
    all.retain(|table| table.strong_count() > 0);
    let tables: Vec<_> = all.iter().filter_map(Weak::upgrade).collect();
    // A table may use another that does not exist yet.
    drop(all);
    tables.iter().for_each(|table| table.forget(freed));
}
