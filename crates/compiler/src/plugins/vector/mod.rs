//! The Vector API, whose operations all end in a method of `jdk.internal.vm.vector.VectorSupport`.
//!
//! Each plugin takes its operands out of their boxes and boxes its result. The builder cancels the one against the
//! other, and escape analysis removes the boxes that only frame states and merges use. The API's classes are
//! value-based, so no program may rely on their identity. Where a class or an operation is not constant, or the
//! target lacks the vector, the method's own Java code is compiled.
//!
//! A plugin assumes that the library has checked indices, counts and divisors, as it does before each such call. It
//! does not assume the classes of its operands, and tests each that is not known.

mod arithmetic;
mod lanes;
mod memory;

use super::Call;
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Condition, Constant, Stamp, Storage, Type, Value};
use crate::vm::{ClassId, MethodInfo, VectorClass, Vm};

/// Returns the result, any value if the method is `void`, or `None` to decline without having had an effect.
pub(crate) type Plugin = fn(&mut Site) -> Option<Value>;

const PLUGINS: &[(&str, Plugin)] = &[
    ("binaryOp", arithmetic::binary),
    ("blend", lanes::blend),
    ("broadcastInt", arithmetic::shift),
    ("compare", arithmetic::compare),
    ("compressExpandOp", lanes::compress_or_expand),
    ("convert", lanes::convert),
    ("extract", lanes::extract),
    ("fromBitsCoerced", lanes::from_bits),
    ("indexPartiallyInUpperRange", lanes::first_lanes),
    ("indexVector", arithmetic::add_index),
    ("insert", lanes::insert),
    ("libraryBinaryOp", arithmetic::in_library::<2>),
    ("libraryUnaryOp", arithmetic::in_library::<1>),
    ("load", memory::load),
    ("loadMasked", memory::load_masked),
    ("loadWithMap", memory::gather),
    ("maskReductionCoerced", lanes::reduce_mask),
    // Its fence only keeps HotSpot from reading a box too early.
    ("maybeRebox", |site| Some(site.args[0])),
    ("rearrangeOp", lanes::rearrange),
    ("reductionCoerced", arithmetic::reduce),
    ("selectFromOp", lanes::select_from),
    ("selectFromTwoVectorOp", lanes::select_from_two),
    ("store", memory::store),
    ("storeMasked", memory::store_masked),
    ("storeWithMap", memory::scatter),
    ("ternaryOp", arithmetic::ternary),
    ("test", lanes::test_mask),
    ("unaryOp", arithmetic::unary),
];

pub(crate) const SUPPORT: &[u8] = b"jdk/internal/vm/vector/VectorSupport";

pub(crate) fn find(vm: &dyn Vm, method: &MethodInfo) -> Option<Plugin> {
    if !method.is_boot || !method.is_static || vm.class(method.holder).name != SUPPORT {
        return None;
    }
    PLUGINS.iter().find(|it| it.0.as_bytes() == method.name).map(|it| it.1)
}

/// Whether the method belongs to the public part of the API, or to what lies between that and its plugins.
pub(crate) fn is_in_api(vm: &dyn Vm, method: &MethodInfo) -> bool {
    method.is_boot && vm.class(method.holder).name.starts_with(b"jdk/incubator/vector/")
}

/// A class whose objects compiled code can keep in registers.
#[derive(Clone, Copy)]
struct Species {
    id: ClassId,
    lane: Storage,
    lanes: u32,
    ty: Type,
    is_mask: bool,
}

/// A call that is being replaced.
pub(crate) struct Site<'s, 'a> {
    b: &'s mut Builder<'a>,
    args: &'s [Value],
    /// The paths on which an operand is null or of another class. Nothing has had an effect on them.
    pub(crate) unexpected: Label,
}

impl<'s, 'a> Site<'s, 'a> {
    pub(crate) fn new(b: &'s mut Builder<'a>, call: &'s Call) -> Self {
        Self { b, args: call.args, unexpected: Label::default() }
    }

    fn constant(&self, position: usize) -> Option<i64> {
        self.b.graph.as_integer(self.args[position])
    }

    /// The class that an argument names, if the target has vectors of its size.
    fn species(&self, position: usize) -> Option<Species> {
        let Constant::Object(mirror) = self.b.graph.as_constant(self.args[position])? else { return None };
        let id = self.b.vm.mirrored_class(mirror)?;
        let class @ VectorClass { lane, lanes, is_mask, .. } = self.b.vm.vector_class(id)?;
        Some(Species { id, lane, lanes, ty: class.ty(), is_mask })
    }

    fn operand(&mut self, species: Species, position: usize) -> Value {
        let (b, object) = (&mut *self.b, self.args[position]);
        b.goto_if_constant(Condition::Eq, object, 0, RARELY, &mut self.unexpected);
        let (actual, expected) = (b.class_of(object), b.class(species.id));
        b.goto_if(Condition::Ne, actual, expected, RARELY, &mut self.unexpected);
        b.refine(object, Stamp::exactly(species.id));
        b.unbox_vector(species.id, object)
    }

    /// The mask that comes with a vector of this type, whose class another argument names. Null chooses all lanes.
    fn mask(&mut self, ty: Type, class: usize, position: usize) -> Option<Value> {
        if self.b.graph.as_constant(self.args[position]) == Some(Constant::Null) {
            return Some(self.b.constant(Constant::Mask(ty, true)));
        }
        Some(self.operand(self.species(class).filter(|it| it.ty == ty)?, position))
    }

    fn result(&mut self, species: Species, vector: Value) -> Option<Value> {
        Some(self.b.box_vector(species.id, vector))
    }
}
