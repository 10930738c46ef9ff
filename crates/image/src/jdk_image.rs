//! Images of the JDK alone, which `goblet run` keeps in the cache and starts from.
//!
//! One is made like an executable's image, but reads the real JDK home and has no program. At start, the system class
//! loader gets its class path, and the launcher loads the main class as in a VM that has just booted.
#![expect(unsafe_code, reason = "forks, since a process has one VM")]

use std::convert::Infallible;
use std::ffi::OsString;
use std::sync::atomic::Ordering::Relaxed;

use classpath::{ClassPath, Jdk};
use jdk::{Entry, Options};
use vm::{Env, Link, Method};

use crate::build::{boot_failure, for_building, run_features};
use crate::format::Image;
use crate::map::Mapped;
use crate::process_state::{ProcessState, boot_methods, methods_run_by};
use crate::start::{no_memory, resume};
use crate::{Build, Cache, Feature, Result, cache, write};

/// The properties by which the boot reads the user's files, which may change under a cached image.
const NAMING_FILES: &[&str] = &[
    "java.system.class.loader",
    "jdk.boot.class.path.append",
    "jdk.module.main",
    "jdk.module.patch.0",
    "jdk.module.path",
    "jdk.module.showModuleResolution",
    "jdk.module.upgrade.path",
];

const SUFFIX: &str = ".image";
/// Each set of module options has its own image, and so has each goblet binary.
const MOST_IMAGES: usize = 12;

/// An image of the JDK that fits some options.
pub struct JdkImage(Mapped);

impl JdkImage {
    /// The cached image for `options`, which `features` make if there is none. `None` if the options or the cache rule it
    /// out, and the VM has to boot. This forks, so the process must not have started a thread.
    pub fn find_or_build(
        jdk: &Jdk,
        options: &Options,
        features: impl FnOnce() -> Vec<Box<dyn Feature>>,
    ) -> Option<Self> {
        if NAMING_FILES.iter().any(|name| options.property(name).is_some()) {
            return None;
        }
        let (cache, boot) = (Cache::of(jdk), boot_options(options));
        let goblet = cache::stamp(&std::fs::metadata("/proc/self/exe").ok()?);
        let boot_key =
            format!("{} {:?} {} {}", boot.java_home, boot.properties, boot.system_assertions, boot.enable_preview);
        let name = cache::key(&[goblet.as_bytes(), boot_key.as_bytes()]) + SUFFIX;
        let open = || Mapped::file(&cache.open(&name)?).map(Self);
        open().or_else(|| {
            cache.is_writable().then_some(())?;
            cache.trim(SUFFIX, MOST_IMAGES - 1);
            in_child_process(|| build(jdk, boot, features(), &cache, &name).is_ok());
            open()
        })
    }

    /// Like [`jdk::run`], without the boot.
    pub fn run(
        self,
        jdk: &Jdk,
        mut options: Options,
        compiler: &jit::Settings,
        entry: &Entry,
        arguments: &[OsString],
        prepare: impl FnOnce(&mut Env) + Send,
    ) -> Result<Infallible> {
        options.set_entry(entry, arguments);
        let classes = jdk.open_image()?;
        heap::range::reserve(options.max_heap).map_err(no_memory)?;
        let (layout, _) = self.0.move_into_range(&mut options.heap, compiler).map_err(no_memory)?;
        vm::thread::with_stack(options.stack_size, || {
            let mut env = resume(jdk::configure(options, classes), layout)?;
            prepare(&mut env);
            let main = jdk::resume::set_class_path(&mut env).and_then(|()| jdk::load_main(&mut env, entry));
            match main {
                Ok(main) => jdk::run_main(&mut env, main, arguments),
                Err(throw) => jdk::end(&mut env, Err(throw)),
            }
        })
    }
}

/// The part of `options` that an image fixes.
fn boot_options(options: &Options) -> Options {
    let mut properties = options.properties.clone();
    properties.retain(|(name, _)| jdk::resume::is_build_option(name) && name != "java.class.path");
    let Options { system_assertions, enable_preview, .. } = *options;
    Options {
        java_home: options.java_home.clone(),
        properties,
        system_assertions,
        enable_preview,
        ..Options::default()
    }
}

/// Runs `body` in a copy of this process, which prints nothing, and waits for it. Whatever is wrong with the options
/// shows again when this process boots with them.
fn in_child_process(body: impl FnOnce() -> bool) {
    // SAFETY: the process has one thread, so the child can do anything. It never returns to the caller's frames.
    unsafe {
        match libc::fork() {
            0 => {
                let null = libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY);
                libc::dup2(null, libc::STDOUT_FILENO);
                libc::dup2(null, libc::STDERR_FILENO);
                libc::_exit((!body()).into())
            }
            -1 => {}
            child => _ = libc::waitpid(child, std::ptr::null_mut(), 0),
        }
    }
}

fn build(jdk: &Jdk, options: Options, mut features: Vec<Box<dyn Feature>>, cache: &Cache, name: &str) -> Result<()> {
    let (options, classes) = (for_building(options), jdk.open_image()?);
    let modules: Vec<String> = classes.modules().into_iter().map(str::to_owned).collect();
    features.insert(0, Box::new(Launcher));
    features.push(Box::new(ProcessState));
    let written = vm::thread::with_stack(options.stack_size, || {
        let env = jdk::boot(jdk::configure(options, classes)).map_err(boot_failure)?;
        let (class_path, modules, startup_methods, code) =
            (&ClassPath::default(), &modules[..], Vec::new(), Vec::new());
        let mut build = Build {
            env,
            jdk,
            progress: &(),
            cache,
            class_path,
            module_path: &[],
            modules,
            main: None,
            startup_methods,
            likely_methods: Vec::new(),
            trained_methods: Vec::new(),
            requests: Default::default(),
            archive: &[],
            packs_metadata: false,
            level: Default::default(),
            searched: Vec::new(),
            reflective_writes: &Default::default(),
            settled: Default::default(),
            code,
        };
        run_features(&mut build, &mut features)?;
        write::snapshot(&build, false)
    })?;
    let mut bytes = Vec::new();
    Image::new(&written.snapshot, &[], &[], &[]).write_to(&mut bytes).expect("writing to memory cannot fail");
    cache.store(name, &bytes);
    Ok(())
}

/// Stands in for the program: the launcher runs every time, and so very likely do the linking of call sites and some of
/// [`COMMON_CLASSES`].
struct Launcher;

impl Feature for Launcher {
    fn during_setup(&mut self, build: &mut Build) -> Result<()> {
        let jar = build.jdk.home().join("lib/jrt-fs.jar");
        let jar = jar.to_str().filter(|_| jar.is_file());
        let methods = methods_run_by(&mut build.env, |env| jdk::resume::rehearse_launch(env, jar));
        let mut methods: Vec<Link<Method>> = methods.map_err(|throw| build.failure("rehearse a launch", throw))?;
        methods.retain(|method| !build.startup_methods.contains(method));
        build.startup_methods.append(&mut methods);
        add_likely_methods(build).map_err(|throw| build.failure("prepare the common classes", throw))
    }
}

const COMMON_CLASSES: &[(&str, &str)] = &[
    ("java/io", "BufferedInputStream BufferedReader BufferedWriter InputStreamReader PrintStream PrintWriter"),
    (
        "java/lang",
        "AbstractStringBuilder Boolean Character Double Enum Integer Long Math String StringBuilder StringLatin1",
    ),
    ("java/util", "ArrayDeque ArrayList Arrays Formatter HashMap HashSet LinkedHashMap Objects Optional TreeMap"),
    ("java/util/concurrent", "ConcurrentHashMap"),
    ("java/util/regex", "Matcher Pattern"),
    ("java/util/stream", "AbstractPipeline Collectors ReferencePipeline"),
];

fn add_likely_methods(build: &mut Build) -> vm::Result<()> {
    jdk::resume::rehearse_linking(&mut build.env)?;
    build.likely_methods.extend(boot_methods().into_iter().filter(|method| method.counter.load(Relaxed) != 0));
    for (package, names) in COMMON_CLASSES {
        for name in names.split(' ') {
            let class = build.env.boot_class(&format!("{package}/{name}"))?;
            build.likely_methods.extend(class.methods.iter().filter(|method| !method.is_private()));
        }
    }
    build.likely_methods.retain(|method| method.has_bytecode() && method.name != "<clinit>");
    Ok(())
}
