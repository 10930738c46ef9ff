import java.lang.annotation.*;
import java.util.List;

/** Has something of each kind that a listing shows. */
@Sample.Mark(text = "a\"\n\033[2J", kinds = {ElementType.TYPE}, type = int[].class, letter = '\'', yes = true)
record Sample<T>(@Sample.Use List<T> items) {
    static final long LIMIT = 1L << 40;

    @Retention(RetentionPolicy.RUNTIME)
    @interface Mark {
        String text() default "";
        ElementType[] kinds() default {};
        Class<?> type() default void.class;
        char letter() default 'a';
        boolean yes() default false;
    }

    @Target(ElementType.TYPE_USE)
    @interface Use {}

    static Runnable count(@Mark final int key, List<@Use String> names) throws Exception {
        int total = 0;
        for (int i = 0; i < key; i++) {
            total += 1000;
        }
        try {
            switch (key) {
                case 1 -> total++;
                case 100 -> total = names.size();
                default -> {}
            }
        } catch (IllegalStateException e) {
            return null;
        }
        return names::clear;
    }
}
