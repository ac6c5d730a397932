//! LIBSVM and ARFF files.

use ndarray::array;

use super::*;

fn libsvm(text: &str) -> Result<Table> {
    with_file(text, |path| read_table(path, "label"))
}

#[test]
fn libsvm_is_read_with_its_zeros() {
    let clean = "1 1:0.5 3:0.2\n-1 2:0.7 3:0.1\n";
    let x = array![[0.5, 0.0, 0.2], [0.0, 0.7, 0.1]];
    for text in [
        clean,
        &clean.replace('\n', " \r\n\r\n"),
        &clean.replace('\n', "\r").replace(' ', "\t"),
        "# made by a program\n+1 qid:7 1:.5 3:2e-1 # first\n-1 qid:7 2:0.7 3:0.1",
    ] {
        let read = libsvm(text).unwrap();
        assert_eq!(read.data, Dataset::new(x.clone(), [1, -1]).unwrap(), "{text:?}");
        assert_eq!((read.columns.concat(), read.left_out.len()), ("123".into(), 0));
    }
    assert_eq!(matrix(gzip(clean.as_bytes())).unwrap(), x);
    assert_eq!(libsvm("2.5\n3 1:4\n").unwrap().x, array![[0.0], [4.0]]);
}

#[test]
fn a_libsvm_test_file_may_lack_features_or_have_more() {
    let train = libsvm("1 1:0.5 3:0.2\n").unwrap();
    assert_eq!(like(&train, "1 1:2\n").unwrap().x, array![[2.0, 0.0, 0.0]]);
    let wider = like(&train, "1 2:2 4:9\n").unwrap();
    assert_eq!((&wider.x, &wider.left_out[..]), (&array![[0.0, 2.0, 0.0]], &["4".into()][..]));

    // scikit-learn counts from 0, which a test file need not show.
    let from_zero = libsvm("1 0:0.5 2:0.2\n").unwrap();
    assert_eq!(like(&from_zero, "1 1:2\n").unwrap().x, array![[0.0, 2.0, 0.0]]);
}

#[test]
fn libsvm_has_gaps_and_a_choice_of_columns() {
    let text = "1 1:0.5 2:? 3:4\nnan 1:1\n-1 3:2\n";
    let read = |reader: Reader, label| with_file(text, |path| reader.read_table(path, label));
    assert_refused(read(Reader::new().ignore([2]), "label"), "line 2: \"nan\" under \"label\"");
    let kept = read(Reader::new().missing(Missing::Keep), "label").unwrap();
    assert_eq!(gaps_marked(&kept.x), array![[0.5, -1.0, 4.0], [0.0, 0.0, 2.0]]);
    assert_eq!(read(Reader::new().missing(Missing::Drop), "label").unwrap().dropped_rows, [0, 1]);
    let chosen = read(Reader::new().columns([1]), "3").unwrap();
    assert_eq!(chosen.data, Dataset::new(array![[0.5], [1.0], [0.0]], [4, 0, 2]).unwrap());
}

#[test]
fn a_broken_libsvm_line_is_named() {
    for line in ["1 3:1 2:1", "1 2:1 2:1", "1 2:", "1 2:1,5", "1 x:1", "1 -2:1", "1 0.5", "1,2 3:1"]
    {
        assert_refused(libsvm(&format!("1 1:0.5\n\n{line}\n")), "line 3: ");
    }
    assert_refused(libsvm("1 1:0.5 2:nan\n"), "\"nan\" under \"2\" is a missing value");
    assert_refused(
        libsvm("1 1:2\n9007199254740993 1:3\n"),
        "line 2: \"9007199254740993\" has too many",
    );
    assert_refused(libsvm("1 4000000000:1\n"), "a table may have 1048576");
    assert_refused(libsvm(&"1 1000000:1\n".repeat(500_000)), "memory");
    assert_refused(table("1 1:0.5\n"), "no column \"y\"; its columns are \"label\", \"1\"");
}

const ARFF: &str =
    "@relation r\n@attribute a numeric\n@attribute class {p,q}\n@data\n0.1,p\n0.3,q\n";

#[test]
fn arff_is_read_in_every_spelling() {
    for text in [
        ARFF,
        &ARFF.replace('\n', "\r\n% it's a comment, 1\r\n\r\n"),
        &ARFF.replace("@attribute ", " @ATTRIBUTE\t").replace("@data", "@Data"),
        &ARFF.replace("class ", "'class'").replace(" a ", " \"a\" ").replace(",p", " , 'p' % x"),
        &ARFF.replace("class ", "class").replace("@data", "@inputs a\n@outputs class\n@data"),
    ] {
        let read = with_file(text, |path| read_table(path, "class")).unwrap();
        assert_eq!(read.data, Dataset::new(array![[0.1], [0.3]], ["p", "q"]).unwrap(), "{text:?}");
        assert_eq!(read.columns, ["a"]);
    }
}

#[test]
fn arff_has_quotes_gaps_identifiers_and_categories_that_are_numbers() {
    let text = "@relation 'a b'\n@attribute ID integer\n@attribute 'ward no.' {1, 2, 3}\n\
        @attribute y string\n@data\n7,3,'5% \"x\", it\\'s'\n8,?,u\n9,1,\"u\"\n9,3,u\n";
    assert_refused(table(text), "line 7, column 2: \"?\" under \"ward no.\" is a missing value");
    let read = table_by(&Reader::new().one_hot().missing(Missing::Drop), text).unwrap();
    assert_eq!(read.columns, ["ward no.=1", "ward no.=3"]);
    assert_eq!(read.y, ["5% \"x\", it's", "u", "u"].into());
    assert_eq!(read.left_out, ["ID"]);
}

#[test]
fn a_broken_arff_file_is_named() {
    let read = |text: String| with_file(text, |path| read_table(path, "class"));
    assert_refused(read(format!("{ARFF}{{0 1, 1 q}}\n")), "line 7: this row is sparse");
    assert_refused(read(format!("{ARFF}0.5\n")), "line 7, column 2: the row \"0.5\" ends");
    assert_refused(read(format!("{ARFF}0.5,'p\n")), "line 7, column 2: a quote opens here");
    assert_refused(read(ARFF.replace("@data\n", "")), "no rows of data");
}
