//! goblet as `native-image`: its command line, features and substitutions. `scripts/native-image` tries real projects.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::project::{Project, fail, succeed};

pub(crate) const API: &str = "home/lib/svm/nativeimage.jar";

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/native_image").join(path)
}

/// A project with a home, and with these sources compiled into `classes`.
fn project(sources: &[&str]) -> Project {
    let project = Project::new();
    succeed(&mut project.goblet(&["home", "home"]));
    let mut javac = project.tool("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "-cp", API, "-d", "classes"]);
    succeed(javac.args(sources.iter().map(|path| source(path))));
    project
}

/// Only the home leads to the JDK.
pub(crate) fn native_image(project: &Project, arguments: &str) -> Command {
    let goblet = project.goblet(&[]);
    let mut command = Command::new(project.path("home/bin/native-image"));
    command.envs(goblet.get_envs().filter_map(|(name, value)| Some((name, value?)))).env_remove("JAVA_HOME");
    command.current_dir(project.path("")).args(arguments.split(' '));
    command
}

#[test]
fn features_shape_the_executable() {
    let project = project(&["features/Main.java", "features/Setup.java"]);
    project.write(
        "classes/META-INF/native-image/g/a/native-image.properties",
        "Args = --features=Setup \\\n -Dcolour=red",
    );
    project.write("arguments", "-cp classes --no-fallback\n\"-Dcolour=teal\"");
    let build = succeed(&mut native_image(&project, "@arguments Main app"));
    let run = succeed(project.app().args(["-Dsize=small", "-Dplain", "word", "-Xmx64m"]));
    assert_eq!(build + &run, fs::read_to_string(source("features/expected.txt")).unwrap());
    let refusal = fail(project.app().env("GOBLET_OPTS", "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n"));
    assert!(refusal.contains("cause: this executable's build ran GraalVM features"), "{refusal}");
}

#[test]
fn substitutions_change_the_executable_but_not_the_build() {
    let project = project(&[
        "substitutions/lib/Engine.java",
        "substitutions/patch/Substitutions.java",
        "substitutions/Threading.java",
    ]);
    succeed(project.tool("jar").args(["-c", "-f", "lib.jar", "-C", "classes", "lib"]));
    let line =
        "-cp lib.jar:classes --initialize-at-build-time=lib.Engine -o app -H:TempDirectory=made patch.Substitutions";
    succeed(&mut native_image(&project, line));
    assert_eq!(project.path("made").read_dir().unwrap().count(), 0);
    let executable = fs::read(project.path("app")).unwrap();
    assert!(!executable.windows(12).any(|it| it == b"made/goblet-"), "the executable names a temporary folder");
    let expected = "generated, then prepared 6/1, then prepared 6/2\n\
                    prepared 100/1 3\n\
                    the run's host null [] v1\n\
                    default native plain Java\n\
                    8 worn 0 1 2 2\n\
                    lib.Engine.debug()Ljava/lang/String; was deleted by a substitution: no debugger here\n";
    assert_eq!(succeed(&mut project.app()), expected);
}

#[test]
fn a_class_that_only_a_string_names_is_not_initialized_by_the_build() {
    let project = Project::with_main(
        r#"public class Main { public static void main(String[] arguments) { System.out.println("optional.Codec"); } }"#,
    );
    project.write(
        "optional/Codec.java",
        "package optional; public class Codec { static { if (true) throw new Error(); } }",
    );
    succeed(project.tool("javac").args(["-d", "classes", "optional/Codec.java"]));
    succeed(&mut project.goblet(&["home", "home"]));
    succeed(&mut native_image(&project, "-cp classes --initialize-at-build-time=optional -o app Main"));
    assert_eq!(succeed(&mut project.app()), "optional.Codec\n");
}

#[test]
fn substitutions_change_the_jdk() {
    let project = project(&["jdk/Main.java", "jdk/Library.java"]);
    succeed(project.tool("jar").args(["-c", "-f", "library.jar", "-C", "classes", "library"]));
    fs::remove_dir_all(project.path("classes/library")).unwrap();
    let build = |options: &str| {
        native_image(&project, &format!("-cp classes:library.jar --initialize-at-build-time=Main$Early {options} Main"))
    };

    let built = build("-Werror --verbose -o app").output().unwrap();
    let notes = String::from_utf8(built.stderr).unwrap();
    assert!(built.status.success(), "{notes}");
    let kept: Vec<_> = notes.lines().filter_map(|line| Some(line.split_once(" leaves `")?.1)).collect();
    let expected = [
        "java.util.BitSet.get(II)Ljava/util/BitSet;` as it is, since the change only takes it away",
        "java.util.BitSet.length()I` as it is, since the change only takes it away",
        "java.util.BitSet.size()I` as it is, since the change only takes it away",
        "java.lang.ClassLoader.getName()Ljava/lang/String;` as it is, since it is a part of class loading and linking",
    ];
    assert_eq!(kept, expected);
    assert_eq!(succeed(&mut project.app()), fs::read_to_string(source("jdk/expected.txt")).unwrap());

    let error = fail(&mut build("-Dalso=native"));
    assert!(error.contains("`java.lang.Runtime.freeMemory()J`, since it is a native method of the JDK"), "{error}");
    let error = fail(&mut build("-Dalso=intrinsic"));
    assert!(error.contains("cannot substitute `java.lang.Integer.bitCount(I)I`"), "{error}");
}

#[test]
fn build_tools_get_what_they_ask_for() {
    let project = project(&["Contents.java"]);
    // What Quarkus and GraalVM's plugins need of these lines.
    let build = r"\(build 25[0-9.]*\+\d+[-\w.]*-jvmci-25\.\d+\.\d+\)";
    let lines = format!(r"^native-image 25\S* .*\n.* Runtime Environment .* {build}\n.* VM .* {build}\n$");
    let version = succeed(&mut native_image(&project, "--version"));
    assert!(Regex::new(&lines).unwrap().is_match(&version), "{version}");

    for (folder, providers) in [("classes", "Contents$A\nContents$B # slow\n"), ("more", "Contents$B\nContents$C")] {
        project.write(&format!("{folder}/META-INF/services/java.lang.Runnable"), providers);
        project.write(&format!("{folder}/data/kept.txt"), "");
        project.write(&format!("{folder}/data/secret.txt"), "");
    }
    succeed(project.tool("jar").args(["-c", "-f", "more.jar", "-C", "more", "."]));
    let line = "-cp classes:more.jar -Werror --gc=G1 -march=x86-64 -H:NativeLinkerOption=-no-pie -H:DefaultCharset=ISO-8859-2 \
                -H:ExcludeResources=.*secret.*|.*class -H:+PrintClassInitialization -H:+GenerateBuildArtifactsFile \
                -H:ServiceLoaderFeatureExcludeServiceProviders=Contents$B,jdk.internal.jrtfs.JrtFileSystemProvider \
                -H:BuildOutputJSONFile=out/stats.json Contents app";
    succeed(&mut native_image(&project, line));
    let read = |file| serde_json::from_slice::<Value>(&fs::read(project.path(file)).unwrap()).unwrap();
    assert_eq!(read("build-artifacts.json"), json!({ "executables": ["app"], "build_info": ["out/stats.json"] }));
    assert_eq!(read("out/stats.json")["image_details"]["total_bytes"], project.path("app").metadata().unwrap().len());
    assert!(
        fs::read_to_string(project.path("reports/class_initialization_report.txt")).unwrap().contains("java.util.")
    );

    // Quarkus does this to each executable.
    succeed(Command::new("objcopy").arg("--strip-debug").arg(project.path("app")));
    let run = |options: &str| succeed(project.app().args(options.split(' ')));
    assert_eq!(run("-XX:MaxRAM=1000m"), "[A, C] false\n2 2 0\nISO-8859-2\n800\n");
    assert!(run("-XX:MaxRAM=200m -XX:MaximumHeapSizePercent=10").ends_with("\n20\n"));

    let error = fail(&mut native_image(&project, "-cp classes -Werror --include=absent Contents warned"));
    assert!(error.contains("`-Werror` makes the warnings above errors") && !project.path("warned").exists(), "{error}");
}

#[test]
fn failures_name_their_cause() {
    let project = project(&["Holders.java"]);
    let fails_with = |options: &str, parts: &[&str]| {
        let error = fail(&mut native_image(&project, &format!("--silent -cp classes {options} Holders")));
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    };
    let path = "static field Holders$Threads.BOX\n    field Holders$Box.contents\n    element 0 of an array\n";
    fails_with("--initialize-at-build-time=Holders$Threads", &["a thread that was started", path]);
    fails_with("--initialize-at-build-time=Holders$Secrets", &["SecureRandom", "static field Holders$Secrets.BOX"]);
    fails_with(
        "--initialize-at-build-time=Holders$Early --initialize-at-run-time=Holders$Late",
        &["cannot leave `Holders$Late` to be initialized at run time", "static field Holders$Early.BOX"],
    );
    fails_with("--initialize-at-build-time=Holders$Waiter", &["`Holders$Waiter`", "would wait forever"]);
    fails_with("--features=Holders", &["cannot use the feature `Holders`", "does not implement"]);

    project.write("classes/META-INF/native-image/g/a/native-image.properties", "Args = --force-fallback");
    fails_with(
        "-Ob",
        &["cannot honour `--force-fallback` in `META-INF/native-image/g/a/native-image.properties` of `classes`"],
    );
    let excluded = "--dry-run -cp classes --exclude-config \\Qclasses\\E$ ^/META-INF/native-image/g/ Holders";
    assert!(succeed(&mut native_image(&project, excluded)).starts_with("goblet build -o holders -cp classes"));
    assert!(fail(&mut project.goblet(&["home", "classes"])).contains("neither empty nor a home"));
}
