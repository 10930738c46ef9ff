//! The numbers, strings and errors of JDWP's packets. `ids.rs` adds what names something in the VM.

use vm::{Env, Throw};

/// The length, the identifier, the flags, and the command's name or the reply's error.
pub(super) const HEADER_SIZE: usize = 11;
/// The flag of a reply.
pub(super) const REPLY: u8 = 0x80;
/// `Event.Composite`, the only command that a VM sends.
const COMPOSITE: [u8; 2] = [64, 100];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Error {
    InvalidThread = 10,
    InvalidThreadGroup = 11,
    ThreadNotSuspended = 13,
    InvalidObject = 20,
    InvalidClass = 21,
    ClassNotPrepared = 22,
    InvalidMethod = 23,
    InvalidLocation = 24,
    InvalidField = 25,
    InvalidFrame = 30,
    NoMoreFrames = 31,
    OpaqueFrame = 32,
    TypeMismatch = 34,
    InvalidSlot = 35,
    InvalidModule = 42,
    InvalidClassFormat = 60,
    CircularClassDefinition = 61,
    FailsVerification = 62,
    CannotAddMethod = 63,
    CannotChangeSchema = 64,
    CannotChangeHierarchy = 66,
    CannotDeleteMethod = 67,
    UnsupportedVersion = 68,
    NamesDontMatch = 69,
    CannotChangeClassModifiers = 70,
    CannotChangeMethodModifiers = 71,
    CannotChangeClassAttribute = 72,
    NotImplemented = 99,
    AbsentInformation = 101,
    InvalidEventType = 102,
    IllegalArgument = 103,
    OutOfMemory = 110,
    Internal = 113,
    InvalidTag = 500,
    AlreadyInvoking = 502,
    InvalidIndex = 503,
    InvalidLength = 504,
    InvalidString = 506,
    InvalidClassLoader = 507,
    InvalidArray = 508,
    NativeMethod = 511,
    InvalidCount = 512,
}

pub(super) type Outcome<T = ()> = Result<T, Error>;

pub(super) fn require(condition: bool, error: Error) -> Outcome {
    if condition { Ok(()) } else { Err(error) }
}

/// For an allocation that has failed.
pub(super) fn out_of_memory(env: &Env, throw: Throw) -> Error {
    env.catch(throw);
    Error::OutOfMemory
}

/// What is left of a command. Reading past its end is the error that `java` gives.
pub(super) struct Input<'a>(pub(super) &'a [u8]);

impl<'a> Input<'a> {
    /// An unsigned number of up to eight bytes.
    pub(super) fn bits(&mut self, size: usize) -> Outcome<u64> {
        let bytes = self.0.split_off(..size).ok_or(Error::Internal)?;
        Ok(bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub(super) fn byte(&mut self) -> Outcome<u8> {
        self.bits(1).map(|bits| bits as u8)
    }

    pub(super) fn boolean(&mut self) -> Outcome<bool> {
        self.byte().map(|byte| byte != 0)
    }

    pub(super) fn int(&mut self) -> Outcome<i32> {
        self.bits(4).map(|bits| bits as i32)
    }

    pub(super) fn long(&mut self) -> Outcome<u64> {
        self.bits(8)
    }

    /// How many items follow. Each takes at least a byte.
    pub(super) fn count(&mut self) -> Outcome<usize> {
        let count = usize::try_from(self.int()?).map_err(|_| Error::IllegalArgument)?;
        require(count <= self.0.len(), Error::Internal).map(|()| count)
    }

    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    pub(super) fn bytes(&mut self) -> Outcome<&'a [u8]> {
        let count = self.count()?;
        self.0.split_off(..count).ok_or(Error::Internal)
    }

    pub(super) fn string(&mut self) -> Outcome<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

/// A packet that is being written. The default is none at all.
#[derive(Default)]
pub(super) struct Output(Vec<u8>);

impl Output {
    fn with_header(id: i32, flags: u8, last: [u8; 2]) -> Self {
        Self([&[0; 4][..], &id.to_be_bytes(), &[flags], &last].concat())
    }

    pub(super) fn reply(id: i32, error: Option<Error>) -> Self {
        Self::with_header(id, REPLY, error.map_or(0, |error| error as u16).to_be_bytes())
    }

    pub(super) fn composite(id: i32) -> Self {
        Self::with_header(id, 0, COMPOSITE)
    }

    pub(super) fn is_packet(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let length = self.0.len() as u32;
        self.0[..4].copy_from_slice(&length.to_be_bytes());
        self.0
    }

    /// The low bytes of a number.
    pub(super) fn bits(&mut self, bits: u64, size: usize) -> &mut Self {
        self.0.extend(&bits.to_be_bytes()[8 - size..]);
        self
    }

    pub(super) fn byte(&mut self, byte: u8) -> &mut Self {
        self.bits(byte.into(), 1)
    }

    pub(super) fn boolean(&mut self, value: bool) -> &mut Self {
        self.byte(value.into())
    }

    pub(super) fn int(&mut self, value: impl Into<i32>) -> &mut Self {
        self.bits(value.into() as u64, 4)
    }

    pub(super) fn count(&mut self, count: usize) -> &mut Self {
        self.bits(count as u64, 4)
    }

    pub(super) fn long(&mut self, value: u64) -> &mut Self {
        self.bits(value, 8)
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).0.extend(bytes);
        self
    }

    pub(super) fn string(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// A string from the modified UTF-8 of class files.
    pub(super) fn name(&mut self, text: &[u8]) -> &mut Self {
        self.string(&classfile::mutf8::to_str(text))
    }

    pub(super) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let items = Vec::from_iter(items);
        self.count(items.len());
        items.into_iter().fold(self, &mut write)
    }
}
