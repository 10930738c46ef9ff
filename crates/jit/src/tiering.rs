//! Passes what the VM reports to the policy that the settings choose.

use vm::frame::FrameKind;
use vm::{Env, Link, Method};

use crate::tiers::{self, sampling, training};
use crate::{Jit, Mode, Settings, eager, settings_for_compiling};

/// The settings, if methods go through the tiers.
fn tiered() -> Option<&'static Settings> {
    settings_for_compiling().filter(|settings| settings.mode == Mode::Mixed)
}

fn is_recording() -> bool {
    tiered().is_some_and(|settings| settings.record_profile.is_some())
}

fn is_sampling() -> bool {
    tiered().is_some() && sampling::is_needed()
}

impl vm::Tiering for Jit {
    fn hot_method(&self, env: &mut Env, method: Link<Method>) {
        match settings_for_compiling().map(|settings| settings.mode) {
            Some(Mode::Mixed) if is_recording() => training::hot_method(env, method),
            Some(Mode::Mixed) => tiers::hot_method(env, method),
            Some(Mode::Compiled) => eager::compile(env, method),
            Some(Mode::Interpreted) | None => {}
        }
    }

    fn hot_loop(&self, env: &mut Env) -> Option<u32> {
        tiered()?;
        let FrameKind::Interpreted(frame) = env.thread().frames().next()?.kind else {
            unreachable!("only the interpreter makes this call")
        };
        tiers::hot_loop(env, frame)
    }

    fn budget_spent(&self, env: &mut Env) {
        if is_recording() { training::budget_spent(env) } else { tiers::budget_spent(env) }
    }

    fn polled(&self, env: &mut Env, at_entry: bool) {
        if is_sampling() {
            sampling::take_sample(env, at_entry);
        }
    }

    fn resource_wanted(&self, path: &str) {
        if is_recording() {
            training::resource_wanted(path);
        }
    }
}
