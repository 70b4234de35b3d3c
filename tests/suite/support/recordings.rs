//! The recordings of live servers in `tests/data/recordings`.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

const ARCHIVES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/recordings");

pub fn names() -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(ARCHIVES)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter_map(|file| file.strip_suffix(".tar.xz").map(str::to_owned))
        .collect();
    names.sort();
    names
}

/// The folder of a recording, unpacked once under the build directory. Do not write to it.
///
/// The name of one in a folder is its path, as in `spans/v035_t_bench`.
pub fn folder(name: &str) -> PathBuf {
    let archive = Path::new(ARCHIVES).join(format!("{name}.tar.xz"));
    let name = name.rsplit('/').next().unwrap();
    let size = archive.metadata().unwrap().len();
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{size}"));
    if !home.exists() {
        let mut tar = Vec::new();
        lzma_rs::xz_decompress(&mut BufReader::new(File::open(archive).unwrap()), &mut tar)
            .unwrap();
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        tar::Archive::new(&tar[..]).unpack(scratch.path()).unwrap();
        // Another test may win this race, with the same content.
        let _ = fs::rename(scratch.path(), &home);
    }
    home.join(name)
}

/// Its pages in order, each with its time in Unix milliseconds.
pub fn pages(name: &str) -> Vec<(i64, String)> {
    let mut pages: Vec<(i64, String)> = fs::read_dir(folder(name))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "prom"))
        .filter_map(|path| {
            let millis = path.file_stem()?.to_str()?.parse().ok()?;
            Some((millis, fs::read_to_string(path).unwrap()))
        })
        .collect();
    pages.sort();
    pages
}

/// The records of one of its `.jsonl` files.
pub fn records(name: &str, file: &str) -> Vec<serde_json::Value> {
    let text = fs::read_to_string(folder(name).join(file)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
