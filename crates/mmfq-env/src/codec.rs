//! The bytes of a checkpoint: a signature, a format version, a length, a checksum and the content.
//!
//! This is the only module that knows bincode.

use std::io::{self, Write};

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The newest format that this release reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 2;
const SIGNATURE: &[u8; 8] = b"MMFQCKPT";
const HEADER_BYTES: usize = 24;
const MAX_BYTES: usize = if usize::BITS > 32 { (16u64 << 30) as usize } else { 1 << 30 };

/// Why bytes are not a usable checkpoint.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodecError {
    /// They do not start like one.
    #[error("it is not an mmfq checkpoint; name a folder that `mmfq train` wrote")]
    Foreign,
    /// A later release wrote them.
    #[error("it has format version {0}, newer than the {FORMAT_VERSION} that this mmfq reads; upgrade mmfq")]
    Newer(u32),
    /// The end is missing.
    #[error("it is truncated after {0} bytes; copy it again from where it was written")]
    Truncated(usize),
    /// They have changed since they were written.
    #[error("it is corrupt ({0}); copy it again from where it was written")]
    Corrupt(String),
}

fn format() -> impl Config {
    config::standard().with_fixed_int_encoding().with_limit::<MAX_BYTES>()
}

/// A value's bytes, with no header.
///
/// # Panics
///
/// If the value uses a feature of serde that bincode lacks.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // A vector that grew by doubling would briefly hold a large state three times over.
    let mut size = bincode::enc::write::SizeWriter::default();
    bincode::serde::encode_into_writer(value, &mut size, format()).expect("saved state is plain data");
    let mut bytes = vec![0; size.bytes_written];
    bincode::serde::encode_into_slice(value, &mut bytes, format()).expect("the bytes have been counted");
    bytes
}

/// Reads what [`encode`] wrote.
///
/// # Errors
///
/// If the bytes are not such a value.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    match bincode::serde::decode_from_slice(bytes, format()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(CodecError::Corrupt("bytes are left over".into())),
        Err(error) => Err(CodecError::Corrupt(error.to_string())),
    }
}

/// Writes a whole file: a value, and then bytes that may be too many to copy.
///
/// # Errors
///
/// If writing fails.
pub fn seal(value: &impl Serialize, tail: &[u8], file: &mut dyn Write) -> io::Result<()> {
    // bincode writes a vector of bytes as its length and then the bytes themselves.
    let head = encode(&(value, tail.len() as u64));
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&head);
    checksum.update(tail);
    let length = (head.len() + tail.len()) as u64;
    let header =
        [SIGNATURE, &FORMAT_VERSION.to_le_bytes()[..], &length.to_le_bytes(), &checksum.finalize().to_le_bytes()];
    [&header.concat(), &head, tail].into_iter().try_for_each(|part| file.write_all(part))
}

/// The format version of a file that [`seal`] wrote, and its content, for [`split`].
///
/// # Errors
///
/// Says whether the file is foreign, newer, truncated or corrupt.
pub fn unseal(file: &[u8]) -> Result<(u32, &[u8]), CodecError> {
    if !SIGNATURE.starts_with(&file[..file.len().min(SIGNATURE.len())]) {
        return Err(CodecError::Foreign);
    }
    let (header, content) = file.split_at_checked(HEADER_BYTES).ok_or(CodecError::Truncated(file.len()))?;
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let version = number(&header[8..12]) as u32;
    let length = number(&header[12..20]);
    let checksum = number(&header[20..]);
    if version > FORMAT_VERSION {
        Err(CodecError::Newer(version))
    } else if (content.len() as u64) < length {
        Err(CodecError::Truncated(file.len()))
    } else if version == 0 || content.len() as u64 > length || u64::from(crc32fast::hash(content)) != checksum {
        Err(CodecError::Corrupt("its checksum does not match".into()))
    } else {
        Ok((version, content))
    }
}

/// The value and the tail in a file's content.
///
/// # Errors
///
/// If the content is not such a value with its tail.
pub fn split<T: DeserializeOwned>(content: &[u8]) -> Result<(T, &[u8]), CodecError> {
    let ((value, tail_bytes), used) = bincode::serde::decode_from_slice::<(T, u64), _>(content, format())
        .map_err(|error| CodecError::Corrupt(error.to_string()))?;
    let tail = Some(&content[used..]).filter(|tail| tail.len() as u64 == tail_bytes);
    Ok((value, tail.ok_or_else(|| CodecError::Corrupt("its parts do not add up".into()))?))
}
