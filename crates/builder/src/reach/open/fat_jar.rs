//! Loads the classes inside a Spring Boot fat jar during a build, for the loader that its launcher will make.
//!
//! The launcher still runs, and makes its own loader. That one adopts the classes if it has the URLs that are expected
//! here (see [`vm::link::prepared`]). Otherwise it loads its own, and the prepared ones are never seen.
//!
//! So they are linked and inlined like any others. Neither early initializers nor the compiler may read their loader,
//! module or domain.

use std::path::Path;
use std::sync::Arc;

use classpath::{Jar, Jdk, Result, Source};
use rustc_hash::FxHashMap;
use vm::bindings::{secure_class_loader, system};
use vm::link::prepared;
use vm::{Class, Env, Link, Loader, Symbol};

use crate::embed::Embedded;
use crate::java::attempt;

/// The one loader that is taken on trust, that of Spring Boot 3.2 and later. It asks its parent, then searches its URLs
/// in order, and defines what it finds unchanged and unsigned.
const ADOPTER: &str = "org/springframework/boot/loader/launch/LaunchedClassLoader";
/// The exception: it defines its own copies of what these tools are built on.
const TOOLS: &str = "org/springframework/boot/jarmode/";

const OWN_FOLDER: &str = "Spring-Boot-Classes";

fn attribute<'a>(jar: &'a Jar, name: &str) -> &'a str {
    jar.manifest().and_then(|manifest| manifest.get(name)).unwrap_or_default()
}

/// The files in the folder of the application's own classes.
fn own_files(jar: &Jar) -> Vec<String> {
    let folder = attribute(jar, OWN_FOLDER);
    jar.files().into_iter().filter_map(|file| file.strip_prefix(folder)).map(str::to_owned).collect()
}

/// A folder or jar inside the fat jar.
struct Location {
    entry: String,
    /// None for a folder.
    jar: Option<Source>,
}

pub(crate) struct FatJar {
    outer: Jar,
    /// In the order of the search.
    locations: Vec<Location>,
    /// For each class that the parent loader lacks, the first location that has it.
    classes: FxHashMap<Box<[u8]>, u32>,
}

impl FatJar {
    /// `None` unless the program is such a jar.
    pub(crate) fn open(jdk: &Jdk, Embedded { sources, modules, .. }: &Embedded) -> Result<Option<Self>> {
        let Some(Source::Jar(jar)) = sources.on_class_path().next() else {
            return Ok(None);
        };
        let (own, libraries) = (attribute(jar, OWN_FOLDER), attribute(jar, "Spring-Boot-Lib"));
        if own.is_empty() || libraries.is_empty() {
            return Ok(None);
        }
        let mut locations = Vec::new();
        for entry in jar.entries_in_order() {
            // A web archive has `lib-provided` beside `lib`.
            if entry.starts_with(libraries.trim_end_matches('/')) && !entry.ends_with('/') {
                let bytes = jar.read(&entry)?.unwrap_or_default().into_owned();
                let Ok(nested) = Jar::from_bytes(Path::new(&entry), bytes) else { return Ok(None) };
                locations.push(Location { entry, jar: Some(Source::Jar(Box::new(nested))) });
            } else if entry == own {
                locations.push(Location { entry, jar: None });
            }
        }
        let (jdk, mut classes) = (jdk.open_image()?, FxHashMap::default());
        for (position, location) in (0..).zip(&locations) {
            let files = location.jar.as_ref().map_or_else(|| Ok(own_files(jar)), Source::files)?;
            for name in files.iter().filter_map(|file| file.strip_suffix(".class")) {
                let module = jdk.find_class(name.as_bytes()).map(|class| class.module());
                let is_in_jdk = module.is_some_and(|module| modules.iter().any(|known| known == module));
                if !is_in_jdk && !name.starts_with(TOOLS) && sources.class_path.class_bytes(name.as_bytes())?.is_none()
                {
                    classes.entry(name.as_bytes().into()).or_insert(position);
                }
            }
        }
        Ok(Some(Self { outer: Jar::open(jar.path())?, locations, classes }))
    }

    /// The internal name of the class whose `main` the launcher calls.
    pub(super) fn start_class(&self) -> String {
        attribute(&self.outer, "Start-Class").replace('.', "/")
    }

    pub(super) fn own_files(&self) -> Vec<String> {
        own_files(&self.outer)
    }

    pub(super) fn libraries(&self) -> impl Iterator<Item = &Source> {
        self.locations.iter().filter_map(|location| location.jar.as_ref())
    }

    fn class_bytes(&self, name: &[u8]) -> Option<Vec<u8>> {
        let Location { entry, jar } = &self.locations[*self.classes.get(name)? as usize];
        let file = format!("{}.class", str::from_utf8(name).ok()?);
        let bytes = jar.as_ref().map_or_else(|| self.outer.read(&format!("{entry}{file}")), |jar| jar.read(&file));
        Some(bytes.ok()??.into_owned())
    }

    /// Makes the loader that stands in for the launcher's, if that is the trusted one. `parent` loads the launcher.
    pub(crate) fn stand_in(self: &Arc<Self>, env: &mut Env, parent: Link<Loader>) -> Option<Link<Loader>> {
        attempt(env, |env| {
            let adopter = env.load_class(parent, Symbol::new(ADOPTER))?;
            let property = [env.new_string("java.class.path")?.into()];
            let class_path = system::GET_PROPERTY.call(env, &property)?;
            let class_path = class_path.object().map(|text| env.string(text)).unwrap_or_default();
            let outer = class_path.split(':').next().unwrap_or_default();
            let locations: Vec<_> =
                self.locations.iter().map(|it| Symbol::new(format!("{outer}/{}", it.entry))).collect();

            let parent = adopter.loader.object.get().map(|object| env.handle(object));
            let stand_in = secure_class_loader::NEW.construct(env, &[parent.into()])?;
            let this = self.clone();
            Ok(prepared::begin(env, stand_in, adopter, &locations, Box::new(move |name| this.class_bytes(name))))
        })
    }

    /// Ends the stand-in's part, once no more Java runs.
    pub(crate) fn detach(&self, env: &mut Env) {
        prepared::detach(env, |class: Link<Class>| self.classes.get(class.name.bytes()).copied());
    }
}
