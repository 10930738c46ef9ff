//! Java agents: each way to start one, and what it can do to a running program.

use std::process::Command;

use crate::project::{Project, fail, succeed};

const CAPABILITIES: &str = "Can-Redefine-Classes: true\nCan-Retransform-Classes: true\n";

/// `agent.jar` has `Agent`, and `boot.jar` what that puts on the boot class path.
fn project() -> Project {
    let project = Project::new();
    project.write("Agent.java", include_str!("agents/Agent.java"));
    project.write("Main.java", include_str!("agents/Main.java"));
    project.write("helper/Probe.java", "package helper; public class Probe { public static volatile int hits; }");
    succeed(project.tool("javac").args(["-g", "-d", "classes", "Agent.java", "Main.java", "helper/Probe.java"]));
    std::fs::create_dir(project.path("boot")).unwrap();
    std::fs::rename(project.path("classes/helper"), project.path("boot/helper")).unwrap();
    let agent = format!("{CAPABILITIES}Boot-Class-Path: boot.jar\n");
    for (jar, folder, manifest) in [
        ("boot.jar", "boot", "Implementation-Version: 7\n".to_owned()),
        ("agent.jar", "run", format!("{agent}Premain-Class: Agent\nAgent-Class: Agent\n")),
        ("app.jar", "classes", "Main-Class: Main\n".to_owned()),
        ("launched.jar", "classes", format!("{agent}Main-Class: Main\nLauncher-Agent-Class: Agent\n")),
    ] {
        project.write("manifest", &manifest);
        succeed(project.tool("jar").args(["-c", "-f", jar, "-m", "manifest", "-C", folder, "."]));
    }
    project
}

fn with_options(mut command: Command, options: &str) -> Command {
    command.env("JAVA_TOOL_OPTIONS", options);
    command
}

/// The executable's build has heard of no agent.
#[test]
fn an_agent_changes_a_running_program() {
    let project = project();
    succeed(&mut project.build(&["-jar", "app.jar"]));
    let launchers = || [project.java(), project.run(&["-jar", "../app.jar"]), project.app()];
    let attaching = "-Djdk.attach.allowAttachSelf -XX:+EnableDynamicAgentLoading";
    for options in ["-javaagent:../agent.jar=early", attaching] {
        let [java, run, app] = launchers().map(|it| succeed(&mut with_options(it, options)));
        assert!(java.ends_with("done\n"), "{java}");
        assert_eq!([&run, &app], [&java, &java], "{options}");
    }

    let refusals = [
        ("-javaagent:../absent.jar", "absent.jar"),
        ("-javaagent:../app.jar", "its manifest has no `Premain-Class` entry"),
        ("-javaagent:../agent.jar=fail", "java.lang.IllegalStateException: as asked"),
        ("-Djdk.attach.allowAttachSelf -XX:-EnableDynamicAgentLoading", "Dynamic agent loading is not enabled"),
    ];
    for (options, cause) in refusals {
        let error = fail(&mut with_options(project.app(), options));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_executable_carries_the_agent_of_its_build() {
    let project = project();
    for line in [&["-javaagent:agent.jar=early", "-jar", "app.jar"][..], &["-jar", "launched.jar"]] {
        let java = succeed(project.tool("java").args(line).arg("briefly"));
        assert!(java.contains("seen [Main$Late, java/util/PriorityQueue]"), "{java}");
        assert_eq!(succeed(project.goblet(&["run"]).args(line).arg("briefly")), java);
        succeed(&mut project.build(line));
        std::fs::rename(project.path("app"), project.path("run/app")).unwrap();
        assert_eq!(succeed(project.in_run_folder("./app").arg("briefly")), java);
    }
}
