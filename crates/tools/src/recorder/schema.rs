//! The types that the JDK declares for the VM, from its resource `metadata.bin`, and what recordings ask of each event.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use classfile::{Reader, Result, mutf8};
use rustc_hash::FxHashMap;

/// How a field's value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    /// One byte, also for a `boolean`.
    Byte,
    /// A variable-length integer of so many bits.
    Integer(u32),
    Float,
    Double,
    String,
    /// The key of a constant of the type at this index.
    Constant(usize),
    /// The fields of the type at this index.
    Struct(usize),
    /// A count, and the elements.
    Array,
}

pub(super) struct Field {
    pub(super) name: String,
    pub(super) encoding: Encoding,
}

#[derive(Default)]
pub(super) struct Type {
    pub(super) id: u64,
    pub(super) fields: Vec<Field>,
    pub(super) is_enabled: AtomicBool,
    pub(super) has_stack_trace: AtomicBool,
    /// In ticks, like the next two.
    pub(super) threshold: AtomicI64,
    /// The least time from one event to the next: a sampler's period, or what follows from a throttle. The
    /// greatest value lets none through.
    pub(super) spacing: AtomicI64,
    next: AtomicI64,
}

impl Type {
    /// Whether the spacing lets an event through now.
    pub(super) fn is_due(&self, now: i64) -> bool {
        let (spacing, next) = (self.spacing.load(Relaxed), self.next.load(Relaxed));
        // A recording with a shorter spacing may have replaced the one that set `next`.
        let has_passed = spacing != i64::MAX && (now >= next || next - now > spacing);
        spacing == 0
            || has_passed && self.next.compare_exchange(next, now.saturating_add(spacing), Relaxed, Relaxed).is_ok()
    }
}

pub(super) struct Schema {
    types: Vec<Type>,
    names: Vec<String>,
    indices: FxHashMap<String, usize>,
}

/// A field as the resource has it.
struct Declared {
    name: String,
    type_name: String,
    is_constant: bool,
    is_array: bool,
}

impl Schema {
    /// The format is the one that `jdk.jfr.internal.MetadataLoader` reads.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let reader = &mut Reader::new(bytes);
        let declared = (0..reader.u32()?).map(|_| read_type(reader)).collect::<Result<Vec<_>>>()?;
        let names: Vec<String> = declared.iter().map(|(name, ..)| name.clone()).collect();
        let indices: FxHashMap<_, _> = names.iter().cloned().zip(0..).collect();
        let field = |Declared { name, type_name, is_constant, is_array }| {
            let encoding = match (type_name.as_str(), indices.get(&type_name)) {
                _ if is_array => Encoding::Array,
                ("boolean" | "byte", _) => Encoding::Byte,
                ("char" | "short", _) => Encoding::Integer(16),
                ("int", _) => Encoding::Integer(32),
                ("long", _) | (_, None) => Encoding::Integer(64),
                ("float", _) => Encoding::Float,
                ("double", _) => Encoding::Double,
                ("java.lang.String", _) => Encoding::String,
                (_, Some(&index)) if is_constant => Encoding::Constant(index),
                (_, Some(&index)) => Encoding::Struct(index),
            };
            Field { name, encoding }
        };
        let make = |(_, id, fields): (_, _, Vec<_>)| Type {
            id,
            fields: fields.into_iter().map(field).collect(),
            ..Type::default()
        };
        Ok(Self { types: declared.into_iter().map(make).collect(), names, indices })
    }

    pub(super) fn at(&self, index: usize) -> &Type {
        &self.types[index]
    }

    pub(super) fn named(&self, name: &str) -> Option<&Type> {
        self.indices.get(name).map(|&index| &self.types[index])
    }

    pub(super) fn with_id(&self, id: i64) -> Option<(&str, &Type)> {
        self.names.iter().map(String::as_str).zip(&self.types).find(|(_, it)| it.id == id as u64)
    }
}

fn text(reader: &mut Reader) -> Result<String> {
    let length = reader.u16()?;
    Ok(mutf8::to_str(reader.bytes(length.into())?).into_owned())
}

fn skip_texts(reader: &mut Reader, count: usize) -> Result<()> {
    (0..count).try_for_each(|_| text(reader).map(drop))
}

fn flags<const N: usize>(reader: &mut Reader) -> Result<[bool; N]> {
    reader.bytes(N).map(|bytes| std::array::from_fn(|index| bytes[index] != 0))
}

fn read_field(reader: &mut Reader) -> Result<Declared> {
    let (name, type_name) = (text(reader)?, text(reader)?);
    skip_texts(reader, 2)?;
    let [is_constant, is_array, _unsigned] = flags(reader)?;
    skip_texts(reader, 3)?;
    let [_experimental] = flags(reader)?;
    Ok(Declared { name, type_name, is_constant, is_array })
}

/// A type's name, id and fields. An event's begin with the ones that its flags imply.
fn read_type(reader: &mut Reader) -> Result<(String, u64, Vec<Declared>)> {
    let fields = (0..reader.u32()?).map(|_| read_field(reader)).collect::<Result<Vec<_>>>()?;
    let name = text(reader)?;
    skip_texts(reader, 3)?;
    let [has_thread, has_stack_trace, has_start] = flags(reader)?;
    let is_periodic = !text(reader)?.is_empty();
    let [has_cutoff, _throttle] = flags(reader)?;
    skip_texts(reader, 1)?;
    let [_experimental, _internal] = flags(reader)?;
    let id = reader.u64()?;
    let [is_event, _relation] = flags(reader)?;
    let implicit = [
        (true, "startTime", "long"),
        (has_start && !is_periodic || has_cutoff, "duration", "long"),
        (has_thread, "eventThread", "java.lang.Thread"),
        (has_stack_trace && !is_periodic, "stackTrace", "jdk.types.StackTrace"),
    ];
    let implicit = implicit.into_iter().filter(|&(applies, ..)| is_event && applies).map(|(_, name, type_name)| {
        Declared { name: name.into(), type_name: type_name.into(), is_constant: true, is_array: false }
    });
    Ok((name, id, implicit.chain(fields).collect()))
}
