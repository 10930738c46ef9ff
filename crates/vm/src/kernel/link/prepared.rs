//! The classes that a build prepared for a class loader which only a run will create.
//!
//! The build defines them in a stand-in, and then takes the stand-in's objects out of them. Nothing can name them until
//! a run hands them all to one real loader. Its caller vouches that this loader would have defined the same.

use heap::Collector;

use crate::bindings::{JavaField, Object, class, class_loader};
use crate::meta::{Arena, PreparedClass, PreparedLoader, lock_tables};
use crate::{Class, Env, Field, Handle, Known, Link, Loader, Symbol, isolate, world};

/// The fields by which a `Class` leads to its loader's objects.
const TIES: [JavaField<Object>; 3] = [class::CLASS_LOADER, class::MODULE, class::PROTECTION_DOMAIN];

pub fn is_prepared(loader: Link<Loader>) -> bool {
    world().prepared_loader.get().is_some_and(|prepared| prepared.loader == loader)
}

/// Whether adoption sets this field in the `Class` of each prepared class.
pub fn is_set_by_adoption(field: Link<Field>) -> bool {
    world().prepared_loader.get().is_some() && TIES.iter().any(|tie| tie.member().is(field))
}

fn tie(env: &mut Env, class: Link<Class>, values: [Option<Handle>; 3]) {
    env.scope(|env| TIES.iter().zip(values).for_each(|(field, value)| field.set(env.mirror(class), value)));
}

/// Finds the bytes of a class by its internal name.
pub type ClassFinder = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

/// In a build, where the stand-in gets its classes.
struct StandIn(ClassFinder);

impl crate::Component for StandIn {}

/// The bytes of a class, if `loader` is the stand-in and is to define it.
pub(super) fn class_bytes(loader: Link<Loader>, name: Symbol) -> Option<Vec<u8>> {
    let StandIn(find) = isolate().existing_state().filter(|_| is_prepared(loader))?;
    find(&name)
}

/// Makes `stand_in` take the place of an instance of `adopter` that searches `locations`. It defines what
/// `finder` finds, and leaves the rest to its parent.
pub fn begin(
    env: &Env,
    stand_in: Handle,
    adopter: Link<Class>,
    locations: &[Symbol],
    finder: ClassFinder,
) -> Link<Loader> {
    isolate().add_state(StandIn(finder));
    let (loader, locations) = (super::loader_of(env, Some(stand_in)), Arena::PERMANENT.copy(locations));
    let prepared = PreparedLoader { loader, adopter, locations, classes: Default::default() };
    world().prepared_loader.set(Arena::PERMANENT.add(prepared));
    loader
}

/// Lets go of the stand-in, right after a full collection. `location_of` says where a class that is not hidden was
/// found.
pub fn detach(env: &mut Env, location_of: impl Fn(Link<Class>) -> Option<u32>) {
    let Some(prepared) = world().prepared_loader.get() else { return };
    // Only the heap lists hidden classes and arrays.
    let mut classes = Vec::new();
    isolate().heap.for_each_object(|object| {
        let class = (Class::of(object) == Known::Class.class()).then(|| class::METADATA.get(object)).flatten();
        classes.extend(class.filter(|class| class.loader == prepared.loader));
    });
    classes.sort_unstable_by_key(|class| class.number);
    let classes = Arena::PERMANENT.list(classes.into_iter().map(|class| {
        tie(env, class, [None; 3]);
        let origin = if class.is_hidden() { class.nest_host.get() } else { Some(class) };
        PreparedClass { class, location: origin.and_then(&location_of).unwrap_or(PreparedClass::NOWHERE) }
    }));
    prepared.loader.object.clear();
    prepared.loader.unnamed_module.object.clear();
    world().prepared_loader.set(Arena::PERMANENT.add(PreparedLoader { classes, ..*prepared }));
}

/// The prepared classes, if they still wait for a loader and `object` is a new one of the right class.
pub fn waiting_for(object: Handle) -> Option<Link<PreparedLoader>> {
    let prepared = world().prepared_loader.get().filter(|prepared| prepared.loader.object.get().is_none())?;
    (object.class() == prepared.adopter && class_loader::METADATA.get(object.get()).is_none()).then_some(prepared)
}

/// Makes `object` the defining loader of the prepared classes, with a protection domain for each location. Returns
/// false if another thread was quicker.
pub fn adopt(env: &mut Env, object: Handle, domains: &[Option<Handle>]) -> bool {
    let _one_at_a_time = lock_tables();
    let Some(prepared) = waiting_for(object) else { return false };
    let module = class_loader::UNNAMED_MODULE.get(env, object);
    for &PreparedClass { class, location } in &prepared.classes {
        tie(env, class, [Some(object), module, domains.get(location as usize).copied().flatten()]);
    }
    super::load::bind(env, object, prepared.loader);
    true
}
