//! `-XX:+DeoptimizeALot`: marks the frames of all compiled code every few milliseconds, wherever they are.

use std::time::{Duration, Instant};

use crate::Deoptimizable;

const INTERVAL: Duration = Duration::from_millis(2);

pub(super) fn start() {
    vm::code::all().into_iter().for_each(|code| _ = Deoptimizable::find_or_adopt(code));
    let stress = || {
        let mut env = vm::thread::attach(0, true);
        let mut pause = Duration::ZERO;
        while !vm::isolate().is_terminating() {
            // Deep stacks take long to mark, and the program must get on.
            env.blocking(|| std::thread::sleep(INTERVAL.max(4 * pause)));
            let start = Instant::now();
            crate::deoptimize_frames(&mut env, |_| true, &|_| true);
            pause = start.elapsed();
        }
        vm::thread::detach(env);
    };
    if let Err(error) = vm::isolate().spawn(std::thread::Builder::new().name("Deoptimizer".to_owned()), stress) {
        vm::fatal(&format!("cannot start the thread for -XX:+DeoptimizeALot: {error}"));
    }
}
