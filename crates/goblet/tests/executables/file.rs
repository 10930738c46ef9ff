//! The executable as a file: what is in it, what it survives, and how it comes to be.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use crate::project::{HELLO, Project, fail, succeed};

const LAMBDAS: &str = r#"
    record Point(int x, int y) {}
    void main() {
        var points = Stream.of(1, 2).map(i -> new Point(i, i * i)).collect(Collectors.toSet());
        System.out.println("points: " + new TreeSet<>(points.stream().map(Point::toString).toList()));
    }"#;

fn contains(file: &[u8], text: &[u8]) -> bool {
    memchr::memmem::find(file, text).is_some()
}

#[test]
fn two_builds_give_the_same_bytes_and_neither_shows() {
    const SECRET: &str = "hunter2-of-the-build";
    let (first, second) = (Project::with_main(LAMBDAS), Project::new());
    fs::copy(first.path("app.jar"), second.path("app.jar")).unwrap();
    let cache = first.path("cache");
    let mut cold = first.build(&["-jar", "app.jar"]);
    cold.env("XDG_CACHE_HOME", &cache).env("LANG", "C").env("TZ", "Asia/Tokyo").env("RAYON_NUM_THREADS", "1");
    succeed(cold.env("TOKEN", SECRET).env("LD_LIBRARY_PATH", SECRET).env("CLASSPATH", SECRET).env("HOME", SECRET));
    let jar = second.path("app.jar");
    let mut warm = second.build(&["-jar", jar.to_str().unwrap()]);
    succeed(warm.env("XDG_CACHE_HOME", &cache).env("LANG", "C.UTF-8").env("RAYON_NUM_THREADS", "5"));

    let file = fs::read(first.path("app")).unwrap();
    let other = fs::read(second.path("app")).unwrap();
    let difference = file.iter().zip(&other).position(|(left, right)| left != right);
    assert_eq!((difference, file.len()), (None, other.len()));
    for text in [SECRET.as_bytes(), first.path("").as_os_str().as_bytes(), first.jdk.home().as_os_str().as_bytes()] {
        assert!(!contains(&file, text), "the file holds {}", text.escape_ascii());
    }
    fs::remove_dir_all(cache).unwrap();
    fs::remove_file(first.path("app.jar")).unwrap();
    assert_eq!(succeed(&mut first.app()), "points: [Point[x=1, y=1], Point[x=2, y=4]]\n");
}

#[test]
fn it_needs_little() {
    let project = Project::with_main(HELLO);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    let app = project.path("app");

    let dynamic = succeed(Command::new("readelf").arg("-d").arg(&app));
    let libraries = dynamic.lines().filter(|line| line.contains("(NEEDED)"));
    let of_libc = |line: &&str| {
        ["[libc.", "[libm.", "[libdl.", "[libpthread.", "[ld-linux"].iter().any(|name| line.contains(name))
    };
    assert_eq!(libraries.filter(|line| !of_libc(line)).collect::<Vec<_>>(), [""; 0]);

    let has_builder = |file| memchr::memmem::find(&fs::read(file).unwrap(), b"goblet build [OPTIONS]").is_some();
    assert!(has_builder(env!("CARGO_BIN_EXE_goblet").as_ref()) && !has_builder(app.as_path()));

    let limited = ["-c", "ulimit -v 2000000 && exec ../app"];
    assert_eq!(succeed(project.in_run_folder("/bin/sh").args(limited)), "Hello, world\n");
    succeed(Command::new("strip").arg(&app));
    assert_eq!(succeed(&mut project.app()), "Hello, world\n");
}

#[test]
fn it_can_be_laid_out_for_pages_of_64_kb() {
    let project = Project::with_main(HELLO);
    succeed(&mut project.build(&["-XX:ImagePageSize=65536", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), "Hello, world\n");
    let sections = succeed(Command::new("readelf").args(["-S", "-W"]).arg(project.path("app")));
    let parts: Vec<_> = sections.lines().filter_map(|line| line.split_once(".goblet.")).collect();
    assert!(parts.len() >= 8, "{sections}");
    for (_, part) in parts {
        // After the name and the type: the address, the offset and the size.
        assert!(part.split_whitespace().skip(2).take(3).all(|number| number.ends_with("0000")), "{part}");
    }
}

#[test]
fn a_truncated_one_says_so() {
    let project = Project::with_main(HELLO);
    succeed(&mut project.build(&["-Xint", "-jar", "app.jar"]));
    let size = project.path("app").metadata().unwrap().len();
    let runtime = inspect::Executable::parse("app".as_ref(), fs::read(project.path("app")).unwrap().leak());
    let runtime = runtime.unwrap().sizes.runtime;
    for length in [size - 10_000, runtime.midpoint(size), runtime + 1, runtime] {
        // In another process, since a file that a forked test holds open for writing cannot be run.
        succeed(Command::new("truncate").arg(format!("--size={length}")).arg(project.path("app")));
        assert!(fail(&mut project.app()).contains("this executable is truncated"));
    }
}

#[test]
fn a_build_that_dies_or_fails_leaves_the_earlier_output() {
    let project = Project::with_main(HELLO);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    let state = || (fs::read(project.path("app")).unwrap(), fs::read_dir(project.path("")).unwrap().count());
    let before = state();

    // A limit on the size of files kills the build in the middle of writing, with no chance to clean up.
    let build = project.build(&["-Dchanged=yes", "-jar", "app.jar"]);
    let mut dying = Command::new("/bin/sh");
    dying
        .args(["-c", "ulimit -c 0 && ulimit -f 10000 && exec \"$@\"", "sh"])
        .arg(build.get_program())
        .args(build.get_args());
    dying.current_dir(project.path("")).envs(build.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let status = dying.process_group(0).output().unwrap().status;
    assert!(status.signal().is_some() || status.code() == Some(1), "{status}");
    assert!(state() == before);

    let error = fail(&mut project.build(&["-cp", "app.jar", "Absent"]));
    assert!(error.contains("cannot use the main class `Absent` in `app.jar`"), "{error}");
    assert!(state() == before);
}

#[test]
fn folders_manifests_and_modules_are_carried_along() {
    let project = Project::new();
    project.write("greeter/module-info.java", "module greeter { requires java.sql; exports greeter; }");
    project.write(
        "greeter/greeter/Greeter.java",
        r#"package greeter;
        public class Greeter {
            public static void main(String[] args) throws Exception {
                byte[] text = Greeter.class.getResourceAsStream("text.txt").readAllBytes();
                System.out.println(new String(text) + " " + Greeter.class.getModule().getName() + " " + java.sql.JDBCType.BLOB);
            }
        }"#,
    );
    project.write("classes/greeter/text.txt", "hello");
    project.write("manifest", "Main-Class: greeter.Greeter\nClass-Path: ../lib/greeter.jar\n");
    project.write(
        "absolute",
        &format!("Main-Class: greeter.Greeter\nClass-Path: {}\n", project.path("lib/greeter.jar").display()),
    );
    ["lib", "bin"].into_iter().for_each(|folder| fs::create_dir(project.path(folder)).unwrap());
    succeed(project.tool("javac").args(["-d", "classes", "greeter/module-info.java", "greeter/greeter/Greeter.java"]));
    succeed(project.tool("jar").args(["-c", "-f", "lib/greeter.jar", "-C", "classes", "."]));
    succeed(project.tool("jar").args(["-c", "-f", "bin/launcher.jar", "-m", "manifest"]));
    succeed(project.tool("jar").args(["-c", "-f", "bin/absolute.jar", "-m", "absolute"]));
    let ways: [(&[&str], &str); 4] = [
        (&["-jar", "bin/absolute.jar"], "hello null BLOB\n"),
        (&["-cp", "classes", "greeter.Greeter"], "hello null BLOB\n"),
        (&["-jar", "bin/launcher.jar"], "hello null BLOB\n"),
        (&["-p", "lib", "-m", "greeter/greeter.Greeter"], "hello greeter BLOB\n"),
    ];
    for (arguments, expected) in ways {
        succeed(project.build(arguments).arg("-Xint"));
        assert_eq!(succeed(&mut project.app()), expected);
    }
}

#[test]
fn a_missing_module_is_named() {
    let project = Project::with_main(
        r#"void main(String[] args) throws Exception {
            for (int i = 1; i < args.length; i++) try { Class.forName(args[i]); } catch (ClassNotFoundException e) {}
            if (ModuleFinder.ofSystem().find(args[0]).isEmpty() && !args[0].endsWith("Date"))
                ModuleLayer.boot().configuration().resolve(ModuleFinder.of(), ModuleFinder.ofSystem(), Set.of(args[0]));
            if (args.length == 1) IO.println(Class.forName(args[0]));
        }"#,
    );
    succeed(&mut project.build(&["-Xint", "-jar", "app.jar"]));
    for uncaught in ["java.sql.Date", "java.sql"] {
        let error = fail(project.app().arg(uncaught));
        assert!(error.ends_with("build it with `--add-modules java.sql`\n"), "{error}");
    }
    let caught = ["java.base", "java.sql.Date", "java.sql.Time", "java.awt.NoSuchClass", "java.util.spi.ToolProvider"];
    let warnings = String::from_utf8(project.app().args(caught).output().unwrap().stderr).unwrap();
    let remedies: Vec<_> = warnings.lines().filter_map(|line| line.rsplit("--add-modules ").next()).collect();
    assert_eq!(remedies, ["java.sql`", "ALL-SYSTEM`"]);
    succeed(&mut project.build(&["-Xint", "--add-modules", "java.sql", "-jar", "app.jar"]));
    assert_eq!(succeed(project.app().arg("java.sql.Date")), "class java.sql.Date\n");
}

#[test]
fn an_open_file_fails_the_build_with_the_way_to_it() {
    // The boot makes a custom system class loader, so this one initializes during the build.
    let project = Project::with_main(
        r#"public class Main extends ClassLoader {
            static final Object[] LOGS = new Object[2];
            public Main(ClassLoader parent) throws Exception {
                super(parent);
                LOGS[1] = new java.io.FileInputStream("app.jar");
            }
            public static void main(String[] args) {}
        }"#,
    );
    let error = fail(&mut project.build(&["-Xint", "-Djava.system.class.loader=Main", "-jar", "app.jar"]));
    let way = "static field Main.LOGS\n    element 1 of an array\n    field java.io.FileInputStream.fd\n";
    assert!(error.contains("an open file or socket") && error.contains(way), "{error}");
}
