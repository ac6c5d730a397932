//! Figures, read back with an XML parser and a PNG decoder.

use std::cell::Cell;

use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::{Array1, Array2, array};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use qkernel_data::{Dataset, Table, datasets, read_table};
use qkernel_learn::{CurveExperiment, Svm};
use qkernel_plot::{Figure, NotebookDisplay, Plot};
use qkernel_sim::{Circuit, FeatureMap};
use qkernel_spectra::{HaarSpectrum, RxSpectrum, Spectrum};
use qkernel_theory::{LearningCurve, ScalingLaw};
use rand::{RngExt, SeedableRng};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// What `read` finds in each element with this tag. No attribute may hold a NaN or an infinity.
fn each(figure: &Figure, tag: &str, read: impl Fn(roxmltree::Node) -> String) -> Vec<String> {
    let svg = figure.to_svg().unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    for attribute in document.descendants().flat_map(|node| node.attributes()) {
        let value = attribute.value();
        let broken = value.contains("NaN") || value.contains("inf");
        assert!(!broken || value.starts_with("data:"), "{attribute:?}");
    }
    document.descendants().filter(|node| node.has_tag_name(tag)).map(read).collect()
}

fn texts(figure: &Figure) -> Vec<String> {
    each(figure, "text", |node| node.text().unwrap_or_default().into())
}

/// The shades of a heat map's image.
fn pixels(figure: &Figure) -> Array2<u8> {
    let images =
        each(figure, "image", |node| node.attributes().next_back().unwrap().value().into());
    let png = BASE64_STANDARD.decode(images[0].split_once(',').unwrap().1).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut shades = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut shades).unwrap();
    Array2::from_shape_vec((frame.height as usize, frame.width as usize), shades).unwrap()
}

#[test]
fn every_result_has_a_labelled_figure() -> Outcome {
    let train = datasets::fashion_mnist(4)?.0.select(0..150)?;
    let map = FeatureMap::iqp(4).bandwidth(0.1);
    let gram = map.gram(&train.x)?;
    let spectrum = Spectrum::of(&gram)?;
    let target = spectrum.project(&train.y)?;
    let predicted = LearningCurve::new(&target).ridge(0.1).at(&[3, 10, 30, 100])?;
    let measured = CurveExperiment::new(&gram, &train.y).ridge(0.1).at(&[10, 30, 100])?;
    let tuner = Svm::new().tune(&map).folds(3);
    let (tuned, comparison) = (tuner.fit(&train.x, &train.y)?, tuner.compare(&train.x, &train.y)?);
    let (bandwidths, widths) = ([0.01, 0.03, 0.1], [4, 8, 12]);
    let largest =
        |(c, n): (usize, usize)| RxSpectrum::new(widths[n], bandwidths[c]).unwrap().largest();
    let fit =
        ScalingLaw::new().fit(&bandwidths, &widths, &Array2::from_shape_fn((3, 3), largest))?;
    let exact = RxSpectrum::new(40, 0.1)?.plot().label("Rx");
    let mut circuit = map.circuit(&train.x.row(0))?;
    circuit.cx(0, 2).swap(1, 3).cp(3, 2, 0.5).cz(0, 1).sdg(2);

    let figures = [
        (gram.plot().title("Gram matrix"), "column"),
        (spectrum.plot(), "eigenvalue η"),
        (target.plot(), "cumulative power C(k)"),
        (predicted.plot().overlay(measured.plot()), "measured"),
        (tuned.plot(), "balanced accuracy"),
        (comparison.plot(), "RBF"),
        (exact.overlay(HaarSpectrum::new(40)?.plot().label("Haar")), "Haar"),
        (map.bandwidth(1.0).plot(), "k(0, (t, …, t))"),
        (fit.plot(), "qubits n*"),
        (circuit.plot(), "Rzz"),
    ];
    for (figure, label) in &figures {
        assert!(texts(figure).contains(&label.to_string()), "{label} in {:?}", texts(figure));
    }
    let gallery = Figure::grid(figures.map(|(figure, _)| figure), 3).title("Gallery");
    gallery.save(concat!(env!("CARGO_TARGET_TMPDIR"), "/gallery.svg"))?;

    assert!(gram.notebook_html().contains("<p>150×150 matrix"));
    assert!(tuned.notebook_html().contains("<td>best</td>"));
    assert!(comparison.notebook_html().contains("<td>RBF</td>"));
    assert!(predicted.notebook_html().contains("<td>100</td>"));
    assert!(FeatureMap::rx(4).job(&train.x).plan()?.notebook_html().contains("closed-form"));
    Ok(())
}

#[test]
fn a_point_stands_at_the_ticks_of_its_values() {
    let figure = Figure::line([0.0, 2.0, 5.0], [1e-30, 1e-20, 1.0]).log_y();
    let place = |node: roxmltree::Node, axis| node.attribute(axis).unwrap().parse::<f64>().unwrap();
    let svg = figure.to_svg().unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let label = |text| document.descendants().find(|node| node.text() == Some(text)).unwrap();
    let line = document.descendants().find(|n| n.attribute("stroke") == Some("#0072b2")).unwrap();
    let (x, y) = line.attribute("d").unwrap().split('L').nth(1).unwrap().split_once(' ').unwrap();
    assert!((x.parse::<f64>().unwrap() - place(label("2"), "x")).abs() < 0.2);
    // A label's baseline is a little below its tick.
    assert!((y.parse::<f64>().unwrap() + 4.0 - place(label("10⁻²⁰"), "y")).abs() < 1.5);
}

#[test]
fn a_heat_map_has_row_0_at_the_top_in_any_memory_order() {
    let matrix = array![[0.0, 1.0], [0.5, f64::NAN]];
    let image = pixels(&matrix.plot());
    let last = image.nrows() - 1;
    assert_eq!(
        [[0, 0], [0, last], [last, 0], [last, last]].map(|at| image[at]),
        [0, 254, 127, 255]
    );
    assert_eq!(pixels(&matrix.t().plot()), image.t());
}

#[test]
fn a_heat_map_of_5000_random_rows_is_under_a_megabyte() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    // Blocks of noise, which neither averaging nor compression can shrink.
    let noise = Array2::from_shape_simple_fn((512, 512), || rng.random::<f64>());
    let matrix =
        Array2::from_shape_fn((5000, 5000), |(i, j)| noise[[i * 512 / 5000, j * 512 / 5000]]);
    assert!(matrix.plot().to_svg().unwrap().len() < 500_000);
}

#[test]
fn text_stays_text() -> Outcome {
    let folder = tempfile::tempdir()?;
    for text in ["<b>&", "=1+1", "$x^2$ and \\$5", "</text>\"'", "a\\\\$b$"] {
        let figure = Figure::line([1.0], [2.0]).label(text).x_label(text).y_label(text).title(text);
        let grid = Figure::grid([figure.clone()], 1).title(text);
        assert_eq!(texts(&grid).iter().filter(|shown| *shown == text).count(), 5, "{text}");
        assert!(!figure.to_html()?.contains("<b>"));
    }
    assert!(texts(&Figure::new().title("a\0b")).contains(&"a b".into()));
    let table = Table::new(Dataset::new(array![[1.0]], ["<b>&"])?, ["<i>"], "<u>");
    let html = table.notebook_html();
    assert!(
        html.contains("&lt;b&gt;&amp;") && !["<b>", "<i>", "<u>"].iter().any(|t| html.contains(t))
    );

    let path = folder.path().join("numbers.csv");
    Figure::points([1.0, 3.0], [2.0, 4.0]).label("=1+1").save_numbers(&path)?;
    assert!(std::fs::read_to_string(&path)?.contains("'=1+1"));
    assert_eq!(read_table(&path, "series")?.x, array![[1.0, 2.0, 0.0], [3.0, 4.0, 0.0]]);
    Ok(())
}

#[test]
fn mistakes_are_named_and_leave_an_earlier_file() -> Outcome {
    let folder = tempfile::tempdir()?;
    let (path, line) = (folder.path().join("a.svg"), Figure::line([1.0, 2.0], [3.0, 4.0]));
    line.save(&path)?;
    let mistakes = [
        (
            Figure::line([1.0], []).label("a").overlay(line.clone()),
            "1 values of y, one for each x, but found 0",
        ),
        (line.clone().error_bars([1.0]), "2 error bars, one for each point, but found 1"),
        (line.clone().log_y().y_range(0.0, 1.0), "0.0 to 1.0"),
        (line.clone().overlay(array![[1.0]].plot()), "only lines and points"),
        (Figure::grid([], 0), "columns of a grid is 0"),
        (FeatureMap::rx(usize::MAX).plot(), "the kernel's shape"),
        (
            Figure::kernel_shape(&FeatureMap::rx(1), &array![0.0], &Array1::ones(2)),
            "1 features in the direction, but found 2",
        ),
    ];
    for (figure, cause) in mistakes {
        let message = figure.save(&path).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(std::fs::read_to_string(&path)?, line.to_svg()?);
    assert!(line.save(folder.path().join("a.png")).unwrap_err().to_string().contains(".svg"));
    assert!(line.save(folder.path().join("no/a.svg")).unwrap_err().to_string().contains("a.svg"));
    Ok(())
}

#[test]
fn a_range_cuts_lines_off_at_the_axes() {
    let figure = Figure::line([0.0, 9.0], [0.0, 9.0]).x_range(0.0, 1.0);
    let defined = each(&figure, "clipPath", |n| format!("url(#{})", n.attribute("id").unwrap()));
    let used = each(&figure, "g", |node| node.attribute("clip-path").unwrap_or_default().into());
    assert!(used.contains(&defined[0]));
}

#[test]
fn what_is_left_out_is_counted() {
    let figure = Figure::line([1.0, 2.0, 3.0], [0.0, 1.0, f64::INFINITY]).log_y();
    assert!(texts(&figure).iter().any(|text| text.starts_with("2 of 3 points")));
    let mut circuit = Circuit::new(1000);
    circuit.h(0).cx(0, 999).h(usize::MAX);
    assert!(texts(&circuit.plot()).contains(&"showing 1 of 3 gates, on 32 of 1000 qubits".into()));
    assert!(
        texts(&Circuit::new(0).h(0).plot())
            .contains(&"showing 0 of 1 gates, on 0 of 0 qubits".into())
    );
    assert!(texts(&Figure::grid([], usize::MAX)).is_empty());
}

#[test]
fn any_numbers_give_a_small_well_formed_figure() {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    };
    let inputs = (prop::collection::vec([prop::num::f64::ANY; 3], 0..5), any::<bool>());
    let with_markers = Cell::new(0);
    let outcome = TestRunner::new(config).run(&inputs, |(rows, log)| {
        let column = |index: usize| rows.iter().map(move |row| row[index]);
        let chart = Figure::line(column(0), column(1)).markers().error_bars(column(2));
        let chart = if log { chart.log_x().log_y() } else { chart };
        // Only markers have a white outline.
        let outlines = each(&chart, "path", |path| path.attribute("stroke").unwrap_or("").into());
        with_markers.update(|count| count + usize::from(outlines.contains(&"#ffffff".into())));
        for figure in [chart.clone().y_range(1.0, 2.0), chart, Array2::from(rows.clone()).plot()] {
            prop_assert!((2..40).contains(&texts(&figure).len()));
            prop_assert!(figure.to_svg().unwrap().len() < 20_000);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(with_markers.get() > 100, "only {} charts showed a point", with_markers.get());
}
