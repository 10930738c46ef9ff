//! The natives of `java.management` and `jdk.management`.
//!
//! The beans report what goblet measures. For the rest they say "unsupported" where the API has a way to, and have no
//! native where it has none.

mod collectors;
mod flags;
mod memory;
mod operating_system;
mod state;
mod thread_snapshot;
mod threads;
mod thresholds;
mod vm_management;

pub use memory::POOL_NAMES;
pub use operating_system::is_containerized;

pub(crate) const NATIVES: &[vm::Natives] = &[
    collectors::EXTENDED,
    collectors::INFO_BUILDER,
    collectors::NATIVES,
    collectors::RMI,
    flags::NATIVES,
    memory::MANAGER,
    memory::NATIVES,
    memory::POOL,
    operating_system::CGROUP_METRICS,
    operating_system::NATIVES,
    thread_snapshot::NATIVES,
    threads::NATIVES,
    thresholds::NATIVES,
    vm_management::CLASS_LOADING,
    vm_management::NATIVES,
];
