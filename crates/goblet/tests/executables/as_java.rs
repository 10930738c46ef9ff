//! goblet under the name `java`, and the launcher's options.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, outcome, succeed};

#[test]
fn a_home_runs_programs_their_children_and_scripts_on_goblet() {
    let project = Project::with_main(
        r#"void main(String[] args) throws Exception {
            IO.println(System.getProperty("java.vm.name"));
            String java = System.getProperty("java.home") + "/bin/java";
            if (args.length == 0) new ProcessBuilder(java, "-jar", "app.jar", "child").inheritIO().start().waitFor();
        }"#,
    );
    succeed(&mut project.goblet(&["home", "--java", "home"]));
    let own = succeed(&mut project.goblet(&["run", "-jar", "app.jar", "alone"]));
    let java = project.path("home/bin/java");
    let launch = |program| {
        let (mut command, goblet) = (std::process::Command::new(program), project.goblet(&[]));
        command.envs(goblet.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(project.path(""));
        command
    };
    assert_eq!(succeed(launch(java.clone()).args(["-jar", "app.jar"])), own.repeat(2));

    let script = "public class Any { public static void main(String[] a) { System.out.println(a[0]); } }";
    project.write("script", &format!("#!{} --source 17\n{script}\n", java.display()));
    fs::set_permissions(project.path("script"), Permissions::from_mode(0o755)).unwrap();
    assert_eq!(succeed(launch("/bin/sh".into()).args(["-c", "./script word"])), "word\n");
}

#[test]
fn the_launcher_answers_as_java_does() {
    let project =
        Project::with_main(r#"static String text = String.valueOf(System.out.printf("initialized")); void main() {}"#);
    project.write("options", "-jar app.jar");
    for line in [
        &["-fullversion"][..],
        &["--full-version"],
        &["--validate-modules"],
        &["--dry-run", "-jar", "app.jar"],
        &["--dry-run", "Absent"],
        &["--disable-@files", "@options"],
    ] {
        let actual = outcome(project.goblet(&["run", "-Xshare:off"]).args(line));
        assert_eq!(actual, outcome(project.tool("java").args(line)), "{line:?}");
    }
}
