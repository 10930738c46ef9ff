package org.graalvm.nativeimage.c.constant;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;

/** Makes a static native method return the value of a C expression. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface CConstant {
    String value() default "";

    /** Reads a constant by reflection. A method of goblet's has its value in the build too. */
    final class ValueAccess {
        private ValueAccess() {}

        public static <T> T get(Class<?> holder, String method, Class<T> type) {
            return call(holder, method, null);
        }

        public static <T> T get(Enum<?> constant, String method) {
            return call(constant.getDeclaringClass(), method, constant);
        }

        @SuppressWarnings("unchecked")
        private static <T> T call(Class<?> holder, String name, Object receiver) {
            try {
                Method method = holder.getDeclaredMethod(name);
                method.setAccessible(true);
                return (T) method.invoke(receiver);
            } catch (ReflectiveOperationException failure) {
                throw new IllegalArgumentException(holder.getName() + " has no constant " + name, failure);
            }
        }
    }
}
