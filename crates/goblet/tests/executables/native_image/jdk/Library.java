package library;

import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.Delete;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import java.util.BitSet;

/** Substitutions in a jar that is not the program's. Only {@code toString} is worth having in an open world. */
@TargetClass(BitSet.class)
final class Target_BitSet {
    @Alias
    private long[] words;

    @Substitute
    int length() {
        throw new UnsupportedOperationException("add the extension");
    }

    @Substitute
    BitSet get(int from, int to) {
        System.err.println("add the extension");
        return null;
    }

    @Delete
    native int size();

    @Substitute
    @Override
    public String toString() {
        return Long.toBinaryString(words[0]);
    }
}

@TargetClass(ClassLoader.class)
final class Target_ClassLoader {
    @Substitute
    String getName() {
        return "the only loader";
    }
}
