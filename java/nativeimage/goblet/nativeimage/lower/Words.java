package goblet.nativeimage.lower;

import goblet.nativeimage.substitute.Classes;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.constant.ClassDesc;
import java.lang.reflect.AccessFlag;
import java.util.HashMap;
import java.util.Map;

/** Tells which types are words. */
final class Words {
    private final Classes classes;
    private final Map<ClassDesc, Boolean> known = new HashMap<>(Map.of(Values.WORD_BASE, true));

    Words(Classes classes) {
        this.classes = classes;
    }

    boolean isWord(ClassDesc type) {
        if (!known.containsKey(type)) {
            known.put(type, false);
            ClassModel model = classes.has(type) ? classes.model(type) : null;
            known.put(type, model != null && model.flags().has(AccessFlag.INTERFACE)
                    && model.interfaces().stream().map(ClassEntry::asSymbol).anyMatch(this::isWord));
        }
        return known.get(type);
    }

    /** The class that the values of this type really have. */
    ClassDesc erase(ClassDesc type) {
        return type.isArray() ? erase(type.componentType()).arrayType() : isWord(type) ? Values.WORD : type;
    }
}
