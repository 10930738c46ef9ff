//! A build prepares the classes inside a Spring Boot fat jar, and the program cannot tell.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::project::{Project, succeed};

const LIBRARY: &str = r#"package library;
    public class Greeter {
        public enum Mood { CALM, GLAD }
        public static final ClassLoader LOADER = Greeter.class.getClassLoader();
        public static String greet() { return "hello " + java.util.EnumSet.allOf(Mood.class); }
    }"#;

const MAIN: &str = r#"package shop;
    import library.Greeter;
    public class Main {
        static class Version { static final String TEXT = Greeter.class.getPackage().getImplementationVersion(); }
        static class Unnamed { static final Module MODULE = Main.class.getModule(); }

        public static void main(String[] words) throws Exception {
            var loader = Thread.currentThread().getContextClassLoader();
            java.util.function.Supplier<String> lambda = () -> Greeter.greet();
            IO.println(lambda.get() + " " + Version.TEXT + " " + loader.getClass());
            IO.println((Greeter.LOADER == loader) + " " + (Unnamed.MODULE == loader.getUnnamedModule()));
            for (var type : new Class<?>[] {Main.class, Greeter.class, Greeter[].class, lambda.getClass()}) {
                var source = type.getProtectionDomain().getCodeSource();
                IO.println((type.getClassLoader() == loader) + " " + (type.getModule() == loader.getUnnamedModule()));
                IO.println(source == null ? null : source.getLocation().toString().replaceAll("/.*/(app|override)", "$1"));
            }
            var untrained = Class.forName(words[0]);
            IO.println(untrained.getProtectionDomain() == Main.class.getProtectionDomain());
            IO.println(loader.getResource("library/Greeter.class").getProtocol());
            StackWalker.getInstance().forEach(frame -> IO.println(frame.getClassName() + "." + frame.getMethodName()));
            try {
                ClassLoader.getSystemClassLoader().loadClass("library.Greeter");
            } catch (ClassNotFoundException expected) {
                IO.println(expected);
            }
        }
    }
    class Other {}"#;

/// This launcher takes more class path entries from the environment.
const MANIFEST: &str = "Main-Class: org.springframework.boot.loader.launch.PropertiesLauncher
Start-Class: shop.Main
Spring-Boot-Classes: BOOT-INF/classes/
Spring-Boot-Lib: BOOT-INF/lib/
";

fn fat_jar() -> Project {
    let project = Project::new();
    let inputs = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../inputs/spring-loader");
    let loader = fs::read_dir(inputs).expect("scripts/test fetches the launcher").next().unwrap().unwrap().path();
    project.write("Greeter.java", LIBRARY);
    project.write("other/Greeter.java", &LIBRARY.replace("hello", "overridden"));
    project.write("Main.java", MAIN);
    project.write("library.mf", "Implementation-Version: 4.2\n");
    project.write("fat.mf", MANIFEST);
    succeed(project.tool("javac").args(["-d", "fat/BOOT-INF/classes", "Main.java", "Greeter.java"]));
    succeed(project.tool("javac").args(["-d", "override", "other/Greeter.java"]));
    fs::rename(project.path("fat/BOOT-INF/classes/library"), project.path("library")).unwrap();
    fs::create_dir(project.path("fat/BOOT-INF/lib")).unwrap();
    succeed(project.tool("jar").args(["-c", "-f", "fat/BOOT-INF/lib/library.jar", "-m", "library.mf", "library"]));
    succeed(project.tool("jar").args(["-x", "--dir", "fat", "-f"]).arg(loader).args(["org", "META-INF/services"]));
    succeed(project.tool("jar").args(["-c", "-0", "-f", "app.jar", "-m", "fat.mf", "-C", "fat", "."]));
    project
}

#[test]
fn the_launchers_loader_adopts_prepared_classes_unless_it_searches_elsewhere() {
    check_adoption(&["--train", "shop.Main"]);
}

#[test]
fn it_does_so_without_training_too() {
    check_adoption(&[]);
}

fn check_adoption(options: &[&str]) {
    let project = fat_jar();
    succeed(&mut project.build(&[&["-XX:CompileOnly=shop/", "app.jar"], options].concat()));
    let run = |command: &mut Command| succeed(command.arg("shop.Other"));
    assert_eq!(run(&mut project.app()), run(&mut project.java()));
    let loaded = run(project.app().env("GOBLET_OPTS", "-Xlog:class+load -XX:+VerifyHeap -Xmn256k"));
    assert!(loaded.contains("] shop.Other ") && !loaded.contains("] library.Greeter "), "{loaded}");

    let folder = project.path("override");
    let overridden = run(project.app().env("LOADER_PATH", &folder));
    assert!(overridden.starts_with("overridden"), "{overridden}");
    assert_eq!(overridden, run(project.java().env("LOADER_PATH", &folder)));
}
