//! Disassembles a record.

use std::fmt::Write;

use compiler::record::Record;
use iced_x86::{Decoder, Formatter, IntelFormatter};

pub(super) fn listing(record: &Record, name: backend::Namer<'_>) -> String {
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
        backend::annotate(&mut line, record, start..end, name);
        _ = writeln!(text, "{line}");
    }
    text
}
