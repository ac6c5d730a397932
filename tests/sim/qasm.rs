//! OpenQASM, out and in again, and what is refused.

use qkernel::sim::SimError;

use super::*;

fn imported(statements: &str) -> Result<Circuit, SimError> {
    Circuit::from_qasm(&format!("OPENQASM 3.0;\nqubit[3] q; // three\n{statements}"))
}

#[test]
fn a_map_comes_back_from_its_program_with_its_bandwidths() {
    let random = (0..8).map(|seed| random_trainable_map(12, 5, 60, seed));
    for map in random.chain([FeatureMap::iqp(12), FeatureMap::evo(12), FeatureMap::qiskit_zz(12)]) {
        let (map, x) = (
            map.bandwidth(0.3).feature_bandwidths(&Vec::from_iter((0..12).map(|j| 0.2 * j as f64))),
            rows(1, 12, 0),
        );
        let again = FeatureMap::from_qasm(&map.to_qasm().unwrap())
            .unwrap()
            .parameters(map.current_parameters());
        let stored: FeatureMap =
            serde_json::from_str(&serde_json::to_string(&again).unwrap()).unwrap();
        let [found, expected] =
            [&stored, &map].map(|map| map.state(&x.row(0)).unwrap().amplitudes().unwrap());
        assert_same_state(&found, &expected, &map);
    }
    assert!(FeatureMap::rx(11).to_qasm().unwrap().contains("rx(_x_02_) q[2];"));
}

#[test]
fn a_wide_map_comes_back_as_the_gates_that_it_was() {
    for map in [FeatureMap::iqp(60), FeatureMap::qiskit_zz(60), FeatureMap::iqp(60).bandwidth(0.01)]
    {
        let again = FeatureMap::from_qasm(&map.to_qasm().unwrap()).unwrap();
        assert_eq!(again.symbolic_circuit().unwrap().gates().len(), 2 * (2 * 60 + 1));
    }
}

#[test]
fn only_a_true_coupling_of_all_pairs_becomes_one_gate() {
    let cases = [
        (["t*x0*x1", "x2*t*x0", "x1*x2*t"], true),
        (["x0*x1/2", "0.5*x0*x2", "x1*(x2/2)"], true),
        (["0.4", "0.4", "0.4"], true),
        (["x0*x1", "x0*x2", "2*x1*x2"], false),
        (["x0*x1", "x0*x2", "x1*x2*t"], false),
        (["x0*x1", "x0*x2", "x1*x1"], false),
        (["x0 + x1", "x0 + x2", "x1 + x2"], false),
    ];
    for ([a, b, c], is_coupling) in cases {
        let state = |between: &str| {
            let gates =
                format!("rzz({a}) q[0], q[1]; {between} rzz({b}) q[2], q[0]; rzz({c}) q[1], q[2];");
            let inputs = "input float x0; input float x1; input float x2; input float t;";
            let circuit = imported(&format!("{inputs} h q; {gates} h q;")).unwrap();
            let is_joined = circuit.gates().iter().any(|gate| gate.name() == "rzz_all_pairs");
            let map = FeatureMap::from_circuit(3, circuit).parameters(&[1.3]);
            (is_joined, map.state(&array![0.3, -0.8, 1.7]).unwrap().amplitudes().unwrap())
        };
        let (together, apart) = (state("t q[0]; tdg q[0];"), state("h q[0]; h q[0];"));
        assert_eq!((together.0, apart.0), (is_coupling, false), "{a}, {b}, {c}");
        assert_same_state(&together.1, &apart.1, c);
    }
}

#[test]
fn features_are_in_numerical_order_unless_the_caller_names_them() {
    let names = ["x10", "w", "_x_2_", "xi", "x_1", "_a_1_", "_a_0_"];
    let declared = names.map(|name| format!("input float[64] {name};")).concat();
    let program =
        format!("{declared} qubit q; {}", names.map(|name| format!("rx({name}) q;")).concat());
    let angles = |map: Result<FeatureMap, SimError>| {
        let circuit = map.unwrap().symbolic_circuit().unwrap();
        Vec::from_iter(
            circuit.gates().iter().map(|gate| gate.symbolic_angle().unwrap().to_string()),
        )
        .concat()
    };
    assert_eq!(angles(FeatureMap::from_qasm(&program)), "u[2]θ[0]u[1]θ[1]u[0]θ[2]θ[3]");
    assert_eq!(
        angles(FeatureMap::from_qasm_with(&program, &["xi", "a"])),
        "θ[0]θ[1]θ[2]u[0]θ[3]u[2]u[1]"
    );
    assert_refused(FeatureMap::from_qasm_with(&program, &["b"]), &["\"b\"", "[\"x10\", \"w\""]);
    assert_refused(FeatureMap::from_qasm_with(&program, &["x", "x10"]), &["given once"]);
    assert_refused(
        FeatureMap::from_qasm("input float a; qubit q;"),
        &["no input", "from_qasm_with"],
    );
}

#[test]
fn programs_read_alike_however_they_are_spelt() {
    let expected = Circuit::new(3).h(0).h(1).rx(2, -4.0).cx(0, 2).cx(1, 2).clone();
    for program in [
        "qubit[2] a; qubit b; h a; rx(-2**2) b; cx a, b;",
        "\u{feff}OPENQASM 2.0;\r\ninclude 'qelib1.inc';\r\nqreg q [ 3 ]; creg c[3];\r\nh q[0];h q[1];barrier q;\r\nrx(-2^2)q[2];CX q[0],q[2];CX q[1],q[2];\r\n",
        "const int n = 3; /* a; } */ bit[n] c; qubit[n] q;; gate g() a, b { h a; h b; } g q[0], q[n - 2];
        inv @ rx(pow(2, 1_0/5)) q[2]; ctrl @ x q[0], q[2]; cx q[1], q[2]; gphase(τ); // end",
        "h $0; h $1; rx(1 - 8/2/2 + -3e0) $2; cx $0, $2; cx $1, $2;",
    ] {
        assert_eq!(Circuit::from_qasm(program).unwrap(), expected, "{program}");
    }
}

#[test]
fn a_repeated_call_means_what_it_would_mean_afresh() {
    let calls = "h q; barrier q; rx(pi) q[0]; ccx q[0], q[1], q[2];";
    let between = ["", "const float pi = 3;", "gate h a { x a; }", "gate g q { h q; h q; }"];
    for between in between {
        // Another spelling of the second layer is parsed on its own.
        let [repeated, respelt] = [calls, &calls.replace(';', " ;")]
            .map(|second| imported(&format!("{calls} {between} {second}")).unwrap());
        assert_eq!(repeated, respelt, "{between}");
    }
    let many = imported(&format!("qubit[100000] r; {}", "h r;".repeat(1000)));
    assert_refused(many, &["line 3", "at most 4194304 gates"]);
}

#[test]
fn a_root_of_a_gate_gives_the_gate_when_it_is_repeated() {
    for gate in [
        "x q[0]",
        "y q[1]",
        "h q[2]",
        "sxdg q[0]",
        "cx q[1], q[0]",
        "cy q[0], q[2]",
        "ch q[2], q[1]",
    ] {
        let state = |gates: String| {
            imported(&format!("U(1, 2, 3) q; {gates}")).unwrap().reference_amplitudes().unwrap()
        };
        assert_same_state(
            &state(format!("pow(0.25) @ {gate};").repeat(4)),
            &state(format!("{gate};")),
            gate,
        );
    }
}

#[test]
fn what_is_no_circuit_of_gates_is_refused_with_its_line() {
    let cases = [
        ("measure q -> c;", "`measure` is a measurement"),
        ("c[0] = measure q[0];", "`measure` is a measurement"),
        ("bit c = measure q[0];", "`measure` is a measurement"),
        ("reset q[0];", "`reset` is a measurement or a reset"),
        ("if (c == 1) x q[0];", "`if` is control flow"),
        ("if (c) { x q[0]; }", "`if` is control flow"),
        ("for int i in [0:2] { h q[i]; }", "`for` is control flow"),
        ("delay[10ns] q[0];", "`delay` is not a gate"),
        ("h q[0]\nh q[1];", "h q[1];\"; a semicolon may be missing"),
        ("h q[0]", "a semicolon may be missing"),
        ("/* h q;", "cannot be read"),
        ("foo q;", "\"foo\" is no gate"),
        ("gate g a { g a; }", "\"g\" is no gate"),
        ("gate g a { h a;", "\"g\" is not closed"),
        ("gate g a { qubit b; }", "holds only gates"),
        ("gate g a { h q[0]; }", "\"q[0]\" is no qubit"),
        ("}", "closes nothing"),
        ("rx q;", "takes 1 angle(s), but is given 0"),
        ("ctrl @ h q[0];", "acts on 2 qubit(s) here, but is given 1"),
        ("cx q[1], q;", "one qubit twice"),
        ("qubit[2] r; cx q, r;", "different sizes"),
        ("h q[3];", "beyond the 3 qubit(s)"),
        ("h q[-1];", "-1 is not a count"),
        ("qubit q;", "\"q\" is declared twice"),
        ("rx(y) q;", "\"y\" is not declared"),
        ("rx(erf(1)) q;", "\"erf\" is no function"),
        ("rx(2^2) q;", "write `**`"),
        ("rx(1/0) q;", "not finite"),
        ("input float t; pow(t) @ x q;", "must be a finite constant"),
        ("pow(0.5) @ swap q[0], q[1];", "only a simple gate"),
        ("odd @ x q;", "no modifier"),
        ("include \"mine.inc\";", "paste its gates in"),
        ("OPENQASM 4.0;", "not 2 or 3"),
    ];
    for (statement, cause) in cases {
        assert_refused(imported(&format!("/* two\nlines */ {statement}")), &["line 4 of", cause]);
    }
    assert_refused(Circuit::from_qasm(""), &["number of qubits is 0"]);
}

#[test]
fn nesting_and_expansion_have_limits() {
    let nested =
        |depth| imported(&format!("rx{}1{} q;", "(/*)*/".repeat(depth), ")".repeat(depth)));
    assert!(nested(64).is_ok());
    assert_refused(nested(100_000), &["64 deep"]);
    assert_refused(imported(&format!("rx({}1) q;", "1+".repeat(600_000))), &["1048576 bytes"]);
    assert_refused(imported("qubit[1048574] r;"), &["over 1048576 qubits"]);
    assert_refused(imported("h $99999999999999999999;"), &["over 1048576 qubits"]);

    let chain = |body: &str| {
        let define = |k: usize| {
            format!("gate g{k}(t) a {{ {} }}", body.replace('G', &format!("g{}", k - 1)))
        };
        imported(&format!(
            "gate g0(t) a {{ rx(t) a; }} {} g5000(1) q;",
            (1..=5000).map(define).collect::<String>()
        ))
    };
    assert_eq!(chain("G(t) a;").unwrap().gates().len(), 3);
    for refused in [
        chain("G(t + t) a;"),
        chain("G(t) a; G(t) a;"),
        imported("pow(1e18) @ id q;"),
        imported("ctrl(1000000000) @ id q;"),
        imported("ctrl(40) @ x q;"),
    ] {
        assert_refused(refused, &["line 3", "expand to over"]);
    }
}

#[test]
fn circuits_compose() {
    for seed in 0..5 {
        let map = random_trainable_map(2, 4, 40, seed);
        let circuit = map.symbolic_circuit().unwrap();
        let mut wide = Circuit::new(6);
        wide.append_on(&circuit, &[5, 0, 3, 1]).swap(1, 3).swap(0, 1).swap(0, 5);
        // Qubits 5, 0, 3 and 1 are now 0, 1, 5 and 3.
        wide.swap(2, 5).append(&circuit.inverse());
        let undone = FeatureMap::from_circuit(2, wide).parameters(map.current_parameters());
        assert!(
            (undone.state(&array![0.3, -1.0]).unwrap().probabilities().unwrap()[0] - 1.0).abs()
                < ROUNDING
        );
    }
    let pair = Circuit::new(2).cx(0, 1).clone();
    assert_refused(
        Circuit::new(3).append_on(&pair, &[1, 1]).state(),
        &["2 qubits cannot go on [1, 1]"],
    );
    assert_refused(Circuit::new(1).append(&pair).state(), &["qubit 1"]);
    assert_refused(
        FeatureMap::chebyshev(5, 2, 2).gram(&rows(1, 5, 0)),
        &["cannot hold 5 features"],
    );
    assert_refused(FeatureMap::yz_cx(2, 2, usize::MAX).gram(&rows(1, 2, 0)), &["number of gates"]);
    let zz = |map: FeatureMap| map.gram(&rows(1, 3, 0));
    assert_refused(zz(FeatureMap::qiskit_zz(3).pairs(&[[0, 3]])), &["qubit is 3"]);
    assert_refused(
        zz(FeatureMap::qiskit_pauli(3, &["ZZZ"]).entanglement(Entanglement::Pairwise)),
        &["in pairs"],
    );
}
