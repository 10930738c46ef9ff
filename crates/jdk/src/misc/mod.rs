//! The natives of `jdk.internal.misc` and its neighbours.

mod digests;
mod perf;
mod properties;
mod runtime_info;
mod scoped_memory;
mod unsafe_access;
mod unsafe_runtime;

pub(crate) const NATIVES: &[vm::Natives] = &[
    properties::NATIVES,
    digests::SHA1,
    digests::SHA2,
    perf::PERF,
    perf::PERF_COUNTER,
    runtime_info::CDS,
    runtime_info::PREVIEW_FEATURES,
    runtime_info::VECTOR_SUPPORT,
    runtime_info::VM,
    runtime_info::VM_SUPPORT,
    scoped_memory::NATIVES,
    crate::process::signal::NATIVES,
    unsafe_access::NATIVES,
    unsafe_runtime::NATIVES,
];
