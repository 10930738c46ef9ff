//! Derives a class from the bytes of its class file (JVMS 5.3.5).

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use classfile::descriptor::package_name;
use classfile::{ClassFile, access};
use heap::{Shape, ShapeKind};

use super::constants::Pool;
use super::members::Converter;
use super::{constraints, dispatch, layout, mirror};
use crate::isolate::ClassNatives;
use crate::meta::{
    Arena, ClassFlags, ClassInfo, ClassState, Constant, LinkCell, List, LoaderKind, Module, Package, Resolved, Root,
    TemporarySymbol, Version,
};
use crate::metaspace::{self, Purpose, temporary_symbol};
use crate::{Class, Env, Handle, Kind, Link, Loader, Method, NewClass, Result, Symbol, Throw, isolate, world};

/// What `Lookup.defineHiddenClass` adds.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    pub nest_host: Option<Link<Class>>,
    /// Whether it lives as long as its loader.
    pub strong: bool,
    /// Whether its VM annotations count, whatever its loader.
    pub privileged: bool,
}

/// Who read the bytes. When the boot loader did, another thread may be defining the class too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Program,
    /// One of goblet's own classes, which joins a package of the program's.
    Goblet,
    Jdk,
    /// The boot loader, from the user's files, for this module.
    BootPath(Link<Module>),
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub loader: Link<Loader>,
    pub bytes: &'a [u8],
    /// The name that the class must have. A hidden class gets this name instead of its own.
    pub name: Option<Symbol>,
    pub protection_domain: Option<Handle<'a>>,
    pub class_data: Option<Handle<'a>>,
    pub hidden: Option<Hidden>,
    /// For `-Xlog:class+load`.
    pub source: Option<&'a str>,
    pub origin: Origin,
    /// Whether `bytes` are not those that the loader has given. Then they are checked, and the class keeps them.
    pub is_transformed: bool,
}

impl<'a> Definition<'a> {
    pub fn new(loader: Link<Loader>, bytes: &'a [u8]) -> Self {
        let (name, protection_domain, class_data, hidden, source) = Default::default();
        Self {
            loader,
            bytes,
            name,
            protection_domain,
            class_data,
            hidden,
            source,
            origin: Origin::Program,
            is_transformed: false,
        }
    }

    fn with_bytes(self, changed: Option<&'a [u8]>) -> Self {
        changed.map_or(self, |bytes| Self { bytes, is_transformed: true, ..self })
    }
}

/// From so many refused bytes on, each class is first tried in an arena of its own. So a program that keeps failing
/// loses no more.
const MAX_REFUSED_BYTES: usize = 256 << 10;

/// A class that may be unloaded on its own stays loaded until the current scope of handles ends.
pub fn define(env: &mut Env, definition: Definition) -> Result<Link<Class>> {
    let Definition { loader, hidden, protection_domain, bytes, .. } = definition;
    let transformer = isolate().config.extensions.transformer.filter(|_| hidden.is_none());
    let given = NewClass { loader, name: definition.name, protection_domain, bytes };
    let transformed = transformer.map_or(Ok(None), |it| it.transform(env, given))?;
    let definition = definition.with_bytes(transformed.as_deref());
    let file = parse(env, &definition)?;
    let name = choose_name(env, &definition, &file)?;
    let package = Symbol::temporary(package_name(&name));
    let supertypes = load_supertypes(env, loader, *name, &file)?;
    let given = NewClass { name: Some(*name), bytes: definition.bytes, ..given };
    let extended = transformer.zip(supertypes.superclass).map_or(Ok(None), |(it, base)| it.extend(env, given, base))?;
    let definition = definition.with_bytes(extended.as_deref());
    let file = if extended.is_some() { parse(env, &definition)? } else { file };
    if let Some(winner) = loader.find(*name) {
        return lose_to(env, &definition, winner);
    }
    let _room = metaspace::reserve(env, Purpose::of(loader), most_metadata(&definition, &file))?;
    let module = match definition.origin {
        Origin::Program | Origin::Goblet => loader.unnamed_module,
        // The packages of the other modules are known already.
        Origin::Jdk => world().java_base(),
        Origin::BootPath(module) => module,
    };
    let derive = |env: &mut Env, arena: Arena, package| {
        let identity = Identity { name: arena.symbol(*name), package };
        let class = create(arena, &definition, &file, identity, &supertypes, ClassNatives::of).ok_or_else(|| {
            let message = format!("More than 65535 constants and call sites in class {}", identity.name);
            env.throw("java/lang/ClassFormatError", message)
        })?;
        super::access::check_supertypes(env, class).map(|()| class)
    };
    let define_in = |env: &mut Env, arena| {
        derive(env, arena, loader.package(*package, module)).and_then(|class| publish(env, &definition, class))
    };
    if hidden.is_some_and(|hidden| !hidden.strong) {
        let arena = Arena::unloadable();
        let defined = define_in(env, arena);
        arena.set_owner(defined.as_ref().ok().map(|class| class.part(Class::mirror_root)));
        return defined.inspect(|&class| _ = env.mirror(class));
    }
    if super::state().refused_bytes.load(Ordering::Relaxed) > MAX_REFUSED_BYTES && !isolate().config.building {
        let arena = Arena::unloadable();
        let package = loader.find_package(*package).unwrap_or_else(|| Package::create(arena, *package, module));
        let trial = derive(env, arena, package).and_then(|class| constraints::check_promise(env, loader, class));
        #[expect(unsafe_code, reason = "frees metadata")]
        // SAFETY: the trial's class was never published.
        unsafe {
            arena.free()
        };
        trial?;
    }
    define_in(env, loader.arena)
        .inspect_err(|_| _ = super::state().refused_bytes.fetch_add(definition.bytes.len(), Ordering::Relaxed))
}

/// Derives the metadata of a class for a build's analysis, without loading it. No loader lists the class, it has no
/// objects, and its methods keep the bytecode that natives would replace. No Java runs.
///
/// `None` if the class could not be defined with these supertypes. Access to them is not checked.
pub fn derive_unloaded(
    file: &ClassFile,
    package: Link<Package>,
    superclass: Option<Link<Class>>,
    interfaces: Vec<Link<Class>>,
) -> Option<Link<Class>> {
    let fits = superclass.is_none_or(|class| !class.is_interface() && !class.is_final())
        && interfaces.iter().all(|class| class.is_interface())
        && dispatch::supertypes_fit(interfaces.iter().copied().chain(superclass));
    let definition = Definition::new(package.module().loader, &[]);
    let (identity, supertypes) =
        (Identity { name: Symbol::new(file.name), package }, Supertypes { superclass, interfaces });
    fits.then(|| create(Arena::PERMANENT, &definition, file, identity, &supertypes, |_, _| ClassNatives::default()))?
}

fn choose_name(env: &mut Env, definition: &Definition, file: &ClassFile) -> Result<TemporarySymbol> {
    let (loader, name) = (definition.loader, definition.name.as_deref().unwrap_or(file.name));
    let name = if definition.hidden.is_some() {
        let suffix = format!("+{:#018x}", world().class_count.fetch_add(1, Ordering::Relaxed));
        temporary_symbol(env, &[name, suffix.as_bytes()].concat())?
    } else {
        temporary_symbol(env, name)?
    };
    if definition.hidden.is_none() && name.bytes() != file.name {
        let message = format!("{} (wrong name: {})", *name, classfile::mutf8::to_str(file.name));
        return Err(env.throw("java/lang/NoClassDefFoundError", message));
    }
    if matches!(loader.kind, LoaderKind::Application | LoaderKind::Custom) && name.starts_with(b"java/") {
        let package = Symbol::temporary(package_name(&name)).dotted();
        let loader = super::messages::loader_name(env, loader);
        let message = format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
        return Err(env.throw("java/lang/SecurityException", message));
    }
    Ok(name)
}

/// An upper bound on what the parts of a class file turn into. A call site grows most among the bytecodes.
pub(super) fn most_metadata(definition: &Definition, file: &ClassFile) -> usize {
    let entries = file.constants.entries().len() + file.fields.len() + file.methods.len();
    7 * definition.bytes.len() + 160 * entries + definition.loader.classes.bytes_to_grow()
}

/// Gives a new class its objects, and lists it in its loader.
fn publish(env: &mut Env, definition: &Definition, class: Link<Class>) -> Result<Link<Class>> {
    definition.hidden.and_then(|hidden| hidden.nest_host).inspect(|&host| class.arena.retain(host));
    env.scope(|env| mirror::create(env, class, definition.protection_domain, definition.class_data))?;
    super::hierarchy::add(env, class);
    class.package.has_classes.store(1, Ordering::Relaxed);
    let winner = if definition.hidden.is_some() { class } else { constraints::record(env, class.loader, class)? };
    if winner != class {
        return lose_to(env, definition, winner);
    }
    class.arena.count_class();
    isolate().listeners.each(|listener| listener.class_defined(env, class));
    logging::log!(isolate().config.log, Info, ClassLoad, "{class} source: {}", definition.source.unwrap_or("bytes"));
    Ok(class)
}

/// The loader has a class of that name already.
fn lose_to(env: &mut Env, definition: &Definition, winner: Link<Class>) -> Result<Link<Class>> {
    if definition.origin == Origin::Program { Err(super::messages::duplicate(env, winner)) } else { Ok(winner) }
}

pub(super) fn parse<'a>(env: &mut Env, definition: &Definition<'a>) -> Result<ClassFile<'a>> {
    let trusted = definition.loader.is_boot() && !matches!(definition.origin, Origin::BootPath(_));
    let parsed = if trusted && !definition.is_transformed {
        ClassFile::parse_trusted(definition.bytes)
    } else {
        ClassFile::parse(definition.bytes)
    };
    let mut file = parsed.map_err(|error| {
        let error = error.in_class(definition.name.as_deref().unwrap_or(b"<Unknown>"));
        env.throw(error.java_class(), error)
    })?;
    if isolate().config.extensions.opened_classes.iter().any(|name| name.as_bytes() == file.name) {
        file.access &= !access::FINAL;
    }
    let name = || classfile::mutf8::to_str(file.name);
    if file.version.is_preview() && !trusted && !isolate().config.enable_preview {
        let message = format!(
            "Preview features are not enabled for {} (class file version {}.{}). Try running with '--enable-preview'",
            name(),
            file.version.major,
            file.version.minor
        );
        return Err(env.throw("java/lang/UnsupportedClassVersionError", message));
    }
    if file.module.is_some() {
        let message = format!("{} is not a class because access_flag ACC_MODULE is set", name());
        return Err(env.throw("java/lang/NoClassDefFoundError", message));
    }
    Ok(file)
}

pub(super) struct Supertypes {
    pub(super) superclass: Option<Link<Class>>,
    pub(super) interfaces: Vec<Link<Class>>,
}

fn load_supertypes(env: &mut Env, loader: Link<Loader>, name: Symbol, file: &ClassFile) -> Result<Supertypes> {
    let defining = &env.thread().defining;
    if defining.borrow().contains(&(name, loader)) {
        return Err(env.throw("java/lang/ClassCircularityError", name));
    }
    defining.borrow_mut().push((name, loader));
    let supertypes = load_each_supertype(env, loader, name, file);
    defining.borrow_mut().pop();
    supertypes
}

fn load_each_supertype(env: &mut Env, loader: Link<Loader>, name: Symbol, file: &ClassFile) -> Result<Supertypes> {
    let mut load = |supertype: &[u8], as_interface: bool| {
        let class = env.require_class(loader, *Symbol::temporary(supertype))?;
        let complaint = match (as_interface, class.is_interface()) {
            (true, false) => {
                let place = super::messages::place(env, class);
                format!("can not implement {class}, because it is not an interface ({class} {place})")
            }
            (false, true) => format!("has interface {class} as super class"),
            (false, false) if class.is_final() => format!("cannot inherit from final class {class}"),
            _ => return Ok(class),
        };
        Err(incompatible(env, format!("class {} {complaint}", name.dotted())))
    };
    let names = file.interfaces.iter().map(|index| file.constants.class_name(index).unwrap_or_default());
    let interfaces = names.map(|name| load(name, true)).collect::<Result<Vec<_>>>()?;
    let superclass = file.super_name.map(|name| load(name, false)).transpose()?;
    if !dispatch::supertypes_fit(interfaces.iter().copied().chain(superclass)) {
        let (name, limit) = (name.dotted(), dispatch::MAX_SUPERTYPES);
        let message = format!("{name} has more than {limit} supertypes, which is goblet's limit");
        return Err(env.throw("java/lang/LinkageError", message));
    }
    Ok(Supertypes { superclass, interfaces })
}

pub(super) fn incompatible(env: &mut Env, message: String) -> Throw {
    env.throw("java/lang/IncompatibleClassChangeError", message)
}

#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub(super) name: Symbol,
    pub(super) package: Link<Package>,
}

/// A class with no members, whose place among the types is set. The caller fills in the rest.
pub(super) fn blank(this: Link<Class>, identity: Identity, loader: Link<Loader>, info: Link<ClassInfo>) -> Class {
    let number = world().class_count.fetch_add(1, Ordering::Relaxed);
    Class {
        shape: Shape {
            instance_size: 0,
            kind: ShapeKind::Instance,
            element_shift: 0,
            unloadable: false,
            unused: 0,
            references: 0,
            more_references: 0,
            mirror: AtomicU32::new(0),
        },
        state: AtomicU8::new(ClassState::Loaded as u8),
        slow_allocation: true,
        check_offset: abi::metadata::class::SELF as u16,
        this,
        component: None,
        hash: dispatch::class_hash(number),
        supertypes: List::default(),
        table_multiplier: 0,
        table_mask: 0,
        display: [None; _],
        static_references: Root::default(),
        static_primitives: Root::default(),
        resolved: List::default(),
        array_class: LinkCell::default(),
        name: identity.name,
        superclass: None,
        loader,
        package: identity.package,
        info,
        pool: List::default(),
        methods: List::default(),
        fields: List::default(),
        interfaces: List::default(),
        vtable_length: 0,
        access: access::PUBLIC | access::FINAL | access::ABSTRACT,
        flags: ClassFlags::default(),
        arena: loader.arena,
        nest_host: LinkCell::default(),
        kind: Kind::Reference,
        depth: 0,
        version: 0,
        concrete_subtypes: AtomicU8::new(0),
        number,
        newest: LinkCell::default(),
        initializer: None,
    }
}

/// Instances above this size may need the old generation, which only the runtime allocates in.
const MAX_FAST_INSTANCE: u32 = 4096;

/// `None` if it has too many constants.
fn create(
    arena: Arena,
    definition: &Definition,
    file: &ClassFile,
    identity: Identity,
    &Supertypes { superclass, ref interfaces }: &Supertypes,
    natives_of: fn(Symbol, bool) -> ClassNatives,
) -> Option<Link<Class>> {
    let mut pool = Pool::convert(file, arena)?;
    let Definition { loader, hidden, .. } = *definition;
    let is_jdk = identity.package.module().has_jdk_natives();
    let privileged = is_jdk || definition.origin == Origin::Goblet || hidden.is_some_and(|hidden| hidden.privileged);
    // The JDK's classes are not verified, and whoever wants their files finds them in the JDK.
    let keeps_stack_maps = !loader.is_boot() || definition.origin != Origin::Jdk && hidden.is_none();
    pool.set(file.this_class, Constant::Class(identity.name));
    let plan = dispatch::VtablePlan::new(file, &pool, identity.package, superclass.as_deref());
    let class = arena.cyclic(size_of::<Class>() + 4 * plan.length(), |this| {
        let converter =
            Converter { file, pool: &pool, arena, holder: this, constants: this, privileged, hidden: hidden.is_some() };
        let fields = layout::Fields::new(file, loader.is_boot().then_some(identity.name), superclass);
        let methods = converter.methods(&plan, &natives_of(identity.name, is_jdk), keeps_stack_maps);
        let declared_fields = converter.fields(&fields);
        let mut class = blank(this, identity, loader, arena.add(converter.class_info(fields.end)));
        class.arena = arena;
        class.shape.unloadable = arena != Arena::PERMANENT;
        fields.describe(&mut class.shape, arena, superclass);
        class.shape.kind = shape_kind(identity.name, loader, superclass);
        class.fields = declared_fields;
        class.methods = methods;
        class.pool = pool.store(arena);
        class.resolved = arena.list((0..class.pool.len()).map(|_| Resolved::default()));
        class.superclass = superclass;
        class.interfaces = arena.copy(interfaces);
        class.access = file.access & access::CLASS_FLAGS | file.implied_access;
        class.version = file.version.major.try_into().unwrap_or(u8::MAX);
        let is_initializer = |method: &Link<Method>| {
            method.name == "<clinit>" && method.descriptor == "()V" && (method.is_static() || class.version < 51)
        };
        class.initializer = methods.values().find(is_initializer);
        class.flags = flags(&class, file, hidden.is_some(), privileged);
        class.slow_allocation = class.is_abstract()
            || class.is_interface()
            || class.flags.has(ClassFlags::FINALIZABLE)
            || class.shape.instance_size > MAX_FAST_INSTANCE;
        class.nest_host = LinkCell::new(hidden.map(|hidden| hidden.nest_host.unwrap_or(this)));
        class.vtable_length = plan.length() as u32;
        dispatch::place_among_types(&mut class);
        class
    });
    class.set_vtable(&plan.fill(class.methods));
    class.resolved[usize::from(class.info.this_index)].set_class(class);
    let is_kept = isolate().keeps_class_files.load(Ordering::Relaxed) && definition.origin != Origin::Jdk;
    if definition.is_transformed || is_kept && hidden.is_none() {
        class.newest.set(arena.add(Version { class, running: class.methods, file: arena.copy(definition.bytes) }));
    }
    Some(class)
}

fn shape_kind(name: Symbol, loader: Link<Loader>, superclass: Option<Link<Class>>) -> ShapeKind {
    match (loader.is_boot(), name.bytes()) {
        (true, b"java/lang/ref/SoftReference") => ShapeKind::SoftReference,
        (true, b"java/lang/ref/WeakReference") => ShapeKind::WeakReference,
        (true, b"java/lang/ref/FinalReference") => ShapeKind::FinalReference,
        (true, b"java/lang/ref/PhantomReference") => ShapeKind::PhantomReference,
        _ => superclass.map_or(ShapeKind::Instance, |class| class.shape.kind),
    }
}

fn flags(class: &Class, file: &ClassFile, hidden: bool, privileged: bool) -> ClassFlags {
    let finalizer = class.methods.iter().find(|method| method.name == "finalize" && method.descriptor == "()V");
    let finalizable = match finalizer.filter(|method| !method.is_static()) {
        Some(method) => *method.code != [classfile::opcode::RETURN] && !class.is_interface(),
        None => class.superclass.is_some_and(|class| class.flags.has(ClassFlags::FINALIZABLE)),
    };
    let has_defaults = class.is_interface() && class.methods.iter().any(|m| !m.is_abstract() && !m.is_static());
    let extends_record = class.superclass.is_some_and(|class| class.name == "java/lang/Record");
    let all = [
        (hidden, ClassFlags::HIDDEN),
        (privileged, ClassFlags::PRIVILEGED),
        (finalizable, ClassFlags::FINALIZABLE),
        (class.fields.iter().any(|field| field.constant_value != 0), ClassFlags::HAS_CONSTANT_FIELDS),
        (has_defaults, ClassFlags::DECLARES_DEFAULTS),
        (file.record_components.is_some() && extends_record && class.is_final(), ClassFlags::RECORD),
        (file.permitted_subclasses.is_some(), ClassFlags::SEALED),
    ];
    all.into_iter().filter(|&(applies, _)| applies).fold(ClassFlags::default(), |flags, (_, flag)| flags | flag)
}
