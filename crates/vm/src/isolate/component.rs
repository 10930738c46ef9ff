//! The state that a module or crate above this one keeps for each isolate.
#![expect(unsafe_code, reason = "a table of values of different types, which readers do not lock")]

use std::any::TypeId;
use std::hash::BuildHasher;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use rustc_hash::FxBuildHasher;

/// State that [`Isolate::state`](super::Isolate::state) makes on first use, and that is dropped with the isolate.
///
/// Threads that race for the first use may each call `default`, and only one result is kept. Components are dropped
/// newest first, while the rest of the isolate still works. Links that one holds belong in a
/// [`LinkTable`](crate::LinkTable).
pub trait Component: Send + Sync + 'static {
    /// Wakes the threads that wait on a `Condvar` in here, so that they see that the isolate is terminating. It is
    /// called again and again until they have ended.
    fn wake(&self) {}
}

/// More than there are types of component.
const SLOTS: usize = 64;

#[repr(C)]
struct Entry<T: ?Sized> {
    id: TypeId,
    component: T,
}

/// A hash table by type, with linear probing. The hash of a type is a constant, so a look-up is two loads.
pub(super) struct Components {
    /// Each is null or points to the `id` of an entry in `all`.
    slots: [AtomicPtr<TypeId>; SLOTS],
    /// Oldest first. It also guards stores to `slots`.
    all: Mutex<Vec<&'static Entry<dyn Component>>>,
}

impl Components {
    pub(super) fn new() -> Self {
        Self { slots: [const { AtomicPtr::new(ptr::null_mut()) }; _], all: Mutex::default() }
    }

    /// The component, or else the empty slot where it belongs.
    #[inline]
    pub(super) fn find<T: Component>(&self) -> Result<&T, &AtomicPtr<TypeId>> {
        let mut index = FxBuildHasher.hash_one(TypeId::of::<T>()) as usize;
        loop {
            let slot = &self.slots[index % SLOTS];
            let entry = slot.load(Acquire);
            if entry.is_null() {
                return Err(slot);
            }
            // SAFETY: an entry starts with the type of its component, and lives until `clear`.
            unsafe {
                if *entry == TypeId::of::<T>() {
                    return Ok(&(*entry.cast::<Entry<T>>()).component);
                }
            }
            index = index.wrapping_add(1);
        }
    }

    /// Adds `component`, unless there is one of its type. Returns the one that is kept.
    #[cold]
    pub(super) fn add<T: Component>(&self, component: T) -> &T {
        let mut all = self.all.lock().unwrap();
        self.find().unwrap_or_else(|slot| {
            assert!(all.len() < SLOTS - 1, "too many types of component");
            let entry: &'static Entry<T> = Box::leak(Box::new(Entry { id: TypeId::of::<T>(), component }));
            all.push(entry);
            slot.store(ptr::from_ref(entry).cast_mut().cast(), Release);
            &entry.component
        })
    }

    /// Those that exist now, oldest first.
    pub(super) fn iter(&self) -> impl Iterator<Item = &dyn Component> {
        let all = self.all.lock().unwrap().clone();
        all.into_iter().map(|entry| &entry.component)
    }

    /// Drops the components, newest first. That order keeps the table valid: no older entry has probed past a newer
    /// one.
    ///
    /// # Safety
    /// No other thread uses the table, and no reference to a component is used again.
    pub(super) unsafe fn clear(&self) {
        let newest = || self.all.lock().unwrap().pop();
        while let Some(entry) = newest() {
            let entry = ptr::from_ref(entry).cast_mut();
            let slot = self.slots.iter().find(|slot| slot.load(Relaxed) == entry.cast());
            slot.expect("each entry has a slot").store(ptr::null_mut(), Relaxed);
            // SAFETY: `add` leaked this box, and nothing leads to it any longer.
            drop(unsafe { Box::from_raw(entry) });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    struct Numbered<const N: usize>(Arc<Mutex<Vec<usize>>>);

    impl<const N: usize> Component for Numbered<N> {}

    impl<const N: usize> Drop for Numbered<N> {
        fn drop(&mut self) {
            self.0.lock().unwrap().push(N);
        }
    }

    #[test]
    fn each_type_has_one_component_and_the_newest_is_dropped_first() {
        let (components, dropped) = (Components::new(), Arc::new(Mutex::new(Vec::new())));
        // So many that some share a slot.
        macro_rules! add_and_find {
            ($($n:literal)*) => {
                let added = [$(ptr::from_ref(components.add(Numbered::<$n>(dropped.clone()))).addr()),*];
                assert_eq!(added, [$(ptr::from_ref(components.find::<Numbered<$n>>().unwrap()).addr()),*]);
            };
        }
        add_and_find!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
        components.add(Numbered::<3>(dropped.clone()));
        assert_eq!(std::mem::take(&mut *dropped.lock().unwrap()), [3]);
        // SAFETY: no reference is left.
        unsafe { components.clear() };
        assert!(dropped.lock().unwrap().iter().copied().eq((0..32).rev()));
        assert!(components.find::<Numbered<0>>().is_err());
    }
}
