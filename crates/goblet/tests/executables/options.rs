//! The VM options, and the process that a VM starts in, mean to `goblet run` and to an executable what they mean to `java`.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use crate::project::{Project, fail, make_privileged, outcome, succeed};

/// Each argument names something to show.
const SHOW: &str = r#"
    void main(String[] args) throws Exception {
        for (String topic : args) IO.println(switch (topic) {
            case "heap" -> Math.round(Runtime.getRuntime().maxMemory() / (10.0 * (1 << 20)));
            case "options" -> java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments();
            case "access" -> String.class.getDeclaredField("value").trySetAccessible() + " " + getClass().getModule().isNativeAccessEnabled() + " "
                    + Object.class.getModule().isExported("jdk.internal.misc", getClass().getModule());
            case "native" -> { try { System.load("/absent"); yield ""; } catch (Throwable e) { yield e.getClass(); } }
            case "stack" -> depth(5000);
            case "files" -> Files.readAllLines(Path.of("/proc/self/limits")).stream().filter(it -> it.contains("open files")).toList();
            case "save" -> {
                try (var file = new FileOutputStream("saved"); var unread = new FileInputStream("/proc/self/limits")) {
                    System.out.println("output");
                    System.err.println("error");
                    file.write((System.in.read() + " " + System.out.checkError()).getBytes());
                }
                yield "";
            }
            case "crowd" -> {
                try { while (true) OPEN.add(new FileInputStream("/dev/null")); } catch (IOException e) { System.gc(); }
                yield Runtime.getRuntime().availableProcessors();
            }
            case "name" -> System.getProperty("java.vm.name").equals("other");
            default -> System.getProperty(topic);
        });
    }

    static final List<Object> OPEN = new ArrayList<>();

    static int depth(int left) { return left == 0 ? 0 : depth(left - 1) + 1; }"#;

fn standard_error(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// `command`, as `script` starts it with `"$@"`.
fn in_shell(project: &Project, script: &str, command: &Command) -> Command {
    let mut shell = project.in_run_folder("/bin/sh");
    shell.args(["-c", script, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

/// `java`, `goblet run` and the executable.
fn launchers(project: &Project) -> [Command; 3] {
    let mut java = project.in_run_folder(project.jdk.tool("java"));
    let mut run = project.goblet(&["run"]);
    run.current_dir(project.path("run"));
    for launcher in [&mut java, &mut run] {
        launcher.args([OsStr::new("-jar"), project.path("app.jar").as_os_str()]);
    }
    [java, run, project.app()]
}

/// One test, since the build is most of its time.
#[test]
fn as_on_java() {
    let project = Project::with_main(SHOW);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    variables_mean_the_same(&project);
    an_executable_warns_of_what_it_drops(&project);
    the_limit_on_files_is_raised(&project);
    a_container_is_seen_with_no_descriptor_left(&project);
    no_file_takes_the_place_of_a_closed_stream(&project);
    a_privileged_executable_reads_no_variable(&project);
}

fn variables_mean_the_same(project: &Project) {
    const TOOL: &str = "JAVA_TOOL_OPTIONS";
    project.write("run/more", "-Da='from a file'\r\n");
    let opens = "--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";
    let cases: [(&[(&str, &str)], &str); 10] = [
        (&[(TOOL, "-XX:+UseG1GC -XX:MaxRAMPercentage=5 -XX:MaxRAM=2000m -XX:MaxRAMPercentage=10")], "heap access"),
        (&[(TOOL, "-XX:+UseG1GC -XX:MaxRAM=200m -XX:MaxRAMPercentage=90 -Xss0")], "heap stack options"),
        (&[(TOOL, "-XX:+UseG1GC -XX:MaxRAM=400m -Xms300m")], "heap"),
        (&[(TOOL, "-Xmx64g -Djava.vm.name=other -Djdk.module.path=a")], "name jdk.module.path"),
        (&[(TOOL, "-Da=1 -Db=1"), ("JDK_JAVA_OPTIONS", "-Db=2 -Dc=2"), ("_JAVA_OPTIONS", "-Dc=3")], "a b c options"),
        (&[(TOOL, "-XX:VMOptionsFile=more --illegal-native-access=deny")], "a native"),
        (&[(TOOL, opens), ("_JAVA_OPTIONS", "--enable-native-access=ALL-UNNAMED")], "access jdk.module.addopens.0"),
        (&[(TOOL, "-Da='open")], "a"),
        (&[(TOOL, "-Xss1k")], ""),
        (&[(TOOL, "-Xmx64m"), ("_JAVA_OPTIONS", "-Xms65m")], ""),
    ];
    for (variables, topics) in cases {
        let [java, run, app] = launchers(project)
            .map(|mut it| outcome(it.envs(variables.iter().copied()).args(topics.split_whitespace())))
            // `java` prints some of its errors on standard output.
            .map(|it| (it.status, (it.status == Some(0)).then_some(it.stdout)));
        assert_eq!([&run, &app], [&java, &java], "{variables:?}");
    }
}

fn an_executable_warns_of_what_it_drops(project: &Project) {
    for option in
        ["-XX:+UseNUMA", "-Xmx64g", "--add-modules=java.desktop", "-Djdk.util.jar.version=9", "-agentpath:a.so"]
    {
        let error = standard_error(project.app().env("JAVA_TOOL_OPTIONS", option));
        assert!(error.contains(&format!("\nwarning: `{option}`")), "{error}");
    }
    assert_eq!(standard_error(project.app().env("GOBLET_OPTS", "-Xmx64m --add-reads=java.base=ALL-UNNAMED")), "");
    let error = fail(project.app().env("GOBLET_OPTS", "--add-modules java.desktop"));
    assert!(error.starts_with("error: cannot change the modules at start"), "{error}");
}

fn the_limit_on_files_is_raised(project: &Project) {
    let [java, run, app] =
        launchers(project).map(|it| succeed(&mut in_shell(project, r#"ulimit -Sn 100 && exec "$@" files"#, &it)));
    assert_eq!([&run, &app], [&java, &java]);
}

/// The limits are those of made-up control groups, of either version.
fn a_container_is_seen_with_no_descriptor_left(project: &Project) {
    let script = r#"mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory cpu &&
        echo 209715200 | tee memory.max > memory/memory.limit_in_bytes &&
        echo 1000 1000 > cpu.max && echo 1000 | tee cpu/cpu.cfs_quota_us > cpu/cpu.cfs_period_us &&
        ulimit -n 40 && exec "$@" crowd heap"#;
    let mut confined = project.in_run_folder("unshare");
    confined.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]).arg(project.path("app"));
    assert_eq!(succeed(&mut confined), "1\n10\n");
}

fn no_file_takes_the_place_of_a_closed_stream(project: &Project) {
    for launcher in &launchers(project)[1..] {
        for (closed, expected) in [(">&-", "-1 true"), ("2>&-", "-1 false"), ("<&- >&- 2>&-", "-1 true")] {
            succeed(&mut in_shell(project, &format!(r#"exec "$@" save {closed}"#), launcher));
            assert_eq!(fs::read_to_string(project.path("run/saved")).unwrap(), expected, "{closed}");
        }
    }
}

fn a_privileged_executable_reads_no_variable(project: &Project) {
    make_privileged(&project.path("app"));
    let variables = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "GOBLET_OPTS", "_JAVA_OPTIONS"];
    assert_eq!(succeed(project.app().envs(variables.map(|name| (name, "-Da=1"))).arg("a")), "null\n");
}
