//! `-XX:+DeoptimizeALot`: marks the frames of all optimized code every few milliseconds, wherever they are.

use std::time::Duration;

use crate::Deoptimizable;

const INTERVAL: Duration = Duration::from_millis(2);

pub(super) fn start() {
    let stress = || {
        let mut env = vm::thread::attach(0, true);
        while !vm::isolate().is_terminating() {
            env.blocking(|| std::thread::sleep(INTERVAL));
            crate::deoptimize_frames(&mut env, Deoptimizable::can_be_invalidated);
        }
        vm::thread::detach(env);
    };
    if let Err(error) = vm::isolate().spawn(std::thread::Builder::new().name("Deoptimizer".to_owned()), stress) {
        vm::fatal(&format!("cannot start the thread for -XX:+DeoptimizeALot: {error}"));
    }
}
