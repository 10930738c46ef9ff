//! Works out from the JDK's descriptors and classes which modules provide the services that a program reaches.
//!
//! `java.base` uses nearly every service, so binding them all would put the whole JDK into each executable. Instead a
//! program reaches a service if it names
//!
//! - the service, or a class with a public method that returns it, as `MessageDigest.getProvider` does;
//! - an abstract type of the service's module that its providers make, such as `System.Logger`, or a subtype;
//! - for a service in an `spi` package, a class that names it, as `LoginContext` names `LoginModule`.
//!
//! A module other than `java.base` reaches the services that are its own internals. One that provides a service also
//! reaches those of the modules that it requires, as JMX's RMI connector looks its server up through JNDI.

use std::collections::{BTreeMap, BTreeSet};

use classfile::descriptor::{package_name, return_type};
use classfile::{ClassFile, Constant, access};
use classpath::{JImage, ModuleDescriptor, Result};
use rayon::prelude::*;

const BASE: &str = "java.base";
pub(super) const COMPILER: &str = "jdk.compiler";

type Names = BTreeSet<Vec<u8>>;

pub(super) struct Catalog<'a> {
    jdk: &'a JImage,
    descriptors: BTreeMap<&'a str, ModuleDescriptor>,
}

/// What a class of the JDK says of the services behind it.
#[derive(Default)]
struct Front {
    /// Itself and its supertypes.
    types: Names,
    /// The classes that its public methods return.
    results: Names,
    /// The classes in `spi` packages that it names.
    interfaces_for_providers: Names,
}

fn dotted(name: &[u8]) -> String {
    String::from_utf8_lossy(name).replace('/', ".")
}

impl<'a> Catalog<'a> {
    pub(super) fn of(jdk: &'a JImage) -> Result<Self> {
        let descriptors = jdk.modules().into_iter().map(|module| Ok((module, jdk.descriptor(module)?)));
        Ok(Self { jdk, descriptors: descriptors.collect::<Result<_>>()? })
    }

    /// The modules that `java` offers to the class path (JEP 261), and the aggregator that other modules may require.
    pub(super) fn with_api(&self) -> impl Iterator<Item = &'a str> {
        let has_api = |name: &str, module: &ModuleDescriptor| !module.exports.is_empty() || name == "java.se";
        let modules = self.descriptors.iter().filter(move |(name, module)| has_api(name, module));
        modules.map(|(&name, _)| name).filter(|name| !name.contains(".incubator."))
    }

    /// Those of [`Self::with_api`] that are no tools.
    pub(super) fn libraries(&self) -> impl Iterator<Item = &'a str> {
        self.with_api().filter(|module| !self.is_tool(module))
    }

    /// Whether the module is the compiler or needs it.
    fn is_tool(&self, module: &str) -> bool {
        let required = self.descriptors.get(module).into_iter().flat_map(|module| &module.requires);
        module == COMPILER || required.into_iter().any(|it| self.is_tool(it))
    }

    pub(super) fn required_by(&self, name: &str) -> impl Iterator<Item = &str> {
        self.descriptors.get(name).into_iter().flat_map(|module| &module.requires).map(String::as_str)
    }

    fn providers(&self, service: &str) -> impl Iterator<Item = &'a str> {
        let provides = move |module: &ModuleDescriptor| module.provides.iter().any(|it| it.0 == service);
        self.descriptors.iter().filter(move |(_, module)| provides(module)).map(|(&name, _)| name)
    }

    /// The modules that one requires, and the providers of the services that it reaches, each with the reason.
    pub(super) fn needed_by(&self, name: &str) -> Vec<(&'a str, String)> {
        let Some(module) = self.descriptors.get(name).filter(|_| name != BASE) else { return Vec::new() };
        let required = || module.requires.iter().filter_map(|it| self.descriptors.get_key_value(it.as_str()));
        let is_internal = |service: &&String| {
            let package = package_name(service.as_bytes());
            self.jdk.module_of_package(package) == Some(name)
                && !module.exports.iter().any(|it| it.as_bytes() == package)
        };
        let through = required().filter(|(other, _)| **other != BASE && !module.provides.is_empty());
        let is_provided = |service: &String| module.provides.iter().any(|it| it.0 == *service);
        let through = through.flat_map(|(_, other)| &other.uses).filter(|service| !is_provided(service));
        let providers = module.uses.iter().filter(is_internal).chain(through).flat_map(|service| {
            let reason = move || format!("it provides {}, which {name} uses", dotted(service.as_bytes()));
            self.providers(service).map(move |provider| (provider, reason()))
        });
        required().map(|(&other, _)| (other, format!("{name} requires it"))).chain(providers).collect()
    }

    /// The providers of the services that these classes lead to, beyond those that are `present`. Each class comes with
    /// the reason why it is needed.
    pub(super) fn providers_behind(&self, classes: &[(&[u8], &str)], present: &[&str]) -> Vec<(&'a str, String)> {
        let fronts: Vec<_> = classes.par_iter().map(|&(name, _)| self.front(name)).collect();
        let modules: BTreeSet<_> = classes.iter().filter_map(|class| self.module_of(class.0)).collect();
        let absent = self.descriptors.iter().filter(|(name, _)| !present.contains(name));
        let services: BTreeSet<_> = absent.flat_map(|(_, module)| &module.provides).map(|it| it.0.as_str()).collect();
        let mut found = Vec::new();
        for service in services {
            let name = service.as_bytes();
            let products = match self.module_of(name).filter(|module| modules.contains(module)) {
                Some(module) => self.abstract_products(name, module),
                None => Names::new(),
            };
            let leads = |front: &Front| {
                [&front.types, &front.results, &front.interfaces_for_providers].iter().any(|names| names.contains(name))
                    || !front.types.is_disjoint(&products)
            };
            if let Some(index) = fronts.iter().position(leads) {
                let reason = format!("it provides {}, and {}", dotted(name), classes[index].1);
                found.extend(self.providers(service).map(|provider| (provider, reason.clone())));
            }
        }
        found
    }

    fn module_of(&self, class: &[u8]) -> Option<&'a str> {
        self.jdk.module_of_package(package_name(class))
    }

    /// The abstract types of `module` that a provider makes, for the service or for one that it extends.
    fn abstract_products(&self, service: &[u8], module: &str) -> Names {
        let mut services = self.front(service).types;
        services.retain(|name| self.descriptors.values().flat_map(|it| &it.uses).any(|it| it.as_bytes() == name));
        let products = services.iter().filter_map(|it| self.read(it, |class| results(class, access::ABSTRACT)));
        let is_abstract = |name: &[u8]| self.read(name, |class| class.access & access::ABSTRACT != 0) == Some(true);
        products.flatten().filter(|name| self.module_of(name) == Some(module) && is_abstract(name)).collect()
    }

    fn read<T>(&self, name: &[u8], inspect: impl FnOnce(&ClassFile) -> T) -> Option<T> {
        let (_, bytes) = self.jdk.class_bytes(name)?;
        ClassFile::parse_trusted(&bytes).ok().map(|class| inspect(&class))
    }

    fn front(&self, name: &[u8]) -> Front {
        let (mut front, mut pending) = (Front::default(), vec![name.to_vec()]);
        while let Some(next) = pending.pop() {
            if front.types.insert(next.clone()) {
                self.read(&next, |class| {
                    let interfaces = class.interfaces.iter().filter_map(|it| class.constants.class_name(it).ok());
                    pending.extend(interfaces.chain(class.super_name).map(<[u8]>::to_vec));
                    front.add(class);
                });
            }
        }
        front
    }
}

/// The classes that the methods with an access flag return.
fn results(class: &ClassFile, flag: u16) -> Names {
    let types = class.methods.iter().filter(|it| it.access & flag != 0).map(|it| return_type(it.descriptor));
    types.filter_map(|it| Some(it.strip_prefix(b"L")?.strip_suffix(b";")?.to_vec())).collect()
}

impl Front {
    fn add(&mut self, class: &ClassFile) {
        self.results.extend(results(class, access::PUBLIC));
        let is_for_providers = |constant: &Constant| match *constant {
            Constant::Utf8(text) if package_name(text).ends_with(b"/spi") => Some(text.to_vec()),
            _ => None,
        };
        self.interfaces_for_providers.extend(class.constants.entries().iter().filter_map(is_for_providers));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_leads_to_the_providers_of_its_services_and_to_no_others() {
        let jdk = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        let catalog = Catalog::of(&jdk).unwrap();
        let present = [BASE, "jdk.charsets", "jdk.localedata", "jdk.zipfs"];
        let behind = |class: &str| {
            let providers = catalog.providers_behind(&[(class.as_bytes(), "")], &present);
            providers.into_iter().map(|it| it.0).collect::<BTreeSet<_>>()
        };
        for (class, module) in [
            ("java/lang/System$Logger", "java.logging"),
            ("java/security/MessageDigest", "java.security.sasl"),
            ("java/util/spi/ToolProvider", "jdk.jdeps"),
            ("javax/management/remote/JMXConnector", "java.management.rmi"),
            ("javax/naming/directory/InitialDirContext", "jdk.naming.dns"),
            ("javax/security/auth/login/LoginContext", "jdk.security.auth"),
            ("javax/tools/ToolProvider", COMPILER),
        ] {
            assert!(behind(class).contains(module), "{class} leads to {:?}", behind(class));
        }
        for class in
            ["java/lang/System", "java/util/ArrayList", "java/net/URLConnection", "javax/lang/model/SourceVersion"]
        {
            assert_eq!(behind(class), BTreeSet::new(), "{class}");
        }
        let needs = |module, other| catalog.needed_by(module).iter().any(|it| it.0 == other);
        assert!(needs("java.management", "jdk.management") && needs("java.management.rmi", "jdk.naming.rmi"));
        assert!(!needs("java.se", COMPILER) && !needs("java.compiler", COMPILER));
    }
}
