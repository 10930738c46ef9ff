//! The calls from generated code into the runtime. The VM generates each one's stub from its descriptor.

/// The bytes that a copy, a checksum, a cipher or a digest works on between two safepoints. The slowest of them, or a
/// copy to untouched pages, takes about half a millisecond for so many. It is a multiple of each element and block.
pub const PIECE_SIZE: u32 = 256 << 10;

/// The most bytes of one range for the leaves that scan or convert text, which are several times as fast.
pub const MAX_SCAN_SIZE: u32 = 8 * PIECE_SIZE;

/// The result of a search that has found nothing in [`MAX_SCAN_SIZE`] bytes, and has left the rest.
pub const SEARCH_UNFINISHED: i32 = -2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// Arguments and result as in a Java call, and every register is lost.
    Java,
    /// For slow paths. Arguments go in `ThreadLocal::Arguments`, the result comes back in its first word, and
    /// every register survives. The stack map of the call names the registers that hold references.
    Preserving,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub convention: Convention,
    pub arguments: u8,
    /// Whether the call may walk the stack, collect or run Java. If so, it needs a stack map.
    pub safepoint: bool,
    /// Whether the call may unwind instead of returning.
    pub throws: bool,
}

const fn leaf(arguments: u8) -> Descriptor {
    Descriptor { convention: Convention::Java, arguments, safepoint: false, throws: false }
}

const fn full(arguments: u8) -> Descriptor {
    Descriptor { convention: Convention::Java, arguments, safepoint: true, throws: true }
}

const fn slow_path(arguments: u8) -> Descriptor {
    Descriptor { convention: Convention::Preserving, ..full(arguments) }
}

macro_rules! runtime_calls {
    ($($(#[$doc:meta])* $name:ident: $descriptor:expr;)*) => {
        /// Classes and methods are passed as links, and floating-point values as their bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum RuntimeCall { $($(#[$doc])* $name),* }

        impl RuntimeCall {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub const fn descriptor(self) -> Descriptor {
                match self { $(Self::$name => $descriptor),* }
            }
        }
    };
}

runtime_calls! {
    /// `()`: a poll in a loop fired.
    Poll: Descriptor { throws: false, ..slow_path(0) };
    /// `()`: the poll at the start of a method fired. Throws `StackOverflowError` if that is why.
    EntryPoll: slow_path(0);
    /// `(class)`: runs the initializer unless it ran or this thread is running it.
    InitializeClass: slow_path(1);
    /// `(class) -> object`: initializes the class and allocates.
    NewInstance: slow_path(1);
    /// `(array class, length) -> array`.
    NewArray: slow_path(2);
    /// `(array class, int[] lengths) -> array`.
    NewMultiArray: full(2);
    /// `(object)`: `Object`'s constructor, for an object that is finalizable.
    RegisterFinalizer: slow_path(1);
    /// `(object)`: takes the monitor and pushes it on the lock stack.
    MonitorEnter: slow_path(1);
    /// `(object)`: pops the monitor off the lock stack and releases it.
    MonitorExit: slow_path(1);
    /// `(array, value)`: throws `ArrayStoreException` unless the array accepts the value.
    CheckArrayStore: slow_path(2);
    /// `(class, supertype) -> boolean`.
    IsSubtype: leaf(2);

    /// `(exception)`: the exception handler stub. The exception is not null.
    Throw: full(1);
    /// `()`.
    ThrowNullPointer: full(0);
    /// `()`.
    ThrowDivisionByZero: full(0);
    /// `(index, length)`.
    ThrowArrayIndex: full(2);
    /// `(object, class)`.
    ThrowClassCast: full(2);
    /// `(object, interface)`: the receiver of an interface call does not implement the interface.
    ThrowIncompatibleReceiver: full(2);
    /// `(object, interface)`: the same for an `invokespecial` in that interface.
    ThrowIllegalReceiver: full(2);

    /// `()`: goes on in the interpreter, from the frame state of the call or, in a frame that was marked, of the call
    /// that has returned. If there is no memory for the state's virtual objects, it throws to the frame's caller.
    Deoptimize: slow_path(0);
    /// `()`: instrumented code has run for as long as it was allowed. If the frame state of the call has values, the
    /// runtime may mark the frame for deoptimization.
    BudgetSpent: Descriptor { throws: false, ..slow_path(0) };
    /// `(cells, class, selected method or zero)`: counts a receiver as [`crate::profile`] says.
    CountReceiver: leaf(3);

    /// `(class, constant index) -> class`.
    ResolveClass: full(2);
    /// `(component class) -> array class`.
    ResolveArrayClass: full(1);
    /// `(method, constant index, opcode) -> field`: also initializes the holder of a static field.
    ResolveField: full(3);
    /// `(class, constant index, opcode, receiver or null) -> method`: selects the method to run, and initializes
    /// the holder of a static one.
    ResolveCallee: full(4);
    /// `(class, index of the resolved entry)`: links an `invokedynamic` site or a signature-polymorphic call of
    /// `MethodHandle` or `VarHandle`, by filling that entry.
    LinkCallSite: full(2);
    /// `(class, constant index) -> value`: what `ldc` pushes, unboxed if the constant has a primitive type.
    LoadConstant: full(2);

    /// `(class, constant index, opcode) -> method`, for the interpreter, like the next nine. It links a
    /// signature-polymorphic call instead, and then returns zero.
    ResolveInvoke: full(3);
    /// `(the operand of newarray, length) -> array`.
    NewPrimitiveArray: full(2);
    /// `(array class, dimensions) -> array`, with the lengths on the operand stack.
    NewMultiArrayFromStack: full(2);
    /// `(method)`: its counter has reached the threshold.
    HotMethod: full(1);
    /// `() -> code`: the same at the head of a loop. Unless the result is zero, the frame is to be replaced by a call
    /// of that offset in the range, whose arguments are all in `ThreadLocal::Arguments`.
    HotLoop: full(0);
    /// `()`.
    ThrowStackOverflow: full(0);
    /// `(object)`: a `monitorexit` that does not match the frame's last `monitorenter`.
    MonitorExitOutOfOrder: full(1);
    /// `()`: a frame returns with more or fewer monitors than it began with.
    ThrowIllegalMonitorState: full(0);
    /// `()`.
    IllegalBytecode: full(0);
    /// `() -> boolean`: shows the current instruction to the thread's observer or the debugger. If the result is true,
    /// the frame returns the first word of `ThreadLocal::Arguments` instead.
    Observe: full(0);

    /// `(stack pointer)`: for the return barrier of a continuation.
    ThawSegment: leaf(1);

    /// `(thread)`, for the stubs that call C, like the next four. It comes before the thread's first such call.
    PrepareForC: leaf(1);
    /// `(thread)`: it has entered native state, for which another may be waiting.
    EnteredNative: leaf(1);
    /// `(thread)`: it has left native state too early. It goes back, and leaves once the world is not stopped.
    LeaveNative: leaf(1);
    /// `(thread, excursion, jobject or zero) -> object`: frees what the callbacks of a call have made. It may leave an
    /// exception pending.
    EndExcursion: leaf(3);
    /// `()`: throws the pending exception, if there is one. A debugger can hold the thread here.
    ReturnFromC: full(0);

    /// `(float, float) -> float`.
    FloatRemainder: leaf(2);
    /// `(double, double) -> double`.
    DoubleRemainder: leaf(2);
    /// `(double) -> double`: as in `Math`, like the next seven.
    Sin: leaf(1);
    Cos: leaf(1);
    Tan: leaf(1);
    Tanh: leaf(1);
    Exp: leaf(1);
    Log: leaf(1);
    Log10: leaf(1);
    Cbrt: leaf(1);
    /// `(double, double) -> double`.
    Pow: leaf(2);
    /// `(double, double, double) -> double`, and the same for `float`.
    Fma: leaf(3);
    FloatFma: leaf(3);

    /// `() -> long`: as in `System`, like the next.
    NanoTime: leaf(0);
    CurrentTimeMillis: leaf(0);
    /// `(thread, object) -> object`: `Object.clone`, or null unless it is a plain copy that fits in the thread's
    /// buffer.
    CloneInstance: leaf(2);
    /// `(object or null, offset, object or null, offset, bytes)`: `Unsafe.copyMemory`, from the first to the second. In
    /// this and the next two, a fault in a mapped file leads to an error at the next call.
    CopyMemory: leaf(5);
    /// The same arguments, and the result of `Mismatch`.
    MismatchMemory: leaf(5);
    /// `(object or null, offset, bytes, byte)`.
    SetMemory: leaf(4);

    /// `(to address, from address, bytes)`: the ranges may overlap.
    CopyBytes: leaf(3);
    /// `(to address, from address, count)`: the ranges may overlap. It includes the barrier.
    CopyReferences: leaf(3);
    /// `(address, count, byte) -> index, -1 or SEARCH_UNFINISHED`.
    FindByte: leaf(3);
    /// `(address, count, char)`, with the same result.
    FindChar: leaf(3);
    /// `(address, count, wanted address, wanted count)`, with the same result.
    FindBytes: leaf(4);
    /// The same in chars, for a few chars or a few bytes.
    FindChars: leaf(4);
    FindBytesInChars: leaf(4);
    /// `(address, other address, bytes as a long) -> long`: the offset of the first byte that differs, or -1.
    Mismatch: leaf(3);
    /// `(address, count) -> int`: how many bytes come before the first negative one.
    CountAscii: leaf(2);
    /// `(to address, from address, count)`: from unsigned bytes to chars.
    WidenBytes: leaf(3);
    /// `(to address, from address, count, 0x7f or 0xff) -> int`: copies chars to bytes until one is higher than that.
    NarrowChars: leaf(4);
    /// `(address, count, initial) -> int`: as `Arrays.hashCode`, like the next three.
    HashUnsignedBytes: leaf(3);
    HashBytes: leaf(3);
    HashChars: leaf(3);
    HashInts: leaf(3);
    /// `(leaf, array, start, count, operand, its length or 0) -> int`: does what a leaf that searches, hashes or sums
    /// would, with safepoints. The operand is that leaf's third, or the array that it points into. A search yields an
    /// index in the array.
    ScanInPieces: full(6);
    /// `(product address, x address, x count, y address, y count)`: on the digits of `BigInteger`.
    MultiplyDigits: leaf(5);
    /// `(product address, x address, y address, modulus address, even count, inverse)`: Montgomery's product.
    MultiplyModular: leaf(6);
    /// `(address, count)`, like the next three. No element is NaN.
    SortInts: leaf(2);
    SortLongs: leaf(2);
    SortFloats: leaf(2);
    SortDoubles: leaf(2);

    /// `(schedule address, its words, to address, from address, bytes) -> boolean`, like the next. False means that
    /// the processor cannot.
    AesEncrypt: leaf(5);
    AesDecrypt: leaf(5);
    /// These three also take the address of the mode's state.
    AesCount: leaf(6);
    AesEncryptChained: leaf(6);
    AesDecryptChained: leaf(6);
    /// `(state address, key address, data address, bytes) -> boolean`.
    Ghash: leaf(4);
    /// `(state address, data address, bytes)`, like the next three.
    Md5: leaf(3);
    Sha1: leaf(3);
    Sha256: leaf(3);
    Sha512: leaf(3);
    /// `(leaf, state, data, start, bytes) -> end`: does what that leaf would, with safepoints. Like the next two, it
    /// takes arrays, and the number of a leaf that the processor can run.
    DigestInPieces: full(5);
    /// `(leaf, state, data, start, bytes, key)`.
    GhashInPieces: full(6);
    /// `(leaf, state, data, start, bytes, schedule, output, its start) -> bytes`.
    AesInPieces: full(8);
    /// `(state address, address)`: writes [`CHACHA20_BYTES`](crate::CHACHA20_BYTES) of the key stream.
    ChaCha20: leaf(2);
    /// `(sum address, key address, data address, bytes)`.
    Poly1305: leaf(4);
    /// `(address, count, sum) -> int`.
    Crc32c: leaf(3);
    /// `(to address, from address, groups, whether for URLs)`.
    EncodeBase64: leaf(4);
    /// `(to address, from address, groups, whether for URLs) -> bytes written`: stops before a group that is not plain.
    DecodeBase64: leaf(4);
}
