//! The module path, and the options that change the boot layer.

use crate::project::{Project, fail, outcome, succeed};

/// Runs the same line under `goblet run` and `java`, and returns the output that they agree on.
#[track_caller]
fn as_on_java(project: &Project, line: &[&str]) -> String {
    let actual = outcome(&mut project.goblet(&[&["run"], line].concat()));
    assert_eq!(actual, outcome(project.tool("java").args(line)));
    actual.stdout
}

#[test]
fn a_modular_program_finds_its_services_and_keeps_its_boundaries() {
    let project = Project::new();
    project.write("src/app/module-info.java", "module app { uses java.util.spi.ToolProvider; }");
    project.write(
        "src/app/a/Main.java",
        r#"package a;
        public class Main {
            public static void main(String[] args) throws Exception {
                Object tool = java.util.spi.ToolProvider.findFirst("mine").orElseThrow();
                System.out.println(Main.class.getModule() + " uses " + tool.getClass().getModule());
                System.out.println(tool.getClass().getDeclaredField("secret").trySetAccessible());
            }
        }"#,
    );
    project.write("src/lib/module-info.java", "module lib { provides java.util.spi.ToolProvider with b.Tool; }");
    project.write(
        "src/lib/b/Tool.java",
        r#"package b;
        public class Tool implements java.util.spi.ToolProvider {
            int secret;
            public String name() { return "mine"; }
            public int run(java.io.PrintWriter out, java.io.PrintWriter err, String... args) { return 0; }
        }"#,
    );
    succeed(project.tool("javac").args(["-d", "mods", "--module-source-path", "src", "-m", "app,lib"]));
    assert_eq!(as_on_java(&project, &["-p", "mods", "-m", "app/a.Main"]), "module app uses module lib\nfalse\n");
    assert!(as_on_java(&project, &["-p", "mods", "--add-opens=lib/b=app", "-m", "app/a.Main"]).ends_with("true\n"));
    assert!(as_on_java(&project, &["-p", "mods", "-m", "absent/a.Main"]).contains("Module absent not found"));
}

#[test]
fn the_boot_loader_reads_patches_and_appended_classes() {
    let project = Project::with_main(
        r#"void main(String[] names) throws Exception {
            for (String name : names) IO.println(Class.forName(name, true, null).getModule().getName());
        }"#,
    );
    project.write("patch/java/util/Added.java", "package java.util; public class Added {}");
    project.write("Appended.java", "package extra; public class Appended {}");
    succeed(project.tool("javac").args(["--patch-module=java.base=patch", "-d", "base", "patch/java/util/Added.java"]));
    succeed(project.tool("javac").args(["-d", "more", "Appended.java"]));
    let options = ["--patch-module=java.base=base", "-Xbootclasspath/a:absent", "-Xbootclasspath/a:more"];
    let line = [&options[..], &["-jar", "app.jar", "java.util.Added", "extra.Appended"]].concat();
    assert_eq!(as_on_java(&project, &line), "java.base\nnull\n");

    // An executable carries them.
    succeed(project.tool("jar").args(["-c", "-f", "more.jar", "-C", "more", "."]));
    succeed(project.build(&options[..2]).args(["-Xbootclasspath/a:more.jar", "-Xint", "-jar", "app.jar"]));
    assert_eq!(succeed(project.app().args(["java.util.Added", "extra.Appended"])), "java.base\nnull\n");
}

#[test]
fn a_jdk_that_lacks_a_private_member_is_refused_by_name() {
    // The program never loads the class.
    let project = Project::with_main("void main() {}");
    project.write(
        "patch/java/lang/AssertionStatusDirectives.java",
        "package java.lang;
        class AssertionStatusDirectives { String[] classes, packages; boolean[] classEnabled, packageEnabled; int deflt; }",
    );
    let compile = ["--patch-module=java.base=patch", "-d", "base", "patch/java/lang/AssertionStatusDirectives.java"];
    succeed(project.tool("javac").args(compile));
    let line = ["--patch-module=java.base=base", "-jar", "app.jar"];
    for message in [fail(&mut project.build(&line)), fail(project.goblet(&["run"]).args(line))] {
        let cause = "its `java.lang.AssertionStatusDirectives` has the field `deflt` as `I`, and goblet uses it as `Z`";
        assert!(message.contains(cause) && message.contains("hint: name an unmodified JDK 25"), "{message}");
    }
}

#[test]
fn an_opened_jdk_shows_a_constant_pool() {
    let project = Project::with_main(
        r#"void main() throws Exception {
            var getter = Class.class.getDeclaredMethod("getConstantPool");
            getter.setAccessible(true);
            Object pool = getter.invoke(getClass());
            int size = (int) pool.getClass().getMethod("getSize").invoke(pool);
            for (String name : "getClassAt getStringAt getMethodAt getMemberRefInfoAt".split(" ")) {
                // The VM numbers the constants anew, so only their set is the same.
                var answers = new TreeSet<String>();
                for (int index = 0; index <= size; index++) {
                    try {
                        Object[] found = {pool.getClass().getMethod(name, int.class).invoke(pool, index)};
                        answers.add(Arrays.deepToString(found));
                    } catch (InvocationTargetException e) {
                        answers.add(e.getCause().toString());
                    }
                }
                IO.println(answers);
            }
        }"#,
    );
    let opens = ["java.lang", "jdk.internal.reflect"].map(|name| format!("--add-opens=java.base/{name}=ALL-UNNAMED"));
    assert!(as_on_java(&project, &[&opens[0], &opens[1], "-jar", "app.jar"]).contains("[getConstantPool]"));
}
