//! The folder that a target is recorded in.

use std::collections::HashSet;

use crate::render::view::words::is_invisible;

/// File systems allow 255 bytes, and a number may follow.
const MAX_BYTES: usize = 200;

/// Gives each target a folder of its own. The same names in the same order get the same folders,
/// which is how a replay finds the configured target behind a folder.
#[derive(Default)]
pub struct FolderNames {
    /// In lower case, for file systems that ignore case.
    taken: HashSet<String>,
}

impl FolderNames {
    pub fn assign(&mut self, target: &str) -> String {
        let safe = safe(target);
        let (mut folder, mut copies) = (safe.clone(), 1);
        while !self.taken.insert(folder.to_lowercase()) {
            copies += 1;
            folder = format!("{safe}~{copies}");
        }
        folder
    }
}

/// One path component that is neither hidden nor mistaken for a flag.
fn safe(name: &str) -> String {
    let is_unsafe = |(at, character): (usize, char)| {
        is_invisible(character)
            || matches!(character, '/' | '\\')
            || (at == 0 && matches!(character, '.' | '-'))
    };
    let mut safe: String =
        name.char_indices().map(|each| if is_unsafe(each) { '_' } else { each.1 }).collect();
    safe.truncate(safe.floor_char_boundary(MAX_BYTES));
    if safe.is_empty() { "_".to_owned() } else { safe }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_stay_inside_and_apart() {
        let mut folders = FolderNames::default();
        let names = ["gpu-1:8000", "../up", "..", "a/b", "a_b", "A\\B", "\x1b[2J", "-rf", ""];
        assert_eq!(
            names.map(|name| folders.assign(name)),
            ["gpu-1:8000", "_._up", "_.", "a_b", "a_b~2", "A_B~3", "_[2J", "_rf", "_"]
        );
    }

    #[test]
    fn a_long_name_fits_a_file_system() {
        let mut folders = FolderNames::default();
        let [first, second] = ["a", "b"].map(|end| folders.assign(&("模".repeat(100) + end)));
        assert!(first != second && second.len() <= 255);
    }
}
