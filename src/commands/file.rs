//! Text files as any editor saves them, and the folders that hold them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::text;

const MAX_BYTES: u64 = 16 << 20;
/// As git does, we take a file for binary if this much of it has a zero byte.
const SAMPLE_BYTES: u64 = 8 << 10;

pub fn read(path: &Path) -> io::Result<String> {
    read_from(File::open(path)?)
}

pub fn read_from(reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        let limit = format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, limit));
    }
    Ok(decode(&bytes))
}

/// `None` for a binary file, and for a data file that is too large to read.
pub fn read_if_text(path: &Path) -> io::Result<Option<String>> {
    let mut file = File::open(path)?;
    let mut sample = Vec::new();
    file.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let start = decode(&sample);
    if (sample.len() as u64) < SAMPLE_BYTES {
        return Ok((!start.contains('\0')).then_some(start));
    }
    if start.contains('\0') || (file.metadata()?.len() > MAX_BYTES && !text::mentions_spark(&start))
    {
        return Ok(None);
    }
    read_from(sample.chain(file)).map(Some)
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The files under a folder in order of name, without those that git would ignore. A link counts
/// if it leads to a file, as those in a mounted ConfigMap do.
pub fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    let mut walk = WalkBuilder::new(folder);
    // Workflows live in hidden folders. A user's own ignore list must not make a run differ from CI's.
    walk.hidden(false).require_git(false).git_global(false);
    walk.sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        entry.file_name() != ".git" && !entry.file_name().as_encoded_bytes().starts_with(b"..")
    });
    walk.build().filter_map(|entry| match entry {
        Ok(entry) if entry.path_is_symlink() => {
            entry.path().is_file().then(|| Ok(entry.into_path()))
        }
        Ok(entry) => entry.file_type()?.is_file().then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(error)),
    })
}

/// A path as messages show it. What was given for one may be a URL.
pub fn shown(path: &Path) -> String {
    let path = path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path);
    text::printable(&text::without_credentials(&path.to_string_lossy())).into_owned()
}
