//! The runtimes beside goblet, and `goblet build --static`.

use std::fs;
use std::process::Command;

use crate::project::{Project, fail, succeed};

const PROGRAM: &str = r#"
    import java.lang.foreign.*;

    void show(String name, Callable<Object> task) {
        try {
            IO.println(name + ": " + task.call());
        } catch (Throwable thrown) {
            IO.println(name + ": " + thrown);
        }
    }

    void main(String[] arguments) {
        if (arguments.length > 0) {
            IO.println(arguments[0]);
            return;
        }
        show("user", () -> System.getProperty("user.name") + " " + Files.getOwner(Path.of("/app")));
        show("text", () -> String.format(Locale.GERMANY, "%,.1f %s", 1234.5, ZoneId.of("Asia/Tokyo")));
        show("threads", () -> Executors.newVirtualThreadPerTaskExecutor().submit(() -> { System.gc(); return 7; }).get());
        show("host", () -> InetAddress.getByName("box.test").getHostAddress());
        show("child", () -> new ProcessBuilder("/app", "hello").start().inputReader().readLine());
        show("absent child", () -> new ProcessBuilder("/absent").start());
        show("jni", () -> { System.load("/app"); return null; });
        show("foreign", () -> Linker.nativeLinker().defaultLookup().find("strlen"));
        var image = new java.awt.image.BufferedImage(2, 2, java.awt.image.BufferedImage.TYPE_INT_RGB);
        show("pixels", () -> image.getRGB(1, 1) + " " + image.getRaster().getBounds().getSize().width);
        show("drawing", () -> image.createGraphics());
    }"#;

#[test]
fn a_static_executable_runs_in_an_empty_root() {
    let project = Project::with_main(PROGRAM);
    succeed(&mut project.build(&["--static", "-jar", "app.jar"]));
    assert!(succeed(&mut project.goblet(&["inspect", "app", "--licences"])).contains("runtime: the GNU C Library"));
    fs::rename(project.path("app"), project.path("run/app")).unwrap();
    // The network is empty too, so no name server is asked.
    let mut confined = Command::new("unshare");
    confined.args(["--map-root-user", "--net", "--root"]).arg(project.path("run")).arg("/app").env("LANG", "C.UTF-8");

    let refusal = "a static executable cannot use native libraries; build it without `--static`";
    let expected = |user: &str, host: &str| {
        format!(
            "user: {user}\ntext: 1.234,5 Asia/Tokyo\nthreads: 7\nhost: {host}\nchild: hello\n\
             absent child: java.io.IOException: Cannot run program \"/absent\": \
             Exec failed, error: 2 (No such file or directory) \n\
             jni: java.lang.UnsatisfiedLinkError: /app: {refusal}\n\
             foreign: java.lang.UnsatisfiedLinkError: strlen: {refusal}\n\
             pixels: -16777216 2\n\
             drawing: java.lang.UnsatisfiedLinkError: cannot load libawt.so: {refusal}\n"
        )
    };
    let unknown = "java.net.UnknownHostException: box.test: Temporary failure in name resolution";
    assert_eq!(succeed(&mut confined), expected("? 0", unknown));

    // A service that would need a shared library is passed over.
    project.write("run/etc/nsswitch.conf", "passwd: systemd\nhosts: mdns4 [UNAVAIL=return] files\n");
    project.write("run/etc/passwd", "ann:x:0:0::/home/ann:/bin/sh\n");
    project.write("run/etc/hosts", "127.0.0.7 box.test\n");
    assert_eq!(succeed(&mut confined), expected("ann ann", "127.0.0.7"));
}

#[test]
fn a_missing_or_unfit_runtime_is_named() {
    let (project, goblet) = (Project::new(), env!("CARGO_BIN_EXE_goblet"));
    let message = fail(&mut project.build(&["--static", "--runtime", goblet, "Main"]));
    assert!(message.contains("is linked dynamically"), "{message}");

    succeed(Command::new("cp").arg(goblet).arg(project.path("alone")));
    let alone = || {
        let mut goblet = project.in_run_folder(project.path("alone"));
        goblet.env_remove("PATH");
        goblet
    };
    let message = fail(alone().args(["build", "--static", "Main"]));
    assert!(message.contains("there is no `") && message.contains("cargo install"), "{message}");

    let mut other = fs::read(env!("CARGO_BIN_EXE_goblet-static-runtime")).unwrap();
    let digests: Vec<_> = memchr::memmem::find_iter(&other, b" (sources ").collect();
    digests.into_iter().for_each(|digest| other[digest + 10] ^= 1);
    fs::write(project.path("goblet-static-runtime"), other).unwrap();
    let message = fail(alone().args(["build", "--static", "Main"]));
    assert!(message.contains("another version"), "{message}");

    // Goblet itself serves for the dynamic runtime, and says so. The build then stops early, at the output's folder.
    let build = || fail(alone().args(["build", "-o", "absent/app", "Main"]));
    for cause in ["there is no `", "another version"] {
        let message = build();
        assert!(message.contains(cause) && message.contains("so the executable holds all of goblet"), "{message}");
        fs::copy(project.path("goblet-static-runtime"), project.path("goblet-runtime")).unwrap();
    }

    let path = std::path::Path::new(env!("CARGO_BIN_EXE_goblet-runtime")).parent().unwrap();
    let message = fail(alone().args(["build", "-o", "absent/app", "Main"]).env("PATH", path));
    assert!(!message.contains("all of goblet"), "{message}");
}

#[test]
fn the_runtimes_link_no_builder() {
    let symbols = |binary| succeed(Command::new("nm").arg(binary));
    assert!(symbols(env!("CARGO_BIN_EXE_goblet")).contains("goblet_builder"));
    for runtime in [env!("CARGO_BIN_EXE_goblet-runtime"), env!("CARGO_BIN_EXE_goblet-static-runtime")].map(symbols) {
        assert!(runtime.contains("goblet_launcher") && !runtime.contains("goblet_builder"));
    }
}
