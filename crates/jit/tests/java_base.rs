//! Every method of `java.base` compiles, and passes the IR verifier and the allocation checker. A sample does so for each
//! other machine.

use std::borrow::Cow;

use classpath::{JImage, Jdk};
use goblet_jit::{Compiler, Oracle, Settings, View, resolve_ahead};
use target::{Architecture, Target};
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

struct For(Target);

impl Oracle for For {
    fn target(&self) -> Target {
        self.0
    }
}

fn compile_all(image_target: Target, methods: impl Iterator<Item = Link<Method>>, few_registers: bool) {
    let mut compiler = Compiler::for_image(Settings {
        image_target,
        verify: true,
        few_registers,
        print_statistics: true,
        ..Settings::default()
    });
    for method in methods {
        if let Err(failure) = compiler.compile(&View::frozen(&For(image_target)), method) {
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
    compile_all(Target::native(), methods.iter().copied().step_by(16), false);
    methods.iter().for_each(|&method| resolve_ahead(&mut env, method));
    compile_all(Target::native(), methods.iter().copied(), false);
    for target in Architecture::ALL.map(Target::baseline) {
        compile_all(target, methods.iter().copied().step_by(16), true);
        if !target.runs_here() {
            compile_all(target, methods.iter().copied().step_by(5), false);
        }
    }
}
