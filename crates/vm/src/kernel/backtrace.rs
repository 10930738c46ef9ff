//! The stack traces that exceptions carry.
//!
//! A backtrace is an `Object[]`. Element 0 is an `int[]` with `method slot << 16 | bci` for each frame, and the other
//! elements are the frames' classes. So it keeps those classes loaded and holds no link to metadata. One `int` too
//! many says that the exception was made in a hidden frame.

use crate::bindings::throwable;
use crate::frame::Activation;
use crate::meta::MethodFlags;
use crate::{Env, Handle, Known, Result};

/// HotSpot's `MaxJavaStackTraceDepth`.
pub const MAX_DEPTH: usize = 1024;

/// Records the current stack in `exception`, without the frames that are making it.
pub fn fill_in(env: &mut Env, exception: Handle) -> Result<()> {
    let class = exception.class();
    let own = |frame: &Activation, name: &str| frame.method.name == name && class.is_subtype_of(frame.method.holder);
    let frames = env.thread().activations().skip_while(|frame| own(frame, "fillInStackTrace"));
    let mut frames = frames.skip_while(|frame| own(frame, "<init>")).peekable();
    let is_hidden = |frame: &Activation| frame.method.flags.has(MethodFlags::HIDDEN);
    let hidden_origin = frames.peek().is_some_and(is_hidden);
    let frames: Vec<_> = frames.filter(|frame| !is_hidden(frame)).take(MAX_DEPTH).collect();
    let backtrace = encode(env, &frames, hidden_origin)?;
    throwable::BACKTRACE.set(exception, backtrace);
    throwable::DEPTH.set(exception, frames.len() as i32);
    Ok(())
}

/// Lets go of the classes that `exception` recorded.
pub(crate) fn clear(exception: Handle) {
    throwable::BACKTRACE.set(exception, None);
    throwable::DEPTH.set(exception, 0);
}

fn encode<'s>(env: &mut Env<'s>, frames: &[Activation], hidden_origin: bool) -> Result<Handle<'s>> {
    let positions = frames.iter().map(|at| i32::from(at.method.slot) << 16 | i32::from(at.bci));
    let positions: Vec<i32> = positions.chain(hidden_origin.then_some(0)).collect();
    let positions = env.new_primitive_array(&positions)?;
    let backtrace = env.new_array(Known::ObjectArray.class(), frames.len() + 1)?;
    env.set_element(backtrace, 0, positions);
    for (index, frame) in frames.iter().enumerate() {
        env.scope(|env| env.set_element(backtrace, index + 1, env.mirror(frame.method.holder)));
    }
    Ok(backtrace)
}

/// The frames in a backtrace, newest first.
pub fn decode(env: &Env, backtrace: Handle) -> Vec<Activation> {
    let positions = env.elements::<i32>(env.element(backtrace, 0).expect("a backtrace has positions"));
    let frames = positions.iter().take(backtrace.length() - 1).enumerate().map(|(index, &position)| {
        let class = env.element(backtrace, index + 1).expect("a frame has a class").as_class();
        Activation { method: class.methods[(position as u32 >> 16) as usize], bci: position as u16 }
    });
    frames.collect()
}

/// The frame that made `exception`, unless it is hidden.
pub fn origin(env: &Env, exception: Handle) -> Option<Activation> {
    let backtrace = throwable::BACKTRACE.get(env, exception)?;
    let positions = env.element(backtrace, 0)?;
    decode(env, backtrace).first().copied().filter(|_| positions.length() < backtrace.length())
}

/// The frames that `exception` recorded.
pub fn of(env: &Env, exception: Handle) -> Vec<Activation> {
    throwable::BACKTRACE.get(env, exception).map_or_else(Vec::new, |backtrace| decode(env, backtrace))
}
