//! What the compiler, the linker, the image writer and the stack walker need to know of a machine.

use abi::frame::{RETURN_ADDRESS_SIZE, SLOT_SIZE};

use crate::asm::{Assembler, Reg};
use crate::{a64, host, x64};

/// An instruction set, with the conventions of Linux on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X64,
    A64,
}

pub(crate) struct Description {
    pub(crate) name: &'static str,
    pub(crate) linux_name: &'static str,
    pub(crate) java_name: &'static str,
    pub(crate) elf_machine: u16,
    pub(crate) interpreter: &'static str,
    /// The flags of `open` that differ: `O_DIRECTORY`, `O_NOFOLLOW` and `O_DIRECT`.
    pub(crate) open_flags: [i32; 3],
    /// The largest that its kernels use.
    pub(crate) page_size: u32,
    pub(crate) registers: Registers,
    pub(crate) frame: FrameLayout,
    pub(crate) code: CodeFormat,
    /// The baseline first. Each has all that those before it have.
    pub(crate) processors: &'static [Processor],
}

impl Architecture {
    pub const ALL: [Self; 2] = [Self::X64, Self::A64];

    const fn description(self) -> &'static Description {
        match self {
            Self::X64 => &x64::DESCRIPTION,
            Self::A64 => &a64::DESCRIPTION,
        }
    }

    pub const fn name(self) -> &'static str {
        self.description().name
    }

    /// As `uname -m` prints it, and as Rust's targets and a JDK's `release` file have it.
    pub const fn linux_name(self) -> &'static str {
        self.description().linux_name
    }

    /// The value of `os.arch`.
    pub const fn java_name(self) -> &'static str {
        self.description().java_name
    }

    /// The path of glibc's dynamic linker.
    pub const fn interpreter(self) -> &'static str {
        self.description().interpreter
    }

    /// By any of its usual names.
    pub fn named(name: &str) -> Option<Self> {
        let has_name =
            |it: &Self| [it.name(), it.linux_name(), it.java_name()].iter().any(|it| it.eq_ignore_ascii_case(name));
        if name == "arm64" { Some(Self::A64) } else { Self::ALL.into_iter().find(has_name) }
    }

    /// What its flags of `open` are on the host.
    pub fn open_flags_on_host(self, flags: i32) -> i32 {
        let (own, hosts) = (self.description().open_flags, host::ARCHITECTURE.description().open_flags);
        let common = own.into_iter().fold(flags, |flags, flag| flags & !flag);
        own.into_iter().zip(hosts).filter(|it| flags & it.0 != 0).fold(common, |flags, it| flags | it.1)
    }

    /// `e_machine` in an ELF header.
    pub const fn elf_machine(self) -> u16 {
        self.description().elf_machine
    }
}

/// A set of CPU features that code may rely on.
#[derive(Debug, PartialEq, Eq)]
pub struct Processor {
    /// As `-march` takes it.
    pub name: &'static str,
    /// What it has beyond the baseline, for a message that says that one of them is missing.
    pub extensions: &'static str,
    /// The bytes in its widest vector, or 0 if compiled code uses none.
    pub vector_size: u32,
    /// Its vector extensions, as the Vector API knows them.
    pub vector_features: &'static str,
    pub has_fma: bool,
    /// Whether an atomic update is one instruction, and not a loop.
    pub has_atomics: bool,
    /// Whether it counts leading and trailing zeros in one instruction, and shifts by any register.
    pub has_bit_manipulation: bool,
}

/// Registers go by their numbers in the instruction set, as they do in stack maps.
pub struct Registers {
    /// Those of each class that can hold values are below this. At most 32.
    pub general: u8,
    pub float: u8,
    /// The general register that plays each role of the calling convention, in the order of [`Reg::ALL`].
    pub roles: [u8; Reg::ALL.len()],
    /// What a C function must keep, from the top down as [`Assembler::enter_from_c`] saves them.
    pub saved_for_c: &'static [u8],
    /// The number by which debuggers know each general register, and the return address.
    pub dwarf: &'static [u16],
    pub dwarf_return_address: u16,
}

impl Registers {
    pub const fn number(&self, register: Reg) -> u8 {
        self.roles[register.index()]
    }

    pub const fn dwarf_number(&self, register: Reg) -> u16 {
        self.dwarf[self.number(register) as usize]
    }
}

/// Where a call leaves its return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReturnAddress {
    /// At the stack pointer, which is its place in the callee's frame.
    Pushed,
    /// In a link register, until the callee makes its frame.
    InRegister,
}

/// What `abi::frame` leaves to the machine. Sizes do not count the return address.
pub struct FrameLayout {
    pub return_address: ReturnAddress,
    /// The frame of [`Assembler::save_registers`]. General register `n` is in slot `n`, and the floating-point
    /// registers follow.
    pub save_area_size: u32,
    /// The frame of [`Assembler::enter_from_c`].
    pub entry_frame_size: u32,
}

impl FrameLayout {
    /// The bytes from the stack pointer to the caller's frame, while a callee has no frame.
    pub const fn size_at_entry(&self) -> u32 {
        match self.return_address {
            ReturnAddress::Pushed => RETURN_ADDRESS_SIZE,
            ReturnAddress::InRegister => 0,
        }
    }

    /// The size of a compiled frame during a call. Code that has no frame makes the smallest before it throws.
    pub const fn size_in_call(&self, size: u32) -> u32 {
        if size == 0 && matches!(self.return_address, ReturnAddress::InRegister) { abi::frame::MIN_SIZE } else { size }
    }

    /// The bytes from the start of the save area to the frame whose registers it holds.
    pub const fn save_area_depth(&self) -> u32 {
        self.save_area_size + RETURN_ADDRESS_SIZE
    }

    pub(crate) const fn of(return_address: ReturnAddress, registers: &Registers) -> Self {
        let saved = registers.general as u32 + registers.float as u32;
        Self {
            return_address,
            save_area_size: abi::frame::aligned(SLOT_SIZE * saved),
            entry_frame_size: abi::frame::aligned(SLOT_SIZE * (registers.saved_for_c.len() as u32 + 1)),
        }
    }
}

/// What a linker needs to place code and to aim its calls. A direct call or jump has a *slot*: the four bytes that say
/// where it goes.
pub struct CodeFormat {
    /// Fills the gaps between methods, and traps.
    pub filler: u8,
    pub trampoline_size: usize,
    /// A jump that can replace the start of any method while all threads are at safepoints. It ends in its slot.
    pub forwarding_jump: &'static [u8],
    /// Where code ends in the range, so that a direct call reaches all of it.
    pub end: u32,
    /// A slot can change under a running thread only if it lies within one aligned block of so many bytes.
    pub atomic_block: u32,
}

/// A machine that code can be generated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub architecture: Architecture,
    /// An index into the architecture's processors.
    level: u8,
    page_size: u32,
}

impl Default for Target {
    fn default() -> Self {
        Self::HOST
    }
}

impl Target {
    /// Every machine that this process could be running on.
    pub const HOST: Self = Self::baseline(host::ARCHITECTURE);

    /// The oldest processor of the architecture, with the largest pages.
    pub const fn baseline(architecture: Architecture) -> Self {
        Self { architecture, level: 0, page_size: architecture.description().page_size }
    }

    /// The machine that this process is running on, with all that its processor can do.
    pub fn native() -> Self {
        Self { level: host::level(), ..Self::HOST }
    }

    /// The same with each processor of the architecture, oldest first.
    pub fn levels(self) -> impl Iterator<Item = Self> {
        (0..self.architecture.description().processors.len() as u8).map(move |level| Self { level, ..self })
    }

    /// `None` unless it is a power of two from the architecture's own size to `abi::range::MAX_PAGE_SIZE`.
    pub fn with_page_size(self, page_size: u32) -> Option<Self> {
        let sizes = self.architecture.description().page_size..=abi::range::MAX_PAGE_SIZE;
        (page_size.is_power_of_two() && sizes.contains(&page_size)).then_some(Self { page_size, ..self })
    }

    /// What the parts of an image and of the range are aligned to. The machine's own pages may be smaller.
    pub const fn page_size(self) -> u32 {
        self.page_size
    }

    pub const fn processor(self) -> &'static Processor {
        &self.architecture.description().processors[self.level as usize]
    }

    pub const fn registers(self) -> &'static Registers {
        &self.architecture.description().registers
    }

    pub const fn frame(self) -> &'static FrameLayout {
        &self.architecture.description().frame
    }

    pub const fn code(self) -> &'static CodeFormat {
        &self.architecture.description().code
    }

    /// Whether this process can run the target's code.
    pub fn runs_here(self) -> bool {
        self.architecture == host::ARCHITECTURE && (self.level == 0 || self.level <= host::level())
    }

    /// The form in which an image names its target.
    pub const fn to_bits(self) -> u16 {
        let doublings = (self.page_size / self.architecture.description().page_size).ilog2();
        (self.architecture as u16) << 8 | (doublings as u16) << 4 | self.level as u16
    }

    pub fn from_bits(bits: u16) -> Option<Self> {
        let architecture = Architecture::ALL.into_iter().find(|&it| it as u16 == bits >> 8)?;
        let target = Self::baseline(architecture).levels().nth((bits & 0xf).into())?;
        target.with_page_size(target.page_size << (bits >> 4 & 0xf))
    }

    /// Inlined, so that a runtime holds only the host's.
    #[inline(always)]
    pub fn assembler(self) -> Box<Assembler> {
        match self.architecture {
            Architecture::X64 => Box::new(x64::Assembler::new(self)),
            Architecture::A64 => Box::new(a64::Assembler::new(self)),
        }
    }

    /// Replaces the distance in all that looks like a direct call with what `map` makes of its place and of it. What
    /// looks like one stays the same, so the inverse of `map` gives the code back.
    pub fn map_calls(self, code: &mut [u8], map: impl Fn(usize, u32) -> u32) {
        match self.architecture {
            Architecture::X64 => x64::map_calls(code, map),
            Architecture::A64 => a64::map_calls(code, map),
        }
    }

    /// Writes the code that names `method` as the callee and jumps through its entry cell.
    #[inline]
    pub fn trampoline(self, method: u32) -> Vec<u8> {
        match self.architecture {
            Architecture::X64 => x64::trampoline(method),
            Architecture::A64 => a64::trampoline(method),
        }
    }

    /// Writes a function for C that passes `number` to a [`receive_with`](crate::receive_with). That lies `distance`
    /// bytes from its start. All thunks have one size.
    pub fn entry_thunk(self, number: u32, distance: i32) -> Vec<u8> {
        match self.architecture {
            Architecture::X64 => x64::entry_thunk(number, distance),
            Architecture::A64 => a64::entry_thunk(number, distance),
        }
    }

    /// Makes the call or jump whose slot has these `bytes`, and will be at offset `slot` of the range, go to
    /// `destination`.
    #[inline]
    pub fn aim(self, bytes: &mut [u8; 4], slot: u32, destination: u32) {
        match self.architecture {
            Architecture::X64 => *bytes = destination.wrapping_sub(slot + 4).to_le_bytes(),
            Architecture::A64 => a64::set_distance(bytes, destination.wrapping_sub(slot)),
        }
    }

    /// Undoes [`Target::aim`], if these are the bytes of such a slot.
    pub fn destination(self, bytes: [u8; 4], slot: u32) -> u32 {
        match self.architecture {
            Architecture::X64 => u32::from_le_bytes(bytes).wrapping_add(slot + 4),
            Architecture::A64 => a64::distance(bytes).wrapping_add(slot),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_survives_an_image_header() {
        for target in Architecture::ALL.into_iter().flat_map(|it| Target::baseline(it).levels()) {
            for target in [target, target.with_page_size(64 << 10).unwrap()] {
                assert_eq!(Target::from_bits(target.to_bits()), Some(target));
            }
        }
        for bits in [u16::MAX, Target::HOST.to_bits() | 0xf, Target::HOST.to_bits() | 0xf0] {
            assert_eq!(Target::from_bits(bits), None, "{bits:#x}");
        }
    }

    #[test]
    fn a_call_reaches_from_one_end_of_the_code_to_the_other() {
        for target in Architecture::ALL.map(Target::baseline) {
            let (first, last) = (abi::range::CODE_START, target.code().end - 4);
            for (slot, destination) in [(first, last), (last, first)] {
                let mut bytes = *target.code().forwarding_jump.last_chunk().unwrap();
                target.aim(&mut bytes, slot, destination);
                assert_eq!(target.destination(bytes, slot), destination);
            }
        }
    }

    #[test]
    fn flags_of_open_become_those_of_the_host() {
        let own = [libc::O_DIRECTORY, libc::O_NOFOLLOW, libc::O_DIRECT];
        for architecture in Architecture::ALL {
            let flags =
                architecture.description().open_flags.map(|flag| architecture.open_flags_on_host(flag | libc::O_RDWR));
            assert_eq!(flags, own.map(|flag| flag | libc::O_RDWR));
        }
    }

    #[test]
    fn mapping_calls_can_be_undone() {
        let code: Vec<u8> = (0..4096u32).flat_map(|it| it.wrapping_mul(0x9e37_79b9).to_le_bytes()).collect();
        for target in Architecture::ALL.map(Target::baseline) {
            let mut mapped = code.clone();
            target.map_calls(&mut mapped, |at, distance| distance.wrapping_add(at as u32));
            assert_ne!(mapped, code);
            target.map_calls(&mut mapped, |at, place| place.wrapping_sub(at as u32));
            assert_eq!(mapped, code);
        }
    }

    #[test]
    fn pages_are_powers_of_two_that_the_range_has_room_for() {
        assert!([0, 512, 48 << 10, 128 << 10].into_iter().all(|size| Target::HOST.with_page_size(size).is_none()));
    }
}
