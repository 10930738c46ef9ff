//! The collector as its users see it: its phases in each tool, its options, and the size of the process.

use crate::project::{Project, fail, succeed};

const MAIN: &str = r#"
import java.lang.management.*;
import java.lang.ref.WeakReference;
import java.nio.file.*;
import java.util.*;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

public class Main {
    static Object kept;

    static long megabytes(String name) throws Exception {
        var line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(it -> it.startsWith(name)).findFirst();
        return Long.parseLong(line.orElseThrow().replaceAll("\\D", "")) >> 10;
    }

    static void cycles() throws Exception {
        byte[][] entries = new byte[100_000][400];
        try (var recording = new Recording()) {
            for (String name : List.of("GarbageCollection", "GCPhasePause", "GCPhaseConcurrent")) recording.enable("jdk." + name);
            recording.start();
            System.gc();
            var gone = new WeakReference<>(entries[1]);
            for (int index = 0; index < entries.length; index++) if (index % 8 != 0) entries[index] = null;
            kept = entries;
            System.gc();
            System.out.println(gone.get());
            recording.dump(Path.of("cycles.jfr"));
        }
        var names = new TreeSet<String>();
        for (var event : RecordingFile.readAllEvents(Path.of("cycles.jfr"))) names.add(event.getString("name"));
        System.out.println(names);
        var used = new TreeMap<String, Boolean>();
        ManagementFactory.getGarbageCollectorMXBeans().forEach(it -> used.put(it.getName(), it.getCollectionCount() > 0));
        System.out.println(used);
    }

    static void fills() throws Exception {
        long before = megabytes("VmRSS"), limit = Runtime.getRuntime().maxMemory() >> 20, count = 0;
        Object[] chain = null;
        try {
            for (;; count++) chain = new Object[] {chain, new byte[212]};
        } catch (OutOfMemoryError e) {
            chain = null;
        }
        System.out.println("live " + (count * 248 >> 20 > limit * 0.97) + ", resident " + (megabytes("VmHWM") - before < limit * 1.15));
        System.gc();
        System.out.println("given back " + (megabytes("VmRSS") - before < limit / 8));
    }

    static void overflows() {
        for (int length = 10_000; length < 200_000; length += 9000) {
            try {
                for (Object[] chain = null; ; ) chain = new Object[] {chain, new int[length]};
            } catch (OutOfMemoryError e) {
                System.out.print(Main.class.getName().charAt(0));
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "cycles" -> cycles();
            case "fills" -> fills();
            default -> overflows();
        }
    }
}
"#;

fn run(project: &Project, options: &str, job: &str) -> std::process::Command {
    project.run(&[options.split(' ').collect(), vec!["-jar", "../app.jar", job]].concat())
}

#[test]
fn the_log_the_beans_and_the_recorder_report_a_cycle() {
    let project = Project::with_main(MAIN);
    let options = "-XX:+ExplicitGCInvokesConcurrent -XX:MaxGCPauseMillis=1 -XX:ParallelGCThreads=3 -XX:ConcGCThreads=2 \
                   -XX:+VerifyHeap -XX:VerifyGCInterval=20 -Xlog:gc*:file=gc.log";
    let output = succeed(&mut run(&project, options, "cycles"));
    let log = std::fs::read_to_string(project.path("run/gc.log")).unwrap();
    for phase in ["Concurrent Start", "Concurrent Mark", "Pause Remark", "Scrub Regions", "Mixed"] {
        assert!(output.contains(phase) && log.contains(phase), "{phase}\n{output}\n{log}");
    }
    assert!(output.starts_with("null\n") && output.contains("G1Old"), "{output}");
    assert!(output.ends_with("{Concurrent Cycles=true, Copy=true, MarkSweepCompact=false}\n"), "{output}");
    assert!(log.contains("Pause Goal: 1ms") && log.contains("Parallel Workers: 3"), "{log}");

    for option in ["-XX:MaxGCPauseMillis=0", "-XX:ParallelGCThreads=-1", "-XX:ConcGCThreads=many"] {
        assert!(fail(&mut run(&project, option, "cycles")).contains(option));
    }
}

#[test]
fn a_full_heap_keeps_the_process_near_its_maximum() {
    let output = succeed(&mut run(&Project::with_main(MAIN), "-Xmx400m", "fills"));
    assert_eq!(output, "live true, resident true\ngiven back true\n");
}

/// The heap fills in each step of a cycle, and in the very pause that starts one.
#[test]
fn a_full_collection_can_cut_a_cycle_short() {
    let project = Project::with_main(MAIN);
    for options in ["-Xmx16m -XX:+VerifyHeap", "-Xmx12m -XX:+VerifyHeap -XX:+CollectContinuously"] {
        assert_eq!(succeed(&mut run(&project, options, "overflows")), "M".repeat(22));
    }
}
