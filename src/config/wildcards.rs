//! The files that a pattern with wildcards names.

use glob::{MatchOptions, Paths};

use super::limits::MAX_SEARCHED_FOLDERS;

pub fn search(pattern: &str, options: MatchOptions) -> Result<Paths, String> {
    let paths = |pattern| glob::glob_with(pattern, options).map_err(|error| error.msg.to_owned());
    let found = paths(pattern)?;
    if let Some(last) = pattern.rfind("**")
        && paths(&pattern[..last + 2])?.nth(MAX_SEARCHED_FOLDERS).is_some()
    {
        return Err(format!(
            "`**` leads to more than {MAX_SEARCHED_FOLDERS} folders, perhaps through links that \
             form a loop; name the folders instead"
        ));
    }
    Ok(found)
}
