//! The fast thread-locals, which generated code reaches in one instruction off the thread register.

/// What a thread-local holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalKind {
    Int,
    /// A root for the collector.
    Reference,
    Word,
    /// This many words, reached through their address.
    Words(u32),
}

impl LocalKind {
    pub const fn size(self) -> u32 {
        match self {
            Self::Int | Self::Reference => 4,
            Self::Word => 8,
            Self::Words(count) => 8 * count,
        }
    }

    const fn alignment(self) -> u32 {
        if self.size() > 8 { 8 } else { self.size() }
    }
}

/// The largest offset that fits the short form of a displacement.
const HOT: u32 = 127;
const ANYWHERE: u32 = u32::MAX;

macro_rules! thread_locals {
    ($($(#[$doc:meta])* $name:ident: $kind:expr, $max_offset:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ThreadLocal { $($(#[$doc])* $name),* }

        impl ThreadLocal {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline]
            pub const fn kind(self) -> LocalKind {
                use LocalKind::*;
                match self { $(Self::$name => $kind),* }
            }

            /// The largest offset that the declaration allows.
            pub const fn max_offset(self) -> u32 {
                match self { $(Self::$name => $max_offset),* }
            }
        }
    };
}

thread_locals! {
    /// The safepoint word. A poll calls the runtime when the stack pointer is at or below it. It equals
    /// `StackLimit` until another thread wants attention and sets it to all ones.
    PollLimit: Word, HOT;
    /// The next free object of the allocation buffer, in the units of a reference. The buffer is already zeroed.
    AllocationTop: Int, HOT;
    /// Where the allocation buffer ends, in the same units.
    AllocationEnd: Int, HOT;
    /// The address of the first free entry of the lock stack. The entry below the bottom is readable and zero.
    LockTop: Word, HOT;
    /// The address at which the lock stack is full.
    LockEnd: Word, HOT;
    /// What `Thread.currentThread` returns.
    CurrentThread: Reference, HOT;
    /// The exception that a call into the runtime left for its stub to throw.
    PendingException: Reference, HOT;
    /// While the thread runs Rust: the address of the return address into its newest Java frame, or zero.
    LastJavaFrame: Word, HOT;
    /// Argument `i` of a call is word `i` here, unless a register carries it. The callee takes its arguments
    /// before its first safepoint, so these are never roots.
    Arguments: Words(crate::MAX_ARGUMENTS as u32), HOT;
    /// The lowest address that Java frames may use.
    StackLimit: Word, ANYWHERE;
    /// The platform thread, which differs from `CurrentThread` while a virtual thread is mounted.
    CarrierThread: Reference, ANYWHERE;
    ScopedValueCache: Reference, ANYWHERE;
    /// The offset in the range of the interpreter's dispatch table for this thread.
    DispatchTable: Int, ANYWHERE;
    /// For a debugger: the instructions of the frames from this address up are shown to it.
    ShownFrom: Word, ANYWHERE;
    /// Whether the thread may touch the heap; the values belong to the VM.
    Status: Int, ANYWHERE;
    /// Stands for the thread's present call of C, which may call back; the values belong to the VM.
    Excursion: Word, ANYWHERE;
    /// The address of C's `errno`, or zero until the thread is prepared for calls of C.
    ErrnoAddress: Word, ANYWHERE;
    /// The thread's `JNIEnv *`, from then on.
    JniEnv: Word, ANYWHERE;
}

const COUNT: usize = ThreadLocal::ALL.len();

/// Offsets by declaration index, and the total size. Hot locals come first, then small before large.
const LAYOUT: ([u32; COUNT], u32) = {
    const fn rank(local: ThreadLocal) -> u64 {
        (local.max_offset() as u64) << 32 | local.kind().size() as u64
    }
    let mut offsets = [u32::MAX; COUNT];
    let mut end: u32 = 0;
    let mut placed = 0;
    while placed < COUNT {
        let mut best = COUNT;
        let mut index = 0;
        while index < COUNT {
            let earlier = best == COUNT || rank(ThreadLocal::ALL[index]) < rank(ThreadLocal::ALL[best]);
            if offsets[index] == u32::MAX && earlier {
                best = index;
            }
            index += 1;
        }
        let local = ThreadLocal::ALL[best];
        offsets[best] = end.next_multiple_of(local.kind().alignment());
        assert!(offsets[best] <= local.max_offset(), "too many hot thread-locals");
        end = offsets[best] + local.kind().size();
        placed += 1;
    }
    (offsets, end.next_multiple_of(8))
};

impl ThreadLocal {
    /// The bytes that all thread-locals take at the start of a VM thread.
    pub const TOTAL_SIZE: u32 = LAYOUT.1;

    #[inline]
    pub const fn offset(self) -> u32 {
        LAYOUT.0[self as usize]
    }

    /// The collector's reference map.
    pub fn references() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|local| local.kind() == LocalKind::Reference)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locals_are_aligned_and_disjoint() {
        let mut locals = ThreadLocal::ALL.to_vec();
        locals.sort_by_key(|local| local.offset());
        let mut end = 0;
        for local in locals {
            assert!(local.offset() >= end, "{local:?} overlaps its neighbour");
            assert_eq!(local.offset() % local.kind().alignment(), 0, "{local:?}");
            end = local.offset() + local.kind().size();
        }
        assert!(end <= ThreadLocal::TOTAL_SIZE);
    }
}
