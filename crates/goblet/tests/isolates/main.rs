//! Two isolates run the JDK in one process, and one is torn down while the other goes on.
#![expect(unsafe_code, reason = "frees an isolate")]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use classpath::Jdk;
use heap::Collector;
use vm::{Class, Env, Link, Value};

const PATIENCE: Duration = Duration::from_secs(60);
const ROUNDS: i32 = 100;

/// An isolate that runs `Tenant.java`, with the calling thread attached.
struct Tenant {
    env: Env<'static>,
    class: Link<Class>,
    factor: i32,
    calls_of_work: i64,
}

impl Tenant {
    fn boot(jdk: &Jdk, classes: &Path, factor: i32) -> Self {
        let mut options = jdk::Options {
            java_home: jdk.home().display().to_string(),
            max_heap: Some(64 << 20),
            ..jdk::Options::default()
        };
        options.heap.young_bytes = Some(1 << 20);
        options.set_property("java.class.path", classes.display().to_string());
        let mut env = jdk::boot(jdk::configure(options, jdk.open_image().unwrap(), launcher::EXTENSIONS)).unwrap();
        let loader = vm::bindings::class_loader::GET_SYSTEM_CLASS_LOADER.call(&mut env, &[]);
        let arguments = [env.new_string("Tenant").unwrap().into(), true.into(), loader.unwrap()];
        let class = vm::bindings::class::FOR_NAME.call(&mut env, &arguments).unwrap();
        let mut tenant = Self { class: class.object().unwrap().as_class(), env, factor, calls_of_work: 0 };
        tenant.call("startDaemons", "(I)V", &[factor.into()]);
        // Only now, so that the compiler spends no time on the boot.
        jit::start(&tenant.env, jit::Settings { batch: true, ..jit::Settings::default() });
        tenant
    }

    fn call<'s>(&mut self, name: &str, descriptor: &str, arguments: &[Value<'s>]) -> Value<'s> {
        let outcome = self.env.call(self.class.method_named(name, descriptor).unwrap(), arguments);
        outcome.unwrap_or_else(|throw| panic!("{}", self.env.describe(self.env.catch(throw))))
    }

    /// The result depends on two static fields, so it is wrong if another isolate shares either.
    fn work(&mut self) {
        let collections = |env: &Env| {
            let statistics = env.isolate().heap.statistics();
            [statistics.young_collections.count, statistics.full_collections.count]
        };
        let before = collections(&self.env);
        self.calls_of_work += 1;
        let expected = self.calls_of_work * 2 * i64::from(ROUNDS * self.factor) * (0..1000).sum::<i64>();
        assert_eq!(self.call("work", "(I)J", &[ROUNDS.into()]).long(), expected);
        assert!(before.into_iter().zip(collections(&self.env)).all(|(before, after)| after > before));
        assert!(self.class.method_named("sum", "(LTenant$Node;)J").unwrap().compiled.get().is_some());
    }

    /// Lets the other isolate's main thread catch up.
    fn meet(&mut self, (to, from): &(Sender<()>, Receiver<()>)) {
        to.send(()).unwrap();
        self.env.blocking(|| from.recv()).expect("the other isolate has failed");
    }

    fn tear_down(mut self) {
        self.call("startBusyDaemons", "()V", &[]);
        let code = self.env.isolate().base() + abi::range::CODE_START as usize;
        let is_mapped = || {
            let maps = fs::read_to_string("/proc/self/maps").unwrap();
            maps.lines().any(|line| line.starts_with(&format!("{code:x}-")) && line.contains(" r-xs"))
        };
        assert!(is_mapped());
        // SAFETY: the tenant is gone, and C has no pointer into the isolate.
        assert!(unsafe { vm::tear_down(self.env).finish(PATIENCE) }.is_ok(), "a thread has not ended");
        assert!(!is_mapped() && vm::Isolate::current().is_none());
    }
}

/// A new thread has the name of its parent, unless it is given one.
fn threads_named(name: &str) -> usize {
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    tasks.filter(|task| fs::read_to_string(task.join("comm")).is_ok_and(|comm| comm.trim_end() == name)).count()
}

/// The kernel lists a thread for a moment after its last instruction.
fn expect_threads(name: &str, count: usize) {
    let start = Instant::now();
    while threads_named(name) != count {
        assert!(start.elapsed() < PATIENCE, "{} threads are named `{name}`", threads_named(name));
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn one_isolate_goes_on_after_another_is_torn_down() {
    let (jdk, folder) = (&Jdk::find(None).unwrap(), tempfile::tempdir().unwrap());
    let (classes, source) = (folder.path(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/isolates/Tenant.java"));
    assert!(Command::new(jdk.home().join("bin/javac")).arg("-d").arg(classes).arg(source).status().unwrap().success());

    let ((to_first, from_second), (to_second, from_first)) = (channel(), channel());
    let first = move || {
        let (mut tenant, other) = (Tenant::boot(jdk, classes, 3), (to_second, from_second));
        tenant.meet(&other);
        tenant.work();
        tenant.meet(&other);
        assert!(threads_named("first") > 10);
        tenant.tear_down();
        expect_threads("first", 1);
        expect_threads("Compiler", 1);
        other.0.send(()).unwrap();
    };
    let second = move || {
        let (mut tenant, other) = (Tenant::boot(jdk, classes, 5), (to_first, from_first));
        tenant.meet(&other);
        tenant.work();
        tenant.meet(&other);
        tenant.work();
        tenant.env.blocking(|| other.1.recv()).expect("the other isolate has failed");
        tenant.work();
        tenant.tear_down();
        expect_threads("second", 1);
        expect_threads("Compiler", 0);
    };
    std::thread::scope(|scope| {
        let thread = |name: &str| vm::thread::os_thread(2 * jdk::Options::default().stack_size).name(name.into());
        thread("first").spawn_scoped(scope, first).unwrap();
        thread("second").spawn_scoped(scope, second).unwrap();
    });
}
