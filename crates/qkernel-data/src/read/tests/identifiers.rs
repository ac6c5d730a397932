//! Row numbers and identifiers never become features in silence.

use super::*;

const ROWS: &str = "1,0.3,p\n2,0.1,p\n3,0.9,q\n4,0.7,q\n";
const DOUBT: &str = "may number the rows, and so leak their labels; leave it out with \
    `Reader::ignore`, or use it as a feature with `Reader::keep`";

/// Forty rows that are sorted by class, after a first cell.
fn sorted(first: impl Fn(usize) -> String) -> String {
    lines(40, |row| format!("{},0.{},{}", first(row), row % 7, ["p", "q"][row / 20]))
}

#[test]
fn a_named_identifier_is_left_out_and_the_table_says_so() {
    let names =
        "rownames sample_id PassengerId PASSENGERID No X # S.No. RowNumber ID_REF Index ...1";
    for name in names.split(' ').chain(["Sample code number", "Unnamed: 0.1"]) {
        let text = format!("{name},a,y\n{ROWS}");
        let read = table(&text).unwrap();
        assert_eq!((read.columns.concat(), read.left_out.concat()), ("a".into(), name.into()));
        assert!(read.to_string().ends_with(&format!("; left out: {name}")), "{read}");
        assert_eq!(table_by(&Reader::new().keep([name]), &text).unwrap().columns, [name, "a"]);
    }
    assert_eq!(table(&format!(",a,y\n{ROWS}")).unwrap().left_out, ["(unnamed)"]);
}

#[test]
fn an_identifier_may_stand_anywhere_repeat_or_be_missing() {
    let text = "a,patient_id,note,y\n0.3,7,ok,p\n0.1,7,ok,p\n0.9,,ok,q\n";
    let read = table_by(&Reader::new().ignore(["note"]), text).unwrap();
    assert_eq!(read.left_out, ["patient_id", "note"]);
    assert_refused(
        table("id,a,y\n1,0.5,1\n2,1,1\nTotal,1.5,2\n,,\n"),
        "line 4, column 1: \"Total\"",
    );
    assert_refused(table("id,y\n1,p\n"), "no column of features once \"id\" is left out");
}

#[test]
fn a_feature_with_a_similar_name_stays() {
    for name in ["acid", "COVID", "x", "dose", "Reynolds number", "price_index"] {
        assert_eq!(table(&format!("{name},a,y\n{ROWS}")).unwrap().columns, [name, "a"]);
    }
    for text in [
        "ID,a,y\n0.5,1,p\n0.75,2,q\n",
        "NO,a,y\n12,1,p\n12,2,q\n",
        "X,a,y\n9,1,p\n4,2,q\n",
        "X,Y,y\n1,5,p\n2,3,q\n",
    ] {
        assert_eq!(table(text).unwrap().columns.len(), 2, "{text}");
    }
    let ages = format!("age,a,y\n{}", sorted(|row| (20 + row * row % 31).to_string()));
    let prices = format!("price,a,y\n{}", sorted(|row| (900 + 37 * row).to_string()));
    assert!([ages, prices].iter().all(|text| table(text).unwrap().left_out.is_empty()));
}

#[test]
fn without_a_telling_name_the_caller_decides() {
    let counting = sorted(|row| (row + 892).to_string());
    let shuffled = sorted(|row| (row * 17 % 53).to_string());
    let keys = sorted(|row| (842_302 + row * row * 991 % 65_537).to_string());
    for rows in [&counting, &shuffled, &keys, &sorted(|row| format!("{:e}", row as f64))] {
        let read = |reader: Reader| with_file(rows, |path| reader.read_table(path, "3"));
        assert_refused(read(Reader::new()), &format!("line 1, column 1: the column \"1\" {DOUBT}"));
        assert_eq!(read(Reader::new().ignore([1])).unwrap().columns, ["2"]);
        let kept = read(Reader::new().keep([1])).unwrap();
        assert_eq!(like(&kept, rows).unwrap().columns, ["1", "2"]);
    }
    for (name, rows) in [("year", &counting), ("Lfd", &shuffled), ("userid", &keys)] {
        assert_refused(table(&format!("{name},a,y\n{rows}")), &format!("{name:?} {DOUBT}"));
    }
    assert_refused(matrix(lines(40, |row| format!("0.5 {row}"))), "the column \"2\" may number");
    assert_eq!(matrix(lines(40, |row| format!("0.5 {row}.0"))).unwrap().ncols(), 2);
    assert_eq!(matrix(lines(40, |row| row.to_string())).unwrap().nrows(), 40);
}

#[test]
fn row_numbers_are_doubted_in_libsvm_files_and_arrays_too() {
    let text = lines(40, |row| format!("{} 1:0.{} 2:{}", row / 20, row % 7, row + 1));
    let read = |reader: Reader| with_file(&text, |path| reader.read_table(path, "label"));
    assert_refused(read(Reader::new()), &format!("the column \"2\" {DOUBT}"));
    assert_eq!(read(Reader::new().keep([2])).unwrap().x[[39, 1]], 40.0);

    let bytes = Vec::from_iter((0..40).flat_map(|row| [row, row % 7, row / 20]));
    let array = arrays::npy("|u1", "(40,3)", &bytes);
    let read = |reader: Reader| with_file(&array, |path| reader.read_table(path, "3"));
    assert_refused(read(Reader::new()), &format!("the column \"1\" {DOUBT}"));
    assert_eq!(read(Reader::new().ignore([1])).unwrap().left_out, ["1"]);
    assert_eq!(matrix(&array).unwrap().ncols(), 3);
}

#[test]
fn a_column_of_names_is_to_be_left_out_and_not_encoded() {
    let read = with_file("r1 0.3 p\nr2 0.1 p\nr3 0.9 q\n", |path| read_table(path, "3"));
    assert_refused(read, "\"r1\" is not a number; leave column \"1\" out with `Reader::ignore`");

    let text = format!("town,a,y\n{}", sorted(|row| "x".repeat(row + 1)));
    assert_refused(table(&text), "leave column \"town\" out");
    assert_refused(table_by(&Reader::new().one_hot(), &text), "one of 40 words");
    assert_eq!(table_by(&Reader::new().one_hot().keep(["town"]), &text).unwrap().x.ncols(), 41);
}
