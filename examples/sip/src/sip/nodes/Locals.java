package sip.nodes;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.dsl.ImportStatic;
import com.oracle.truffle.api.dsl.NodeChild;
import com.oracle.truffle.api.dsl.Specialization;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameSlotKind;
import com.oracle.truffle.api.frame.VirtualFrame;

/**
 * Variables. A slot holds the primitive type that is first written to it, and objects for good once it meets another.
 * All writers agree through the frame's descriptor, so in compiled code a slot has one type and becomes a register.
 */
public final class Locals {
    private Locals() {}

    public abstract static class Read extends Expression {
        final int slot;

        Read(int slot) {
            this.slot = slot;
        }

        @Specialization(guards = "frame.isLong(slot)")
        long integer(VirtualFrame frame) {
            return frame.getLong(slot);
        }

        @Specialization(guards = "frame.isBoolean(slot)")
        boolean truth(VirtualFrame frame) {
            return frame.getBoolean(slot);
        }

        @Specialization(replaces = {"integer", "truth"})
        Object object(VirtualFrame frame) {
            if (!frame.isObject(slot)) {
                // This frame was written before the slot changed its kind.
                CompilerDirectives.transferToInterpreter();
                frame.setObject(slot, frame.getValue(slot));
            }
            return frame.getObject(slot);
        }
    }

    /** Its value is the one written. */
    @NodeChild("value")
    @ImportStatic(FrameSlotKind.class)
    public abstract static class Write extends Expression {
        private final int slot;

        Write(int slot) {
            this.slot = slot;
        }

        @Specialization(guards = "claim(frame, Long)")
        long integer(VirtualFrame frame, long value) {
            frame.setLong(slot, value);
            return value;
        }

        @Specialization(guards = "claim(frame, Boolean)")
        boolean truth(VirtualFrame frame, boolean value) {
            frame.setBoolean(slot, value);
            return value;
        }

        @Specialization(replaces = {"integer", "truth"})
        Object object(VirtualFrame frame, Object value) {
            frame.getFrameDescriptor().setSlotKind(slot, FrameSlotKind.Object);
            frame.setObject(slot, value);
            return value;
        }

        /** Whether the slot is of this kind, which a slot that was never written takes on. */
        final boolean claim(VirtualFrame frame, FrameSlotKind kind) {
            FrameDescriptor descriptor = frame.getFrameDescriptor();
            if (descriptor.getSlotKind(slot) == FrameSlotKind.Illegal) {
                descriptor.setSlotKind(slot, kind);
            }
            return descriptor.getSlotKind(slot) == kind;
        }
    }
}
