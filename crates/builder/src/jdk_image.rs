//! Builds the images of the JDK alone that `goblet run` starts from, and keeps them in the cache.
#![expect(unsafe_code, reason = "forks, since a process has one VM")]

use classpath::{Jdk, Result};
use image_format::Image;
use jdk::{Entry, Options};
use launcher::JdkImage;

use crate::cache::{self, Cache};
use crate::initialize::{InitializationPolicy, Initializer};
use crate::options::Packing;
use crate::{boot, compile, reach, write};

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

/// The cached image for `options`, which is built if there is none. `None` if the options or the cache rule it out, and
/// the VM has to boot. This forks, so the process must not have started a thread.
pub fn cached_jdk_image(jdk: &Jdk, options: &Options, entry: &Entry) -> Option<JdkImage> {
    if NAMING_FILES.iter().any(|name| options.property(name).is_some()) {
        return None;
    }
    let (cache, mut boot) = (Cache::of(jdk), boot_options(options));
    // With no module path it is one of the JDK's, which the default roots may lack.
    if let Entry::Module(main) = entry {
        boot.apply("--add-modules", &mut main.split('/').map(str::to_owned)).ok()?;
    }
    let goblet = cache::stamp(&std::fs::metadata("/proc/self/exe").ok()?);
    let boot_key =
        format!("{} {:?} {} {}", boot.java_home, boot.properties, boot.system_assertions, boot.enable_preview);
    // Under an emulator, the stamp is the emulator's.
    let name = cache::key(&[launcher::RUNTIME_MARK, &goblet, &boot_key].map(str::as_bytes)) + SUFFIX;
    let open = || JdkImage::map(&cache.open(&name)?);
    open().or_else(|| {
        cache.is_writable().then_some(())?;
        cache.trim(SUFFIX, MOST_IMAGES - 1);
        in_child_process(|| build(jdk, boot).map(|image| cache.store(&name, &image)).is_ok());
        open()
    })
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

/// The stages of `build.rs` that need no program.
fn build(jdk: &Jdk, options: Options) -> Result<Vec<u8>> {
    boot::with_vm(options, jdk.open_image()?, |env| {
        let roots = boot::rehearse_launcher(env, jdk)?;
        let mut initializer = Initializer::new(InitializationPolicy::default());
        let analysis = reach::predict(env, &roots, &mut reach::Guide::default(), &mut initializer, &());
        let searched = boot::suspend(env)?;
        let form = compile::Form { is_closed: false, packing: Packing::Nothing, reuse: None };
        let code = compile::all(env, &analysis, &roots, None, form, &jit::Settings::default(), &());
        let written = write::snapshot(env, &roots, &code, &searched, false, Packing::Nothing)?;
        let mut bytes = Vec::new();
        Image::new(&written.snapshot, &[], &[], &[]).write_to(&mut bytes).expect("writing to memory cannot fail");
        Ok(bytes)
    })
}
