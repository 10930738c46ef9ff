//! Every method of `java.base` compiles, and passes the IR verifier and the allocation checker.

use std::borrow::Cow;

use classpath::{JImage, Jdk};
use goblet_jit::{Compiler, Settings, View, resolve_ahead};
use vm::{Env, Link, Method};

struct Classes(JImage);

impl vm::Library for Classes {
    fn find_class(&self, name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)> {
        self.0.class_bytes(name)
    }
}

/// Loads and links each class of `java.base`, and returns the methods that have bytecode.
fn load(env: &mut Env, image: &JImage) -> Vec<Link<Method>> {
    let mut methods = Vec::new();
    for path in image.resources("java.base").iter().map(|resource| resource.path()) {
        if let Some(name) = path.strip_suffix(".class").filter(|&name| name != "module-info") {
            let class = env.scope(|env| env.boot_class(name).and_then(|class| env.link_class(class).map(|()| class)));
            let Ok(class) = class else { panic!("{name} does not load") };
            methods.extend(class.methods.iter().filter(|method| method.has_bytecode()));
        }
    }
    methods
}

fn compile_all(methods: impl Iterator<Item = Link<Method>>, few_registers: bool) {
    let mut compiler =
        Compiler::new(Settings { verify: true, few_registers, print_statistics: true, ..Settings::default() });
    for method in methods {
        if let Err(failure) = compiler.compile(&View::frozen(&()), method) {
            panic!("{method} does not compile: {failure}");
        }
    }
    println!("{}", compiler.statistics());
}

#[test]
fn every_method_compiles() {
    let jdk = Jdk::find(None).unwrap();
    let range = heap::AddressRange::reserve(None).unwrap();
    let mut env = vm::create(
        range,
        vm::Config {
            library: Box::new(Classes(jdk.open_image().unwrap())),
            natives: &[],
            extensions: vm::Extensions::default(),
            heap: heap::Config::default(),
            stack_size: 1 << 20,
            max_metadata: usize::MAX,
            max_code: usize::MAX,
            building: true,
            is_guest: false,
            log: Default::default(),
            enable_preview: false,
        },
    );
    let methods = load(&mut env, &jdk.open_image().unwrap());
    assert!(methods.len() > 50_000);

    // A sample first, while nothing is resolved: that is the code that links as it runs.
    compile_all(methods.iter().copied().step_by(16), false);
    methods.iter().for_each(|&method| resolve_ahead(&mut env, method));
    compile_all(methods.iter().copied(), false);
    compile_all(methods.iter().copied().step_by(16), true);
}
