//! The objects of the Vector API, each of which holds an array with its lanes.

use super::{allocation, barriers};
use crate::builder::Builder;
use crate::ir::{Access, Base, Fence, Location, Node, Op, Stamp, Storage, Type, Value};
use crate::vm::{ClassId, VectorClass};

fn payload(class: VectorClass, location: Location) -> Access {
    Access::new(Storage::Ref, Base::Object, class.payload_offset, location)
}

fn elements(class: VectorClass, location: Location) -> Access {
    let element = if class.is_mask { Storage::I8 } else { class.lane };
    Access { shift: None, ..Access::element(element).at(location) }
}

pub(super) fn boxed(b: &mut Builder, id: ClassId, vector: Value) -> Value {
    let class = b.vm.vector_class(id).expect("the class of a vector");
    let (link, length) = (b.class(class.payload_class), b.int(class.lanes as i32));
    let array = allocation::array(b, link, length, Stamp::exactly(class.payload_class));
    let elements = elements(class, Location::Bytes);
    match class.is_mask {
        true => b.store_mask(elements, &[array], class.lane, vector),
        false => b.store_bytes(elements, &[array], class.ty().size().ilog2() as u8, vector),
    }
    let object = allocation::instance(b, id);
    let store = Node::new(Op::Store(payload(class, Location::New)), Type::Void, &[object, array]);
    barriers::emit(b, &store, &store.args);
    b.effect(Op::Fence(Fence::StoreStore), &[]);
    object
}

pub(super) fn unboxed(b: &mut Builder, id: ClassId, object: Value) -> Value {
    let class = b.vm.vector_class(id).expect("the class of a vector");
    let load = Node::new(Op::Load(payload(class, Location::Immutable)), Type::Ref, &[object]);
    let (array, elements) = (barriers::emit(b, &load, &load.args), elements(class, Location::Immutable));
    match class.is_mask {
        true => b.load_mask(elements, &[array], class.lane, class.lanes),
        false => b.load_bytes(elements, &[array], class.ty().size().ilog2() as u8),
    }
}
