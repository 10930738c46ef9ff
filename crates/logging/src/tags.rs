//! The levels, and the sets of tags that goblet logs.

/// The numbers are those of `jdk.jfr.internal.LogLevel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Level {
    Trace = 1,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

impl Level {
    pub const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Off];

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize - 1]
    }
}

macro_rules! tag_sets {
    ($($set:ident = $names:literal,)*) => {
        /// What a message is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Tags { $($set),* }

        impl Tags {
            pub const ALL: &[Self] = &[$(Self::$set),*];

            /// With commas.
            pub fn names(self) -> &'static str {
                [$($names),*][self as usize]
            }
        }
    };
}

tag_sets! {
    ClassLoad = "class,load",
    Exceptions = "exceptions",
    Gc = "gc",
    GcCpu = "gc,cpu",
    GcExit = "gc,exit",
    GcHeap = "gc,heap",
    GcInit = "gc,init",
    GcMarking = "gc,marking",
    GcStart = "gc,start",
    Safepoint = "safepoint",
    // In the order of `jdk.jfr.internal.LogTag`.
    Jfr = "jfr",
    JfrSystem = "jfr,system",
    JfrSystemEvent = "jfr,system,event",
    JfrSystemSetting = "jfr,system,setting",
    JfrSystemBytecode = "jfr,system,bytecode",
    JfrSystemParser = "jfr,system,parser",
    JfrSystemMetadata = "jfr,system,metadata",
    JfrSystemStreaming = "jfr,system,streaming",
    JfrSystemThrottle = "jfr,system,throttle",
    JfrSystemPeriodic = "jfr,system,periodic",
    JfrSystemSampling = "jfr,system,sampling",
    JfrPeriodic = "jfr,periodic",
    JfrMetadata = "jfr,metadata",
    JfrEvent = "jfr,event",
    JfrSetting = "jfr,setting",
    JfrDcmd = "jfr,dcmd",
    JfrStartup = "jfr,startup",
    JfrMethodTrace = "jfr,methodtrace",
}

pub(crate) const SETS: usize = Tags::ALL.len();

impl Tags {
    /// The set that has this `id` in `jdk.jfr.internal.LogTag`.
    pub fn of_recorder(id: usize) -> Option<Self> {
        Self::ALL[Self::Jfr as usize..].get(id).copied()
    }
}

/// Whether `java` knows this tag. Any other is a mistake, which stops both.
pub(crate) fn is_tag(name: &str) -> bool {
    const ALL: &str = "\
        add age alloc annotation aot arguments array attach barrier blocks bot breakpoint bytecode cause cds census \
        class classhisto cleanup codecache compaction compilation condy constantpool constraints container \
        continuations coops cpu cset data datacreation dcmd decoder defaultmethods deoptimization dependencies director \
        dump dynamic ergo event exceptions exit fastlock finalizer fingerprint free freelist gc handshake hashtables \
        heap heapdump humongous ihop iklass indy init inlinecache inlining install interpreter itables jfr jit jmethod \
        jni jvmci jvmti lambda library link liveness load loader logging malloc map mark marking membername memops \
        metadata metaspace methodcomparator methodhandles methodtrace mirror mmu module monitorinflation \
        monitormismatch monitortable native nestmates nmethod nmt normalize numa objecttagging obsolete oldobject oom \
        oopmap oops oopstorage os owner page pagesize parser patch path perf periodic phases plab placeholders preempt \
        preorder preview promotion ptrqueue purge record redefine ref refine region reloc remset resolve safepoint \
        sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk start startup startuptime state \
        stats streaming stringdedup stringtable stubs subclass survivor suspend sweep symboltable system table task \
        thread throttle timer tlab tracking training trimnative unload unmap unshareable update valuebasedclasses \
        verification verify vmmutex vmoperation vmthread vtables vtablestubs";
    ALL.split(' ').any(|known| known == name)
}
