use crate::testing::clusters;
use crate::{Rbf, Svm, SvmModel};

/// Another program may write a file whose checksum is right and whose contents are not.
#[test]
fn no_wrong_integer_leads_to_a_panic() {
    let (x, y) = clusters(18, 3, 1);
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    Svm::new().tune(&Rbf::new()).folds(2).fit(&x, y).unwrap().save(&path).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    let (_, body) = text.trim().split_once('\n').unwrap();
    let pieces: Vec<&str> = body.split_inclusive([',', ':', '[', ']', '}']).collect();
    let (mut used, mut refused) = (0, 0);
    for (index, piece) in pieces.iter().enumerate() {
        let (number, rest) = piece.split_at(piece.len() - 1);
        for wrong in ["0", "19", "18446744073709551615"] {
            if number.parse::<u64>().is_err() {
                continue;
            }
            let body = [&pieces[..index], &[wrong, rest], &pieces[index + 1..]].concat().concat();
            let crc32 = crc32fast::hash(body.as_bytes());
            let header = r#"{"format":"qkernel-model","version":1,"kind":"svm","crc32":"#;
            std::fs::write(&path, format!("{header}{crc32}}}\n{body}")).unwrap();
            match SvmModel::load(&path) {
                Ok(model) => {
                    assert_eq!(model.predict(&x).unwrap().len(), 18);
                    used += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(used > 10 && refused > 30, "{used} were used and {refused} refused");
}
