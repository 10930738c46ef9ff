import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Debugs Main, which the arguments start, and prints what it sees. `{}` in an argument stands for the agent's option. */
public class Driver {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static ClassType main;
    static ThreadReference thread;
    static List<String> source;

    public static void main(String[] command) throws Exception {
        source = Files.readAllLines(Path.of("Main.java"));
        var connector = Bootstrap.virtualMachineManager().listeningConnectors().getFirst();
        var settings = connector.defaultArguments();
        settings.get("localAddress").setValue("127.0.0.1");
        settings.get("timeout").setValue("120000");
        String port = connector.startListening(settings).replaceAll(".*:", "");
        String agent = "-agentlib:jdwp=transport=dt_socket,includevirtualthreads=y,address=127.0.0.1:" + port;
        var words = Arrays.stream(command).map(word -> word.replace("{}", agent)).toList();
        Process process = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try {
            vm = connector.accept(settings);
            requests = vm.eventRequestManager();
            for (Callable<?> part : List.<Callable<?>>of(Driver::start, Driver::values, Driver::evaluation, Driver::steps,
                    Driver::hot, Driver::exceptions, Driver::fields, Driver::calls, Driver::frames, Driver::threads,
                    Driver::virtualThreads, Driver::collections, Driver::swap, Driver::end)) {
                System.out.println("== " + part.call());
            }
            System.out.print(new String(process.getInputStream().readAllBytes()));
            print("status", process.waitFor());
        } finally {
            process.destroyForcibly();
        }
    }

    static void print(Object... parts) {
        System.out.println(Arrays.stream(parts).map(Driver::show).collect(Collectors.joining(" ")));
    }

    static String show(Object it) {
        return switch (it) {
            case null -> "null";
            case StringReference string -> '"' + string.value() + '"';
            case ThreadReference other -> other.name();
            case ArrayReference array -> show(array.getValues());
            case ObjectReference object -> object.referenceType().name();
            case Location at -> at.method().name() + ":" + at.lineNumber();
            case MonitorInfo held -> show(held.monitor()) + "@" + held.stackDepth();
            case List<?> list -> list.stream().map(Driver::show).toList().toString();
            default -> it.toString();
        };
    }

    static void attempt(String what, Callable<?> action) {
        try {
            print(what, action.call());
        } catch (InvocationException e) {
            print(what, "throws", e.exception());
        } catch (Exception | Error e) {
            print(what, "fails:", e.getClass().getSimpleName(), e instanceof UnsupportedOperationException ? e.getMessage() : "");
        }
    }

    static ReferenceType type(String name) {
        return vm.classesByName(name).getFirst();
    }

    static Method method(ReferenceType type, String name) {
        return type.methodsByName(name).getFirst();
    }

    static Location line(ReferenceType type, String mark) throws Exception {
        for (int i = 0; ; i++) {
            if (source.get(i).endsWith("@" + mark)) return type.locationsOfLine(i + 1).getFirst();
        }
    }

    static EventSet next() throws Exception {
        return Objects.requireNonNull(vm.eventQueue().remove(Long.getLong("patience", 120_000)), "no event");
    }

    static EventSet resume() throws Exception {
        vm.resume();
        EventSet set = next();
        if (set.eventIterator().next() instanceof LocatableEvent event) thread = event.thread();
        return set;
    }

    static BreakpointRequest breakAt(String mark) throws Exception {
        var request = requests.createBreakpointRequest(line(main, mark));
        request.enable();
        return request;
    }

    static void runTo(String mark) throws Exception {
        var request = breakAt(mark);
        if (resume().eventIterator().next().request() != request) throw new AssertionError("not at " + mark);
        requests.deleteEventRequest(request);
    }

    static Value local(int depth, String name) throws Exception {
        return thread.frame(depth).getValue(thread.frame(depth).visibleVariableByName(name));
    }

    static void set(int depth, String name, Value value) throws Exception {
        thread.frame(depth).setValue(thread.frame(depth).visibleVariableByName(name), value);
    }

    static Value field(ObjectReference object, String name) {
        return object.getValue(object.referenceType().fieldByName(name));
    }

    /** The frames of Main, with their locals. */
    static void dump(ThreadReference of) throws Exception {
        for (StackFrame frame : of.frames()) {
            if (frame.location().declaringType() != main || frame.location().method().isObsolete()) continue;
            var locals = new TreeMap<String, String>();
            frame.getValues(frame.visibleVariables()).forEach((variable, value) -> locals.put(variable.name(), show(value)));
            print("  at", frame.location(), locals);
        }
    }

    /** Prints each event that is wanted, up to the next call of `pause`. */
    static void trace(Predicate<Event> isWanted, EventRequest... given) throws Exception {
        for (var request : given) request.enable();
        var end = breakAt("pause");
        for (boolean isOver = false; !isOver; ) {
            for (Event event : resume()) {
                isOver |= event.request() == end;
                if (isWanted.test(event)) describe(event);
            }
        }
        requests.deleteEventRequest(end);
        requests.deleteEventRequests(List.of(given));
    }

    static void describe(Event event) throws Exception {
        switch (event) {
            case ExceptionEvent e -> {
                print("exception", e.exception(), e.location(), "caught at", e.catchLocation());
                dump(e.thread());
            }
            case ModificationWatchpointEvent e -> print("write", e.field(), e.location(), e.object(), e.valueCurrent(), e.valueToBe());
            case AccessWatchpointEvent e -> print("read", e.field(), e.location(), e.object(), e.valueCurrent());
            case MethodEntryEvent e -> print("entry", e.location());
            case MethodExitEvent e -> print("exit", e.location(), e.method().name().equals("hashCode") ? "" : e.returnValue());
            case ThreadStartEvent e -> print("start", e.thread(), e.thread().isVirtual());
            case ThreadDeathEvent e -> print("death", e.thread());
            case MonitorContendedEnterEvent e -> print("contending", e.thread(), e.monitor(), e.location());
            case MonitorContendedEnteredEvent e -> print("entered", e.thread(), e.monitor());
            case MonitorWaitEvent e -> print("waiting", e.thread(), e.monitor(), e.timeout(), e.location());
            case MonitorWaitedEvent e -> print("waited", e.thread(), e.timedout());
            case ClassPrepareEvent e -> print("prepared", e.referenceType().name(), e.thread(), e.referenceType().isInitialized());
            case ClassUnloadEvent e -> print("unloaded", e.className());
            case BreakpointEvent e -> print("breakpoint", e.location(), e.thread());
            case StepEvent e -> print("step", e.location(), e.location().codeIndex(), e.thread());
            default -> print(event.getClass().getSimpleName());
        }
    }

    /** One step for each letter: into, over, out ("u"), or a single instruction. */
    static void step(String letters) throws Exception {
        for (char letter : letters.toCharArray()) {
            int depth = letter == 'i' ? StepRequest.STEP_INTO : letter == 'u' ? StepRequest.STEP_OUT : StepRequest.STEP_OVER;
            var request = requests.createStepRequest(thread, letter == '1' ? StepRequest.STEP_MIN : StepRequest.STEP_LINE, depth);
            List.of("java.*", "jdk.*", "sun.*").forEach(request::addClassExclusionFilter);
            request.addCountFilter(1);
            request.enable();
            System.out.print(letter + ": ");
            for (Event event : resume()) describe(event);
            requests.deleteEventRequest(request);
        }
    }

    static String start() throws Exception {
        describe(next().eventIterator().next());
        print(vm.canRedefineClasses(), vm.canAddMethod(), vm.canPopFrames(), vm.canForceEarlyReturn(), vm.canGetInstanceInfo());
        var prepare = requests.createClassPrepareRequest();
        prepare.addSourceNameFilter("Main.*");
        prepare.enable();
        describe(resume().eventIterator().next());
        requests.deleteEventRequest(prepare);
        main = (ClassType) type("Main");
        runTo("main");
        print(thread.frameCount(), thread.threadGroup().name(), thread.threadGroup().parent().name(), thread.isAtBreakpoint());
        print(vm.topLevelThreadGroups().getFirst().threadGroups().contains(thread.threadGroup()), thread.threadGroup().threads());
        print(main.sourceName(), main.modifiers(), main.superclass().name(), main.majorVersion(), main.classLoader());
        print(main.fields(), new TreeSet<>(main.methods().stream().map(it -> it.name() + it.isSynthetic()).toList()));
        print(Arrays.hashCode(method(main, "steps").bytecodes()), main.constantPoolCount(), main.constantPool().length > 0);
        print(main.module().name(), type("java.lang.String").module().name(), vm.allModules().contains(main.module()));
        print(method(type("java.lang.String"), "isBlank").allLineLocations(), main.classObject().reflectedType() == main);
        attempt("source map", main::sourceDebugExtension);
        attempt("last frame", () -> { thread.popFrames(thread.frame(0)); return null; });
        return "start";
    }

    static String values() throws Exception {
        runTo("values");
        dump(thread);
        print(thread.frame(0).visibleVariableByName("generic").genericSignature(), thread.frame(0).thisObject());
        var point = (ObjectReference) local(0, "point");
        var pointType = (ClassType) point.referenceType();
        for (Field field : pointType.fields()) print(field, field.genericSignature(), point.getValue(field));
        print(pointType.interfaces().getFirst().name(), pointType.modifiers(), pointType.subclasses().getFirst().name());
        set(0, "flag", vm.mirrorOf(false));
        set(0, "few", vm.mirrorOf((short) -300));
        set(0, "many", vm.mirrorOf(Long.MIN_VALUE));
        set(0, "ratio", vm.mirrorOf(-2.5));
        set(0, "text", vm.mirrorOf("\uD83D\uDE00!"));
        point.setValue(pointType.fieldByName("stamp"), vm.mirrorOf(-5L));
        main.setValue(main.fieldByName("watched"), vm.mirrorOf(11));
        ((ArrayReference) local(0, "numbers")).setValue(1, vm.mirrorOf(-77));
        var row = (ArrayReference) ((ArrayReference) local(0, "grid")).getValue(0);
        print(((ArrayType) row.type()).componentType().name(), ((ArrayType) row.type()).newInstance(2));
        attempt("wrong type", () -> { set(0, "point", vm.mirrorOf("text")); return null; });
        return "values";
    }

    static String evaluation() throws Exception {
        var point = (ObjectReference) local(0, "point");
        var special = (ObjectReference) ((ArrayReference) ((ArrayReference) local(0, "grid")).getValue(0)).getValue(0);
        var pointType = (ClassType) point.referenceType();
        var shape = (InterfaceType) type("Main$Shape");
        int alone = ClassType.INVOKE_SINGLE_THREADED;
        attempt("plus", () -> point.invokeMethod(thread, method(pointType, "plus"), List.of(vm.mirrorOf(2), vm.mirrorOf(1.5)), 0));
        attempt("virtual", () -> special.invokeMethod(thread, method(pointType, "label"), List.of(), alone));
        attempt("super", () -> special.invokeMethod(thread, method(pointType, "label"), List.of(), ObjectReference.INVOKE_NONVIRTUAL));
        attempt("void", () -> point.invokeMethod(thread, method(pointType, "touch"), List.of(), alone));
        attempt("interface", () -> shape.invokeMethod(thread, method(shape, "kind"), List.of(), 0));
        attempt("new", () -> field(pointType.newInstance(thread, method(pointType, "<init>"), List.of(vm.mirrorOf(8)), 0), "x"));
        attempt("fail", () -> main.invokeMethod(thread, method(main, "fail"), List.of(vm.mirrorOf("no")), 0));
        var other = vm.allThreads().stream().filter(it -> it.name().equals("Finalizer")).findAny().orElseThrow();
        attempt("no event", () -> main.invokeMethod(other, method(main, "twice"), List.of(vm.mirrorOf(1)), 0));
        print(thread.suspendCount(), other.suspendCount(), thread.frame(0).location());
        return "evaluation";
    }

    static String steps() throws Exception {
        runTo("steps");
        step("iiiiiuiiuooii1o");
        var inCallee = breakAt("recursion");
        step("oo");
        requests.deleteEventRequest(inCallee);
        step("o");
        dump(thread);
        step("u");
        return "steps";
    }

    static String hot() throws Exception {
        for (int i = 0; i < 8; i++) runTo("pause");
        dump(thread);
        print(field((ObjectReference) local(1, "point"), "x"), local(1, "point").equals(local(2, "point")));
        set(2, "sum", vm.mirrorOf(1L << 33));
        set(2, "unread", vm.mirrorOf("changed"));
        dump(thread);
        var counted = requests.createBreakpointRequest(line(main, "inner"));
        counted.addCountFilter(3);
        counted.enable();
        resume();
        dump(thread);
        runTo("summed");
        dump(thread);
        return "hot";
    }

    static String exceptions() throws Exception {
        runTo("exceptions");
        var request = requests.createExceptionRequest(null, true, true);
        request.addClassExclusionFilter("jdk.*");
        request.addClassExclusionFilter("java.net.*");
        trace(event -> true, request);
        return "exceptions";
    }

    static String fields() throws Exception {
        runTo("fields");
        var point = type("Main$Point");
        var ofOne = requests.createModificationWatchpointRequest(point.fieldByName("x"));
        ofOne.addInstanceFilter((ObjectReference) local(0, "point"));
        trace(event -> true, ofOne, requests.createAccessWatchpointRequest(point.fieldByName("x")),
                requests.createModificationWatchpointRequest(point.fieldByName("stamp")),
                requests.createModificationWatchpointRequest(main.fieldByName("watched")),
                requests.createAccessWatchpointRequest(main.fieldByName("watched")));
        return "fields";
    }

    static String calls() throws Exception {
        runTo("calls");
        var entry = requests.createMethodEntryRequest();
        var exit = requests.createMethodExitRequest();
        entry.addClassFilter("Main*");
        exit.addClassFilter("Main*");
        trace(event -> true, entry, exit);
        return "calls";
    }

    static String frames() throws Exception {
        runTo("frames");
        runTo("leaf");
        print(thread.ownedMonitorsAndFrames());
        thread.popFrames(thread.frame(0));
        print(thread.frame(0).location(), thread.frame(0).location().codeIndex(), thread.ownedMonitors());
        runTo("leaf");
        dump(thread);
        thread.popFrames(thread.frame(1));
        dump(thread);
        runTo("leaf");
        runTo("leaf");
        thread.forceEarlyReturn(vm.mirrorOf(1000));
        runTo("stopped");
        var error = (ClassType) type("java.lang.Error");
        thread.stop(error.newInstance(thread, error.concreteMethodByName("<init>", "()V"), List.of(), 0));
        return "frames";
    }

    static boolean isOwn(Event event) {
        ThreadReference of = switch (event) {
            case ThreadStartEvent e -> e.thread();
            case ThreadDeathEvent e -> e.thread();
            case MonitorContendedEnterEvent e -> e.location().declaringType() == main ? e.thread() : null;
            case MonitorContendedEnteredEvent e -> e.location().declaringType() == main ? e.thread() : null;
            case MonitorWaitEvent e -> e.thread();
            case MonitorWaitedEvent e -> e.thread();
            default -> null;
        };
        return of != null && of.name().matches("t-(blocked|waiting)|v-.*");
    }

    static ThreadReference named(String name) {
        return vm.allThreads().stream().filter(it -> it.name().equals(name)).findAny().orElseThrow();
    }

    static String threads() throws Exception {
        runTo("threads");
        trace(Driver::isOwn, requests.createThreadStartRequest(), requests.createMonitorContendedEnterRequest(),
                requests.createMonitorWaitRequest());
        for (String name : List.of("main", "t-blocked", "t-waiting", "t-spinning")) {
            var it = named(name);
            print(it, it.status(), it.isSuspended(), it.ownedMonitorsAndFrames(), it.currentContendedMonitor());
        }
        var lock = (ObjectReference) main.getValue(main.fieldByName("LOCK"));
        print(lock.owningThread(), lock.entryCount(), ((ObjectReference) local(1, "signal")).waitingThreads());
        var spinning = named("t-spinning");
        print(spinning.frame(0).location());
        spinning.suspend();
        print(spinning.suspendCount());
        spinning.resume();
        spinning.resume();
        attempt("running", spinning::frameCount);
        spinning.suspend();
        main.setValue(main.fieldByName("released"), vm.mirrorOf(true));
        named("t-waiting").interrupt();
        trace(Driver::isOwn, requests.createThreadDeathRequest(), requests.createMonitorWaitedRequest(),
                requests.createMonitorContendedEnteredRequest());
        print(spinning.status());
        return "threads";
    }

    static String virtualThreads() throws Exception {
        runTo("virtual");
        var parked = named("v-parked");
        print(thread, thread.isVirtual(), thread.threadGroup().name(), thread.status(), parked.status(), parked.isSuspended());
        dump(parked);
        print(thread.frames().stream().map(frame -> frame.location().method().name()).toList());
        step("o");
        set(0, "before", vm.mirrorOf(21));
        step("ooi");
        attempt("call", () -> main.invokeMethod(thread, method(main, "twice"), List.of(vm.mirrorOf(4)), 0));
        trace(Driver::isOwn, requests.createThreadDeathRequest());
        return "virtual threads";
    }

    static String collections() throws Exception {
        runTo("collections");
        var kept = (ObjectReference) local(0, "kept");
        var dropped = (ObjectReference) local(0, "dropped");
        var pinned = (ObjectReference) local(0, "pinned");
        pinned.disableCollection();
        var unload = requests.createClassUnloadRequest();
        unload.addClassFilter("Main*");
        unload.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        unload.enable();
        var end = breakAt("pause");
        vm.resume();
        var seen = new ArrayList<>(next());
        seen.addAll(next());
        seen.sort(Comparator.comparing(event -> event.getClass().getName()));
        for (Event event : seen) describe(event);
        requests.deleteEventRequests(List.of(unload, end));
        print(kept.equals(local(1, "kept")), dropped.isCollected(), pinned.isCollected(), field(pinned, "x"));
        attempt("collected", () -> field(dropped, "x"));
        print(kept.referringObjects(0), kept.referenceType().instances(0).contains(kept));
        print(Arrays.toString(vm.instanceCounts(List.of(type("Main$Special")))));
        return "collections";
    }

    static String swap() throws Exception {
        runTo("pause");
        for (String version : List.of("added", "broken", "swapped")) {
            byte[] bytes = version.equals("broken") ? new byte[] {1, 2} : Files.readAllBytes(Path.of(version, "Main.class"));
            attempt(version, () -> { vm.redefineClasses(Map.of(main, bytes)); return "redefined"; });
        }
        print(thread.frames().stream().map(frame -> frame.location().method().isObsolete()).toList());
        runTo("pause");
        dump(thread);
        return "swap";
    }

    static String end() throws Exception {
        requests.createExceptionRequest(null, false, true).enable();
        requests.createVMDeathRequest().enable();
        for (int i = 0; i < 2; i++) {
            for (Event event : resume()) describe(event);
        }
        vm.resume();
        return "end";
    }
}
