//! Just enough of a VM to run records: an address range, threads, a linker and a few stubs.
//!
//! `object#n` is the reference `n`, and `class#n` and `method#n` are the link `n`.

use std::collections::HashMap;

use abi::{RuntimeCall, ThreadLocal, range};
use compiler::record::{Record, Symbol};
use compiler::vm::MethodId;
use goblet_backend::{Backend, Options};
use memmap2::{MmapMut, MmapOptions};
use target::asm::{Access, Assembler, Mem, Reg};
use target::{Architecture, Target};

const CODE_SIZE: usize = 1 << 20;

pub(crate) fn compile(text: &str, few_registers: bool) -> Record {
    compile_for(Target::HOST, text, few_registers)
}

fn backend(target: Target) -> Box<dyn Backend> {
    match target.architecture {
        Architecture::X64 => backend_x64::new(),
        Architecture::A64 => backend_a64::new(),
    }
}

pub(crate) fn listing(target: Target, text: &str) -> String {
    backend(target).listing(&compile_for(target, text, false), &|symbol| format!("{symbol:?}"))
}

fn compile_for(target: Target, text: &str, few_registers: bool) -> Record {
    let graph = compiler::ir::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let options =
        Options { target, verify: true, few_registers, is_fixed: &|object| object.0 % 2 == 0, ..Options::default() };
    backend(target).generate(&graph, &options).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The thread-locals of one thread.
pub(crate) struct Thread(Vec<u64>);

impl Thread {
    pub(crate) fn new() -> Self {
        Self(vec![0; ThreadLocal::TOTAL_SIZE as usize / 8])
    }

    pub(crate) fn address(&mut self) -> u64 {
        self.0.as_mut_ptr() as u64
    }

    pub(crate) fn get(&self, local: ThreadLocal) -> u64 {
        let word = self.0[local.offset() as usize / 8];
        if local.kind().size() == 4 { word >> (local.offset() % 8 * 8) & 0xffff_ffff } else { word }
    }

    pub(crate) fn set_word(&mut self, local: ThreadLocal, value: u64) {
        self.0[local.offset() as usize / 8] = value;
    }
}

/// The offset of some code in the range.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(crate) u32);

pub(crate) struct Machine {
    pub(crate) range: MmapMut,
    pub(crate) few_registers: bool,
    end: u32,
    callees: HashMap<Symbol, Entry>,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let mut range = MmapOptions::new().len(range::HEAP_START as usize).no_reserve_swap().map_anon().unwrap();
        let code = range[range::CODE_START as usize..].as_mut_ptr().cast();
        // SAFETY: the pages belong to the mapping.
        assert_eq!(unsafe { libc::mprotect(code, CODE_SIZE, libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC) }, 0);
        let mut machine = Self { range, few_registers: false, end: range::CODE_START, callees: HashMap::new() };
        machine.assemble(enter);
        machine
    }

    /// A machine with all registers, and one with few.
    pub(crate) fn both() -> [Self; 2] {
        [Self::new(), Self { few_registers: true, ..Self::new() }]
    }

    fn place(&mut self, code: &[u8]) -> Entry {
        let start = self.end;
        self.range[start as usize..][..code.len()].copy_from_slice(code);
        self.end += code.len().next_multiple_of(16) as u32;
        target::host::flush_instructions(&self.range[start as usize], code.len());
        Entry(start)
    }

    fn assemble(&mut self, write: impl FnOnce(&mut Assembler)) -> Entry {
        let mut asm = Target::HOST.assembler();
        write(&mut *asm);
        self.place(&asm.finish())
    }

    pub(crate) fn stub(&mut self, call: RuntimeCall, write: impl FnOnce(&mut Assembler)) {
        let entry = self.assemble(write);
        self.callees.insert(Symbol::Runtime(call), entry);
    }

    /// Compiles a method and fills its entry cell.
    pub(crate) fn define(&mut self, method: u32, text: &str) {
        let entry = self.compile(text);
        self.callees.insert(Symbol::Call(MethodId(method)), entry);
        self.write(method + abi::metadata::method::ENTRY, entry.0);
    }

    pub(crate) fn compile(&mut self, text: &str) -> Entry {
        self.link(&compile(text, self.few_registers))
    }

    /// The code for each level that this processor has.
    pub(crate) fn compile_for_levels(&mut self, text: &str) -> [Entry; 2] {
        [Target::HOST, Target::native()].map(|target| self.compile_for_level(target, text))
    }

    pub(crate) fn compile_for_level(&mut self, target: Target, text: &str) -> Entry {
        self.link(&compile_for(target, text, self.few_registers))
    }

    pub(crate) fn link(&mut self, record: &Record) -> Entry {
        let entry = self.place(&record.code);
        for relocation in &record.relocations {
            let field = entry.0 + relocation.offset;
            let value = match relocation.symbol {
                Symbol::Call(_) | Symbol::Runtime(_) => {
                    let mut slot = self.read(field).to_le_bytes();
                    record.target.aim(&mut slot, field, self.callees[&relocation.symbol].0);
                    u32::from_le_bytes(slot)
                }
                Symbol::Class(class) | Symbol::ClassHash(class) => class.0,
                Symbol::Method(method) => method.0,
                Symbol::Object(object) => object.0,
                Symbol::ObjectOffset(object) => object.0 << abi::object::REF_SHIFT,
            };
            self.write(field, value.wrapping_add_signed(relocation.addend));
        }
        target::host::flush_instructions(&self.range[entry.0 as usize], record.code.len());
        entry
    }

    pub(crate) fn write(&mut self, offset: u32, value: u32) {
        self.range[offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
    }

    pub(crate) fn read(&self, offset: u32) -> u32 {
        u32::from_le_bytes(self.range[offset as usize..][..4].try_into().unwrap())
    }

    pub(crate) fn run(&self, entry: Entry, args: &[u64]) -> u64 {
        self.run_on(&mut Thread::new(), entry, args)
    }

    pub(crate) fn run_on(&self, thread: &mut Thread, entry: Entry, args: &[u64]) -> u64 {
        thread.0[ThreadLocal::Arguments.offset() as usize / 8..][..args.len()].copy_from_slice(args);
        let base = self.range.as_ptr();

        // SAFETY: the code starts with `enter`, and the tests' methods stay within the range and the threads.
        unsafe {
            let enter: extern "C" fn(*const u8, u64, *const u8) -> u64 =
                std::mem::transmute(base.add(range::CODE_START as usize));
            enter(base, thread.address(), base.add(entry.0 as usize))
        }
    }
}

pub(crate) fn argument(position: i32) -> Mem {
    Mem::at(Reg::THREAD, ThreadLocal::Arguments.offset() as i32 + 8 * position)
}

/// `(base, thread, code)`: calls the code with the arguments that the thread holds.
fn enter(asm: &mut Assembler) {
    asm.enter_from_c();
    asm.mov(Reg::BASE, Reg::ARG[0]);
    asm.mov(Reg::THREAD, Reg::ARG[1]);
    asm.mov(Reg::RESULT, Reg::ARG[2]);
    Reg::ARG.into_iter().zip(0..).for_each(|(register, position)| asm.load(Access::U64, register, argument(position)));
    asm.call_to(Reg::RESULT);
    asm.return_to_c();
}
