//! Missing values and columns of words.

use ndarray::array;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qkernel_runtime::testing::on_every_machine;

use super::arrays::npy;
use super::*;

fn one_hot() -> Reader {
    Reader::new().one_hot()
}

#[test]
fn the_error_names_the_setting_that_goes_on() {
    assert_refused(table("a,b,y\n0.3,,p\n0.1,2,q\n"), "missing value; set `Reader::missing`");
    assert_refused(table("a,y\n0.3,p\n0.1,?\n"), "the label is \"?\"; set `Reader::missing`");
    assert_refused(table("a,sex,y\n0.3,m,p\n0.1,f,q\n"), "not a number; set `Reader::one_hot`");
}

#[test]
fn rows_with_gaps_are_dropped_or_kept_but_never_without_a_label() {
    let text = "a,note,b,y\n1,,NA,p\n2,,3,q\n\n4,x,5,\n?,x,6,q\n";
    let read = |missing| table_by(&Reader::new().ignore(["note"]).missing(missing), text).unwrap();
    let complete = read(Missing::Drop);
    assert_eq!(complete.data, Dataset::new(array![[2.0, 3.0]], ["q"]).unwrap());
    assert_eq!(complete.dropped_rows, [0, 2, 3]);
    assert!(complete.to_string().ends_with("left out: note; 3 incomplete row(s) dropped"));
    assert_eq!(like(&complete, "b,a,y\n1,,p\n1,2,p\n").unwrap().dropped_rows, [0]);

    let all = read(Missing::Keep);
    assert_eq!(gaps_marked(&all.x), array![[1.0, -1.0], [2.0, 3.0], [-1.0, 6.0]]);
    assert_eq!((&all.y, &all.dropped_rows[..]), (&["p", "q", "q"].into(), &[2][..]));

    let dropping = Reader::new().missing(Missing::Drop);
    assert_eq!(table_by(&dropping, "a,y\n1,0.5\n2,NaN\n").unwrap().y, [0.5].into());
    assert_refused(table_by(&dropping, "a,b,y\n1,,p\n2,,q\n"), "every row has a missing value");
    assert_refused(table_by(&dropping, "a,y\n1,p\ninf,q\n"), "is infinite");
    let last_is_mostly_empty = with_file("1.5,\n2.5,\n3.5,4\n", |path| dropping.read_matrix(path));
    assert_eq!(last_is_mostly_empty.unwrap(), array![[3.5, 4.0]]);
}

#[test]
fn nan_in_an_array_is_missing_too() {
    let file =
        |last: f64| npy("<f8", "(2, 2)", &[1.0, 2.0, 3.0, last].map(f64::to_le_bytes).concat());
    let read =
        |missing, last| with_file(file(last), |p| Reader::new().missing(missing).read_matrix(p));
    assert_refused(read(Missing::Refuse, f64::NAN), "set `Reader::missing`");
    assert_eq!(read(Missing::Drop, f64::NAN).unwrap(), array![[1.0, 2.0]]);
    assert!(read(Missing::Keep, f64::NAN).unwrap()[[1, 1]].is_nan());
    assert_refused(read(Missing::Keep, f64::INFINITY), "is inf");
}

#[test]
fn a_test_file_gets_the_training_categories() {
    let train = table_by(&one_hot(), "doors,a,sex,y\n2,0.3,m,p\n5more,0.1,f,q\n4,0,f,q\n").unwrap();
    assert_eq!(train.columns, ["doors=2", "doors=4", "doors=5more", "a", "sex=f", "sex=m"]);
    let test = like(&train, "y;SEX;a;doors\np;m;0,5;4\n").unwrap();
    assert_eq!(test.x, array![[0.0, 1.0, 0.0, 0.5, 0.0, 1.0]]);
    assert_eq!(like(&test, "doors,a,sex,y\n4,0.5,m,p\n").unwrap().x, test.x);
    assert_refused(
        like(&train, "doors,a,sex,y\n2,1,m,p\n2,1,x,p\n"),
        "line 3, column 3: \"x\" under \"sex\" is not among the training table's categories, \
        which are \"f\", \"m\"",
    );
    assert_refused(
        like(&train, "doors,a,sex,y\n2,low,m,p\n"),
        "\"low\" under \"a\" is not a number",
    );
}

#[test]
fn slips_do_not_become_categories() {
    let read = |text| table_by(&one_hot(), text);
    assert_refused(read("a,y\n0.5,p\n3 mm,q\n0.25,q\n"), "line 3, column 1: \"3 mm\"");
    assert_refused(read("a,y\nmm,kind\n1,p\n2,q\n"), "remove a line of units");
    let slip = read("a,b,y\nabout 1,0.5,p\n2,1.5,q\n").unwrap_err().to_string();
    assert!(slip.ends_with("is not a number"), "{slip}");
    assert_refused(read("a,y\nmale,p\nMale,q\n"), "\"Male\" under \"a\" is spelt \"male\"");
    assert_refused(read("a,y\n1 200,p\n1 500,q\n"), "thousands separators");
    assert_refused(read("a,y\nm,p\n,q\n"), "is a missing value");
    let ages = format!("a,y\n{}unknown,p\n", lines(90, |row| format!("{},p", row % 30)));
    assert_refused(read(&ages), "line 92, column 1: \"unknown\"");
}

#[test]
fn a_table_may_have_no_number_at_all() {
    let clean = "cap,odour,y\nbell,none,edible\nflat,very foul,deadly\n";
    for separator in [",", ";", "\t", "|"] {
        for title in ["", "Mushrooms\n\n"] {
            let text = title.to_owned() + &clean.replace(',', separator);
            let read = table_by(&one_hot(), &text).unwrap();
            assert_eq!(read.x, array![[1.0, 0.0, 1.0, 0.0], [0.0, 1.0, 0.0, 1.0]], "{text:?}");
        }
    }
    let bare = |reader: Reader| with_file("e,b\np,f\n", |path| reader.read_table(path, "1"));
    assert_refused(bare(one_hot()), "if these are values, set `Reader::header`");
    assert_eq!(bare(one_hot().header(false)).unwrap().columns, ["2=b", "2=f"]);
}

#[test]
fn a_word_or_a_gap_may_first_appear_late_on_any_thread() {
    let text = format!("a,b,y\n{}many,,q\n", lines(300_000, |row| format!("{},0.5,p", row % 2)));
    on_every_machine(|| {
        let read = table_by(&one_hot().missing(Missing::Keep), &text).unwrap();
        let sums = gaps_marked(&read.x).sum_axis(ndarray::Axis(0));
        assert_eq!(sums, array![150_000.0, 150_000.0, 1.0, 149_999.0]);
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(0), ..Default::default() })]

    /// Index 0 of each list of cells is the missing one.
    #[test]
    fn any_table_is_encoded_cell_by_cell(mut rows in prop::collection::vec([0..4usize, 0..4, 0..4, 0..3], 0..30)) {
        rows.splice(0..0, [[1; 4], [2; 4], [3, 3, 3, 1]]);
        let cells = [["", "blue", "green", "red"], ["NA", "1.5", "2.5", "3.5"], ["?", "u", "v", "w"], ["", "p", "q", ""]];
        let line = |row: usize| [0, 1, 2, 3].map(|j| cells[j][rows[row][j]]).join(",");
        let text = format!("colour,a,kind,y\n{}", lines(rows.len(), line));
        let indicators = |index: usize| [1, 2, 3].map(|k| if index == 0 { -1.0 } else { f64::from(k == index) });
        for missing in [Missing::Drop, Missing::Keep] {
            let kept = rows.iter().filter(|row| row[3] > 0 && (missing == Missing::Keep || !row.contains(&0)));
            let expected = kept.flat_map(|&[colour, a, kind, _]| {
                [&indicators(colour)[..], &[[-1.0, 1.5, 2.5, 3.5][a]], &indicators(kind)].concat()
            });
            let read = table_by(&one_hot().missing(missing), &text).unwrap();
            prop_assert_eq!(Vec::from_iter(gaps_marked(&read.x)), Vec::from_iter(expected));
            prop_assert_eq!(read.y.len() + read.dropped_rows.len(), rows.len());
        }
    }
}
