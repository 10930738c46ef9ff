//! Notes the questions that a compilation asks, and asks them again in another build.

use std::cell::RefCell;

use classfile::streams::{put_number, take_number};
use compiler::ir::Constant;
use compiler::specialization::Specialization;
use compiler::vm::{
    CallSite, Callee, ClassId, ClassInfo, Counters, FieldId, FieldInfo, Handler, LikelyTarget, Loadable, MethodId,
    MethodInfo, ObjectId, VectorClass, Vm,
};
use jit::{Identified, Linked};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use target::Target;
use vm::{Link, Method, meta};

use super::answers::{Answer, Id, Ids, Spelling};
use super::{Digest, put_bytes, take_bytes};

/// Its kind, and its arguments as [`Argument::note`] gives them.
type Question = (Kind, [u32; 4]);

#[derive(Default)]
struct Notes {
    /// Each once, in the order of their first asking.
    questions: Vec<Question>,
    seen: FxHashSet<Question>,
    texts: Vec<Vec<u8>>,
}

/// A view that notes what it is asked.
pub(in crate::compile) struct Recorder<'a> {
    pub(super) view: &'a dyn Vm,
    notes: RefCell<Notes>,
}

impl<'a> Recorder<'a> {
    pub(in crate::compile) fn new(view: &'a dyn Vm) -> Self {
        let seen = FxHashSet::with_capacity_and_hasher(200, Default::default());
        Self { view, notes: RefCell::new(Notes { seen, ..Notes::default() }) }
    }
}

trait Argument<'a>: Copy {
    /// One word, which may be a position among the `texts`.
    fn note(self, texts: &mut Vec<Vec<u8>>) -> u32;
    /// Appends a noted argument in the form that any build can [read](Self::read).
    fn write(word: u32, texts: &[Vec<u8>], ids: &Ids, out: &mut Vec<u8>) -> Option<()>;
    fn read(bytes: &mut &'a [u8], ids: &Ids) -> Option<Self>;
}

macro_rules! arguments {
    ($($number:ty),*; $($id:ident),*) => {
        $(impl Argument<'_> for $number {
            fn note(self, _: &mut Vec<Vec<u8>>) -> u32 {
                i32::from(self).cast_unsigned()
            }

            fn write(word: u32, _: &[Vec<u8>], _: &Ids, out: &mut Vec<u8>) -> Option<()> {
                put_number(out, word);
                Some(())
            }

            fn read(bytes: &mut &[u8], _: &Ids) -> Option<Self> {
                take_number(bytes)?.cast_signed().try_into().ok()
            }
        })*

        $(impl Argument<'_> for $id {
            fn note(self, _: &mut Vec<Vec<u8>>) -> u32 {
                self.0
            }

            fn write(word: u32, _: &[Vec<u8>], ids: &Ids, out: &mut Vec<u8>) -> Option<()> {
                ids.write($id(word), out)
            }

            fn read(bytes: &mut &[u8], ids: &Ids) -> Option<Self> {
                ids.read(bytes)
            }
        })*
    };
}

arguments!(u8, u16, i32, bool; ClassId, MethodId, FieldId, ObjectId);

/// No id is zero.
impl<'a, T: Argument<'a> + Id> Argument<'a> for Option<T> {
    fn note(self, texts: &mut Vec<Vec<u8>>) -> u32 {
        self.map_or(0, |id| id.note(texts))
    }

    fn write(word: u32, texts: &[Vec<u8>], ids: &Ids, out: &mut Vec<u8>) -> Option<()> {
        out.push((word != 0).into());
        if word == 0 { Some(()) } else { T::write(word, texts, ids, out) }
    }

    fn read(bytes: &mut &'a [u8], ids: &Ids) -> Option<Self> {
        if *bytes.split_off_first()? == 0 { Some(None) } else { T::read(bytes, ids).map(Some) }
    }
}

impl<'a> Argument<'a> for &'a [u8] {
    fn note(self, texts: &mut Vec<Vec<u8>>) -> u32 {
        let position = texts.iter().position(|text| text == self).unwrap_or(texts.len());
        if position == texts.len() {
            texts.push(self.to_vec());
        }
        position as u32
    }

    fn write(word: u32, texts: &[Vec<u8>], _: &Ids, out: &mut Vec<u8>) -> Option<()> {
        texts.get(word as usize).map(|text| put_bytes(out, text))
    }

    fn read(bytes: &mut &'a [u8], _: &Ids) -> Option<Self> {
        take_bytes(bytes)
    }
}

impl<'a> Argument<'a> for &'a str {
    fn note(self, texts: &mut Vec<Vec<u8>>) -> u32 {
        self.as_bytes().note(texts)
    }

    fn write(word: u32, texts: &[Vec<u8>], ids: &Ids, out: &mut Vec<u8>) -> Option<()> {
        <&[u8]>::write(word, texts, ids, out)
    }

    fn read(bytes: &mut &'a [u8], _: &Ids) -> Option<Self> {
        str::from_utf8(take_bytes(bytes)?).ok()
    }
}

/// Asks questions of a view, and keeps what tells their answers apart.
pub(super) struct Session<'a> {
    view: &'a dyn Vm,
    spelling: Vec<u8>,
    pub(super) ids: Ids,
}

impl<'a> Session<'a> {
    pub(super) fn new(view: &'a dyn Vm, method: Link<Method>) -> Self {
        let mut session = Self { view, spelling: Vec::with_capacity(8 << 10), ids: Ids::default() };
        session.hear(method.id());
        session
    }

    fn hear(&mut self, answer: impl Answer) {
        answer.spell(&mut Spelling { bytes: &mut self.spelling, ids: &mut self.ids });
    }

    /// Asks what [`Self::transcribe`] returned in another build. `None` if a question makes no sense in this one.
    pub(super) fn replay(&mut self, mut questions: &[u8]) -> Option<()> {
        while !questions.is_empty() {
            self.ask(&mut questions)?;
        }
        Some(())
    }

    /// Asks the recorded questions, and returns them in a form that any build can ask.
    pub(super) fn transcribe(&mut self, recorder: Recorder) -> Option<Vec<u8>> {
        let (Notes { questions, texts, .. }, mut written) = (recorder.notes.into_inner(), Vec::new());
        // The compiler keeps a method's blocks from one compilation to the next, and then does not ask for its
        // handlers.
        let with_handlers = |question @ (kind, words): Question| {
            [Some(question), (kind == Kind::method).then_some((Kind::handlers, words))].into_iter().flatten()
        };
        for question in questions.into_iter().flat_map(with_handlers) {
            let start = written.len();
            write(question, &texts, &self.ids, &mut written)?;
            self.ask(&mut &written[start..])?;
        }
        Some(written)
    }

    pub(super) fn digest(&self) -> Digest {
        *blake3::hash(&self.spelling).as_bytes().first_chunk().expect("a hash is longer")
    }
}

/// A changed class may have fewer constants, or others. The view takes it that verified code names the right ones.
fn has(holder: ClassId, index: u16) -> bool {
    usize::from(index) < holder.link().resolved.len()
}

fn has_descriptor(holder: ClassId, index: u16) -> bool {
    let constant = holder.link().constant(index);
    constant.member().is_some() || matches!(constant, meta::Constant::InvokeDynamic { .. })
}

/// Takes the methods of [`Vm`], each with what must hold of its arguments.
macro_rules! questions {
    ($($name:ident($($argument:ident: $type:ty),*) -> $answer:ty $(, if $condition:expr)?;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[expect(non_camel_case_types, reason = "each is named after a method")]
        enum Kind {
            $($name),*
        }

        #[deny(clippy::missing_trait_methods)]
        impl Vm for Recorder<'_> {
            $(fn $name(&self, $($argument: $type),*) -> $answer {
                let notes = &mut *self.notes.borrow_mut();
                let (given, mut words) = ([$($argument.note(&mut notes.texts)),*], [0; 4]);
                words[..given.len()].copy_from_slice(&given);
                notes.questions.extend(notes.seen.insert((Kind::$name, words)).then_some((Kind::$name, words)));
                self.view.$name($($argument),*)
            })*

            // The answers to these are the same in all builds with one JDK and the same settings.

            fn specialization(&self) -> Option<&dyn Specialization> {
                self.view.specialization()
            }

            fn counters(&self, method: MethodId, bci: u16, kind: Counters) -> Option<u32> {
                self.view.counters(method, bci, kind)
            }

            fn target(&self) -> Target {
                self.view.target()
            }

            fn mirror_link_offset(&self) -> u32 {
                self.view.mirror_link_offset()
            }

            fn referent_offset(&self) -> u32 {
                self.view.referent_offset()
            }
        }

        fn write((kind, words): Question, texts: &[Vec<u8>], ids: &Ids, out: &mut Vec<u8>) -> Option<()> {
            out.push(kind as u8);
            let mut words = words.into_iter();
            match kind {
                $(Kind::$name => {
                    $(<$type as Argument>::write(words.next()?, texts, ids, out)?;)*
                })*
            }
            Some(())
        }

        impl Session<'_> {
            /// Asks the question that `bytes` start with.
            fn ask(&mut self, bytes: &mut &[u8]) -> Option<()> {
                let (kind, view) = (*[$(Kind::$name),*].get(usize::from(*bytes.split_off_first()?))?, self.view);
                match kind {
                    $(Kind::$name => {
                        $(let $argument = <$type as Argument>::read(bytes, &self.ids)?;)*
                        $($condition.then_some(())?;)?
                        self.hear(view.$name($($argument),*));
                    })*
                }
                Some(())
            }
        }
    };
}

questions! {
    class(class: ClassId) -> ClassInfo<'_>;
    method(method: MethodId) -> MethodInfo<'_>;
    current(method: MethodId) -> MethodId;
    handlers(method: MethodId) -> Vec<Handler>;
    is_subtype(class: ClassId, supertype: ClassId) -> bool;
    class_named(context: ClassId, descriptor: &[u8]) -> Option<ClassId>;
    array_class(component: ClassId) -> Option<ClassId>;
    descriptor_at(holder: ClassId, index: u16) -> &[u8], if has_descriptor(holder, index);
    class_at(holder: ClassId, index: u16) -> Option<ClassId>, if has(holder, index);
    field_at(method: MethodId, index: u16, opcode: u8) -> Option<FieldInfo>,
        if has(method.link().constants.id(), index);
    callee_at(holder: ClassId, index: u16, opcode: u8) -> Option<Callee>, if has(holder, index);
    receiver_interface(holder: ClassId, index: u16, opcode: u8) -> Option<ClassId>, if has(holder, index);
    call_site(holder: ClassId, entry: u16) -> Option<CallSite>, if has(holder, entry);
    loadable_at(holder: ClassId, index: u16) -> Loadable, if has(holder, index);
    select(receiver: ClassId, method: MethodId) -> Option<MethodId>;
    is_final(method: MethodId) -> bool;
    is_overridden(method: MethodId) -> bool;
    has_one_concrete_subtype(class: ClassId) -> bool;
    likely_targets(caller: MethodId, bci: u16, callee: MethodId, bound: Option<ClassId>) -> SmallVec<[LikelyTarget; 2]>;
    branch_probability(method: MethodId, bci: u16) -> Option<f32>;
    switch_probabilities(method: MethodId, bci: u16) -> Option<Vec<f32>>;
    only_class_seen(method: MethodId, bci: u16) -> Option<ClassId>;
    may_speculate(method: MethodId, bci: u16) -> bool;
    is_slow_path(method: MethodId) -> bool;
    optimized_size(method: MethodId) -> Option<u32>;
    starts_line(method: MethodId, bci: u16) -> bool;
    statics(class: ClassId, references: bool) -> Option<ObjectId>;
    mirror(class: ClassId) -> Option<ObjectId>;
    mirrored_class(object: ObjectId) -> Option<ClassId>;
    field_offset(class: ClassId, name: &str, descriptor: &str) -> Option<u32>;
    instance_fields(class: ClassId) -> Option<Vec<FieldInfo>>;
    has_final_fields(class: ClassId) -> bool;
    vector_class(class: ClassId) -> Option<VectorClass>;
    class_of(object: ObjectId) -> ClassId;
    array_length(array: ObjectId) -> Option<i32>;
    constant_field(field: FieldId, receiver: Option<ObjectId>) -> Option<Constant>;
    element(array: ObjectId, index: i32) -> Option<Constant>;
    method_handle_target(handle: ObjectId) -> Option<MethodId>;
    is_arena_state(field: FieldId) -> bool;
    settled_target(site: ObjectId) -> Option<ObjectId>;
    member_target(member: ObjectId) -> Option<Callee>;
}
