// Checks starting, feeding, listing and ending child processes.
import java.io.*;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.*;
import java.util.*;

public class ChildProcesses {
    static Path root;

    static ProcessBuilder shell(String script) { return new ProcessBuilder("sh", "-c", script); }

    static String outcome(Process process) throws Exception {
        process.getOutputStream().close();
        return process.inputReader().lines().toList() + " " + process.errorReader().lines().toList() + " " + process.waitFor();
    }

    public static void main(String[] args) throws Exception {
        root = Files.createTempDirectory("children").toRealPath();
        show("streams", () -> outcome(shell("echo out; echo err >&2; exit 3").start()));
        show("merged", () -> outcome(shell("echo out; echo err >&2").redirectErrorStream(true).start()));
        show("arguments", () -> outcome(new ProcessBuilder("printf", "<%s>", "", "two words", "").start()));
        var custom = shell("echo $GREETING; pwd").directory(root.toFile());
        custom.environment().put("GREETING", "a=b");
        show("environment", () -> outcome(custom.start()));
        try (var open = new FileInputStream("/dev/null")) { show("descriptors", () -> outcome(shell("ls /proc/$$/fd; true").start())); }
        show("pipeline", () -> outcome(ProcessBuilder.startPipeline(List.of(shell("yes"), shell("head -2"))).get(1)));

        File script = Files.writeString(root.resolve("script"), "echo plain $1\n").toFile(), log = root.resolve("log").toFile();
        show("absent", () -> new ProcessBuilder("no-such-program").start());
        show("no directory", () -> shell("true").directory(log).start());
        show("not executable", () -> new ProcessBuilder(script.getPath()).start());
        script.setExecutable(true);
        show("no interpreter", () -> outcome(new ProcessBuilder("./script", "text").directory(root.toFile()).start()));
        show("files", () -> outcome(shell("cat").redirectInput(script).redirectOutput(Redirect.appendTo(log)).start()) + log.length());
        shell("echo inherited").inheritIO().start().waitFor();

        Process cat = new ProcessBuilder("cat", "-u", "-").start();
        cat.getOutputStream().write('x');
        cat.getOutputStream().flush();
        show("echo", () -> (char) cat.getInputStream().read());
        var info = cat.info();
        show("info", () -> List.of(info.arguments().get()) + " " + info.startInstant().isPresent() + " " + info.user().equals(ProcessHandle.current().info().user()));
        show("family", () -> cat.toHandle().parent().get().equals(ProcessHandle.current()) + " " + ProcessHandle.current().descendants().anyMatch(cat.toHandle()::equals));
        show("terminate", () -> cat.toHandle().destroy() + " " + cat.onExit().get().exitValue() + " " + cat.toHandle().isAlive());
        show("no arguments", () -> described("cat"));
        show("empty argument", () -> described("sh", "-c", "cat; :", "", "last"));
        show("long line", () -> described("sh", "-c", "cat; :", "x".repeat(5000)));
        show("kill", () -> new ProcessBuilder("sleep", "100").start().destroyForcibly().waitFor());
        deleteRoot();
    }

    /** What the system tells of a child that echoes, once it runs. */
    static String described(String... command) throws Exception {
        Process child = new ProcessBuilder(command).start();
        child.getOutputStream().write('x');
        child.getOutputStream().flush();
        child.getInputStream().read();
        var info = child.info();
        child.getOutputStream().close();
        child.waitFor();
        return info.command().isPresent() + " " + info.arguments().map(List::of) + " " + info.commandLine().map(String::length);
    }

    interface Step { Object run() throws Exception; }

    static void show(String label, Step step) {
        String outcome;
        try {
            outcome = String.valueOf(step.run());
        } catch (Exception e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome.replace(root.toString(), "ROOT"));
    }

    static void deleteRoot() throws IOException {
        try (var paths = Files.walk(root)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) Files.delete(path);
        }
    }
}
