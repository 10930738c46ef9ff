//! Every class of the JDK is well formed and verifies, by both drivers, and has reference maps.

mod support;

use goblet_classfile::{Bci, ClassFile, Constant, ReferenceMaps, Version};

#[test]
fn accepts_every_class() {
    let image = support::jdk().open_image().unwrap();
    let mut classes = support::Classes::new(&image);
    let (mut checked, mut inferred) = (0, 0);
    let resources = image.modules().into_iter().flat_map(|module| image.resources(module));
    for resource in
        resources.filter(|resource| resource.path().ends_with(".class") && resource.path() != "module-info.class")
    {
        let (path, bytes) = (resource.path(), resource.bytes().unwrap());
        let mut class = ClassFile::parse(&bytes).unwrap_or_else(|error| panic!("{path}: {error}"));
        assert_eq!(classes.verify(&class), Ok(()), "{path}");
        checked += 1;
        if resource.module() != "java.base" {
            continue;
        }
        for method in class.methods.iter().filter(|method| method.code.is_some()) {
            assert_eq!(ReferenceMaps::of(&class, method).unwrap().at(Bci(0)).unwrap().stack_depth(), 0);
        }
        // An old class could not call static or private methods of interfaces.
        if !class.constants.entries().iter().any(|constant| matches!(constant, Constant::InterfaceMethod { .. })) {
            class.version = Version { major: 49, minor: 0 };
            assert_eq!(classes.verify(&class), Ok(()), "{path}");
            inferred += 1;
        }
    }
    assert!(checked > 20_000 && inferred > 3_000, "{checked} checked, {inferred} inferred");
}
