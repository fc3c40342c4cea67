"""Tables as people save them give the same counts, or a message that names the fault."""

import io
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tlsmetro as tm
from tlsmetro.fitting import tables, units

DELAYS, COUNTS, SHOTS = [0, 0.5e-6, 1.25e-6], [10, 500, 1024], [100, 1000, 1024]
COLUMNS = {"delay_ns": [0, 500, 1250], "counts": COUNTS, "shots": SHOTS}


def workbook(*sheets, percent=(), style="0%"):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in percent:
            sheet[cell].number_format = style
    book.save(file := io.BytesIO())
    return file.getvalue()


def assert_sample(data):
    np.testing.assert_allclose(data.settings, DELAYS, rtol=1e-12)
    assert (data.counts.tolist(), data.shots.tolist()) == (COUNTS, SHOTS)


@pytest.mark.parametrize(
    "text",
    [
        "delay_ns,counts,shots\n0,10,100\n500,500,1000\n1250,1024,1024",
        "\ufeffDelay (µs),Counts,Shots\r\n0,10,100\r\n0.5,500,1000\r\n1.25,1024,1024\r\n",
        "Ramsey, counts\n\ndelay [us];counts;shots\n0;10;100\n;;\n0,5;500;1.000\n1,25;1024;1024",
        "tau/μs\tclicks\tN\n0\t10\t100\n0,5\t500\t1000\n1,25\t1024\t1024",
        "# delay_s counts shots\n0 1e1 1e2\n5e-7  5e2 1e3\n# a remark\n1.25e-6 1024.0 1024",
        'run,Shots,time_s,delayNs,k\n#1,100,7,0,10\nb,"1,000",8,500,500\nc,"1,024",9,1250,"1,024"',
        "% run 4\n% tau(ns) counts shots\n0 10 100\n500 500 1000\n% 2 left\n1250 1024 1024",
        "// delay_ns counts shots\n0 10 100\n500 500 1000\n1250 1024 1024",
        "Delay time (ns) Number excited  Shots per point\n0 10 100\n500 500 1000\n1250 1024 1024",
        "| delay_ns | k | N |\n|-|-|-|\n| 0 | 10 | 100 |\n| 500 | 500 | 1000 |\n|1250|1024|1024|",
        "Delay (ns)  N_e  Shots\n0 10 100\n500 500 1000\n1250 1024 1024",
        "time (s),pulse separation (ns),n1,averages\n1,0,10,100\n2,500,500,1000\n3,1250,1024,1024",
        "Δt [ns],counts_1,shots per point,note\n0,10,100\n500,500,1000\n1250,1024,1024,mean of two",
        "delay_ns,probability,shots\n0,0.1,100\n500,50%,1000\n1250,1,1024",
        "delay_ns,P (%),shots\n0,10,100\n500,50,1000\n1250,100,1024",
        "delay_ns,counts,shots\n0,10,100\ndelay_ns,counts,shots\n500,500,1 000\n1250,1024,1024",
    ],
)
def test_text_files(text, tmp_path):
    (tmp_path / "data.csv").write_bytes(text.encode())
    assert_sample(tm.read_counts("ramsey", tmp_path / "data.csv"))


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("title", ["", "Å 20 °C\r\n"])
def test_encodings_that_spreadsheets_save(encoding, title):
    text = "Delay (µs)\tcounts\tshots\r\n0\t10\t100\r\n0.5\t500\t1000\r\n1.25\t1024\t1024\r\n"
    assert_sample(tm.read_counts("ramsey", (title + text).encode(encoding)))


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("gap (ns)", {}),
        ("T_ramsey_len (ns)", {"index": [1, 2, 3], "pi pulse (ns)": 40}),
        ("gap_ns", {"time": ["9:00", "9:01", "9:02"], "timestamp (s)": [0, 60, 120]}),
        ("time (ns)", {"pulse length (ns)": 40, "clock (s)": [0, 60, 120]}),
        ("wait (ns)", {"time (s)": [0, 60, 120], "sequence (ns)": [80, 580, 1330]}),
    ],
)
def test_the_delay_is_found_when_the_choice_is_plain(name, others):
    table = others | {name: COLUMNS["delay_ns"], "counts": COUNTS, "shots": SHOTS}
    assert_sample(tm.read_counts("ramsey", table))
    assert_sample(tm.read_counts("ramsey", f"Ramsey\n{pd.DataFrame(table).to_csv()}".encode()))


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("ramsey", "time (s)", "T_ramsey_len (ns)"),
        ("ramsey", "gap (ns)", "time (s)"),
        ("ramsey", "time (s)", "t (ns)"),
        ("ramsey", "time (s)", "delay (10 ns)"),
        ("ramsey", "gap (ns)", "length (us)"),
        ("rabi", "frequency (MHz)", "tone (GHz)"),
        ("thermal", "frequency (GHz)", "tone (GHz)"),
    ],
)
def test_rival_columns_are_both_named(kind, first, second):
    with pytest.raises(ValueError, match="could each be the .* Give x=") as error:
        tm.read_counts(kind, {first: [1, 2], second: [3, 4], "counts": 1, "shots": 9})
    assert f"{first!r} and {second!r}" in str(error.value)


def test_an_unfamiliar_frequency_is_a_drive_if_swept_but_never_a_qubit():
    table = {"tone (GHz)": [4, 5], "counts": 1, "shots": 9}
    assert tm.read_counts("rabi", table).settings.tolist() == [4e9, 5e9]
    assert tm.read_counts("thermal", table).settings is None


def test_frames_arrays_and_workbooks():
    frame = pd.DataFrame(COLUMNS)
    for source in COLUMNS, frame, frame.set_index("delay_ns"), frame.to_records(index=False):
        assert_sample(tm.read_counts("ramsey", source))
    assert_sample(tm.read_counts("ramsey", frame.to_numpy(), columns=list(COLUMNS)))
    assert_sample(tm.read_counts("ramsey", io.StringIO(frame.to_csv())))
    rows = [["A title"], [], list(COLUMNS), *frame.to_numpy().tolist()]
    assert_sample(tm.read_counts("ramsey", workbook([["Notes"]], rows)))
    with pytest.raises(ValueError, match="sheets .* all hold data"):
        tm.read_counts("ramsey", workbook(rows, rows))


def test_a_cell_formatted_as_a_percentage_is_divided_once():
    data = workbook([["probability (%)", "shots"], [0.45, 200]], percent=["A2"])
    assert tm.read_counts("thermal", data).counts.tolist() == [90]


def test_single_shots_are_added_up():
    data = tm.read_counts("rabi", b"shot,drive_MHz,outcome\n1,6,True\n2,5,0\n3,6,1\n4,5,1")
    assert data.settings.tolist() == [5e6, 6e6]
    assert (data.counts.tolist(), data.shots.tolist()) == ([1, 2], [2, 2])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,101,100", "row 4: 'counts' must be a whole number from 0 to the row's shots, got 101"),
        ("5,-1,100", "row 4: 'counts'"),
        ("5,0.5,100", "row 4: 'counts'"),
        ("5,0,0", "row 4: 'shots'"),
        ("-5,1,100", "row 4: 'delay_ns' must be zero or positive"),
        ("1e999,1,100", "row 4: 'delay_ns' must be a finite"),
        ("#REF!,1,100", "row 4: 'delay_ns' must be a finite number"),
        ('5,"1,100\n6,1,100', "row 4 is not CSV"),
        ("5,5,1,100", "row 4 has more cells"),
        ('"1,250",1,100', "row 4: 'delay_ns' .* is ambiguous"),
        ("1.250,1,100", "row 4: 'delay_ns' .* is ambiguous"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(ValueError, match=message):
        tm.read_counts("ramsey", f"delay_ns,counts,shots\n750,1,100\n\n{row}".encode())


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("ramsey", b"delay,counts,shots\n1,1,2", "must state the unit"),
        ("ramsey", b"time (s),delay,counts,shots\n1,1,1,2", "'delay' must state the unit"),
        ("thermal", b"n,outcome\n1,0\n2,1\n3,0", "'n' seems to number single shots"),
        ("ramsey", b"delay (10 ns),counts,shots\n1,1,2", "a multiple of the delay"),
        ("ramsey", b"delay_ns,delay_us,counts,shots\n1,1,1,2", "could each be"),
        ("rabi", b"drive (rad/s),counts,shots\n1,1,2", "must state the unit"),
        ("rabi", b"drive_mHz,counts,shots\n1,1,2", "must state the unit"),
        ("rabi", b"drive_GHz;counts;shots\n5.001;1;2", "ambiguous"),
        ("rabi", b"drive_GHz;counts;shots\n5,1;1;2\n5,2;1;2\n5.3;1;2", "row 4"),
        ("ramsey", b"delay_ns,probability,shots\n1,50,100", "row 2: .* between 0 and 1"),
        ("thermal", {"outcome": [0, 1], "shots": [9700, 300]}, "seems to tally"),
        ("ramsey", b"time (s),duration,counts,shots\n1,1,1,2\n2,5,1,2", "could each be"),
        ("decay", b"delay (s),Magnitude (V),Phase (deg)\n1,2,3\n2,3,4", "Phase .* Give y="),
        ("rabi", b"length_ns,I,Q\n1,2,3\n2,3,4", "Give y="),
        ("rabi", b"length_ns,signal,phase\n1,2,3\n2,3,4", "the kind is 'oscillation'"),
        ("rabi", b"amp,counts,shots\n1,2,3\n2,3,4", "the kind is 'oscillation'"),
        ("oscillation", b"drive_GHz,counts,shots\n1,2,3\n2,3,4", "the kind is 'rabi'"),
        ("oscillation", b"duration,counts,shots\n1,2,3\n2,3,4", "must state the unit"),
        ("decay", b"0,1\n1,0.5", "Give unit="),
        ("decay", {"delay_us": [1, 2], "signal": [1j, 2]}, "could each be the signal"),
        ("thermal", b"run,counts,shots\na,1,9\nb,2,9\nTotal,3,18", "row 4 looks like a summary"),
        ("thermal", b'counts,shots,note\n1,9,"open\n2,9,\n3,9,', "row 2 .* quote"),
        ("ramsey", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\x81", "save it as CSV or .xlsx"),
        ("ramsey", b"Delay (?s),counts,shots\n1,1,2", "must state the unit"),
        ("ramsey", b"elapsed (s),gap,counts,shots\n1,1,1,2\n2,5,1,2", "may be a clock"),
        ("ramsey", b"timestamp_ns,gap,counts,shots\n1,1,1,2", "must state the unit"),
        ("ramsey", b"gap (x10 ns),counts,shots\n1,1,2", "a multiple of the delay"),
        ("rabi", b"omega (GHz),counts,shots\n1,1,2", "a multiple of the drive"),
        ("ramsey", b"PK\x03\x04broken", "not a readable .xlsx"),
        ("ramsey", b"", "empty"),
        ("ramsey", b"delay_ns,counts,shots", "no rows"),
        ("ramsey", b"gap_ns,counts,shots", "no rows"),
        ("ramsey", COLUMNS | {"counts": [1, 2]}, "do not broadcast"),
        ("ramsey", {"delay_ns": [1, 2], "outcome": np.eye(2)}, "in just one way"),
        ("decay", b"my delay_ns signal\n0 5\n9 3", "the columns are '1', '2'. Give unit="),
        ("decay", b"delay,signal\n0 ns,5\n9 ns,3", r"'delay' \(no plain numbers\)"),
        ("echo", COLUMNS, "kind must be one of"),
    ],
)
def test_nothing_is_guessed(kind, data, message):
    with pytest.raises(ValueError, match=message):
        tm.read_counts(kind, data)


def test_an_array_needs_a_name_for_each_column():
    with pytest.raises(TypeError, match="columns="):
        tm.read_counts("ramsey", np.ones((9, 3)), columns=["delay_ns", "counts"])


def test_the_row_limit(monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(ValueError, match="limit of 2 rows"):
        tm.read_counts("thermal", b"outcome\n1\n0\n1")


def test_frequencies_as_text():
    for text in "5GHz", "5 ghz", "5000MHz", "5e9Hz", "5 gigahertz":
        assert units.hertz("drive", text) == 5e9
    assert units.hertz("drive", "0") == 0
    for text in "5", "5e9", "5,1GHz", "5mHz", "5ns", "GHz", "-5GHz":
        with pytest.raises(ValueError, match="drive must be"):
            units.hertz("drive", text)


@pytest.mark.parametrize(
    ("kind", "bare", "other"), [("ramsey", "time", "pulse_ns"), ("rabi", "frequency", "span_kHz")]
)
def test_a_forgotten_unit_does_not_hand_the_setting_to_another_column(kind, bare, other):
    table = {bare: range(0, 800, 100), other: range(20, 28), "counts": 5, "shots": 10}
    with pytest.raises(ValueError, match=f"'{bare}' and '{other}' could each"):
        tm.read_counts(kind, table)


def test_an_anharmonicity_is_no_rival_to_the_frequency():
    table = {"frequency_GHz": 5, "anharmonicity_MHz": 200, "counts": 100, "shots": 10_000}
    assert tm.read_counts("thermal", table).settings.tolist() == [5e9]


@pytest.mark.parametrize(
    "text",
    [
        "delay,counts,shots\nns,,\n0,10,100\n500,500,1000\n1250,1024,1024",
        "tau\tk\tN\n[µs]\t-\tcount\n0\t10\t100\n0.5\t500\t1000\n1.25\t1024\t1024",
        "#Saved 15.03 at 20h\n#\n#gates: 40\n#====\n#Swept(ns)\tcounts\tshots\n0\t10\t100\n"
        "500\t500\t1000\n1250\t1024\t1024",
        "# a b c\n# gap (ns) foo shots\n0 10 100\n500 500 1000\n1250 1024 1024",
        'qubit,3\n"Run 5" again\n\ndelay_ns,k,N\n0,10,100\n500,500,1000\n1250,1024,1024',
    ],
    ids=["units", "units in brackets", "last comment", "savetxt", "preamble"],
)
def test_headers(text):
    assert_sample(tm.read_counts("ramsey", text.encode()))


@pytest.mark.parametrize("gap", ", \t")
@pytest.mark.parametrize("title", ["", "# T1 of qubit three\n", "Monday\n"])
def test_titles_and_remarks_do_not_name_bare_columns(title, gap):
    text = f"{title}0_9\n1_7\n# counts restarted\n2_6\n3_4".replace("_", gap)
    data = tm.read_counts("decay", text.encode(), unit="s")
    assert (data.settings.tolist(), data.signal.tolist()) == ([0, 1, 2, 3], [9, 7, 6, 4])


@pytest.mark.parametrize("missing", ["7,NaN,100", "7,,100", "7,1", "#N/A,1,100"])
def test_a_row_with_a_missing_value_is_skipped_and_named(missing):
    text = f"delay_ns,counts,shots\n0,10,100\n{missing}\n500,500,1000\n1250,1024,1024"
    data = tm.read_counts("ramsey", text.encode())
    assert_sample(data)
    assert data.source["skipped_rows"] == [3]


def test_masked_and_nan_values_in_arrays_are_skipped():
    for counts in [1, np.nan, 3], np.ma.masked_equal([1, 2, 3], 2), [1, None, 3]:
        assert tm.read_counts("ramsey", COLUMNS | {"counts": counts}).counts.tolist() == [1, 3]


def test_time_differences_carry_their_own_unit():
    delays = np.array([0, 500, 1250], "timedelta64[ns]")
    table = {"delay_us": delays, "counts": COUNTS, "shots": SHOTS}
    assert_sample(tm.read_counts("ramsey", table))
    assert_sample(tm.read_counts("ramsey", pd.DataFrame(table)))


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("shape", [(3, 1), (1, 3)])
def test_a_column_vector_is_a_list(name, shape):
    assert_sample(tm.read_counts("ramsey", COLUMNS | {name: np.reshape(COLUMNS[name], shape)}))


def test_a_block_of_single_shots_may_lie_either_way():
    block, delays = np.array([[0, 0, 1], [1, 1, 0]]), np.array([10, 20])
    for wait, outcome in (delays, block), (delays, block.T), (delays[:, None], block):
        data = tm.read_counts("decay", {"wait_ns": wait, "outcome": outcome})
        assert (data.counts.tolist(), data.shots.tolist()) == ([1, 2], [3, 3])


def test_a_pair_of_arrays_is_the_settings_and_the_signal():
    data = tm.read_counts("decay", ([1, 2, 3], [0.7, 0.5, 0.4]), unit="s")
    assert (data.settings.tolist(), data.signal.tolist()) == ([1, 2, 3], [0.7, 0.5, 0.4])


def test_a_complex_signal_offers_its_two_parts():
    table = {"delay_s": [1, 2], "S21": [1 + 5j, 2 + 6j]}
    with pytest.raises(ValueError, match=r"'S21\.real' and 'S21\.imag' could each be the signal"):
        tm.read_counts("decay", table)
    assert tm.read_counts("decay", table, y="S21.imag").signal.tolist() == [5, 6]


def test_populations_corrected_for_the_readout_are_analogue():
    table = {"delay_us": [1, 2, 3], "population": [1.02, 0.4, -0.01], "shots": 1000}
    data = tm.read_counts("decay", table)
    assert (data.noise, data.signal.tolist()) == ("scatter", table["population"])


def test_a_series_is_no_file():
    series = pd.Series([0.7, 0.5], pd.Index([1, 2], name="delay_us"), name="volts")
    assert tm.read_counts("decay", series).source["file"] is None


def test_npz_files(tmp_path):
    np.savez(path := tmp_path / "run.npz", **COLUMNS, calibration=np.eye(2), sample="A")
    assert_sample(data := tm.read_counts("ramsey", path))
    assert data.source["file"] == "run.npz"
    np.savez_compressed(path, D1=pd.DataFrame(COLUMNS).to_records(index=False))
    assert_sample(tm.read_counts("ramsey", path))
    np.savez(path, **COLUMNS, notes={"cooled": True})  # a dict is saved as a pickle
    assert_sample(tm.read_counts("ramsey", path))
    np.savez(path, delay_ns=[1, 2], results={"counts": [3, 4]})
    with pytest.raises(ValueError, match=r"no column .* 'results \(a pickle, not read\)'"):
        tm.read_counts("ramsey", path)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 5.0 MAT-file", "MATLAB"),
        (pickle.dumps(COLUMNS), "pickle"),
        (b"\x89PNG\r\n", "image"),
        (b'{"delay_ns": [1, 2]}', "JSON"),
    ],
)
def test_other_formats_get_their_name_and_a_recipe(start, name):
    with pytest.raises(ValueError, match=f"(?s){name}.*tm.fit"):
        tm.read_counts("ramsey", start)


def test_a_percent_sign_that_is_only_a_label_does_not_scale_the_cell():
    data = workbook([["probability", "shots"], [84, 200]], percent=["A2"], style='0"%"')
    assert tm.read_counts("thermal", data).counts.tolist() == [168]


@pytest.mark.parametrize(
    ("header", "options", "noise", "signal"),
    [
        ("wait (ns),lockin_R", {}, "scatter", 0.25),
        ("wait,targ_prob", {"unit": "ns"}, "scatter", 0.25),
        ("wait (ns),targ_prob", {"shots": 10}, "shots", 0.2),
        ("a,b", {"unit": "ns", "shots": 100}, "shots", 0.25),
        ("wait_ns,signal,Error", {}, "column", 0.25),
        ("wait_ns,signal,phase_error", {}, "scatter", 0.25),
        ("wait_ns,I,Q", {"y": "Q"}, "scatter", 4),
        ("wait_ns,I,Q", {"y": "i", "error": "Q"}, "column", 0.25),
        ("wait_ns,volts,averages", {}, "scatter", 0.25),
        ("wait_ns,transition_probability,tries", {"shots": "tries"}, "shots", 0.25),
        ("Readout pulse delay (ns),Magnitude (V),Phase", {"y": "Magnitude"}, "scatter", 0.25),
        ("", {"unit": "ns"}, "scatter", 0.25),
    ],
)
def test_signals_and_options(header, options, noise, signal):
    size = max(header.count(",") + 1, 2)
    rows = [",".join(row[:size]) for row in (["10", "0.25", "4"], ["20", "0.5", "8"])]
    data = tm.read_counts("decay", "\n".join([header, *rows]).encode(), **options)
    assert data.settings == pytest.approx([1e-8, 2e-8])
    assert (data.noise, data.signal[0]) == (noise, signal)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "wait"}, "no free column is called 'wait'; the columns are"),
        ({"unit": "us"}, "unit is 'us', but column 'delay_ns' is in ns"),
        ({"shots": 0}, "shots must be at least 1"),
        ({"shots": 100}, "row 2: 'counts' must be a whole number from 0"),
    ],
)
def test_options_that_do_not_suit_the_table(options, message):
    with pytest.raises(ValueError, match=message):
        tm.read_counts("ramsey", COLUMNS, **options)


def test_a_time_column_is_the_setting_of_an_oscillation_and_else_the_amplitude():
    timed = tm.read_counts("oscillation", {"Amplitude (V)": [3, 4], "time (ns)": [1, 2]})
    swept = tm.read_counts("oscillation", {"I": [3, 4], "amplitude": [-1, 2]})
    assert (timed.source["x"], timed.unit) == ("time (ns)", "Hz")
    assert (swept.source["x"], swept.unit) == ("amplitude", "cycles per unit")
