//! `goblet inspect`, the build's report, help and completions.

use std::fs;
use std::process::Command;

use classpath::write_jar;
use serde_json::Value;

use crate::project::{Project, fail, succeed};

const PROGRAM: &str = r#"
    public class Main {
        static class Table { static final int[] SQUARES = {0, 1, 4}; }
        static class Clock { static final long START = System.nanoTime(); }
        static class Timer { static final long START = Clock.START; }
        interface Shape { Object corner(); }
        static class Square implements Shape { public Object corner() { return new Corner(); } }
        static class Corner {}
        static class Unused { java.sql.Date date; }
        public static class XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX { public static long at = System.nanoTime(); }

        static int sum(int[] values) {
            int sum = 0;
            for (int value : values) sum += Math.abs(value);
            return sum;
        }
        static String YYYYYYYYYYYY() { return "</pre><img src=y>\033[2J" + XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX.at; }
        static Object corner(Shape shape) { return shape.corner(); }
        public static void main(String[] args) {
            corner(new Square());
            YYYYYYYYYYYY();
            System.out.println(sum(Table.SQUARES) + Timer.START * 0);
        }
    }"#;

/// Names that `javac` would refuse, each with the one of the same length that it replaces.
const HOSTILE: [(&str, &str); 2] = [
    ("XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX", "</script><img src=x onerror=\"a()\">\x1b\x07"),
    ("YYYYYYYYYYYY", "\x1b]0\x07\"'&lt\r\n\x08"),
];

/// A project whose `app.jar` has hostile names, a Maven identity, a licence and a nested jar.
fn hostile_project() -> Project {
    let project = Project::new();
    project.write("Main.java", PROGRAM);
    succeed(project.tool("javac").args(["-g", "-d", "classes", "Main.java"]));
    let renamed = |mut bytes: Vec<u8>| {
        for (old, new) in HOSTILE {
            while let Some(start) = memchr::memmem::find(&bytes, old.as_bytes()) {
                bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
            }
        }
        bytes
    };
    let class = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        let name = String::from_utf8(renamed(entry.file_name().into_encoded_bytes())).unwrap();
        (name, renamed(fs::read(entry.path()).unwrap()))
    };
    let mut files: Vec<_> = fs::read_dir(project.path("classes")).unwrap().map(class).collect();
    let pom = |name| format!("groupId=org.example\nartifactId={name}\nversion=1.0+b\n").into_bytes();
    let nested = write_jar([("META-INF/maven/org.example/inner/pom.properties", pom("inner"))]);
    fs::write(project.path("inner-1.0+b.jar"), &nested).unwrap();
    files.extend(
        [
            ("META-INF/MANIFEST.MF", b"Main-Class: Main\nImplementation-Version: <img src=z>\x1b\n".to_vec()),
            ("META-INF/LICENSE.txt", b"The licence of the app\x1b[2J".to_vec()),
            ("META-INF/maven/org.example/merged/pom.properties", pom("merged")),
            ("lib/inner-1.0+b.jar", nested),
        ]
        .map(|(name, bytes)| (name.to_owned(), bytes)),
    );
    fs::write(project.path("app.jar"), write_jar(files)).unwrap();
    project
}

/// Runs `goblet inspect`, and checks that its output cannot command a terminal.
#[track_caller]
fn inspect(project: &Project, arguments: &[&str]) -> String {
    let text = succeed(project.goblet(&["inspect"]).args(arguments));
    assert!(!text.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\t')), "{text:?}");
    text
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in\n{text}")).1);
}

/// The page has only goblet's own elements, none of which runs or fetches anything.
#[track_caller]
fn inert_page(project: &Project, name: &str) -> String {
    const ELEMENTS: &str = "!doctype html meta title style main header h1 h2 p b i div span small code pre mark label \
                            input table tr th td details summary dl dt dd";
    let page = fs::read_to_string(project.path(name)).unwrap();
    for tag in page.split('<').skip(1) {
        let element = tag.trim_start_matches('/').split([' ', '>']).next().unwrap();
        assert!(ELEMENTS.split(' ').any(|known| known == element), "<{tag}");
    }
    assert!(!page.contains("onerror=\"") && !page.contains('\x1b'));
    page
}

#[test]
fn classes_and_methods_are_found_as_people_name_them() {
    let project = hostile_project();
    let main = inspect(&project, &["app.jar", "Main"]);
    assert_in_order(&main, &["class Main", r"<img src=y>\u001b[2J", "method int sum(int[])", r"\u001b]0\u0007"]);
    assert_eq!(inspect(&project, &["-cp", "app.jar", "Main"]), main);
    assert_eq!(inspect(&project, &["classes/Main$Table.class"]), inspect(&project, &["classes", "Main.Table"]));
    assert_in_order(&inspect(&project, &["app.jar"]), &["Main$<.script>", "Main$Clock\n"]);
    assert!(inspect(&project, &["java.util.Map.Entry"]).starts_with("interface java.util.Map$Entry\n"));

    let steps =
        ["iaload", "== IR after parse", "== IR after layout", "trace 0: linear scan", "ret\n", "== Time", "emission"];
    assert_in_order(&inspect(&project, &["classes/Main.class", "--method", "sum"]), &steps);
    let hash = inspect(&project, &["java.lang.String.hashCode", "--hot"]);
    assert_in_order(&hash, &["== Inlined", "class#java.lang.String", "@StringLatin1.hashCode:", "== IR after unroll"]);
    assert_in_order(&inspect(&project, &["app.jar", "Main.sum", "--hot"]), &["== IR after unroll\n"]);
    inspect(&project, &["app.jar", "Main::main([Ljava/lang/String;)V", "--html", "main.html"]);
    assert_in_order(&inert_page(&project, "main.html"), &["Main.main", "&#60;.script&#62;&#60;img", "linear scan"]);
}

#[test]
fn bad_input_is_explained() {
    let project = Project::new();
    let object = project.jdk.open_image().unwrap().class_bytes(b"java/lang/Object").unwrap().1.into_owned();
    fs::write(project.path("Cut.class"), &object[..object.len() / 2]).unwrap();
    project.write("notes.txt", "text");
    let cases: [(&[&str], &str); 11] = [
        (&["Cut.class"], "Truncated class file"),
        (&["Cut.class", "--method", "wait"], "Truncated class file"),
        (&["Absent.class"], "there is no such file"),
        (&["notes.txt"], "it is not a jar"),
        (&["/dev/null"], "it is not a regular file"),
        (&["no.Such\x1b"], "cannot inspect `no.Such\\u001b`"),
        (&["java.lang.String.absent"], "the class declares no such method"),
        (&["java.lang.String", "--sbom"], "`--sbom` is not for"),
        (&["java.lang.String", "--html", "page"], "`--html` needs a method"),
        (&["java.lang.String.length", "--html", "notes.txt"], "a file that is no web page"),
        (&[env!("CARGO_BIN_EXE_goblet")], "it is no executable that goblet"),
    ];
    for (arguments, expected) in cases {
        let error = fail(project.goblet(&["inspect"]).args(arguments));
        assert_in_order(&error, &["error: ", expected, "hint: "]);
    }
}

#[test]
fn an_executable_accounts_for_itself() {
    let project = hostile_project();
    succeed(&mut project.build(&["--report", "report.html", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), "5\n");
    let page = inert_page(&project, "report.html");
    assert_in_order(
        &page,
        &["class=treemap", "java.base", "Analyzing", "Main$Table", "&#60;.script&#62;", "&#60;img src=z"],
    );

    succeed(Command::new("strip").arg(project.path("app")));
    let summary =
        ["main class: Main", "app.jar", "org.example:inner:1.0+b", "java.sql", "Main$Unused names java.sql.Date"];
    assert_in_order(&inspect(&project, &["app"]), &summary);
    assert_in_order(&inspect(&project, &["app", "--classes"]), &["Main$Clock\tapp.jar\trun time\t"]);
    assert_in_order(&inspect(&project, &["app", "--licenses"]), &["clap 4", "Classpath", "The licence of the app"]);
    let reasons: [(&str, &[&str]); 8] = [
        ("Main", &["starts with Main.main(String[])", "one of its methods"]),
        (
            "Main$Corner",
            &[
                "starts with Main.main(String[])",
                "Main.corner(Main$Shape)",
                "Main$Square.corner()",
                "names Main$Corner",
            ],
        ),
        ("Main$Table", &["at build time, since no run could tell", "starts with Main.main"]),
        ("Main$Timer", &["run time, since it needs Main$Clock", "Main$Clock is", "it calls java.lang.System.nanoTime"]),
        ("java.lang.String", &["the JDK loads it while it boots", "the JDK initializes it while it boots"]),
        ("Main$Unused", &["is not in the image", "from app.jar"]),
        ("java.sql.Blob", &["from java.sql", "because Main$Unused names java.sql.Date"]),
        ("java.transaction.xa", &["because java.sql requires it"]),
    ];
    for (name, parts) in reasons {
        assert_in_order(&inspect(&project, &["app", "--why", name]), parts);
    }
    assert_in_order(&fail(&mut project.goblet(&["inspect", "app", "--why", "java.awt.Point"])), &["no such class"]);
    check_sbom(&project, &serde_json::from_str(&inspect(&project, &["app", "--sbom"])).unwrap());

    let mut file = fs::read(project.path("app")).unwrap();
    fs::write(project.path("cut"), &file[..file.len() / 2]).unwrap();
    let inventory = memchr::memmem::rfind(&file, b"gobletA1").unwrap();
    file[inventory + 2000] ^= 1;
    fs::write(project.path("changed"), file).unwrap();
    for name in ["cut", "changed"] {
        assert_in_order(&fail(&mut project.goblet(&["inspect", name])), &["it is cut short or damaged"]);
    }
}

fn check_sbom(project: &Project, sbom: &Value) {
    fn flatten(parent: &Value) -> Vec<&Value> {
        let components = parent["components"].as_array().into_iter().flatten();
        components.flat_map(|component| [vec![component], flatten(component)].concat()).collect()
    }
    let components = flatten(sbom);
    let named = |name: &str| *components.iter().find(|component| component["name"] == name).expect(name);
    for (name, file) in [("app.jar", "app.jar"), ("inner", "inner-1.0+b.jar")] {
        let digest = succeed(Command::new("sha256sum").arg(project.path(file)));
        assert_eq!(named(name)["hashes"][1]["content"], digest[..64]);
    }
    assert_eq!(named("inner")["purl"], "pkg:maven/org.example/inner@1.0%2Bb");
    assert_eq!(flatten(named("app.jar")), [named("merged"), named("inner")]);
    assert!(named("java.sql")["version"].as_str().unwrap().starts_with(project.jdk.version()));
    assert!(named("rayon")["purl"].as_str().unwrap().starts_with("pkg:cargo/rayon@"));
    for dependency in sbom["dependencies"].as_array().unwrap().iter().flat_map(|it| it["dependsOn"].as_array().unwrap())
    {
        assert_eq!(components.iter().filter(|component| component["bom-ref"] == *dependency).count(), 1);
    }
}

#[test]
fn every_command_has_examples_and_completes() {
    let project = Project::new();
    let help = succeed(&mut project.goblet(&["--help"]));
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = lines.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help").collect();
    assert!(commands.len() >= 4, "{help}");
    for command in commands {
        assert_in_order(&succeed(&mut project.goblet(&["help", command])), &["Examples:\n", command]);
    }
    project.write("goblet.bash", &succeed(&mut project.goblet(&["completions", "bash"])));
    let script = "source ../goblet.bash; COMP_WORDS=(goblet inspect --sb); COMP_CWORD=2; _goblet goblet --sb inspect; echo $COMPREPLY";
    assert_eq!(succeed(project.in_run_folder("/bin/bash").args(["-c", script])), "--sbom\n");
}
