//! Text files as any editor saves them, and the folders that hold them.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use crate::entrances::files::may_size_anything;
use crate::text;

const MAX_BYTES: u64 = 16 << 20;
const MAX_RULES_BYTES: u64 = 128 << 10;
/// As git does, we take a file for binary if this much of it has a zero byte.
const SAMPLE_BYTES: u64 = 8 << 10;

pub fn read(path: &Path) -> io::Result<String> {
    read_from(File::open(path)?)
}

pub fn read_from(reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(too_large(MAX_BYTES >> 20, "MiB"));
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
    if start.contains('\0') || (file.metadata()?.len() > MAX_BYTES && !may_size_anything(&start)) {
        return Ok(None);
    }
    read_from(sample.chain(file)).map(Some)
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The files under a folder in order of name, without those that git would ignore. A link counts
/// if it leads to a file, as those in a mounted ConfigMap do.
///
/// The `ignore` crate's own walker opens any `.gitignore`, and waits for ever on a pipe.
pub fn walk(folder: &Path) -> Vec<anyhow::Result<PathBuf>> {
    let mut walk = FolderWalk::default();
    match folder.canonicalize() {
        Ok(real) => {
            let root = real.ancestors().position(|folder| folder.join(".git").exists());
            let above: Vec<&Path> =
                real.ancestors().skip(1).take(root.unwrap_or(usize::MAX)).collect();
            above.into_iter().rev().for_each(|folder| walk.add_rules(folder));
            walk.folder(folder, &real);
        }
        Err(error) => walk.fail(folder, error),
    }
    walk.found
}

#[derive(Default)]
struct FolderWalk {
    /// Those of the current folder and of the folders above it. The last that matches wins.
    rules: Vec<Gitignore>,
    found: Vec<anyhow::Result<PathBuf>>,
}

impl FolderWalk {
    /// `path` is as the user would write it, and `real` is absolute, as the rules need.
    fn folder(&mut self, path: &Path, real: &Path) {
        let mut entries: Vec<DirEntry> = match fs::read_dir(path).and_then(Iterator::collect) {
            Ok(entries) => entries,
            Err(error) => return self.fail(path, error),
        };
        entries.sort_by_cached_key(DirEntry::file_name);
        let outer_rules = self.rules.len();
        self.add_rules(real);
        for entry in entries {
            let (name, path) = (entry.file_name(), entry.path());
            let (real, is_dir) = (real.join(&name), entry.file_type().is_ok_and(|it| it.is_dir()));
            let mut matches = self.rules.iter().rev().map(|rules| rules.matched(&real, is_dir));
            let is_ignored = matches.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore());
            // A mounted ConfigMap holds each file a second time, under `..data`.
            if is_ignored || name == ".git" || name.as_encoded_bytes().starts_with(b"..") {
                continue;
            }
            if is_dir {
                self.folder(&path, &real);
            } else if path.is_file() {
                self.found.push(Ok(path));
            }
        }
        self.rules.truncate(outer_rules);
    }

    fn add_rules(&mut self, folder: &Path) {
        for path in [".gitignore", ".ignore"].map(|name| folder.join(name)) {
            match fs::metadata(&path) {
                Ok(file) if file.len() > MAX_RULES_BYTES && file.is_file() => {
                    self.fail(&path, too_large(MAX_RULES_BYTES >> 10, "KiB"));
                }
                // As git does, this passes over a line that is no pattern.
                Ok(file) if file.is_file() => self.rules.push(Gitignore::new(path).0),
                _ => {}
            }
        }
    }

    fn fail(&mut self, path: &Path, error: io::Error) {
        self.found.push(Err(anyhow::Error::new(error).context(shown(path))));
    }
}

fn too_large(limit: u64, unit: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("it is larger than the limit of {limit} {unit}"),
    )
}

/// A path as messages show it. What was given for one may be a URL.
pub fn shown(path: &Path) -> String {
    let path = path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path);
    text::printable(&text::without_credentials(&path.to_string_lossy())).into_owned()
}
