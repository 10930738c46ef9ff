//! Writes to the VM's log, for the recorder and for the library, which gives tags and levels by their numbers.

use logging::{Level, Tags, log};
use vm::bindings::jfr_log_tag;
use vm::{Env, Handle, isolate};

pub(super) fn error(message: &str) {
    log!(isolate().config.log, Error, JfrSystem, "{message}");
}

/// What a recording at start says is shown, unless `-Xlog` has given `jfr+startup` a level.
pub(super) fn announce(lines: &[String]) {
    let log = &isolate().config.log;
    let is_default = log.level(Tags::JfrStartup) == Level::Warning;
    if is_default {
        log.set_verbose(Tags::JfrStartup, true);
    }
    lines.iter().for_each(|line| log!(log, Info, JfrStartup, "{line}"));
    if is_default {
        log.set_verbose(Tags::JfrStartup, false);
    }
}

pub(super) fn subscribe(_: &mut Env, tag: Handle, id: i32) {
    let level = Tags::of_recorder(id as usize).map_or(Level::Warning, |tags| isolate().config.log.level(tags));
    jfr_log_tag::LEVEL.set(tag, level as i32);
}

fn write(env: &Env, tags: Tags, level: i32, message: Handle) {
    let level = Level::ALL.into_iter().find(|&known| known as i32 == level).unwrap_or(Level::Error);
    isolate().config.log.write(tags, level, format_args!("{}", env.string(message)));
}

pub(super) fn message(env: &mut Env, id: i32, level: i32, message: Option<Handle>) {
    message.inspect(|&message| write(env, Tags::of_recorder(id as usize).unwrap_or(Tags::Jfr), level, message));
}

pub(super) fn event(env: &mut Env, level: i32, lines: Handle, is_system: bool) {
    let tags = if is_system { Tags::JfrSystemEvent } else { Tags::JfrEvent };
    (0..lines.length()).filter_map(|index| env.element(lines, index)).for_each(|line| write(env, tags, level, line));
}
