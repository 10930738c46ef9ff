//! What a folder gives to an executable, and what a run finds beside it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::project::{Project, succeed};

/// Shows the resource, class, bundle or folder that each argument names.
const SHOW: &str = r#"
    String read(URL url) {
        try (var in = url.openStream()) { return new String(in.readAllBytes()); } catch (IOException e) { return e.toString(); }
    }

    Object show(String kind, String name) throws Exception {
        var loader = getClass().getClassLoader();
        return switch (kind) {
            case "all" -> loader.resources(name).map(this::read).toList();
            case "url" -> loader.getResource(name);
            case "list" -> new TreeSet<>(List.of(new File(loader.getResource(name).toURI()).list()));
            case "bundle" -> ResourceBundle.getBundle(name).getString("key");
            case "class" -> Class.forName(name);
            default -> Plugin.name();
        };
    }

    void main(String[] requests) throws Exception {
        for (String request : requests) {
            String[] parts = request.split(":", 2);
            try { IO.println(show(parts[0], parts[1])); } catch (ClassNotFoundException | LinkageError e) { IO.println("absent"); }
        }
    }"#;

/// `classes` has the program, and `plugin` a class that it can do without.
fn project() -> Project {
    let project = Project::new();
    project.write("Main.java", SHOW);
    project.write("Plugin.java", r#"class Plugin { static String name() { return "plugin"; } }"#);
    succeed(project.tool("javac").args(["-J-XX:TieredStopAtLevel=1", "-d", "classes", "Main.java", "Plugin.java"]));
    fs::create_dir(project.path("plugin")).unwrap();
    fs::rename(project.path("classes/Plugin.class"), project.path("plugin/Plugin.class")).unwrap();
    project
}

fn write_jar(project: &Project, path: &str, class_path: &str) {
    let manifest = format!("Main-Class: Main\nClass-Path: {class_path}\n").into_bytes();
    let main = fs::read(project.path("classes/Main.class")).unwrap();
    project.write(path, "");
    fs::write(project.path(path), classpath::write_jar([("META-INF/MANIFEST.MF", manifest), ("Main.class", main)]))
        .unwrap();
}

/// Builds `site/app` from inside `folder`, and returns the warnings.
fn build(project: &Project, folder: &str, line: &str) -> String {
    fs::create_dir_all(project.path("site")).unwrap();
    let mut build = project.goblet(&["build", "-q", "-o"]);
    let output = build.arg(project.path("site/app")).args(line.split(' ')).current_dir(project.path(folder)).output();
    let output = output.unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{warnings}");
    warnings
}

fn ask(mut command: Command, requests: &str) -> String {
    succeed(command.args(requests.split(' '))).trim_end().replace('\n', " ")
}

fn app(project: &Project) -> Command {
    project.in_run_folder(project.path("site/app"))
}

#[test]
fn a_project_keeps_its_private_files() {
    let project = project();
    for file in ["classes/.env", "classes/.git/config", "classes/deploy.pem", "classes/META-INF/.swap", "outside/key"] {
        project.write(file, "secret");
    }
    project.write("classes/META-INF/list", "listed");
    project.write("classes/sub/page.html", "page");
    symlink("../outside", project.path("classes/link")).unwrap();
    write_jar(&project, "classes/sub/up.jar", "..");

    let requests =
        "all:.env all:.git/config all:META-INF/.swap all:link/key all:deploy.pem all:META-INF/list all:sub/page.html";
    let ways = [
        ("classes", "Main", "[] [listed] []"),
        ("classes/sub", "-cp .. Main", "[] [listed] []"),
        ("classes", "-cp absent: --include **/*.html Main", "[] [listed] [page]"),
        ("", "-jar classes/sub/up.jar", "[] [listed] []"),
        ("", "-cp classes Main", "[secret] [listed] [page]"),
    ];
    for (folder, line, expected) in ways {
        let warnings = build(&project, folder, &format!("-Xint {line}"));
        assert!(warnings.lines().count() == 1 && warnings.contains(".git/`, "), "{line}: {warnings}");
        assert_eq!(ask(app(&project), requests), format!("[] [] [] [] {expected}"), "{line}");
        let listing = succeed(&mut project.goblet(&["inspect", "site/app"]));
        assert!(listing.contains("  META-INF/list\n") && !listing.contains(".env"), "{listing}");
        assert_eq!(listing.contains("  deploy.pem\n"), expected.contains("secret"));
    }
}

#[test]
fn the_working_directory_gives_way_to_resources_beside_the_executable_but_not_to_classes() {
    let project = project();
    project.write("classes/app.properties", "build");
    let warnings = build(&project, "classes", "-Xint --include *.txt Main");
    let expected = "warning: `--include *.txt` matches no file in a folder of the class path or the module path\n\
                    warning: left out of the executable: `app.properties`; `--include GLOB` embeds more\n";
    assert_eq!(warnings, expected);

    project.write("site/app.properties", "site");
    project.write("run/app.properties", "working directory");
    fs::copy(project.path("plugin/Plugin.class"), project.path("site/Plugin.class")).unwrap();
    symlink("../site/app", project.path("run/link")).unwrap();
    let requests = "all:app.properties class:Plugin use: list:";
    let expected = "[site] absent absent [Main.class, app, app.properties]";
    assert_eq!(ask(project.in_run_folder(project.path("run/link")), requests), expected);
}

#[test]
fn the_folders_of_a_manifest_are_those_of_the_run() {
    let project = project();
    let fixed = project.path("etc").display().to_string();
    let class_path = format!(". conf/ ../shared/ my%20plugins/ file:{fixed}/ lib/other.jar");
    for folder in ["build", "site"] {
        write_jar(&project, &format!("{folder}/app.jar"), &class_path);
        write_jar(&project, &format!("{folder}/lib/other.jar"), ".");
    }
    project.write("build/where", "build");
    project.write("etc/where", "build");
    let requests =
        "all:where url:where url:conf url:conf/ all:conf/../where list:conf bundle:texts use: class:Plugin url:absent";
    for options in ["-jar", "--closed-world -jar"] {
        build(&project, "build", &format!("{options} app.jar"));
        for folder in ["site", "site/conf", "shared", "etc", "site/lib"] {
            project.write(&format!("{folder}/where"), folder);
        }
        project.write("site/conf/texts.properties", "key=value");
        fs::create_dir_all(project.path("site/my plugins")).unwrap();
        fs::copy(project.path("plugin/Plugin.class"), project.path("site/my plugins/Plugin.class")).unwrap();

        let mut java = project.in_run_folder(project.jdk.tool("java"));
        java.args(["-jar", "../site/app.jar"]);
        let expected = ask(java, requests);
        assert!(expected.starts_with("[site, site/conf, shared, etc, site/lib] file:"), "{expected}");
        assert_eq!(ask(app(&project), requests), expected, "{options}");
    }
}

#[test]
fn native_image_embeds_the_resources_that_it_is_told_of() {
    let project = project();
    for name in ["by-option.txt", "by-metadata.txt", "other.txt", ".hidden.txt"] {
        project.write(&format!("classes/{name}"), "in");
    }
    let metadata = r#"{"resources": [{"glob": "*-metadata.txt"}]}"#;
    project.write("classes/META-INF/native-image/reachability-metadata.json", metadata);
    symlink(env!("CARGO_BIN_EXE_goblet"), project.path("native-image")).unwrap();
    let mut build = Command::new(project.path("native-image"));
    build.envs(project.goblet(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    build.current_dir(project.path("classes"));
    succeed(build.args(["--silent", "-H:IncludeResources=.*(option|hidden).txt", "Main", "../app"]));
    assert_eq!(
        ask(project.app(), "all:by-option.txt all:by-metadata.txt all:other.txt all:.hidden.txt"),
        "[in] [in] [] []"
    );
}
