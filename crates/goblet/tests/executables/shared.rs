//! Shared libraries, isolates and GraalVM's C interface.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::native_image::{API, native_image};
use crate::project::{Project, fail, succeed};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/shared").join(name)
}

/// A project with a home, and with this class compiled into `classes`.
fn project(class: &str) -> Project {
    let project = Project::new();
    succeed(&mut project.goblet(&["home", "home"]));
    succeed(project.tool("javac").args(["-cp", API, "-d", "classes"]).arg(source(&format!("{class}.java"))));
    project
}

/// Any program, at the top of the project.
fn tool(project: &Project, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(project.path(""));
    command
}

fn cc(project: &Project) -> Command {
    let mut cc = tool(project, "cc");
    cc.args(["-Wall", "-Werror", "-pthread", "-I.", "-L.", "-Wl,-rpath,$ORIGIN"]);
    cc.args(["include", "include/linux"].map(|it| format!("-I{}", project.jdk.home().join(it).display())));
    cc
}

#[test]
fn a_library_serves_c_and_hotspot_as_a_good_guest() {
    let project = project("Tenant");
    succeed(project.goblet(&["build", "--shared", "-o", "tenant", "-cp", "classes", "Tenant"]).env("PATH", "/nowhere"));
    let symbols = succeed(tool(&project, "nm").args(["-D", "--defined-only", "--format=just-symbols", "libtenant.so"]));
    let expected = "JNI_CreateJavaVM JNI_GetCreatedJavaVMs JNI_GetDefaultJavaVMInitArgs Java_Outer_create Java_Outer_nulls \
                    bounce divide fill finish graal_attach_thread graal_create_isolate \
                    graal_detach_all_threads_and_tear_down_isolate graal_detach_thread graal_get_current_thread \
                    graal_get_isolate graal_tear_down_isolate greet hoard isolate_of join_to make misbehave mix next \
                    next_in nulls part plug_in recurse run_main thread_in throws";
    let mut symbols: Vec<_> = symbols.lines().collect();
    symbols.sort_unstable();
    assert_eq!(symbols.join(" "), expected);

    succeed(tool(&project, "strip").args(["-o", "libtwin.so", "libtenant.so"]));
    succeed(project.tool("javac").args(["-d", "plug-in"]).args(["PlugIn.java", "Outer.java"].map(source)));
    succeed(cc(&project).arg(source("host.c")).args(["-o", "host", "-ltenant", "-ldl"]));
    let host = |part| {
        let output = tool(&project, project.path("host").to_str().unwrap()).arg(part).output().unwrap();
        let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{part}: {}\n{printed}{errors}", output.status);
        (printed, errors)
    };
    let (printed, errors) = host("calls");
    assert_eq!(printed, "Hello, Zoë in teal\nmain [a, b] true false\nhook\n");
    for part in ["IllegalStateException: uncaught\n\tat Tenant.fail", "OutOfMemoryError", "cannot use `-Xnothing`"] {
        assert!(errors.contains(part), "{errors}");
    }
    assert_eq!(host("threads"), (String::new(), String::new()));
    assert_eq!(host("resources"), ("finally\n".to_owned(), String::new()));
    assert_eq!(host("guest"), ("the standard output is open\n".to_owned(), String::new()));
    assert_eq!(host("invocation").0, "teal 1 1\nteal 2 2\n".repeat(2));
    let mut hotspot = project.tool("java");
    hotspot.args(["--enable-native-access=ALL-UNNAMED", "-Xcheck:jni", "-cp", "plug-in", "Outer"]);
    assert_eq!(succeed(hotspot.arg(project.path("libtenant.so"))), "3000 300\n");
}

#[test]
fn the_example_is_called_from_c_and_python() {
    let (project, example) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/library"));
    succeed(project.goblet(&["build", "--shared"]).arg(example.join("Words.java")));
    succeed(cc(&project).arg(example.join("words.c")).args(["-o", "words", "-lwords"]));
    let texts = ["To be, or not to be.", "Be quick!"];
    assert_eq!(succeed(Command::new(project.path("words")).args(texts)), "be: 3\n");
    assert_eq!(succeed(&mut Command::new(project.path("words"))), "");
    assert_eq!(succeed(tool(&project, "python3").arg(example.join("words.py")).args(texts)), "be: 3\n");
}

#[test]
fn an_executable_uses_words_functions_and_isolates() {
    let project = project("Nest");
    let expected = "true true 15 4294967295 true 499999500000\n-3 true 16\n3.0 1099511627776 2 true 3\n[-1, 0, 2, 3] true -1\n\
                    no library has the C function absent\nHELLO 2 teal 100\nHELLO 2 red 100\nrefused\nnest C true true\n\
                    hook\nreplaced\n";
    for options in [&[][..], &["--closed-world"]] {
        succeed(project.build(options).args(["-cp", "classes", "Nest"]).env("PATH", "/nowhere"));
        assert_eq!(succeed(&mut project.app()), expected, "{options:?}");
    }
    assert_eq!(
        succeed(project.app().env("GOBLET_OPTS", "-XX:CompileThreshold=5 -Xbatch -XX:+DeoptimizeALot")),
        expected
    );
}

#[test]
fn declarations_in_c_are_read_with_its_compiler() {
    let project = project("Shapes");
    let line = "-cp classes -H:CLibraryPath=lib Shapes app";
    let error = fail(&mut native_image(&project, line));
    assert!(error.contains("cannot read the C declarations of `Shapes") && error.contains("shapes.h"), "{error}");
    fs::copy(source("shapes.h"), project.path("shapes.h")).unwrap();
    fs::create_dir(project.path("lib")).unwrap();
    succeed(tool(&project, "cc").args(["-c", "-fPIC"]).arg(source("shapes.c")));
    succeed(tool(&project, "ar").args(["rcs", "lib/libshapes.a", "shapes.o"]));
    succeed(&mut native_image(&project, line));
    let expected = "4 1.5 shäpes -7 ROUND null\n200 -2 BOX true 5 -1000 -2 -789.0 -789.0\n32 24 true\n";
    assert_eq!(succeed(&mut project.app()), expected);
}

#[test]
fn a_module_becomes_a_library_under_graalvms_names() {
    let project = Project::new();
    succeed(&mut project.goblet(&["home", "home"]));
    project.write("module-info.java", "module calc { requires org.graalvm.nativeimage; }");
    let write = |declaration: &str| {
        let imports = "import org.graalvm.nativeimage.*; import org.graalvm.nativeimage.c.function.*;";
        project.write("Calc.java", &format!("package calc; {imports} class Calc {{ {declaration} }}"));
        succeed(project.tool("javac").args(["-p", API, "-d", "modules/calc", "module-info.java", "Calc.java"]));
    };
    let line = "--shared -p modules -o calc -H:+GenerateBuildArtifactsFile";
    for (parameters, cause) in
        [("int a", "needs a parameter of type `IsolateThread`"), ("Isolate i, String s", "`java.lang.String` is not")]
    {
        write(&format!("@CEntryPoint static void add({parameters}) {{}}"));
        let error = fail(&mut native_image(&project, line));
        assert!(error.contains("cannot compile `calc.Calc.add`") && error.contains(cause), "{error}");
    }
    write(
        r#"@CEntryPoint(name = "add", documentation = "*/ adds") static int add(IsolateThread t, int a) { return a + 1; }"#,
    );
    succeed(&mut native_image(&project, line));
    let artifacts = fs::read_to_string(project.path("build-artifacts.json")).unwrap();
    assert!(["calc.so", "calc.h", "calc_dynamic.h", "graal_isolate_dynamic.h"].iter().all(|it| artifacts.contains(it)));
    let main = "int main() { graal_isolatethread_t *t; return graal_create_isolate(0, 0, &t) || add(t, 1) != 2; }";
    project.write("main.c", &format!("#include <calc.h>\n{main}"));
    succeed(cc(&project).args(["main.c", "-l:calc.so", "-o", "main"]));
    succeed(&mut Command::new(project.path("main")));
}
