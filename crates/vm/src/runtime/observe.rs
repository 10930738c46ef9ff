//! Shows a thread's observer the instruction or native method that is about to run.

use classfile::opcode as op;
use heap::ObjRef;

use crate::frame::FrameKind;
use crate::meta::Use;
use crate::observer::{Action, Observer, Place};
use crate::{Env, Link, Method, Result, link};

#[cold]
pub(crate) fn show_native(env: &mut Env, observer: &dyn Observer, method: Link<Method>) -> Result<()> {
    let frame = env.thread().frames().next().expect("the native's own frame").sp;
    observer.before(env, Place { method, frame }, Action::Native)
}

pub(crate) fn show_instruction(env: &mut Env) -> Result<()> {
    let observer = env.observer().expect("instructions are shown to an observer");
    let newest = env.thread().frames().next().expect("the interpreter's frame");
    let FrameKind::Interpreted(frame) = newest.kind else { unreachable!("only the interpreter makes this call") };
    let method = frame.method();
    let code = &method.code[usize::from(frame.bci())..];
    let operand = |depth: usize| frame.slots()[frame.slots().len() - depth] as u32;
    let object = |depth| ObjRef::from_bits(operand(depth));
    let length = |depth| u64::try_from(operand(depth).cast_signed()).unwrap_or(0);
    let action = match code[0] {
        op::GETSTATIC..=op::PUTFIELD => {
            let how = Use::of(code[0]).expect("a field access");
            let field = link::resolve_field(env, method, u16::from_be_bytes([code[1], code[2]]), how)?;
            if field.is_static() {
                env.initialize(field.holder)?;
            }
            match how {
                Use::GetStatic => Some(Action::Get(None, field)),
                Use::PutStatic => Some(Action::Put(None, field)),
                Use::GetField => object(1).map(|object| Action::Get(Some(object), field)),
                _ => object(1 + field.kind.slots()).map(|object| Action::Put(Some(object), field)),
            }
        }
        op::IALOAD..=op::SALOAD => object(2).map(|array| Action::Load(array, operand(1).cast_signed())),
        op::LASTORE | op::DASTORE => object(4).map(Action::Store),
        op::IASTORE..=op::SASTORE => object(3).map(Action::Store),
        op::NEWARRAY | op::ANEWARRAY => Some(Action::Allocate(length(1))),
        op::MULTIANEWARRAY => {
            Some(Action::Allocate((1..=code[3].into()).map(|depth| length(depth).max(1)).fold(1, u64::saturating_mul)))
        }
        _ => None,
    };
    observer.before(env, Place { method, frame: newest.sp }, action.unwrap_or(Action::Step))
}
