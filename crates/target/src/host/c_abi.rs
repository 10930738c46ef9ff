//! Calls to and from C functions whose signatures are known only at run time.
//!
//! Arguments and results travel in a [`Registers`], so two fixed pieces of code serve every signature.
#![expect(unsafe_code, reason = "calls through addresses, and is called by C")]

use std::io;
use std::mem::offset_of;

use smallvec::SmallVec;

pub use super::own::c_abi::VaList;
use super::own::c_abi::{self as own, INTEGER_ARGUMENTS, STACK_STORAGE, VECTOR_ARGUMENTS, invoke};
use crate::Pages;
pub use crate::asm::Location;

impl Location {
    pub fn of_result(is_float: bool) -> Self {
        if is_float { Self::Vector(0) } else { Self::General(0) }
    }

    /// The place that the JDK's linker means by a `VMStorage`, unless that is a placeholder.
    pub fn of_storage(kind: i8, index_or_offset: i32) -> Option<Self> {
        match kind {
            0 => Some(Self::General(index_or_offset as u8)),
            1 => Some(Self::Vector(index_or_offset as u8)),
            STACK_STORAGE => Some(Self::Stack(index_or_offset as usize / 8)),
            _ => None,
        }
    }

    /// The room that it takes in the JDK's buffer for a struct that is returned in registers.
    pub fn size(self) -> usize {
        if matches!(self, Self::Vector(_)) { 16 } else { 8 }
    }
}

/// Gives scalar arguments their locations, in order.
#[derive(Default)]
pub struct Assigner {
    integers: usize,
    vectors: u8,
    slots: usize,
}

impl Assigner {
    #[inline]
    pub fn next(&mut self, is_float: bool) -> Location {
        if is_float && self.vectors < VECTOR_ARGUMENTS {
            self.vectors += 1;
            Location::Vector(self.vectors - 1)
        } else if !is_float && self.integers < INTEGER_ARGUMENTS.len() {
            self.integers += 1;
            Location::General(INTEGER_ARGUMENTS[self.integers - 1])
        } else {
            self.slots += 1;
            Location::Stack(self.slots - 1)
        }
    }
}

/// The registers that carry arguments or results.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    general: [u64; 10],
    pub(crate) vectors: [u64; VECTOR_ARGUMENTS as usize],
}

impl Registers {
    #[inline]
    pub fn at(&mut self, register: Location) -> &mut u64 {
        match register {
            Location::General(number) => &mut self.general[usize::from(number)],
            Location::Vector(number) => &mut self.vectors[usize::from(number)],
            Location::Stack(_) => panic!("{register:?} is not a register"),
        }
    }
}

/// A call to C that is being put together.
#[derive(Default)]
pub struct Call {
    registers: Registers,
    stack: SmallVec<[u64; 8]>,
}

impl Call {
    #[inline]
    pub fn at(&mut self, location: Location) -> &mut u64 {
        let Location::Stack(slot) = location else { return self.registers.at(location) };
        self.stack.resize(self.stack.len().max(slot + 1), 0);
        &mut self.stack[slot]
    }

    /// Makes the call, which leaves its results in the registers.
    ///
    /// # Safety
    ///
    /// `function` is a C function that takes these arguments.
    pub unsafe fn invoke(&mut self, function: usize) {
        Location::OF_VECTOR_COUNT.inspect(|&it| *self.at(it) = VECTOR_ARGUMENTS.into());
        // SAFETY: the caller's promise.
        unsafe { invoke(&mut self.registers, function, self.stack.as_ptr(), self.stack.len()) };
    }
}

/// A call from C, while a [`Callback`] handles it. Results go into its registers.
#[repr(C)]
pub struct Incoming {
    pub registers: Registers,
    stack: *const u64,
}

impl Incoming {
    /// Offsets, for [`receive_with`](crate::receive_with).
    pub const VECTORS: usize = offset_of!(Registers, vectors);
    pub const STACK: usize = offset_of!(Self, stack);

    /// # Safety
    ///
    /// The caller passed an argument there.
    #[inline]
    pub unsafe fn argument(&mut self, location: Location) -> u64 {
        match location {
            // SAFETY: the caller's promise.
            Location::Stack(slot) => unsafe { self.stack.add(slot).read() },
            register => *self.registers.at(register),
        }
    }
}

type Handler = Box<dyn Fn(&mut Incoming) + Send + Sync>;

/// A closure that C can call as a function of any signature, until it is dropped.
pub struct Callback {
    code: Pages,
    _handler: Box<Handler>,
}

impl Callback {
    pub fn new(handler: impl Fn(&mut Incoming) + Send + Sync + 'static) -> io::Result<Self> {
        let handler: Box<Handler> = Box::new(Box::new(handler));
        let (data, entry) = ((&raw const *handler).expose_provenance(), receive as *const () as usize);
        let stub = own::jump_with(data, entry);
        Ok(Self { code: Pages::of_code(&stub)?, _handler: handler })
    }

    pub fn address(&self) -> usize {
        self.code.start().expose_provenance()
    }
}

/// Entered from a [`Callback`]'s stub, with its handler.
#[unsafe(naked)]
unsafe extern "C" fn receive() {
    extern "C" fn dispatch(handler: &Handler, incoming: &mut Incoming) {
        handler(incoming);
    }
    crate::receive_with!(dispatch)
}

/// Gives the thread IEEE 754's default arithmetic, as Java needs it, until this is dropped. C code may change the
/// rounding, or have subnormal numbers flushed to zero.
pub struct DefaultFloatModes {
    /// The control register as it was, if that had to change.
    outer: Option<u32>,
}

impl DefaultFloatModes {
    #[inline]
    pub fn enter() -> Self {
        Self { outer: own::other_float_modes().inspect(|_| own::set_float_modes(own::DEFAULT_FLOAT_MODES)) }
    }
}

impl Drop for DefaultFloatModes {
    #[inline]
    fn drop(&mut self) {
        self.outer.into_iter().for_each(own::set_float_modes);
    }
}

/// Runs `body` with the [default modes](DefaultFloatModes), and leaves the thread those that it had before.
pub fn with_default_float_modes<T>(body: impl FnOnce() -> T) -> T {
    let _modes = DefaultFloatModes::enter();
    let result = body();
    own::set_float_modes(own::DEFAULT_FLOAT_MODES);
    result
}

/// Code that only jumps to an address, and leaves the arguments of C as they are.
pub fn forwarder(address: usize) -> Vec<u8> {
    own::jump_with(0, address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_reach_c_in_registers_and_on_the_stack() {
        for count in [9, 10] {
            let (mut text, format) = ([0u8; 200], format!("{}\0", "%ld %.1f ".repeat(count)));
            let (mut call, mut assigner) = (Call::default(), Assigner::default());
            for fixed in [text.as_mut_ptr().expose_provenance(), text.len(), format.as_ptr().expose_provenance()] {
                *call.at(assigner.next(false)) = fixed as u64;
            }
            for number in 0..count {
                *call.at(assigner.next(false)) = number as u64;
                *call.at(assigner.next(true)) = (number as f64 + 0.5).to_bits();
            }
            // SAFETY: the arguments suit the format.
            unsafe { call.invoke(libc::snprintf as *const () as usize) };
            let length = *call.at(Location::of_result(false));
            let expected: String = (0..count).map(|number| format!("{number} {number}.5 ")).collect();
            assert_eq!(&text[..length as u32 as usize], expected.as_bytes());
        }
    }

    #[test]
    fn a_callback_sees_its_arguments_and_returns_a_result() {
        let callback = Callback::new(|incoming| {
            let mut assigner = Assigner::default();
            // SAFETY: the call below passes these.
            let mut next = |is_float| unsafe { incoming.argument(assigner.next(is_float)) };
            let digits = (0..9).fold(0, |digits, _| digits * 10 + next(false));
            let sum = digits as f64 + f64::from_bits(next(true));
            *incoming.registers.at(Location::of_result(true)) = sum.to_bits();
        })
        .unwrap();
        // SAFETY: a callback takes any signature.
        let function: extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, f64) -> f64 =
            unsafe { std::mem::transmute(callback.address()) };
        assert_eq!(function(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.25), 123_456_789.25);
    }
}
