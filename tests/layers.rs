//! Within the simulator and the learners, modules depend on each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type ModulePath = Vec<String>;

/// The source of each module below `folder`, without its tests and comments.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<ModulePath, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let name = file.file_stem().unwrap().to_str().unwrap();
        let own = (!["lib", "mod"].contains(&name)).then(|| name.to_owned());
        let path: ModulePath = parent.iter().cloned().chain(own).collect();
        if file.is_dir() {
            read_modules(&file, &path, modules);
        } else if !["tests", "testing"].contains(&name) {
            let source = fs::read_to_string(&file).unwrap();
            let lines = source.lines().take_while(|line| *line != "mod tests {");
            let code: Vec<_> = lines.map(|line| line.split("//").next().unwrap()).collect();
            modules.insert(path, code.join("\n"));
        }
    }
}

/// Every path in `code`, with the braces of `use` multiplied out.
fn paths(code: &str) -> Vec<ModulePath> {
    let spaced =
        |c: char| if c.is_alphanumeric() || c == '_' { c.into() } else { format!(" {c} ") };
    let code = code.split("::").map(|part| part.chars().map(spaced).collect::<String>());
    let code = code.collect::<Vec<_>>().join(" :: ");
    let (mut found, mut open, mut path) = (Vec::new(), Vec::<ModulePath>::new(), Vec::new());
    let mut continues = false;
    for word in code.split_whitespace() {
        match word {
            "::" => {}
            "{" if continues => open.push(std::mem::take(&mut path)),
            _ if continues => path.push(word.to_owned()),
            _ => {
                found.push(std::mem::take(&mut path));
                open.pop_if(|_| word == "}");
                path = open.last().into_iter().flatten().cloned().chain([word.into()]).collect();
            }
        }
        continues = word == "::";
    }
    found
}

/// The module that defines what `path` names in the module `from`, through any re-exports.
fn resolve(
    modules: &BTreeMap<ModulePath, Vec<ModulePath>>,
    from: &[String],
    path: &[String],
) -> ModulePath {
    let mut at = from.to_vec();
    for (place, name) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            _ if modules.contains_key(&child) => at = child,
            _ if place == 0 => break,
            _ => {
                let in_child = |import: &&ModulePath| {
                    import.len() > 1
                        && import.last() == Some(name)
                        && modules.contains_key(&[&at[..], &import[..1]].concat())
                };
                let import = modules[&at].iter().find(in_child);
                return import.map_or(at.clone(), |import| resolve(modules, &at, import));
            }
        }
    }
    at
}

/// For each module, the modules beside it that it or anything within it uses.
fn dependencies(name: &str) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let mut sources = BTreeMap::new();
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates");
    read_modules(&crates.join(name).join("src"), &[], &mut sources);
    let modules: BTreeMap<_, _> =
        sources.into_iter().map(|(at, code)| (at, paths(&code))).collect();
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for (user, named) in &modules {
        for used in named.iter().map(|path| resolve(&modules, user, path)) {
            if let Some(fork) = user.iter().zip(&used).position(|(a, b)| a != b) {
                uses.entry(user[..=fork].to_vec()).or_default().insert(used[..=fork].to_vec());
            }
        }
    }
    uses
}

#[test]
fn no_modules_depend_on_each_other_in_a_circle() {
    for name in ["qkernel-sim", "qkernel-learn"] {
        let mut uses = dependencies(name);
        assert!(uses.len() > 20, "{name} has only {uses:?}");
        while let Some(lowest) =
            uses.keys().find(|user| uses[*user].iter().all(|it| !uses.contains_key(it)))
        {
            uses.remove(&lowest.clone());
        }
        assert!(uses.is_empty(), "in {name}, these are in or above a circle: {uses:#?}");
    }
}

#[test]
fn a_job_knows_no_engine() {
    let mut sources = BTreeMap::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/qkernel-sim/src/job");
    read_modules(&folder, &[], &mut sources);
    let all: Vec<_> = sources.values().flat_map(|code| paths(code)).collect();
    let after = |name: &str| -> BTreeSet<_> {
        let pairs = all.iter().flat_map(|path| path.windows(2));
        pairs.filter(|pair| pair[0] == name).map(|pair| pair[1].as_str()).collect()
    };
    assert_eq!(after("engine"), ["ALL", "interface"].into());
    assert_eq!(after("Engine"), ["Auto"].into());
}
