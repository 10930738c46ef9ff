import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import javax.management.Attribute;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Uses the APIs of attach and of JMX, as monitoring tools do. */
public class Client {
    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "attaches" -> attach(arguments[1], true);
            case "attaches-itself" -> attach(Long.toString(ProcessHandle.current().pid()), false);
            default -> connect("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + arguments[1] + "/jmxrmi");
        }
    }

    static void attach(String id, boolean usesBeans) throws Exception {
        System.out.println(VirtualMachine.list().stream().anyMatch(listed -> listed.id().equals(id)));
        VirtualMachine vm = VirtualMachine.attach(id);
        System.out.println(vm.getSystemProperties().getProperty("colour"));
        System.out.println(vm.getAgentProperties().getProperty("sun.java.command"));
        attempt(() -> {
            vm.loadAgentLibrary("absent");
            return "loaded";
        });
        if (usesBeans) {
            try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(vm.startLocalManagementAgent()))) {
                useBeans(connector.getMBeanServerConnection());
            }
        }
        vm.detach();
    }

    static void useBeans(MBeanServerConnection server) throws Exception {
        var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        Object recordings = server.invoke(commands, "jfrCheck", new Object[] {new String[0]}, signature);
        System.out.println(recordings.toString().lines().findFirst().orElseThrow());
        // Each VM has pools of its own for code and for metadata.
        var missing = new TreeSet<>(ManagementFactory.getPlatformMBeanServer().queryNames(null, null));
        missing.removeAll(server.queryNames(null, null));
        missing.removeIf(name -> name.getKeyProperty("type").equals("MemoryPool"));
        System.out.println("missing " + missing);
        for (ObjectName name : server.queryNames(new ObjectName("*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeException failure) {
                    if (!(failure.getCause() instanceof UnsupportedOperationException)) {
                        throw failure;
                    }
                }
            }
        }
        System.out.println(server.getMBeanInfo(commands).toString().contains("Syntax : JFR.start"));
        Object dump = server.invoke(commands, "threadPrint", new Object[] {new String[] {"-l"}}, signature);
        System.out.println(dump.toString().contains("Found 1 deadlock."));
        attempt(() -> server.invoke(commands, "threadPrint", new Object[] {new String[] {"\nGC.run"}}, signature));
        attempt(() -> server.invoke(commands, "gcHeapDump", new Object[] {new String[] {"a.hprof"}}, signature));
        var flags = ManagementFactory.getPlatformMXBean(server, HotSpotDiagnosticMXBean.class);
        flags.setVMOption("HeapDumpPath", "elsewhere");
        System.out.println(flags.getVMOption("HeapDumpPath"));
    }

    static void connect(String url) {
        for (String credentials : new String[] {null, "admin wrong", "watcher look", "admin secret"}) {
            var settings = new HashMap<String, Object>();
            if (credentials != null) {
                settings.put(JMXConnector.CREDENTIALS, credentials.split(" "));
            }
            attempt(() -> {
                try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(url), settings)) {
                    var server = connector.getMBeanServerConnection();
                    System.out.print(server.getAttribute(new ObjectName("java.lang:type=Runtime"), "VmVendor") + " ");
                    server.setAttribute(new ObjectName("java.lang:type=Memory"), new Attribute("Verbose", false));
                    return "changed";
                }
            });
        }
    }

    static void attempt(Callable<Object> action) {
        try {
            System.out.println(action.call());
        } catch (Exception refusal) {
            System.out.println(refusal.getClass().getSimpleName());
        }
    }
}
