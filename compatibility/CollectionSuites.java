import com.google.common.collect.testing.TestsForListsInJavaUtil;
import com.google.common.collect.testing.TestsForMapsInJavaUtil;
import com.google.common.collect.testing.TestsForQueuesInJavaUtil;
import com.google.common.collect.testing.TestsForSetsInJavaUtil;
import junit.framework.Test;
import junit.framework.TestSuite;

/** guava-testlib's suites over the JDK's collections, for the JUnit console launcher to find. */
public final class CollectionSuites {
    private CollectionSuites() {}

    public static Test suite() {
        var suite = new TestSuite("java.util");
        suite.addTest(TestsForListsInJavaUtil.suite());
        suite.addTest(TestsForMapsInJavaUtil.suite());
        suite.addTest(TestsForQueuesInJavaUtil.suite());
        suite.addTest(TestsForSetsInJavaUtil.suite());
        return suite;
    }
}
