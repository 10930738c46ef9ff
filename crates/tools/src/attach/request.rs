//! Reads a request: texts that each end in a zero byte.
//!
//! | Version | Texts |
//! |---|---|
//! | 1 | `1`, the operation, and three arguments |
//! | 2 | `2`, the size of the rest, the operation with its options after a space, and any number of arguments |

use std::io::{BufRead, BufReader, Read};

/// HotSpot's limit.
const LARGEST: u64 = 256 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Request {
    pub(super) operation: String,
    pub(super) arguments: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Malformed {
    #[error("this VM speaks the versions 1 and 2 of the attach protocol")]
    Version,
    #[error("the request is cut short, or is larger than {LARGEST} bytes")]
    Size,
}

impl Malformed {
    /// Clients know the first as a mismatch of protocols.
    pub(super) fn status(&self) -> i32 {
        if *self == Self::Version { 101 } else { super::operations::FAILED }
    }
}

impl Request {
    pub(super) fn read(input: impl Read) -> Result<Self, Malformed> {
        let mut input = BufReader::new(input).take(LARGEST);
        let mut arguments = Vec::new();
        let operation = match text(&mut input)?.as_str() {
            "1" => {
                let operation = text(&mut input)?;
                arguments = (0..3).map(|_| text(&mut input)).collect::<Result<_, _>>()?;
                operation
            }
            "2" => {
                let size = text(&mut input)?.parse().ok().filter(|&size| size <= LARGEST);
                input.set_limit(size.ok_or(Malformed::Size)?);
                let operation = text(&mut input)?;
                while input.limit() > 0 {
                    arguments.push(text(&mut input)?);
                }
                // No option is offered, so none matters.
                operation.split(' ').next().unwrap_or_default().to_owned()
            }
            _ => return Err(Malformed::Version),
        };
        Ok(Self { operation, arguments })
    }

    /// One that was left out is empty.
    pub(super) fn argument(&self, index: usize) -> &str {
        self.arguments.get(index).map_or("", String::as_str)
    }
}

fn text(input: &mut impl BufRead) -> Result<String, Malformed> {
    let mut bytes = Vec::new();
    input.read_until(0, &mut bytes).ok().and_then(|_| bytes.pop_if(|last| *last == 0)).ok_or(Malformed::Size)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &str) -> Result<Request, Malformed> {
        Request::read(texts.replace('|', "\0").as_bytes())
    }

    #[test]
    fn reads_both_versions() {
        let jcmd = |arguments: &[&str]| {
            Ok(Request { operation: "jcmd".into(), arguments: arguments.iter().map(|&it| it.into()).collect() })
        };
        assert_eq!(read("1|jcmd|help|||"), jcmd(&["help", "", ""]));
        assert_eq!(read("2|22|jcmd streaming=1|help|more"), jcmd(&["help"]));
    }

    #[test]
    fn refuses_what_is_malformed() {
        assert_eq!(read("3|jcmd||||"), Err(Malformed::Version));
        for texts in ["", "1", "1|jcmd|help|", "2|x|", "2|-1|", "2|0|", "2|999999999|a|", "2|3|jcmd|", "2|9|jcmd|"] {
            assert_eq!(read(texts), Err(Malformed::Size), "{texts}");
        }
        assert_eq!(Request::read(std::io::repeat(b'1')), Err(Malformed::Size));
    }
}
