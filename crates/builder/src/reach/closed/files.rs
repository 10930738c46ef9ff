//! All that an open world would carry, by the names that class loaders ask for.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound;

use classpath::{JImage, ModuleDescriptor, Resource, Result, Source};
use rustc_hash::FxHashMap;

use crate::reach::services;

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Jdk(Resource<'a>),
    Program(&'a Source),
}

pub(super) struct Files<'a> {
    /// Each path, with the first place that has it.
    pub(super) places: BTreeMap<String, Place<'a>>,
    /// By the internal name of their service.
    providers: FxHashMap<String, Vec<String>>,
}

impl<'a> Files<'a> {
    pub(super) fn list(jdk: &'a JImage, modules: &[String], sources: impl Iterator<Item = &'a Source>) -> Result<Self> {
        let mut files = Self { places: BTreeMap::new(), providers: FxHashMap::default() };
        for module in modules {
            files.places.extend(jdk.resources(module).into_iter().map(|it| (it.path(), Place::Jdk(it))));
            files.add_providers(jdk.descriptor(module)?.provides);
        }
        for source in sources {
            for path in source.files()? {
                let contents = || source.read(&path).map(Option::unwrap_or_default);
                if let Some(service) = path.strip_prefix(services::FOLDER) {
                    files.add_providers([(service.replace('.', "/"), services::providers(&contents()?))]);
                } else if path == "module-info.class" {
                    files.add_providers(ModuleDescriptor::parse(&contents()?).unwrap_or_default().provides);
                }
                files.places.entry(path).or_insert(Place::Program(source));
            }
        }
        Ok(files)
    }

    fn add_providers(&mut self, services: impl IntoIterator<Item = (String, Vec<String>)>) {
        services.into_iter().for_each(|(service, names)| self.providers.entry(service).or_default().extend(names));
    }

    pub(super) fn providers(&self, service: &str) -> &[String] {
        self.providers.get(service).map_or(&[], Vec::as_slice)
    }

    /// The path as it is listed, where it is, and its contents. An unreadable file counts as absent.
    pub(super) fn read(&self, path: &str) -> Option<(&str, Place<'a>, Cow<'a, [u8]>)> {
        let (path, &place) = self.places.get_key_value(path)?;
        let contents = match place {
            Place::Jdk(resource) => resource.bytes().ok()?,
            Place::Program(source) => source.read(path).ok()??,
        };
        Some((path, place, contents))
    }

    pub(super) fn starting_with<'s>(&'s self, prefix: &str) -> Vec<&'s str> {
        let rest = self.places.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        rest.map(|(path, _)| path.as_str()).take_while(|path| path.starts_with(prefix)).collect()
    }
}
