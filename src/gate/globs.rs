//! Patterns for paths, read as in a `.gitignore` file.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

#[derive(Default)]
pub struct Globs(Vec<GlobMatcher>);

impl Globs {
    /// A pattern with no slash before its end matches at any depth.
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        let pattern = pattern.trim().trim_end_matches('/');
        if pattern.starts_with('!') {
            return Err("a pattern cannot be negated".into());
        } else if pattern.contains('\\') {
            return Err("write `/` between folders, on every system".into());
        } else if pattern.split('/').any(|part| part == "..") {
            return Err("it cannot lead out of the folder of this file".into());
        }
        let anchored = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
            _ if pattern.is_empty() || pattern == "." => return Err("it names nothing; `*` is every file".into()),
            Some(from_root) => from_root.to_owned(),
            None if pattern.contains('/') => pattern.to_owned(),
            None => format!("**/{pattern}"),
        };
        let glob = GlobBuilder::new(&anchored).literal_separator(true).build();
        self.0.push(glob.map_err(|error| error.kind().to_string())?.compile_matcher());
        Ok(())
    }

    /// What matches a folder matches all that is in it.
    pub fn cover(&self, relative: &Path) -> bool {
        let mut paths = relative.ancestors().filter(|path| !path.as_os_str().is_empty());
        paths.any(|path| self.0.iter().any(|glob| glob.is_match(path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_git_matches_them() {
        for (pattern, path, is_covered) in [
            ("old", "a/old/b.gwdl", true),
            ("old/", "a/old/b.gwdl", true),
            ("old", "a/older/b.gwdl", false),
            ("/old", "a/old/b.gwdl", false),
            ("./old", "old/b.gwdl", true),
            ("*.pnml", "a/b.pnml", true),
            ("a/*.pnml", "a/b/c.pnml", false),
            ("a/*.pnml", "b/a/c.pnml", false),
            ("a/**", "a/b/c.pnml", true),
            ("a/**/c.{gwdl,pnml}", "a/c.pnml", true),
        ] {
            let mut globs = Globs::default();
            globs.add(pattern).unwrap();
            assert_eq!(globs.cover(Path::new(path)), is_covered, "{pattern} on {path}");
        }
    }
}
