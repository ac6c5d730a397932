//! Seeded fuzzing: a damaged file gives finite values or an error, and never a panic.
//!
//! `QKERNEL_MUTATIONS=1000000 cargo test mutated` runs it for longer.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::arrays::{IDX, npy};
use super::*;

const TOKENS: [&str; 34] = [
    ",",
    ";",
    "\t",
    " ",
    "|",
    "\n",
    "\r",
    "\r\n",
    "\"",
    "\"\"",
    ".",
    "-",
    "e",
    "0",
    "y",
    "# ",
    "#",
    "'",
    "é",
    "−",
    "\u{a0}",
    "\u{feff}",
    "NaN",
    "1e999",
    "18446744073709551616",
    "(",
    ")",
    "\0",
    ":",
    "%",
    "\\",
    "{",
    "?",
    "id",
];

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        "a,b,y\n1.5,-2,u\n0.25,3e3,v\n",
        "Title;;\r\n\r\n;a;y\r\n0;1,5;\"u\r\n\"\"v\"\r\n1;2,25;w\r\n;;\r\n",
        "\"a\" \"y\"\n\"1\" 1.5 2\n\"2\"  0.5\t3\n",
        "y\n1,5\n2\n",
        "0,1\n0.5,2\n",
        "#\n1\n",
        "# a y\n1 0.5\n# note\n0.5 1\n",
        "No,a,sex,y\n1,0.3,m,p\n2,,f,q\n3,0.1,?,\n",
        "1 1:0.5 3:0.2 # note\n-1 qid:4 2:0.7 3:0.1\n",
        "@relation r\n@attribute a real\n@attribute 'y' {1,'u v'}\n@data\n0.1,'u v'\n?,1 % x\n",
        &format!("y\ta\n{}", "1\t-2.531250000e-1\n".repeat(230)),
    ];
    let files = ["numpy.npy", "numpy.npz", "numpy.txt", "pandas.csv"];
    let mut seeds = Vec::from(texts.map(Vec::from));
    seeds.extend(files.map(|name| std::fs::read(fixture(name)).unwrap()));
    seeds.extend([IDX.to_vec(), gzip(&IDX), npy(">c8", "(1,2,1)", &[1; 16])]);
    seeds
}

fn mutate(bytes: &mut Vec<u8>, random: &mut ChaCha8Rng) {
    let start = random.random_range(0..=bytes.len());
    let end = (start + random.random_range(0..8)).min(bytes.len());
    let token = TOKENS.choose(random).unwrap().as_bytes().to_vec();
    let (range, replacement) = match random.random_range(0..8) {
        0 => (start..bytes.len(), Vec::new()),
        1 => (start..end, Vec::new()),
        2 => (start..end, bytes[start..end].repeat(3)),
        3 => (start..end.min(start + 1), vec![random.random()]),
        4 => (start..end, token.iter().copied().cycle().take(end - start).collect()),
        5 => (start..end, token),
        _ => (start..start, token),
    };
    bytes.splice(range, replacement);
}

#[test]
fn mutated_files_never_panic() {
    let rounds = std::env::var("QKERNEL_MUTATIONS").map_or(20_000, |text| text.parse().unwrap());
    let (seeds, mut random) = (seeds(), ChaCha8Rng::seed_from_u64(0));
    let readers = [
        Reader::new(),
        Reader::new().header(true).decimal_comma(true),
        Reader::new().header(false).separator(' '),
        Reader::new().columns(["a"]),
        Reader::new().one_hot().missing(Missing::Drop),
    ];
    let (mut matrices, mut tables) = (0, 0);
    for _ in 0..rounds {
        let mut bytes = seeds.choose(&mut random).unwrap().clone();
        (0..random.random_range(1..6)).for_each(|_| mutate(&mut bytes, &mut random));
        let reader =
            if random.random() { &readers[0] } else { readers.choose(&mut random).unwrap() };
        let read_all = |path: &Path| {
            let matrix = reader.read_complex_matrix(path);
            assert!(matrix.iter().flatten().all(|value| value.is_finite()));
            let mut has_table = false;
            for table in ["y", "1", "label"].iter().flat_map(|label| reader.read_table(path, label))
            {
                assert_eq!(table.x.dim(), (table.y.len(), table.columns.len()));
                assert!(table.x.iter().all(|value| value.is_finite()) && table.y.classes().is_ok());
                assert_eq!(table.read_like(path).unwrap().data, table.data);
                has_table = true;
            }
            (matrix.is_ok(), has_table)
        };
        let outcome = std::panic::catch_unwind(|| with_file(&bytes, read_all));
        let (has_matrix, has_table) =
            outcome.unwrap_or_else(|_| panic!("{reader:?} on {}", bytes.escape_ascii()));
        matrices += usize::from(has_matrix);
        tables += usize::from(has_table);
    }
    assert!(
        matrices.min(tables) > rounds / 50,
        "only {matrices} matrices and {tables} tables were read"
    );
}
