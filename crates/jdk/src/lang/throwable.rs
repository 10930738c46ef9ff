//! `java.lang.Throwable`, `NullPointerException` and `StackTraceElement`.

use classfile::Bci;
use vm::bindings::{class_loader, stack_trace_element};
use vm::frame::Activation;
use vm::{Env, Handle, Natives, Result, backtrace, natives};

use super::{null_message, stack_walker};

pub(crate) const THROWABLE: Natives =
    natives!("java/lang/Throwable", [("fillInStackTrace", "(I)Ljava/lang/Throwable;", fill_in_stack_trace),]);

pub(crate) const NULL_POINTER_EXCEPTION: Natives =
    natives!("java/lang/NullPointerException", [("getExtendedNPEMessage", "()Ljava/lang/String;", extended_message),]);

pub(crate) const STACK_TRACE_ELEMENT: Natives = natives!(
    ELEMENT,
    [
        ("initStackTraceElement", "(Ljava/lang/StackTraceElement;Ljava/lang/StackFrameInfo;)V", init_element),
        ("initStackTraceElements", "([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V", init_elements),
    ]
);

const ELEMENT: &str = "java/lang/StackTraceElement";

const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

fn fill_in_stack_trace<'s>(env: &mut Env<'s>, this: Handle<'s>) -> Result<Handle<'s>> {
    backtrace::fill_in(env, this).map(|()| this)
}

fn extended_message(env: &mut Env, this: Handle) -> Option<String> {
    let origin = backtrace::origin(env, this).filter(|origin| origin.method.has_bytecode())?;
    null_message::describe(&origin.method, Bci(origin.bci))
}

fn init_element(env: &mut Env, element: Handle, frame_info: Handle) -> Result<()> {
    describe(env, element, stack_walker::activation(env, frame_info))
}

fn init_elements(env: &mut Env, elements: Handle, backtrace: Handle) -> Result<()> {
    for (index, frame) in backtrace::decode(env, backtrace).into_iter().enumerate().take(elements.length()) {
        env.scope(|env| describe(env, env.element(elements, index).expect("the library made the elements"), frame))?;
    }
    Ok(())
}

/// A `StackTraceElement[]`.
pub(crate) fn new_stack_trace<'s>(env: &mut Env<'s>, frames: &[Activation]) -> Result<Handle<'s>> {
    let class = stack_trace_element::CLASS.initialize(env)?;
    crate::reflect::new_array_of(env, class, frames, |env, &frame| {
        let element = env.allocate(class)?;
        describe(env, element, frame).map(|()| element)
    })
}

fn describe(env: &mut Env, element: Handle, frame: Activation) -> Result<()> {
    let (method, class) = (frame.method, frame.method.holder);
    let module = class.module();
    stack_trace_element::DECLARING_CLASS_OBJECT.set(element, env.mirror(class));
    stack_trace_element::DECLARING_CLASS.set(element, super::class::name(env, class)?);
    stack_trace_element::METHOD_NAME.set(element, env.symbol_string(method.name)?);
    stack_trace_element::FILE_NAME
        .set(element, class.info.source_file.map(|file| env.symbol_string(file)).transpose()?);
    stack_trace_element::MODULE_NAME.set(element, module.name.map(|name| env.symbol_string(name)).transpose()?);
    stack_trace_element::MODULE_VERSION
        .set(element, module.version.get().map(|text| env.new_string_mutf8(text.as_slice())).transpose()?);
    stack_trace_element::CLASS_LOADER_NAME
        .set(element, class.loader.object.get().and_then(|loader| class_loader::NAME.get(env, env.handle(loader))));
    let line = if method.is_native() { NATIVE_LINE } else { method.line_at(frame.bci).map_or(UNKNOWN_LINE, i32::from) };
    stack_trace_element::LINE_NUMBER.set(element, line);
    Ok(())
}
