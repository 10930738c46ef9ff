import java.util.*;
import org.graalvm.nativeimage.*;
import org.graalvm.nativeimage.c.*;
import org.graalvm.nativeimage.c.constant.*;
import org.graalvm.nativeimage.c.function.*;
import org.graalvm.nativeimage.c.struct.*;
import org.graalvm.nativeimage.c.type.*;
import org.graalvm.word.*;

/** Uses the declarations of `shapes.h`. */
@CContext(Shapes.Directives.class)
public class Shapes {
    static final class Directives implements CContext.Directives {
        public List<String> getHeaderFiles() { return List.of("\"shapes.h\""); }
        public List<String> getLibraries() { return List.of("shapes"); }
    }

    @CConstant("SIDES") static native int sides();
    @CConstant static native double getRATIO();
    @CConstant("TITLE") static native String title();

    @CEnum("form_t")
    enum Form {
        ROUND, @CEnumConstant("SQUARE") BOX;

        @CEnumValue native int value();
        @CEnumLookup static native Form of(int value);
    }

    @CStruct("shape_t")
    interface Shape extends PointerBase {
        @CField int shade();
        @CField void shade(int value);
        @CField("depth") long getDepth();
        @CField("depth") void setDepth(short value);
        @CField("depth") short depthAt(int index);
        @CField Form form();
        @CField void form(Form value);
        @CField void width(double value);
        @CField("is_seen") boolean isSeen();
        @CField("is_seen") void setSeen(boolean value);
        @CBitfield int low();
        @CBitfield void low(int value);
        @CBitfield int high();
        @CBitfield void high(int value);
        @CFieldAddress CCharPointer name();
        @CField CCharPointer label();
        @CField void label(CCharPointer value);
        @CFieldOffset("label") static int offsetOfLabel() { throw new AssertionError(); }

        Shape addressOf(int index);

        default String describe() {
            return shade() + " " + getDepth() + " " + form() + " " + isSeen() + " " + low() + " " + high();
        }
    }

    @CFunction static native double area(Shape shape);
    @CFunction(value = "other", transition = CFunction.Transition.NO_TRANSITION) static native Form flip(Form form);

    public static void main(String[] arguments) {
        System.out.println(sides() + " " + getRATIO() + " " + title() + " " + Form.BOX.value() + " " + Form.of(3) + " " + Form.of(0));
        Shape shapes = UnmanagedMemory.calloc(2 * SizeOf.get(Shape.class)), second = shapes.addressOf(1);
        second.shade(200);
        second.setDepth((short) -2);
        second.form(flip(Form.ROUND));
        second.width(1.5);
        second.setSeen(true);
        second.high(-1000);
        second.low(13);
        second.name().write(1, (byte) 9);
        System.out.println(second.describe() + " " + shapes.depthAt(1) + " " + area(second) + " " + area(second));
        System.out.println(SizeOf.get(Shape.class) + " " + Shape.offsetOfLabel() + " " + second.label().isNull());
    }
}
