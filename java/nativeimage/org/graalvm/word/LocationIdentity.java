package org.graalvm.word;

/** Says which accesses may touch the same memory. goblet assumes that all may. */
public abstract class LocationIdentity {
    public static final LocationIdentity ANY_LOCATION = new Mutable();
    public static final LocationIdentity INIT_LOCATION = new Mutable();

    private static final class Mutable extends LocationIdentity {
        @Override
        public boolean isImmutable() { return false; }
    }

    protected LocationIdentity() {}

    public static LocationIdentity any() { return ANY_LOCATION; }
    public static LocationIdentity init() { return INIT_LOCATION; }

    public abstract boolean isImmutable();

    public final boolean isMutable() { return !isImmutable(); }
    public final boolean isAny() { return this == ANY_LOCATION; }
    public final boolean isInit() { return this == INIT_LOCATION; }
    public final boolean isSingle() { return !isAny(); }
    public final boolean overlaps(LocationIdentity other) { return isAny() || other.isAny() || equals(other); }
}
