package patch;

import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.Delete;
import com.oracle.svm.core.annotate.Inject;
import com.oracle.svm.core.annotate.InjectAccessors;
import com.oracle.svm.core.annotate.RecomputeFieldValue;
import com.oracle.svm.core.annotate.RecomputeFieldValue.Kind;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import com.oracle.svm.core.annotate.TargetElement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import lib.Engine;
import org.graalvm.nativeimage.Threading;

public class Substitutions {
    public static void main(String[] arguments) {
        var engine = new Engine();
        System.out.println(Engine.AT_BUILD_TIME + ", then " + engine.describe() + ", then " + engine.describe());
        System.out.println(new Engine(5).describe() + " " + ((Target_Engine) (Object) engine).power);
        System.out.println(Engine.host + " " + Engine.cache() + " " + Engine.LOG + " " + Engine.version());
        System.out.println(Engine.MODE_IN_BUILD + " " + Engine.Options.mode + " " + Engine.platform());
        System.out.println(engine.inherited() + " " + Engine.pick(List.of(), 0) + " " + Engine.pick(List.of(), 1));
        try {
            engine.debug();
        } catch (UnsupportedOperationException e) {
            System.out.println(e.getMessage());
        }
    }
}

@TargetClass(Engine.class)
final class Target_Engine {
    @Alias
    int power;

    @Inject
    int calls;

    @Alias
    @InjectAccessors(Host.class)
    static String host;

    @Alias
    @RecomputeFieldValue(kind = Kind.Reset)
    static List<String> cache;

    @Alias
    @RecomputeFieldValue(kind = Kind.NewInstance, declClass = ArrayList.class)
    static List<String> LOG;

    @Substitute
    Target_Engine(int power) {
        this.power = 10 * power;
    }

    @Alias
    @TargetElement(name = "doubled")
    private native int twice();

    @Substitute
    private String generate() {
        Supplier<String> text = () -> Helper.join(this, twice());
        return text.get();
    }

    @Substitute
    static String version() {
        return "v1";
    }

    @Substitute
    static String platform() {
        return Threading.get(8);
    }

    @Delete("no debugger here")
    native String debug();

    @Substitute
    @TargetElement(onlyWith = Never.class)
    void inAnotherVersion() {}

    private static final class Host {
        static String get() {
            return "the run's host";
        }
    }
}

final class Helper {
    static String join(Target_Engine engine, int number) {
        return "prepared " + number + "/" + ++engine.calls;
    }
}

/** Its aliases are of members that {@code Part} and the JDK's lists declare. */
@TargetClass(Engine.class)
final class Target_Inherited {
    @Alias
    int serial;

    @Alias
    @RecomputeFieldValue(kind = Kind.Reset)
    static int made;

    @Alias
    int modCount;

    /** Private to the JDK, which stays as it is while no code uses the alias. */
    @Alias
    Object[] elementData;

    @Alias
    native String wear();

    @Alias
    native boolean add(Object element);

    @Substitute
    String inherited() {
        serial++;
        add("oil");
        return serial + " " + wear() + " " + made + " " + modCount;
    }

    @Substitute
    static int pick(List<String> names, int index) {
        return 2;
    }
}

@TargetClass(className = "lib.Engine", innerClass = "Options")
final class Target_Options {
    @Alias
    @RecomputeFieldValue(kind = Kind.FromAlias)
    static String mode = "native";
}

@TargetClass(className = "absent.Library", onlyWith = Never.class)
final class Target_Absent {}

final class Never implements BooleanSupplier {
    @Override
    public boolean getAsBoolean() {
        return false;
    }
}
