//! What a build for another machine does without that machine's JDK and runtime. `scripts/aarch64 test` has the rest.

use std::fs;

use target::{Architecture, host};

use crate::project::{Project, fail, succeed};

const MAIN: &str = "public class Main {
    static volatile int count;
    final int[] kept = new int[1];
    Object other;

    public static void main(String[] arguments) {}

    synchronized Main step(Main next) {
        count = count + 1;
        other = next;
        return new Main();
    }
}";

fn other_machine() -> &'static str {
    Architecture::ALL.into_iter().find(|&it| it != host::ARCHITECTURE).unwrap().linux_name()
}

#[test]
fn each_missing_part_is_named_with_the_way_to_get_it() {
    let (project, machine) = (Project::with_main(MAIN), other_machine());
    let target = format!("--target={machine}-linux");
    let failure = |options: &[&str]| fail(&mut project.build(&[options, &["app.jar"]].concat()));
    let assert_has = |text: String, parts: &[&str]| assert!(parts.iter().all(|it| text.contains(it)), "{text}");

    let unknown = project.build(&["--target=riscv64-linux", "app.jar"]).output().unwrap();
    assert_eq!(unknown.status.code(), Some(2));
    assert_has(String::from_utf8(unknown.stderr).unwrap(), &["`aarch64-linux` and `x86_64-linux`"]);
    assert_has(failure(&[&target]), &[&format!("JDK 25 for Linux on {machine}"), "`--target-jdk FOLDER`"]);
    let own = classpath::Jdk::find(None).unwrap().home().display().to_string();
    assert_has(failure(&[&target, "--target-jdk", &own]), &[&format!("and not for Linux on {machine}")]);

    project.write("jdk/release", &format!("JAVA_VERSION=\"25\"\nOS_NAME=\"Linux\"\nOS_ARCH=\"{machine}\"\n"));
    project.write("jdk/lib/modules", "");
    assert_has(failure(&["--jdk", "jdk"]), &[&format!("it is for Linux on {machine}")]);
    assert_has(failure(&[&target, "--target-jdk", "jdk", "-march=native"]), &["`-march=native`", "(the default)"]);
    let hosts = env!("CARGO_BIN_EXE_goblet-runtime");
    assert_has(failure(&[&target, "--target-jdk", "jdk", "--runtime", hosts]), &["as the runtime", "for Linux on"]);

    fs::create_dir_all(project.path("a/b/bin")).unwrap();
    fs::copy(env!("CARGO_BIN_EXE_goblet"), project.path("a/b/bin/goblet")).unwrap();
    let mut alone = project.in_run_folder(project.path("a/b/bin/goblet"));
    alone.args(["build", "--jdk", &own, &target, "--target-jdk", "../jdk", "../app.jar"]);
    assert_has(fail(&mut alone), &[&format!("goblet-runtime-{machine}`"), "cargo build --release --target"]);
    assert!(!project.path("app").exists());
}

#[test]
fn code_for_aarch64_orders_locks_volatiles_cards_and_new_objects() {
    let project = Project::with_main(MAIN);
    let listing =
        succeed(&mut project.goblet(&["inspect", "app.jar", "Main", "--method=step", "--target=aarch64-linux"]));
    let code = listing.split_once("== Machine code").unwrap().1;
    let common_path =
        code.lines().filter_map(|line| line.split_once("  ")).map(|it| it.1).take_while(|&it| it != "ret");
    let names = common_path.filter_map(|it| if it.starts_with("dmb") { Some(it) } else { it.split(' ').next() });
    let is_ordered = |name: &&str| ["lda", "ldx", "stl", "stx", "dmb"].iter().any(|it| name.starts_with(it));
    let expected = [
        ("the lock", "ldaxr, stxr"),
        ("the volatile field", "ldar, stlr"),
        ("the card", "stlrb"),
        ("the object and its array", "dmb ishst, dmb ishst"),
        ("the final field and its card", "stlrb, dmb ishst"),
        ("the unlock", "ldxr, stlxr"),
    ];
    assert_eq!(names.filter(is_ordered).collect::<Vec<_>>().join(", "), expected.map(|it| it.1).join(", "), "{code}");
}
