//! Makes `java.lang.String`s.

use classfile::mutf8;

use crate::bindings::string;
use crate::strings::{LATIN1, UTF16};
use crate::{Env, Handle, Known, Result, Symbol};

impl<'s> Env<'s> {
    fn string_of(&mut self, bytes: &[u8], coder: i8) -> Result<Handle<'s>> {
        let value = self.new_primitive_array(bytes)?;
        let string = self.allocate(Known::String.class())?;
        string::VALUE.set(string, value);
        string::CODER.set(string, coder);
        Ok(string)
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> Result<Handle<'s>> {
        if units.iter().all(|&unit| unit < 256) {
            self.string_of(&units.iter().map(|&unit| unit as u8).collect::<Vec<_>>(), LATIN1)
        } else {
            self.string_of(&units.iter().flat_map(|unit| unit.to_ne_bytes()).collect::<Vec<_>>(), UTF16)
        }
    }

    pub fn new_string(&mut self, text: &str) -> Result<Handle<'s>> {
        if text.is_ascii() {
            return self.string_of(text.as_bytes(), LATIN1);
        }
        self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    /// A string from modified UTF-8, such as a [`Symbol`]'s.
    pub fn new_string_mutf8(&mut self, bytes: &[u8]) -> Result<Handle<'s>> {
        if bytes.is_ascii() { self.string_of(bytes, LATIN1) } else { self.new_string_utf16(&mutf8::to_utf16(bytes)) }
    }

    /// The interned string with the text of `symbol`.
    pub fn symbol_string(&mut self, symbol: Symbol) -> Result<Handle<'s>> {
        let string = self.new_string_mutf8(&symbol)?;
        Ok(self.intern(string))
    }
}
