import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import java.util.ArrayList;

/** Its substitution reads a private field that it inherits from the JDK. */
public class Prying extends ArrayList<String> {
    int count() {
        return 0;
    }
}

@TargetClass(Prying.class)
final class Target_Prying {
    @Alias
    int size;

    @Substitute
    int count() {
        return size;
    }
}
