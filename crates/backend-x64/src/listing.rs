//! Disassembles a record.

use std::fmt::Write;

use compiler::record::{Record, Symbol};
use iced_x86::{Decoder, Formatter, IntelFormatter};

/// One line for each instruction, with its relocations and its stack map. `name` describes a symbol.
pub fn listing(record: &Record, name: &dyn Fn(Symbol) -> String) -> String {
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_space_after_operand_separator(true);
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_uppercase_hex(false);
    style.set_branch_leading_zeros(false);
    style.set_show_branch_size(false);

    let mut text = String::new();
    let mut data_start = record.code.len() as u64;
    for instruction in Decoder::new(64, &record.code, 0) {
        if instruction.ip() >= data_start {
            break;
        }
        if instruction.is_ip_rel_memory_operand() {
            data_start = data_start.min(instruction.ip_rel_memory_address());
        }
        let (start, end) = (instruction.ip() as u32, instruction.next_ip() as u32);
        let mut line = format!("{start:04x}  ");
        formatter.format(&instruction, &mut line);
        for relocation in record.relocations.iter().filter(|it| (start..end).contains(&it.offset)) {
            _ = write!(line, " ; {}", name(relocation.symbol));
            if relocation.addend != 0 {
                _ = write!(line, " + {}", relocation.addend);
            }
        }
        for stack_map in record.stack_maps.iter().filter(|it| (start + 1..=end).contains(&it.return_offset)) {
            let scope = record.scopes[stack_map.scope as usize];
            _ = write!(line, " ; at {} {}", name(Symbol::Method(scope.method)), scope.bci);
            if stack_map.reference_registers != 0 || !stack_map.reference_slots.is_empty() {
                _ = write!(line, ", references {:#x} {:?}", stack_map.reference_registers, stack_map.reference_slots);
            }
            if let Some(pad) = stack_map.landing_pad {
                _ = write!(line, ", lands at {pad:#x}");
            }
        }
        _ = writeln!(text, "{line}");
    }
    text
}
