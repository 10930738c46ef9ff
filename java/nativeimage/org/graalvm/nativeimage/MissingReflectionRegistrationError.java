package org.graalvm.nativeimage;

/** goblet never throws this. It is here because libraries catch it. */
public final class MissingReflectionRegistrationError extends LinkageError {
    private static final long serialVersionUID = 1;

    private final Class<?> elementType;
    private final Class<?> declaringClass;
    private final String elementName;
    private final Class<?>[] parameterTypes;

    public MissingReflectionRegistrationError(
            String message, Class<?> elementType, Class<?> declaringClass, String name, Class<?>[] parameterTypes) {
        super(message);
        this.elementType = elementType;
        this.declaringClass = declaringClass;
        this.elementName = name;
        this.parameterTypes = parameterTypes;
    }

    public Class<?> getElementType() {
        return elementType;
    }

    public Class<?> getDeclaringClass() {
        return declaringClass;
    }

    public String getElementName() {
        return elementName;
    }

    public Class<?>[] getParameterTypes() {
        return parameterTypes;
    }
}
