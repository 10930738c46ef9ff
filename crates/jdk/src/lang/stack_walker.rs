//! `java.lang.StackWalker`, which reads the stack in batches while a native frame keeps it in place.

use std::cell::RefCell;

use vm::bindings::{
    self, abstract_stack_walker, class_frame_info, stack_frame_info, stack_stream_factory, stack_walker,
};
use vm::frame::Activation;
use vm::meta::MethodFlags;
use vm::{Class, Env, Handle, Link, Natives, Result, Value, natives};

use crate::invoke::{method_flags, resolved_method_name};

pub(crate) const FACTORY: Natives =
    natives!("java/lang/StackStreamFactory", [("checkStackWalkModes", "()Z", check_modes),]);

pub(crate) const WALKER: Natives = natives!(
    ABSTRACT_WALKER,
    [
        (
            "callStackWalk",
            "(IILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)Ljava/lang/Object;",
            call_stack_walk,
        ),
        ("fetchStackFrames", "(IJIII[Ljava/lang/Object;)I", fetch_stack_frames),
    ]
);

pub(crate) const FRAME_INFO: Natives = natives!("java/lang/StackFrameInfo", [("expandStackFrameInfo", "()V", expand)]);

const ABSTRACT_WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";

/// Bits of a walk's mode.
const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;

thread_local! {
    /// The unread frames of each walk in progress, outermost first. A walk's anchor is its position, from 1.
    static WALKS: RefCell<Vec<Box<dyn Iterator<Item = Activation>>>> = const { RefCell::new(Vec::new()) };
}

fn check_modes(env: &mut Env) -> bool {
    stack_stream_factory::CLASS_INFO_ONLY.get(env) == CLASS_INFO_ONLY
        && stack_stream_factory::SHOW_HIDDEN_FRAMES.get(env) == SHOW_HIDDEN_FRAMES
}

fn is_walker(class: Link<Class>) -> bool {
    stack_walker::CLASS.is(class) || abstract_stack_walker::CLASS.is_supertype_of(class)
}

#[expect(clippy::too_many_arguments, reason = "the Java signature")]
fn call_stack_walk<'s>(
    env: &mut Env<'s>,
    this: Handle,
    mode: i32,
    skip: i32,
    _scope: Option<Handle>,
    continuation: Option<Handle>,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Result<Value<'s>> {
    let frames: Box<dyn Iterator<Item = Activation>> = match continuation {
        Some(frozen) => Box::new(vm::continuation::activations(env, frozen).into_iter()),
        None => Box::new(env.thread().activations().skip_while(|frame| is_walker(frame.method.holder))),
    };
    let frames = frames.skip(skip as usize);
    let frames = frames.filter(move |at| mode & SHOW_HIDDEN_FRAMES != 0 || !at.method.flags.has(MethodFlags::HIDDEN));
    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(Box::new(frames));
        walks.len() as i64
    });
    let result = fetch_stack_frames(env, this, mode, anchor, 0, end, start, buffer).and_then(|count| {
        let arguments = [anchor.into(), skip.into(), count.into(), start.into(), (start + count).into()];
        abstract_stack_walker::DO_STACK_WALK.call(env, this, &arguments)
    });
    WALKS.with_borrow_mut(Vec::pop);
    result
}

#[expect(clippy::too_many_arguments, reason = "the Java signature")]
fn fetch_stack_frames(
    env: &mut Env,
    _this: Handle,
    mode: i32,
    anchor: i64,
    _last_count: i32,
    end: i32,
    start: i32,
    buffer: Handle,
) -> Result<i32> {
    let wanted = (end - start) as usize;
    let batch: Vec<_> = WALKS.with_borrow_mut(|walks| walks[anchor as usize - 1].by_ref().take(wanted).collect());
    for (index, frame) in (start as usize..).zip(&batch) {
        let info = env.element(buffer, index).expect("the library filled the buffer");
        class_frame_info::FLAGS.set(info, class_frame_info::FLAGS.get(env, info) | method_flags(frame.method));
        if mode & CLASS_INFO_ONLY != 0 {
            class_frame_info::CLASS_OR_MEMBER_NAME.set(info, env.mirror(frame.method.holder));
        } else {
            class_frame_info::CLASS_OR_MEMBER_NAME.set(info, resolved_method_name(env, frame.method)?);
            stack_frame_info::BCI.set(info, frame.bci);
        }
    }
    Ok(batch.len() as i32)
}

/// What a `StackFrameInfo` stands for.
pub(super) fn activation(env: &Env, info: Handle) -> Activation {
    let method = class_frame_info::CLASS_OR_MEMBER_NAME
        .get(env, info)
        .and_then(|member| bindings::resolved_method_name::TARGET.get(member.get()));
    Activation { method: method.expect("a walk filled the frame"), bci: stack_frame_info::BCI.get(env, info) as u16 }
}

fn expand(env: &mut Env, this: Handle) -> Result<()> {
    let method = activation(env, this).method;
    stack_frame_info::NAME.set(this, env.symbol_string(method.name)?);
    if stack_frame_info::TYPE.get(env, this).is_none() {
        stack_frame_info::TYPE.set(this, env.new_string_mutf8(&method.descriptor)?);
    }
    Ok(())
}
