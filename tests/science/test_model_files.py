"""Model files come by mail. Whatever is in one, it opens and works, or is refused by name, and runs no code."""

import io
import json
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_files import MODELS, differences
from support import virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.learners import LEARNERS, make_learner
from redstart.algorithms.learners.modelfile import VERSION, load_model, save_model
from redstart.algorithms.mapping.extras import extras_for
from redstart.algorithms.mapping.prediction import predict_points
from redstart.algorithms.recommendation.file import load_recommender
from redstart.algorithms.workflows.training import train_model

FILES = sorted([*MODELS.glob("*/*.redstart"), *MODELS.glob("*/*.recommender")])
ROWS = pd.read_csv(MODELS / "format1" / "predictions.csv")


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(path, entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def changed(folder, word, name, change):
    """A fixture with one array, or one key of its description, changed."""
    entries = entries_of(MODELS / "format1" / f"{word}.redstart")
    if (entry := f"arrays/{name}.npy") in entries:
        new = change(np.load(io.BytesIO(entries[entry])))
        entries[entry] = new if isinstance(new, bytes) else npy(new)
    else:
        description = json.loads(entries["model.json"])
        entries["model.json"] = json.dumps({**description, name: change(description[name])})
    return packed(folder / "bad.redstart", entries)


def header(shape, descr="<f8"):
    np.lib.format.write_array_header_1_0(
        buffer := io.BytesIO(), {"descr": descr, "fortran_order": False, "shape": shape}
    )
    return buffer.getvalue()


def members(change):
    return lambda array: np.array(json.dumps(change(json.loads(str(array)))))


def test_every_learner_has_a_fixture_that_predicts_as_it_did():
    found = differences()
    assert {*LEARNERS, "reduced", "every_part"} <= {path.stem for path in found} and max(found.values()) < 1e-5


@pytest.mark.parametrize(
    ("word", "name", "change", "message"),
    [
        ("glm", "centre", lambda _: header((10**6, 10**6)), "size that it declares"),
        ("glm", "centre", lambda _: header((0, 10**15)), "size that it declares"),
        ("glm", "centre", lambda _: header((10**12,), "|V0"), "other than numbers"),
        ("glm", "deviation", lambda a: a * 0, "impossible predictions"),
        ("glm", "learner", lambda _: "os.system", "no learner"),
        ("glm", "thresholds", lambda _: {"minimum_presence": np.nan}, "not finite"),
        ("glm", "predictors", lambda p: [p[0], p[0], *p[2:]], "repeated"),
        ("glm", "predictors", lambda p: [{**p[0], "range": [1, -1]}, *p[1:]], "range or the levels"),
        ("tree", "value", lambda a: a + 5, "impossible predictions"),
        ("forest", "learner_settings", lambda s: {**s, "trees": 10**9}, "“trees” is impossible"),
        ("forest", "learner_settings", lambda s: {**s, "seed": "x"}, "“seed” is impossible"),
        ("network", "learner_settings", lambda s: {**s, "units": 10**8}, "“units” is impossible"),
        ("maxent", "learner_settings", lambda s: {**s, "regularization": -1}, "is impossible"),
        ("maxent", "learner_settings", lambda s: {**s, "__class__": 1}, "unexpected keyword"),
        ("reduced", "learner_settings", lambda s: {**s, "settings": {"ridge": 0}}, "“ridge” is impossible"),
        ("reduced", "learner_settings", lambda s: {**s, "learner": "reduced"}, "it lacks 'layout'"),
        ("ensemble", "members", members(lambda m: [["ensemble", {}], *m[1:]]), "it lacks 'members'"),
        ("ensemble", "members", members(lambda m: m * 1000), "damaged"),
        ("ensemble", "members", members(lambda m: []), "damaged"),
        ("ensemble", "members", lambda _: np.array("[" * 100_000), "damaged"),
        ("ensemble", "share", lambda a: a * 50, "impossible predictions"),
        ("glm", "training/values", lambda a: a * 100, "outside its predictors"),
        ("glm", "training/values", lambda a: a.astype(str), "wrong kind"),
        ("glm", "training/weight", lambda a: -a, "weights are impossible"),
        ("glm", "training/present", lambda a: a | True, "lack a class"),
        ("glm", "training/fold", lambda a: a[1:], "differ in length"),
        ("glm", "training/fold", np.zeros_like, "one fold"),
        ("glm", "training/probes", lambda a: a + 10**6, "probes"),
    ],
)
def test_impossible_content_is_refused(tmp_path, word, name, change, message):
    with pytest.raises(InputError, match=f"^bad.redstart .*{message}"):
        load_model(changed(tmp_path, word, name, change))


def test_a_pickled_array_is_never_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    with pytest.raises(InputError, match="other than numbers"):
        load_model(changed(tmp_path, "glm", "centre", lambda _: np.array([Marker()])))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("method", "declared", "message"),
    [
        (zipfile.ZIP_DEFLATED, None, "far larger"),
        (zipfile.ZIP_DEFLATED, 2 * 10**9, "unpacks to over 1 GB"),
        (zipfile.ZIP_DEFLATED, 100, "Bad CRC"),
        (zipfile.ZIP_BZIP2, 100, "another method"),
    ],
)
def test_a_zip_bomb_is_refused_unpacked(tmp_path, method, declared, message):
    content = bytearray(packed(tmp_path / "bomb", {"model.json": bytes(51_000_000)}, method).read_bytes())
    if declared:
        struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, declared)
    (tmp_path / "bomb").write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / "bomb")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_foreign_and_newer_files_are_named_as_such(tmp_path):
    newer = json.dumps({"format": "redstart-model", "version": VERSION + 1})
    (tmp_path / "empty").touch()
    for path, message in {
        tmp_path / "empty": "not a Redstart model",
        tmp_path: "cannot be read",
        MODELS / "format1" / "transform.json": "not a Redstart model",
        MODELS / "recommender1" / "every_part.recommender": "its format is “redstart-recommender”",
        packed(tmp_path / "project.qgz", {"project.qgs": "<qgis/>"}): "has no model.json",
        packed(tmp_path / "newer", {"model.json": newer, "arrays/a.npy": "a new kind"}): "newer Redstart",
    }.items():
        with pytest.raises(InputError, match=message):
            load_model(path)


def opens_and_works_or_is_refused(path, like):
    try:
        model = (load_model if like.suffix == ".redstart" else load_recommender)(path)
    except InputError as error:
        assert path.name in str(error)
        return None
    if like.suffix == ".recommender":
        return model.probabilities(model.community.sites)
    assert np.isfinite(model.training.typical).all() and np.isfinite(model.reference(5)).all()
    with suppress(InputError):
        for extra in extras_for(model, ["mess", "spread", "applicability"], spread="folds"):
            extra.compute(model.reference(5), np.empty(0))
    with suppress(InputError):
        return predict_points(model, ROWS)
    return None


@settings(max_examples=80)
@given(st.sampled_from(FILES), st.integers(0, 2**32), st.booleans())
def test_damage_in_the_post_never_changes_a_prediction(tmp_path_factory, source, seed, cut):
    content, random = bytearray(source.read_bytes()), np.random.default_rng(seed)
    # The zip's directory is at its end, and has no checksum.
    place = len(content) - 1 - int(len(content) * random.random() ** 3)
    content[place:] = b"" if cut else [content[place] ^ random.integers(1, 256), *content[place + 1 :]]
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(content)
    scores = opens_and_works_or_is_refused(path, source)
    if scores is not None:
        np.testing.assert_array_equal(scores, opens_and_works_or_is_refused(source, source))


VALUES = [None, True, -1, 0, 0.5, 3, 10**12, 1e300, "", "x", [], [1, "a"], [[]], {}, {"a": 1}]
CHANGES = [
    *(lambda a, n=n: a * n for n in (0, -1, 2, 10**9, 1e300)),
    *(lambda a, n=n: a + n for n in (-1, 1, 0.5, 1000)),
    *(lambda a, kind=kind: a.astype(kind) for kind in (bool, "u1", "i8", "f2", ">f8", complex, str)),
    *(
        lambda a, part=part: a[part]
        for part in (np.s_[:0], np.s_[:1], np.s_[1:], np.s_[::-1], 0, None, np.s_[..., None])
    ),
    np.transpose,
]


def with_one_value_changed(node, random):
    if not node or not isinstance(node, (dict, list)) or random.random() < 0.1:
        return VALUES[random.integers(len(VALUES))]
    key = list(node if isinstance(node, dict) else range(len(node)))[random.integers(len(node))]
    node[key] = with_one_value_changed(node[key], random)
    return node


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200)
@given(st.sampled_from(FILES), st.integers(0, 2**32))
def test_a_file_with_any_one_thing_changed_works_or_is_refused(tmp_path_factory, source, seed):
    entries, random = entries_of(source), np.random.default_rng(seed)
    name = "model.json" if random.random() < 0.35 else list(entries)[random.integers(1, len(entries))]
    if name == "model.json":
        entries[name] = json.dumps(with_one_value_changed(json.loads(entries[name]), random))
    elif (array := np.load(io.BytesIO(entries.pop(name)))).dtype.kind == "U":
        entries[name] = npy(members(lambda node: with_one_value_changed(node, random))(array))
    else:
        # Where a change does not apply, the array goes missing.
        with suppress(IndexError, OverflowError):
            entries[name] = npy(CHANGES[random.integers(len(CHANGES))](array))
    scores = opens_and_works_or_is_refused(packed(tmp_path_factory.getbasetemp() / "changed", entries), source)
    assert scores is None or not ((scores < 0) | (scores > 1.01)).any()


@settings(max_examples=30)
@given(
    st.sampled_from(list(LEARNERS)),
    st.integers(0, 2**31 - 2),
    st.integers(5, 40),
    st.sampled_from([1e-9, 1, 1e12]),
    st.sampled_from([{1: "bog", 2: "木", 7: "7", 30: "a;b"}, {1: -1, 2: 0, 7: 2.5, 30: 1e9}]),
)
def test_any_saved_model_predicts_as_before(tmp_path_factory, word, seed, presences, unit, levels):
    if word == "lightgbm":
        pytest.importorskip("lightgbm")
    train, test = virtual_samples(seed, presences, 60), virtual_samples(seed + 1, 20, 20)
    for X in (train.X, test.X):
        X["a"], X["c"], X["kind"] = X["a"] * unit, 1.0, X["kind"].cat.rename_categories(levels)
    model = train_model(train, make_learner(word, trees=3, passes=2, rounds=5, seed=seed, ignore_unknown=True), seed)
    save_model(model, path := tmp_path_factory.getbasetemp() / "saved")
    np.testing.assert_array_equal(load_model(path).learner.suitability(test.X), model.learner.suitability(test.X))
